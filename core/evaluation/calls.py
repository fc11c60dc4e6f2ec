"""The desk's record of calls: how often the forecast lay on the side of the quote on which the contract settled."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from freight.core.contract.events import without_notices
from freight.core.contract.frequency import MONTH
from freight.core.engine.contracts import settled_cases
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.target import Target
from freight.core.evaluation.contracts import pooled_overlap, takes_a_side
from freight.core.evaluation.formatting import main_level
from freight.core.evaluation.significance import LEVEL, side_test
from freight.core.history.contracts import months_spanned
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
    month = series.fixing_days[fit].astype("datetime64[M]") - (max(map(months_spanned, target.tenors)) - 1) * MONTH
    first = max(int(series.fixing_days.searchsorted(month.astype("datetime64[D]"))), past.start + backtest.skip)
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
    sided: dict[str, dict[str, pd.DataFrame]] = {}  # by tenor and target
    for name, of_target in calls.items():
        for tenor, rows in of_target.drop_duplicates(["origin", "tenor"]).groupby("tenor"):
            gaps, outcomes = ((rows[column] - rows["quote"]).to_numpy(float) for column in ("forecast", "actual"))
            if len(
                taken := rows.assign(series=name, said=gaps > 0, happened=outcomes > 0)[takes_a_side(gaps, outcomes)]
            ):
                sided.setdefault(str(tenor), {})[name] = taken
    return pd.DataFrame([_tested(tenor, pd.concat(sided[tenor])) for tenor in sorted(sided)], columns=RECORD)


def _tested(tenor: str, calls: pd.DataFrame) -> tuple[object, ...]:
    said, happened = (calls.pivot(index="origin", columns="series", values=side) for side in ("said", "happened"))
    right, by_chance, p_value = side_test(said.to_numpy(float), happened.to_numpy(float), pooled_overlap(tenor, calls))
    proven = bool(p_value < LEVEL and right > by_chance)
    return tenor, list(said.columns), len(calls), right, by_chance, p_value, proven
