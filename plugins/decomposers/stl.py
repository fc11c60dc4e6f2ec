"""Seasonal-trend decomposition by loess, by statsmodels."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from statsmodels.tsa.seasonal import STL
from statsmodels.tsa.stattools import acovf

from freight.core import Decomposer, Floats, Layout, State


class Stl(Decomposer):
    """Three modes: the trend, the season and the remainder."""

    period: Annotated[int, Field(ge=2)] | Literal["auto"] = Field(
        "auto", description="The periods in a season. With auto, the lag at which changes repeat most in training."
    )
    seasons: int = Field(7, ge=3, description="The seasons over which the seasonal shape is smoothed, made odd.")
    robust: bool = Field(False, description="Give outliers less weight, so that they stay in the remainder.")

    @property
    def count(self) -> int:
        return 3

    def check(self, layout: Layout) -> None:
        if self.period != "auto" and self.window < 2 * self.period:
            raise ValueError(f"its window must hold two seasons. Lengthen it to {2 * self.period} periods or more.")

    def fit(self, windows: Floats) -> State:
        """The highest peak of the changes' autocovariance. Momentum alone makes none, since it only fades."""
        if self.period != "auto":
            return {}
        covariances = np.mean([acovf(np.diff(values) / (np.diff(values).std() or 1)) for values in windows], axis=0)
        lags = np.arange(2, windows.shape[1] // 2 + 1)
        peaks = np.where(covariances[lags] > covariances[lags - 1], covariances[lags], -np.inf)
        return {"period": int(lags[peaks.argmax()])}

    def decompose(self, values: Floats) -> Floats:
        found = STL(np.array(values), period=self.period, seasonal=self.seasons | 1, robust=self.robust).fit()
        return np.array([found.trend, found.seasonal, found.resid])
