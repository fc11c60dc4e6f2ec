"""Forecast rows: one model's forecasts of one series with one seed, each beside its outcome.

Every score is made from these. A row has `origin`, `step`, `forecast`, `actual` and `naive`, and any bounds and `crps`.
A contract's row has its `tenor` too, and the `quote` if that was fresh. Its step is that of the contract's end.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from freight.core.contract.events import tracked
from freight.core.contract.views import CURVE, Floats, Ints
from freight.core.engine.contracts import Cases
from freight.core.engine.paths.distribution import Distribution, bounds_of
from freight.core.engine.target import Target
from freight.core.history.contracts import Contract
from freight.core.history.outlook import Average, settlement
from freight.core.history.series import Series

FOR_SCORES = ["naive", "quote", "crps"]  # No file of forecasts has these columns.
# Why a forecast has no outcome.
NO_ORIGIN = "from a day on which no value was published"
NO_DATE = "for a day on which no value was published"
NOT_YET = "without an outcome so far"
ACROSS_A_HOLE = "across a hole in the series"
INCOMPLETE = "for a contract that lacks some of its values, or lies beyond a hole"
SETTLED = "for a contract that had settled by then"


def _beside_outcomes(series: Series, origins: Ints, steps: Ints, forecasts: Floats) -> pd.DataFrame:
    """`origins` are rows of the series."""
    place = {"origin": series.dates[origins], "step": steps, "date": series.dates[origins + steps]}
    outcomes = {"actual": series.first_release[origins + steps], "naive": series.first_release[origins]}
    return pd.DataFrame({**place, "forecast": forecasts, **outcomes})


def point_rows(target: Target, points: Floats) -> pd.DataFrame:
    """`points` (origins, horizon) are from the origins that are scored."""
    origins, steps = target.scored, np.arange(1, target.task.horizon + 1)
    return _beside_outcomes(target.series, origins.repeat(len(steps)), np.tile(steps, len(origins)), points.ravel())


def step_rows(target: Target, distribution: Distribution, levels: Sequence[int]) -> pd.DataFrame:
    """With bounds and CRPS. The distribution begins at the task's first origin."""
    counted = scored_part(target, distribution)
    columns = counted.columns(levels) | {"crps": crps(counted, target.actuals)}
    return point_rows(target, counted.points).assign(**{name: column.ravel() for name, column in columns.items()})


def contract_rows(
    target: Target, distribution: Distribution, levels: Sequence[int], cases: Cases, model: str
) -> pd.DataFrame:
    """A row for each case. The distribution begins at the task's first origin.

    The baseline `curve` is the market's own quote, so it has rows only where there was one. `fresh` is 1 if that was
    new since the origin before. An old quote is no rival: it is easy to beat, since the spot has moved on.
    """
    series, is_quote = target.series, model == CURVE and model in target.baselines
    wanted = [(origin, case) for origin, found in cases.items() for case in found if case.quote or not is_quote]
    if not wanted:
        return pd.DataFrame()
    origins = np.array([origin for origin, _ in wanted])
    tenors, contracts, averages, actuals, quotes = zip(*(case for _, case in wanted), strict=True)
    prices = np.array([quote.value if quote else np.nan for quote in quotes])
    fresh = np.array([bool(case.quote and case.quote.is_fresh(series, origin)) for origin, case in wanted])

    years, tables = series.period_ends[origins].astype("datetime64[Y]"), []
    # Each year has its own order of paths.
    for year in tracked(f"Averaging the paths of {model}", np.unique(years).tolist()):
        rows = slice(*(years.searchsorted(np.datetime64(year, "Y"), side) for side in ("left", "right")))
        forecasts, naive, outcomes = _averaged(target, distribution, origins[rows], averages[rows])
        if is_quote:
            forecasts, outcomes = prices[rows], outcomes + (prices[rows] - forecasts)[:, np.newaxis]
        scored = {"forecast": forecasts, "actual": actuals[rows], **bounds_of(outcomes, levels)}
        tables.append(
            pd.DataFrame(scored | {"step": [average.steps.stop for average in averages[rows]], "naive": naive})
        )
    place = pd.DataFrame({"origin": series.dates[origins], "tenor": tenors, "contract": list(map(str, contracts))})
    rivals = {"quote": np.where(fresh, prices, np.nan)} | ({"fresh": fresh.astype(int)} if is_quote else {})
    return place.join(pd.concat(tables, ignore_index=True)).assign(**rivals)


def _averaged(
    target: Target, distribution: Distribution, origins: Ints, averages: Sequence[Average]
) -> tuple[Floats, Floats, Floats]:
    """What each average comes to by the points, if the origin's value stays, and on each path: (averages, paths)."""
    places, weights = origins - target.task.origins[0], np.zeros((len(origins), distribution.points.shape[1]))
    for row, average in zip(weights, averages, strict=True):
        row[average.steps] = average.weights
    so_far = np.array([average.so_far for average in averages])
    outcomes = so_far[:, np.newaxis] + distribution.sums(places, weights)
    for row, place, average in zip(outcomes, places, averages, strict=True):
        if average.missing:
            row += average.errors_in_gaps(distribution.paths(place))
    held = target.series.first_release[origins, np.newaxis]
    forecasts, naive = (so_far + (weights * points).sum(axis=1) for points in (distribution.points[places], held))
    return forecasts, naive, outcomes


def with_outcomes(series: Series, written: pd.DataFrame) -> pd.DataFrame:
    """Forecast rows from a table with `origin`, `forecast` and a `tenor`, or else a `step` or a `date`.

    A `contract` overrules its tenor, and any other columns stay. `reason` says why a row cannot be scored, and is empty
    if it can.
    """
    written, last = written.reset_index(drop=True), len(series) - 1
    origins = _rows_at(series, written["origin"])
    ends = origins + written["step"].to_numpy() if "step" in written else _rows_at(series, written["date"])
    nearest, steps = origins.clip(0, last), ends.clip(0, last) - origins.clip(0, last)
    faults = [np.maximum(origins, ends) > last, origins < 0, ends <= origins, ~series.scorable(nearest, steps)]
    rows = _beside_outcomes(series, nearest, steps, written["forecast"].to_numpy(float))
    rows["reason"] = np.select(faults, [NOT_YET, NO_ORIGIN, NO_DATE, ACROSS_A_HOLE], "")
    rows["origin"] = rows["origin"].where(published := origins == nearest, written["origin"])
    of_contracts = rows.index[published & (written["tenor"] != "")]
    rows["tenor"], named = written["tenor"], written.reindex(of_contracts, columns=["tenor", "contract"]).fillna("")
    cases = list(zip(origins[of_contracts], named["tenor"], map(str, named["contract"]), strict=True))
    outcomes = {case: _contract_outcome(series, *case) for case in set(cases)}
    for column, values in pd.DataFrame([outcomes[case] for case in cases], of_contracts).items():
        rows.loc[of_contracts, str(column)] = values
    return rows.join(written.drop(columns=list(rows), errors="ignore"))


def _rows_at(series: Series, dates: "pd.Series[pd.Timestamp]") -> Ints:
    """The series' row for each date: -1 for none, and its length for a later one. Any day of a month names it."""
    period_ends = series.closing(dates.to_numpy("datetime64[D]"))
    rows = pd.Index(series.period_ends).get_indexer(pd.Index(period_ends))
    return np.where(period_ends > series.period_ends[-1], len(series), rows)


def _contract_outcome(series: Series, origin: int, tenor: str, name: str) -> dict[str, object]:
    day = series.fixing_days[origin]
    contract = Contract.named(name) or Contract.at(tenor, day)
    end = contract.rows(series.fixing_days).stop - 1
    place = {
        "step": end - origin,
        "date": series.dates[end],
        "contract": str(contract),
        "tenor": contract.tenor_at(day),
    }
    if end > origin and (settled := settlement(contract, series, origin)):
        return place | {"actual": settled.actual, "naive": settled.naive, "reason": ""}
    return place | {"reason": NOT_YET if contract.is_open(series) else INCOMPLETE if end > origin else SETTLED}


def scorable(rows: pd.DataFrame) -> pd.DataFrame:
    """Of the rows that `with_outcomes` returned, those that have one."""
    return rows[rows["reason"] == ""]


def scored_part(target: Target, distribution: Distribution) -> Distribution:
    """From the origins that are scored, and up to the horizon."""
    return distribution.at(target.scored - target.task.origins[0], target.task.horizon)


def crps(distribution: Distribution, actual: Floats) -> Floats:
    """At each origin and step: twice the mean pinball loss over evenly spaced quantiles."""
    total, count = np.zeros_like(actual), 0
    for share, at in distribution.quantiles():
        total += (share - (actual < at)) * (actual - at)
        count += 1
    return 2 * total / count


def steps_of(rows: pd.DataFrame) -> Ints:
    """The step under which each row is scored. The rows of a tenor count as one, however near their contract's end."""
    return np.ones(len(rows), int) if "tenor" in rows else rows["step"].to_numpy()


def as_grid(rows: pd.DataFrame, values: ArrayLike) -> Floats:
    """A value for each of the rows as (origins, steps), with NaN where there is no row. Tests take this form."""
    origins, down = np.unique(rows["origin"].to_numpy(), return_inverse=True)
    steps, across = np.unique(steps_of(rows), return_inverse=True)
    grid = np.full((len(origins), len(steps)), np.nan)
    grid[down, across] = values
    return grid


def squared_errors(rows: pd.DataFrame, forecast: str = "forecast") -> Floats:
    """(origins, steps), of the forecasts in that column."""
    return as_grid(rows, (rows[forecast].to_numpy() - rows["actual"].to_numpy()) ** 2)


def as_written(model: str, rows: pd.DataFrame) -> pd.DataFrame:
    """As a file of forecasts holds them."""
    written = rows.drop(columns=FOR_SCORES, errors="ignore")
    written.insert(0, "model", model)
    return written
