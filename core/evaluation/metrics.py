"""Errors by step. A metric that is undefined is NaN, which files and tables show as empty."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from freight.core.contract.views import Floats
from freight.core.engine.paths.distribution import Distribution
from freight.core.evaluation.formatting import levels_of
from freight.core.history.series import Series


def metrics_table(columns: Mapping[str, Mapping[str, Floats]], actual: Floats, latest: Floats) -> pd.DataFrame:
    """A row for each model and step, and one for its mean, from each model's forecasts and bounds."""
    tables = {
        model: model_metrics(own["forecast"], actual, latest).join(interval_metrics(own, actual))
        for model, own in columns.items()
    }
    return pd.concat(tables, names=["model", "step"]).reset_index()


def interval_metrics(bounds: Mapping[str, Floats], actual: Floats) -> pd.DataFrame:
    """Coverage, and the interval score of Gneiting and Raftery: the width plus a price for each miss."""
    columns = {}
    for level in levels_of(bounds):
        lower, upper = bounds[f"lower_{level}"], bounds[f"upper_{level}"]
        miss = np.abs(actual - actual.clip(lower, upper))
        columns[f"coverage_{level}"] = (miss == 0).mean(axis=0)
        columns[f"interval_score_{level}"] = (upper - lower + 200 / (100 - level) * miss).mean(axis=0)
    return _with_mean(columns)


def distribution_metrics(distributions: Mapping[str, Distribution], actual: Floats, move: float) -> pd.DataFrame:
    """CRPS, as twice the mean pinball loss over evenly spaced quantiles, and MASE against the usual `move`."""
    tables = {}
    for model, own in distributions.items():
        losses = [((share - (actual < at)) * (actual - at)).mean(axis=0) for share, at in own.quantiles()]
        scaled = _ratio(np.abs(own.points - actual).mean(axis=0), np.array(move))
        tables[model] = _with_mean({"crps": 2 * np.mean(losses, axis=0), "mase": scaled})
    return pd.concat(tables, names=["model", "step"]).reset_index()


def usual_move(target: Series, origin: int) -> float:
    """The mean size of one period's change up to that origin, without leaps."""
    moves = np.abs(np.diff(target.values[: origin + 1]))[target.learnable(np.arange(origin), 1)]
    return float(moves.mean()) if len(moves) else np.nan


def calibration_table(distribution: Distribution, actual: Floats) -> pd.DataFrame:
    """For each probability, the share of outcomes under its quantile, at the first step and at the last."""
    shares = {share: (actual < at).mean(axis=0)[[0, -1]] for share, at in distribution.quantiles()}
    table = pd.DataFrame(shares, index=["first_step", "last_step"]).T
    return table.sort_index().rename_axis("probability").reset_index()


def model_metrics(forecast: Floats, actual: Floats, latest: Floats) -> pd.DataFrame:
    """`latest` (origins, 1) is the value at each origin."""
    error = forecast - actual
    table = _with_mean(
        {
            "rmse": _rmse(error),
            "mae": np.abs(error).mean(axis=0),
            "mape": 100 * _ratio(np.abs(error), actual).mean(axis=0),  # Undefined at zero and below.
            "r2": 1 - _ratio((error**2).mean(axis=0), actual.var(axis=0) * (np.ptp(actual, axis=0) > 0)),
            "mda": (_direction(forecast, latest) == _direction(actual, latest)).mean(axis=0),
            "u": _rmse(latest - actual),
        }
    )
    return table.assign(u=_ratio(table["rmse"].to_numpy(), table["u"].to_numpy()))


def u_by_year(forecasts: pd.DataFrame) -> pd.DataFrame:
    """From the rows of forecasts.csv: U for each year of origins, with a column for each model but naive."""
    squares = (forecasts["forecast"] - forecasts["actual"]) ** 2
    keys = [forecasts["origin"].dt.year, forecasts["model"], forecasts["step"]]
    rmse = (
        (squares.groupby(keys, sort=False).mean() ** 0.5).groupby(level=[0, 1], sort=False).mean().unstack(sort=False)
    )
    return rmse.drop(columns="naive").div(rmse["naive"].replace(0, np.nan), axis=0)


def _with_mean(by_step: Mapping[str, Floats]) -> pd.DataFrame:
    table = pd.DataFrame(by_step)
    table.index = pd.Index(range(1, len(table) + 1), dtype=object)
    table.loc["mean"] = table.mean(skipna=False)
    return table


def _rmse(error: Floats) -> Floats:
    rmse: Floats = np.sqrt((error**2).mean(axis=0))
    return rmse


def _direction(values: Floats, latest: Floats) -> Floats:
    """Rounding in the last bits is no move."""
    return np.where(np.isclose(values, latest, rtol=1e-12, atol=0), 0, np.sign(values - latest))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.nan)
