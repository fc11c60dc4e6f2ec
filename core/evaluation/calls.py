"""The desk's record of calls: how often the forecast lay on the side of the quote on which the contract settled."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from freight.core.contract.events import without_notices
from freight.core.contract.frequency import MONTH
from freight.core.engine.contracts import settled_cases
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.target import Target
from freight.core.evaluation.contracts import SMALLEST_GAP
from freight.core.evaluation.formatting import main_level
from freight.core.evaluation.significance import LEVEL, side_test
from freight.core.history.contracts import Contract, months_spanned
from freight.core.spec.keys import Backtest

COLUMNS = ["origin", "tenor", "contract", "step", "forecast", "quote", "actual"]  # of calls.csv
RECORD = ["tenor", "targets", "calls", "right_side", "right_by_chance", "p_side", "proven"]
LEAST_GAP = 0.1  # for a call, as a share of the range's width


def is_worth_a_call(gap: Any, bounds: Any) -> Any:
    """Of one gap or a column of them. Beside a smaller one, a chance shows little but that the range is lopsided."""
    level = main_level(bounds)
    return abs(gap) >= LEAST_GAP * (bounds[f"upper_{level}"] - bounds[f"lower_{level}"])


def calls_in(rows: pd.DataFrame) -> pd.DataFrame:
    """Those of a target's contract rows that had a fresh quote."""
    return rows.reindex(columns=COLUMNS).dropna(subset="quote")


def recent_calls(target: Target, past: PastForecasts, backtest: Backtest, fit: int) -> pd.DataFrame:
    """On every contract that has settled since the fit at that row, and on some that had before."""
    series, rows = target.series, []
    month = series.dates[fit].astype("datetime64[M]") - (max(map(months_spanned, target.tenors)) - 1) * MONTH
    first = max(int(series.dates.searchsorted(month.astype("datetime64[D]"))), past.start + backtest.skip)
    if first >= len(series):
        return pd.DataFrame(columns=COLUMNS)
    recent = replace(target, task=target.task.at(first, len(series) - 1))
    cases = without_notices(partial(settled_cases, recent, backtest.model_copy(update={"end": None})))
    for origin, of_origin in cases.items():
        for tenor, contract, average, actual, quote in of_origin:
            if quote and quote.is_fresh(series, origin):
                forecast = average.forecast(past.forecasts[origin - past.first])
                rows.append(
                    (series.dates[origin], tenor, str(contract), average.steps.stop, forecast, quote.value, actual)
                )
    return pd.DataFrame(rows, columns=COLUMNS)


def record_of(calls: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each tenor, with one test of the calls of all its `targets`. A call that is given twice counts once.

    A tenor is `proven` if its calls were right more often than chance, by more than luck.
    """
    filled = {name: rows for name, rows in calls.items() if len(rows)}
    if not filled:
        return pd.DataFrame(columns=RECORD)
    every = pd.concat(filled, names=["series"]).reset_index("series").drop_duplicates(["series", "origin", "tenor"])
    gaps, outcomes = every["forecast"] - every["quote"], every["actual"] - every["quote"]
    every = every.assign(said=gaps > 0, happened=outcomes > 0, size=gaps.abs(), loss=outcomes**2)
    # A forecast that all but repeats the quote takes no side.
    usual_errors = np.sqrt(every.groupby(["series", "tenor"])["loss"].transform("mean"))
    sided = every[(every["size"] > SMALLEST_GAP * usual_errors) & (every["loss"] > 0)]
    return pd.DataFrame([_tested(str(tenor), rows) for tenor, rows in sided.groupby("tenor")], columns=RECORD)


def _tested(tenor: str, calls: pd.DataFrame) -> tuple[object, ...]:
    said, happened = (calls.pivot(index="origin", columns="series", values=side) for side in ("said", "happened"))
    # Targets on other calendars add origins between each other's, so the steps to a contract's end may be too few.
    firsts = calls.groupby("contract")["origin"].min()
    ends = pd.DatetimeIndex([Contract.at(tenor, origin).last_day for origin in firsts.to_numpy()])
    overlap = (said.index.searchsorted(ends, side="right") - 1 - said.index.searchsorted(firsts)).max()
    right, by_chance, p_value = side_test(
        said.to_numpy(float), happened.to_numpy(float), int(max(overlap, calls["step"].max()))
    )
    proven = bool(p_value < LEVEL and right > by_chance)
    return tenor, list(said.columns), len(calls), right, by_chance, p_value, proven
