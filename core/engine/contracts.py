"""Forecasts of contracts' averages, which is how freight derivatives settle, and their backtest."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.views import Floats, Ints
from freight.core.engine.horizons import key_steps
from freight.core.engine.paths.distribution import bounds_of
from freight.core.engine.target import Target
from freight.core.history.contracts import MONTHS, Contract, months_spanned, steps_to_reach
from freight.core.history.market import Quote
from freight.core.history.outlook import Average, Outlook, missing_periods, settling_weights
from freight.core.spec.keys import LONGEST_HORIZON, Backtest

USUAL_TENORS = ("M+0", "M+1")  # shown without being asked for, where the horizon reaches their ends
KEY = "backtest.contracts"
MOST_LISTED = 10


def steps_for_contracts(target: Target) -> int:
    """The steps to forecast, so that every contract's end is reached from any origin. Raises InputError if none do."""
    series, horizon = target.series, target.task.horizon
    for tenor in target.tenors:
        if MONTHS[tenor[0]] < series.frequency.rules.months:
            raise InputError(f"{tenor} is a month, but {series.name} is {series.frequency}. Use Q+1 or Y+1.", KEY)
        if months_spanned(tenor) == series.frequency.rules.months:
            raise InputError(f"{series.name} is {series.frequency}, so {tenor} has always settled. Remove it.", KEY)
    if (steps := steps_to_reach(target.tenors, series, horizon)) > LONGEST_HORIZON:
        need = f"{max(target.tenors, key=months_spanned)} needs forecasts up to {steps:,} periods ahead"
        raise InputError(f"{need}, and the limit is {LONGEST_HORIZON:,}. Remove it.", KEY)
    keys = key_steps(series, horizon)
    return int(keys[keys.searchsorted(steps)])


def latest_averages(
    target: Target, quotes: Mapping[Contract, Quote], points: Floats, paths: Floats, levels: Sequence[int]
) -> pd.DataFrame:
    """From the last period. `step` and `date` are those of each contract's last period."""
    series, tenors = target.series, target.tenors
    outlook = Outlook.of(series, len(points))
    dates = np.append(series.dates[-1], outlook.coming)
    if not (tenors or series.frequency.rules.months or series.weekly_means):
        tenors = USUAL_TENORS
    rows, missing = [], set[np.datetime64]()
    for tenor in tenors:
        contract = Contract.at(tenor, series.fixing_days[-1])
        if average := outlook.average(contract):
            step, forecast, outcomes = average.steps.stop, average.forecast(points), average.outcomes(paths)
            row: dict[str, Any] = {"month": str(contract.first_month), "published": average.published}
            row |= {"remaining": average.remaining, "forecast": forecast, **bounds_of(outcomes, levels)}
            row |= {"tenor": tenor, "contract": str(contract), "step": step, "date": dates[step], "quote": np.nan}
            if average.remaining and (quote := quotes.get(contract)):
                row |= {"quote": quote.value, "quoted": quote.date, "gap": np.nan, "chance_above": np.nan}
                if quote.is_current(series, -1):  # Otherwise the gap would hold what the market has done in between.
                    row |= {"gap": forecast - quote.value, "chance_above": np.mean(outcomes > quote.value)}
            rows.append(row | {"untested": tenor in target.untested})
            missing |= {period.date for period in average.missing}
    if missing:
        notice(
            f"{series.name} lacks {_listed(missing)}. Its contracts count those as unknown, and their ranges allow for "
            "that. Add the values to the file, or list days without any under `closed`."
        )
    return pd.DataFrame(rows)


def _listed(dates: Collection[np.datetime64]) -> str:
    newest = ", ".join(map(str, sorted(dates)[-MOST_LISTED:]))
    return newest if len(dates) <= MOST_LISTED else f"{len(dates):,} values, the last of them {newest}"


class Case(NamedTuple):
    """A contract that was open at an origin and has settled since."""

    tenor: str
    contract: Contract
    average: Average
    actual: float
    quote: Quote | None


Cases = dict[int, list[Case]]  # by origin


def settled_cases(target: Target, backtest: Backtest) -> Cases:
    """At each origin that the task forecasts from. It points out the contracts that cannot be scored."""
    series, origins = target.series, np.arange(target.task.origins[target.task.skip], target.task.last + 1)
    settled: dict[int, list[tuple[str, Contract, float]]] = {}
    missing, last_day = set[np.datetime64](), np.datetime64(backtest.end or series.dates[-1])
    for tenor, contract, rows in _contracts_at(target, origins[series.dates[origins] <= last_day]):
        if not contract.is_open(series):
            missing.update(missing_periods(series, contract))
        if (weights := settling_weights(contract, series)) is not None:
            span = contract.rows(series.fixing_days)
            actual = float(weights @ series.first_release[span])
            for origin in rows[series.scorable(rows, span.stop - 1 - rows)].tolist():
                settled.setdefault(origin, []).append((tenor, contract, actual))
    outlooks = zip(
        sorted(settled), Outlook.each(series, target.task.steps, np.array(sorted(settled), int)), strict=True
    )
    cases = {
        origin: found for origin, outlook in outlooks if (found := _open_at(target, origin, outlook, settled[origin]))
    }
    for tenor in untested_tenors(target, cases):
        notice(
            f"{tenor} is untested on {series.name}: each of its contracts in the backtest has yet to settle, or "
            "crosses a hole. To test it, set an earlier start or a larger test."
        )
    if missing:
        notice(
            f"{series.name} lacks {_listed(missing)}, so the contracts that hold those are not scored. "
            "Add the values to the file, or list days without any under `closed`."
        )
    return cases


def untested_tenors(target: Target, cases: Cases) -> tuple[str, ...]:
    tested = {case.tenor for of_origin in cases.values() for case in of_origin}
    return tuple(tenor for tenor in target.tenors if tenor not in tested)


def _contracts_at(target: Target, origins: Ints) -> Iterator[tuple[str, Contract, Ints]]:
    """For each tenor and each month of these origins, the contract that it names there."""
    months = target.series.fixing_days[origins].astype("datetime64[M]")
    for tenor, month in product(target.tenors, np.unique(months)):
        yield tenor, Contract.at(tenor, month), origins[months == month]


def _open_at(
    target: Target, origin: int, outlook: Outlook, settled: Sequence[tuple[str, Contract, float]]
) -> list[Case]:
    return [
        Case(tenor, contract, average, actual, target.market.quote(origin, contract) if target.market else None)
        for tenor, contract, actual in settled
        if (average := outlook.average(contract)) and average.steps.stop
    ]
