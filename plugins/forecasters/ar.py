"""The linear baseline."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from freight.core import Examples, Floats, Forecaster, State, Window


class Autoregression(Forecaster):
    """A ridge regression for each step on the latest log returns, with no drift.

    Where a price is zero or negative it uses differences. In a spec with a decomposer or signals, it also
    reads each channel's and each signal's last value. As a baseline it reads the target alone.
    """

    lags: PositiveInt = Field(10, description="The returns that it reads.")
    penalty: PositiveFloat = Field(0.3, description="Per example, on features scaled to a mean square of 1.")

    @property
    def history(self) -> int:
        return self.lags + 1

    def fewest_examples(self, horizon: int) -> int:
        return 2

    def fit(self, examples: Examples) -> State:
        windows, targets, latest = examples.windows, examples.targets, examples.latest
        extras = np.array([_extras(window) for window in windows])
        centre = extras.mean(axis=0)
        recent = np.array([window.target for window in windows])
        state: State = {"centre": centre}
        state["differences"] = self._ridge(np.hstack([np.diff(recent), extras - centre]), targets - latest)
        if examples.positive:
            state["logs"] = self._ridge(np.hstack([np.diff(np.log(recent)), extras - centre]), np.log(targets / latest))
        return state

    def predict(self, state: State, window: Window) -> Floats:
        logs = "logs" in state and (window.target > 0).all()
        model = state["logs" if logs else "differences"]
        features = np.append(
            np.diff(np.log(window.target) if logs else window.target), _extras(window) - state["centre"]
        )
        # A line says nothing about moves far beyond any that it was fitted to.
        change = features.clip(-model["limit"], model["limit"]) @ model["weights"]
        forecast: Floats = window.target[-1] * np.exp(change) if logs else window.target[-1] + change
        return forecast

    def _ridge(self, features: Floats, changes: Floats) -> State:
        squares = (features**2).mean(axis=0)
        scale = np.sqrt(np.where(squares > 1e-24, squares, np.inf))
        scaled = features / scale
        penalty = self.penalty * len(scaled) * np.eye(len(scale))
        weights = np.linalg.solve(scaled.T @ scaled + penalty, scaled.T @ changes)
        return {"weights": weights / scale[:, np.newaxis], "limit": 2 * np.abs(features).max(axis=0)}


def _extras(window: Window) -> Floats:
    """The first channel is the level itself, or nearly: it enters as its distance from the target."""
    channels = window.channels[-1]
    return np.array(
        [channels[0] - window.target[-1], *channels[1:], *(signal[-1] for signal in window.signals.values())]
    )
