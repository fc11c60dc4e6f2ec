"""Forecasts as the long tables of a run folder."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from freight.core.views import Days, Floats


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


def part_rows(origins: Days, parts: Sequence[Mapping[str, Floats]], horizon: int) -> pd.DataFrame:
    """A row for each origin and step, and a column for each part of the forecast."""
    names = dict.fromkeys(name for explained in parts for name in explained)
    columns = {name: np.ravel([explained.get(name, np.zeros(horizon)) for explained in parts]) for name in names}
    steps = np.tile(np.arange(1, horizon + 1), len(origins))
    return pd.DataFrame({"origin": origins.repeat(horizon), "step": steps, **columns})
