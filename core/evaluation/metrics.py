"""Errors by step. A metric that is undefined is NaN, which files and tables show as empty."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from freight.core.views import Floats


def metrics_table(forecasts: Mapping[str, Floats], actual: Floats, latest: Floats) -> pd.DataFrame:
    """A row for each model and step, and one for its mean. `latest` (origins, 1) is the value at each origin."""
    tables = {model: model_metrics(forecast, actual, latest) for model, forecast in forecasts.items()}
    return pd.concat(tables, names=["model", "step"]).reset_index()


def model_metrics(forecast: Floats, actual: Floats, latest: Floats) -> pd.DataFrame:
    error = forecast - actual
    table = pd.DataFrame(
        {
            "rmse": _rmse(error),
            "mae": np.abs(error).mean(axis=0),
            "mape": 100 * _ratio(np.abs(error), actual).mean(axis=0),  # Undefined at zero and below.
            "r2": 1 - _ratio((error**2).mean(axis=0), actual.var(axis=0) * (np.ptp(actual, axis=0) > 0)),
            "mda": (_direction(forecast, latest) == _direction(actual, latest)).mean(axis=0),
            "u": _rmse(latest - actual),
        },
        index=pd.Index(range(1, actual.shape[1] + 1), dtype=object),
    )
    table.loc["mean"] = table.mean(skipna=False)
    return table.assign(u=_ratio(table["rmse"].to_numpy(), table["u"].to_numpy()))


def _rmse(error: Floats) -> Floats:
    rmse: Floats = np.sqrt((error**2).mean(axis=0))
    return rmse


def _direction(values: Floats, latest: Floats) -> Floats:
    """Rounding in the last bits is no move."""
    return np.where(np.isclose(values, latest, rtol=1e-12, atol=0), 0, np.sign(values - latest))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.nan)
