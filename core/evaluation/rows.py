"""Forecast rows: one model's forecasts of one series with one seed, each beside its outcome.

Every score is made from these. A row has `origin`, `step`, `forecast`, `actual` and `naive`, and any bounds and `crps`.
A contract's row has its `tenor` too, and the `quote` if that was fresh. Its step is that of the contract's end.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from freight.core.contract.events import tracked
from freight.core.contract.views import CURVE, Floats, Ints
from freight.core.engine.contracts import Cases
from freight.core.engine.paths.distribution import Distribution, bounds_of
from freight.core.engine.target import Target

FOR_SCORES = ["naive", "quote", "crps"]  # No file of forecasts has these columns.


def point_rows(target: Target, points: Floats) -> pd.DataFrame:
    """`points` (origins, horizon) are from the origins that are scored."""
    series, horizon = target.series, target.task.horizon
    origins, steps = target.scored.repeat(horizon), np.tile(np.arange(1, horizon + 1), len(target.scored))
    place = {"origin": series.dates[origins], "step": steps, "date": series.dates[origins + steps]}
    outcomes = {"actual": series.first_release[origins + steps], "naive": series.first_release[origins]}
    return pd.DataFrame({**place, "forecast": points.ravel(), **outcomes})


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
    series, first, rows = target.series, target.task.origins[0], []
    is_quote = model == CURVE and model in target.baselines
    for origin in tracked(f"Averaging the paths of {model}", list(cases)) if cases else ():
        if not (wanted := [case for case in cases[origin] if case.quote or not is_quote]):
            continue
        last_step = max(case.average.steps.stop for case in wanted)
        points, paths = distribution.points[origin - first], distribution.paths(origin - first, last_step)
        held = np.full(last_step, series.first_release[origin])
        for tenor, contract, average, actual, quote in wanted:
            forecast, outcomes = average.forecast(points), average.outcomes(paths)
            fresh = bool(quote and quote.known_at > series.known_at[origin - 1])
            if is_quote and quote:
                forecast, outcomes = quote.value, outcomes + (quote.value - forecast)
            place = {"origin": series.dates[origin], "tenor": tenor, "contract": str(contract)}
            scored = {"forecast": forecast, "actual": actual, **bounds_of(outcomes, levels), "step": average.steps.stop}
            rivals = {"naive": average.forecast(held), "quote": quote.value if quote and fresh else np.nan}
            rows.append(place | scored | rivals | ({"fresh": int(fresh)} if is_quote else {}))
    return pd.DataFrame(rows)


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


def as_grid(rows: pd.DataFrame, values: "pd.Series[float]") -> Floats:
    """A value for each of the rows as (origins, steps), with NaN where there is no row. Tests take this form."""
    (down, origins), (across, steps) = (pd.factorize(keys, sort=True) for keys in (rows["origin"], steps_of(rows)))
    grid = np.full((len(origins), len(steps)), np.nan)
    grid[down, across] = values
    return grid


def squared_errors(rows: pd.DataFrame, forecast: str = "forecast") -> Floats:
    """(origins, steps), of the forecasts in that column."""
    return as_grid(rows, (rows[forecast] - rows["actual"]) ** 2)


def as_written(model: str, rows: pd.DataFrame) -> pd.DataFrame:
    """As a file of forecasts holds them."""
    written = rows.drop(columns=FOR_SCORES, errors="ignore")
    written.insert(0, "model", model)
    return written
