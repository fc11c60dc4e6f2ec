"""The market's own forecast."""

import numpy as np

from freight.core import Floats, Forecaster, State, Window


class CurveForecaster(Forecaster):
    """The smooth path from the last value whose averages are the forward quotes. Without quotes, the last value."""

    any_horizon = True

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"curve"})

    def predict(self, state: State, window: Window) -> Floats:
        return np.full(len(window.future), window.target[-1]) if window.curve is None else window.curve
