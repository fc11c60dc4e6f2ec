"""Errors by step. An outcome of NaN is left out. An undefined metric is NaN, which tables show as empty."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from freight.core.contract.views import Flags, Floats
from freight.core.engine.paths.distribution import Distribution
from freight.core.evaluation.formatting import levels_of
from freight.core.history.series import Series


def metrics_table(
    columns: Mapping[str, Mapping[str, Floats]],
    scores: Mapping[str, Floats],
    actual: Floats,
    latest: Floats,
    move: float,
) -> pd.DataFrame:
    """A row for each model and step, and one for its mean, from each model's forecasts and bounds, and its CRPS.

    MASE is the absolute error over the usual `move`.
    """
    tables = {}
    for model, of_model in columns.items():
        scaled = _ratio(step_means(np.abs(of_model["forecast"] - actual), actual), np.array(move))
        others = [
            interval_metrics(of_model, actual),
            with_mean({"crps": step_means(scores[model], actual), "mase": scaled}, actual),
        ]
        tables[model] = pd.concat([model_metrics(of_model["forecast"], actual, latest), *others], axis=1)
    return pd.concat(tables, names=["model", "step"]).reset_index()


def interval_metrics(bounds: Mapping[str, Floats], actual: Floats) -> pd.DataFrame:
    """Coverage, and the interval score of Gneiting and Raftery: the width plus a price for each miss."""
    columns = {}
    for level in levels_of(bounds):
        lower, upper = bounds[f"lower_{level}"], bounds[f"upper_{level}"]
        miss = np.abs(actual - actual.clip(lower, upper))
        columns[f"coverage_{level}"] = step_means(miss == 0, actual)
        columns[f"interval_score_{level}"] = step_means(upper - lower + 200 / (100 - level) * miss, actual)
    return with_mean(columns, actual)


def crps(distribution: Distribution, actual: Floats) -> Floats:
    """At each origin and step: twice the mean pinball loss over evenly spaced quantiles."""
    total, count = np.zeros_like(actual), 0
    for share, at in distribution.quantiles():
        total += (share - (actual < at)) * (actual - at)
        count += 1
    return 2 * total / count


def step_means(values: Floats | Flags, actual: Floats) -> Floats:
    """Over the origins that have an outcome at each step."""
    means: Floats = np.broadcast_to(values, actual.shape).mean(axis=0, where=~np.isnan(actual))
    return means


def usual_move(target: Series, origin: int) -> float:
    """The mean size of one period's change up to that origin, without leaps."""
    moves = np.abs(np.diff(target.first_release[: origin + 1]))[target.learnable(np.arange(origin), 1)]
    return float(moves.mean()) if len(moves) else np.nan


def calibration_table(distribution: Distribution, actual: Floats) -> pd.DataFrame:
    """For each probability, the share of outcomes under its quantile, at the first step and at the last."""
    shares = {share: (actual < at).mean(axis=0)[[0, -1]] for share, at in distribution.quantiles()}
    table = pd.DataFrame(shares, index=["first_step", "last_step"]).T
    return table.sort_index().rename_axis("probability").reset_index()


def model_metrics(forecast: Floats, actual: Floats, latest: Floats) -> pd.DataFrame:
    """`latest` (origins, 1) is the value at each origin."""
    error = forecast - actual
    varies = np.nanmax(actual, axis=0) > np.nanmin(actual, axis=0)
    squared = step_means(error**2, actual)
    table = with_mean(
        {
            "rmse": np.sqrt(squared),
            "mae": step_means(np.abs(error), actual),
            "mape": 100 * step_means(_ratio(np.abs(error), actual), actual),  # Undefined at zero and below.
            "r2": 1 - _ratio(squared, np.nanvar(actual, axis=0) * varies),
            "mda": step_means(_direction(forecast, latest) == _direction(actual, latest), actual),
            "naive_rmse": np.sqrt(step_means((latest - actual) ** 2, actual)),
        },
        actual,
    )
    # The mean U is the ratio of the two means over the steps, not the mean of each step's ratio.
    naive_rmse = table.pop("naive_rmse")
    return table.assign(u=_ratio(table["rmse"].to_numpy(), naive_rmse.to_numpy()))


def u_by_year(forecasts: pd.DataFrame) -> pd.DataFrame:
    """From the rows of forecasts.csv: U for each year of origins, with a column for each model but naive."""
    squares = (forecasts["forecast"] - forecasts["actual"]) ** 2
    keys = [forecasts["origin"].dt.year, forecasts["model"], forecasts["step"]]
    by_step = squares.groupby(keys, sort=False).mean() ** 0.5
    rmse = by_step.groupby(level=[0, 1], sort=False).mean().unstack(sort=False)
    return rmse.drop(columns="naive").div(rmse["naive"].replace(0, np.nan), axis=0)


def with_mean(by_step: Mapping[str, Floats], actual: Floats) -> pd.DataFrame:
    """A row for each step, and their mean. A step counts by its number of outcomes, so a rare one counts little."""
    counts = np.count_nonzero(~np.isnan(actual), axis=0)
    rows = {}
    for name, metric in by_step.items():
        kept = ~np.isnan(metric) | (counts == counts.max())  # A rare step may have too few outcomes for a metric.
        rows[name] = np.append(metric, np.average(metric[kept], weights=counts[kept] / counts.max()))
    return pd.DataFrame(rows, pd.Index([*range(1, len(counts) + 1), "mean"], dtype=object))


def _direction(values: Floats, latest: Floats) -> Floats:
    """Rounding in the last bits is no move."""
    return np.where(np.isclose(values, latest, rtol=1e-12, atol=0), 0, np.sign(values - latest))


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)
