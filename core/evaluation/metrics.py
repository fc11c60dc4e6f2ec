"""The one scorer, and the tables that a run makes with it. An undefined score is NaN, which tables show as empty."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from freight.core.contract.checks import blaming, measure, measures_by_row
from freight.core.contract.stages import Metric
from freight.core.contract.views import Floats, Ints
from freight.core.engine.paths.distribution import Distribution
from freight.core.evaluation.formatting import levels_of
from freight.core.evaluation.rows import steps_of
from freight.core.evaluation.significance import mean_test
from freight.core.history.series import Series


def score(rows: pd.DataFrame, metrics: Sequence[Metric] = ()) -> pd.DataFrame:
    """Of forecast rows for dates, or for one tenor: a row for each step, and "mean" for their mean."""
    steps, firsts, places, counts = np.unique(
        steps_of(rows), return_index=True, return_inverse=True, return_counts=True
    )

    def mean(values: ArrayLike) -> Floats:
        return np.bincount(places, np.asarray(values, float)) / counts

    forecast, actual, naive = (rows[name].to_numpy(float) for name in ("forecast", "actual", "naive"))
    misses, varies = np.abs(forecast - actual), mean(actual != actual[firsts][places]) > 0
    by_step = {
        "rmse": np.sqrt(mean(misses**2)),
        "mae": mean(misses),
        "mape": 100 * mean(_ratio(misses, actual)),  # Undefined at zero and below.
        "r2": 1 - _ratio(mean(misses**2), mean((actual - mean(actual)[places]) ** 2) * varies),
        "mda": mean(_direction(forecast, naive) == _direction(actual, naive)),
        "naive_rmse": np.sqrt(mean((naive - actual) ** 2)),
        **_interval_scores(rows, mean),
        **({"crps": mean(rows["crps"])} if "crps" in rows else {}),
        **_measures(rows, metrics),
    }
    columns = {name: np.append(values, _over_steps(values, counts)) for name, values in by_step.items()}
    # The mean U is the ratio of the two means over the steps, not the mean of each step's ratio.
    columns["u"] = _ratio(columns["rmse"], columns["naive_rmse"])
    return pd.DataFrame(columns, pd.Index([*steps.tolist(), "mean"], dtype=object))


def pooled_score(rows: pd.DataFrame, forecast: str = "forecast") -> "pd.Series[float]":
    """Of the forecasts in that column, over all the rows at once, whatever their steps."""
    return score(rows.assign(step=1, forecast=rows[forecast], naive=np.nan)).iloc[-1]


def _interval_scores(rows: pd.DataFrame, mean: Callable[[ArrayLike], Floats]) -> dict[str, Floats]:
    """Coverage, and the interval score of Gneiting and Raftery: the width plus a price for each miss."""
    columns = {}
    for level in levels_of(rows):
        lower, upper, actual = (rows[name].to_numpy(float) for name in (f"lower_{level}", f"upper_{level}", "actual"))
        miss = np.abs(actual - actual.clip(lower, upper))
        columns[f"coverage_{level}"] = mean(miss == 0)
        columns[f"interval_score_{level}"] = mean(upper - lower + 200 / (100 - level) * miss)
    return columns


def _measures(rows: pd.DataFrame, metrics: Sequence[Metric]) -> dict[str, Floats]:
    by_step, columns = _handed(rows) if metrics else [], {}
    for metric in metrics:
        with blaming(metric, "to measure the forecasts"):
            columns[metric.column] = np.array(
                [measure(metric.measure(part.reset_index(drop=True))) for part in by_step]
            )
    return columns


def _handed(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """A plugin gets a table for each step, with the same columns under every command."""
    bounds = [f"{end}_{level}" for level in levels_of(rows) for end in ("lower", "upper")]
    handed = rows.reindex(columns=["origin", "step", "tenor", "forecast", "actual", "naive", "quote", *bounds])
    handed = handed.assign(step=np.nan) if "tenor" in rows else handed.assign(tenor="")
    return [of_step for _, of_step in handed.groupby(steps_of(rows))]


def row_values(tables: Sequence[pd.DataFrame], metric: Metric) -> "pd.Series[float]":
    """What a tested metric makes of each of these forecast rows, by its origin. NaN for one that it leaves out."""
    parts = [part for rows in tables for part in _handed(rows)]
    with blaming(metric, "to measure each forecast"):
        values = [measures_by_row(metric.by_row(part.reset_index(drop=True)), len(part)) for part in parts]
    return pd.Series(np.concatenate(values), np.concatenate([part["origin"] for part in parts]))


def metric_tests(
    tables: Sequence[pd.DataFrame], seeds: int, metrics: Sequence[Metric], overlap: int
) -> dict[str, float]:
    """n_NAME and p_NAME, of one model's forecast rows with so many seeds.

    An origin's values are summed, since they err together. One that has none stays as a zero, which keeps the others as
    far apart as they were, and changes no sum.
    """
    tests = {}
    for metric in (metric for metric in metrics if metric.is_tested):
        (_, count, p_value), values = metric.columns, row_values(tables, metric)
        sums = np.asarray(values.groupby(level=0).sum(), np.float64)
        tests[count] = values.count() / seeds
        tests[p_value] = mean_test(sums, overlap).p_value if values.count() else np.nan
    return tests


def added_columns(metrics: Sequence[Metric]) -> list[str]:
    return [column for metric in metrics for column in metric.columns]


def _over_steps(values: Floats, counts: Ints) -> float:
    """A step counts by its number of outcomes, so a rare one counts little."""
    kept = ~np.isnan(values) | (counts == counts.max())  # A rare step may have too few outcomes for a score.
    weights = counts[kept] / counts.max()
    return float(values[kept] @ weights / weights.sum())


def interval_columns(scores: pd.DataFrame) -> list[str]:
    return [name for name in scores.columns if name.startswith(("coverage_", "interval_score_"))]


def metrics_table(rows: Mapping[str, pd.DataFrame], metrics: Sequence[Metric], move: float) -> pd.DataFrame:
    """metrics.csv, from each model's rows. MASE is the absolute error over the usual `move`."""
    scores = {
        model: score(of_model, metrics).join(_tests_by_step(of_model, metrics)) for model, of_model in rows.items()
    }
    table = pd.concat(scores, names=["model", "step"])
    table["mase"] = _ratio(table["mae"].to_numpy(), np.array(move))
    usual = ["rmse", "mae", "mape", "r2", "mda", "u", *interval_columns(table), "crps", "mase"]
    return table[[*usual, *added_columns(metrics)]].reset_index()


def _tests_by_step(rows: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    parts = [*rows.groupby("step"), ("mean", rows)] if any(metric.is_tested for metric in metrics) else []
    tests = [metric_tests([part], 1, metrics, part["step"].max()) for _, part in parts]
    return pd.DataFrame(tests, pd.Index([step for step, _ in parts], dtype=object))


def usual_move(target: Series, origin: int) -> float:
    """The mean size of one period's change up to that origin, without leaps."""
    moves = np.abs(np.diff(target.first_release[: origin + 1]))[target.learnable(np.arange(origin), 1)]
    return float(moves.mean()) if len(moves) else np.nan


def calibration_table(distribution: Distribution, actual: Floats) -> pd.DataFrame:
    """For each probability, the share of outcomes under its quantile, at the first step and at the last."""
    shares = {share: (actual < at).mean(axis=0)[[0, -1]] for share, at in distribution.quantiles()}
    table = pd.DataFrame(shares, index=["first_step", "last_step"]).T
    return table.sort_index().rename_axis("probability").reset_index()


def u_by_year(forecasts: pd.DataFrame) -> pd.DataFrame:
    """From the rows of forecasts.csv: U for each year of origins, with a column for each model but naive."""
    points = forecasts[["step", "forecast", "actual"]].assign(naive=np.nan)
    groups = points.groupby([forecasts["origin"].dt.year, forecasts["model"]], sort=False)
    rmse = pd.DataFrame(groups.apply(lambda rows: score(rows)["rmse"]["mean"]).unstack(sort=False))
    return rmse.drop(columns="naive").div(rmse["naive"].replace(0, np.nan), axis=0)


def _direction(values: Floats, latest: Floats) -> Floats:
    """Rounding in the last bits is no move."""
    return np.where(np.isclose(values, latest, rtol=1e-12, atol=0), 0, np.sign(values - latest))


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def geometric_mean(ratios: "pd.Series[float]") -> float:
    return float(np.exp(np.log(ratios.clip(lower=1e-9)).mean()))
