"""The forecast that every other must beat."""

import numpy as np

from freight.core import Floats, Forecaster, State, Window


class Naive(Forecaster):
    """The last value, at every step."""

    any_horizon = True

    @property
    def reads(self) -> frozenset[str]:
        return frozenset()

    def predict(self, state: State, window: Window) -> Floats:
        return np.full(len(window.future), window.target[-1])
