"""Forecasts as the long tables of a run folder."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract.views import Days, Floats
from freight.core.engine.experiment import Study
from freight.core.engine.inputs import Market
from freight.core.history.calendar import as_published


def forecast_rows(model: str, origins: Days, dates: Days, columns: Mapping[str, Floats]) -> pd.DataFrame:
    """A row for each origin and step. `dates` and each column are (origins, horizon)."""
    count, horizon = dates.shape
    return pd.DataFrame(
        {
            "model": model,
            "origin": origins.repeat(horizon),
            "step": np.tile(np.arange(1, horizon + 1), count),
            "date": dates.ravel(),
            **{name: column.ravel() for name, column in columns.items()},
        }
    )


def backtest_rows(model: str, study: Study, columns: Mapping[str, Floats]) -> pd.DataFrame:
    dates, origins = study.data.target.dates, study.scored
    ahead = sliding_window_view(dates[1:], study.plan.horizon)[origins]
    scored = {"forecast": columns["forecast"], "actual": study.actuals, **columns}
    return forecast_rows(model, dates[origins], ahead, scored)


def next_rows(model: str, market: Market, columns: Mapping[str, Floats]) -> pd.DataFrame:
    """The last row of each column, which is the forecast from the last period."""
    target, horizon = market.target, columns["forecast"].shape[1]
    future = as_published(target, market.calendar.after(target, len(target) - 1, horizon))
    return forecast_rows(
        model, target.dates[-1:], future[np.newaxis], {name: column[-1:] for name, column in columns.items()}
    )


def part_rows(origins: Days, parts: Sequence[Mapping[str, Floats]], horizon: int) -> pd.DataFrame:
    """A row for each origin and step, and a column for each part of the forecast."""
    names = dict.fromkeys(name for explained in parts for name in explained)
    columns = {name: np.ravel([explained.get(name, np.zeros(horizon)) for explained in parts]) for name in names}
    steps = np.tile(np.arange(1, horizon + 1), len(origins))
    return pd.DataFrame({"origin": origins.repeat(horizon), "step": steps, **columns})
