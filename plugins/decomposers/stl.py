"""Seasonal-trend decomposition by loess, by statsmodels."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from statsmodels.tsa.seasonal import STL

from freight.core import Decomposer, Floats, Layout, State


class Stl(Decomposer):
    """Three modes: the trend, the season and the remainder."""

    period: Annotated[int, Field(ge=2)] | Literal["auto"] = Field(
        "auto", description="The periods in a season. With auto, the one that shows most clearly in training."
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
        """The period whose phases differ most in their mean change, measured in what chance would give it.

        A multiple of it explains no more with more phases, and momentum favours no phase.
        """
        if self.period != "auto":
            return {}
        changes = np.diff(windows) - np.diff(windows).mean(axis=1, keepdims=True)
        changes /= changes.std(axis=1, keepdims=True).clip(min=1e-300)

        def strength(period: int) -> float:
            phases = np.eye(period)[np.arange(changes.shape[1]) % period]
            explained = ((changes @ phases) ** 2 / phases.sum(axis=0)).sum(axis=1).mean()
            return float((explained - (period - 1)) / np.sqrt(period - 1))

        return {"period": max(range(2, windows.shape[1] // 2 + 1), key=strength)}

    def decompose(self, values: Floats) -> Floats:
        found = STL(np.array(values), period=self.period, seasonal=self.seasons | 1, robust=self.robust).fit()
        return np.array([found.trend, found.seasonal, found.resid])
