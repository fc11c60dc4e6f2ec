"""The linear baseline."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from freight.core import Examples, Floats, Forecaster, State, Window
from freight.plugins.forecasters.ridge import ridge


class Autoregression(Forecaster):
    """A ridge regression for each step on the latest log returns, with no drift.

    Where a price is zero or negative it uses differences. In a spec with a decomposer or signals, it also
    reads each channel's and each signal's last value. As a baseline it reads the target alone.
    """

    lags: PositiveInt = Field(10, description="The returns that it reads.")
    penalty: PositiveFloat = Field(
        0.3, description="The ridge penalty per example, on features scaled to a mean square of 1."
    )

    @property
    def history(self) -> int:
        return self.lags + 1

    @property
    def tells_groups_apart(self) -> bool:
        return False

    def fewest_examples(self, horizon: int) -> int:
        return 2

    def fit(self, examples: Examples) -> State:
        stack, targets, latest = examples.stack, examples.targets, examples.latest
        extras = _extras(examples.last_rows)
        centre = extras.mean(axis=0)
        recent = stack.rows.target[stack.rows_back(self.history)[:, ::-1]]
        state: State = {"centre": centre}
        state["differences"] = self._ridge(np.hstack([np.diff(recent), extras - centre]), targets - latest)
        if examples.positive:
            state["logs"] = self._ridge(np.hstack([np.diff(np.log(recent)), extras - centre]), np.log(targets / latest))
        return state

    def predict(self, state: State, window: Window) -> Floats:
        logs = "logs" in state and window.target.min() > 0
        model, levels = (state["logs"], np.log(window.target)) if logs else (state["differences"], window.target)
        features = np.concatenate([levels[1:] - levels[:-1], _extras(window)[-1] - state["centre"]])
        # A line says nothing about moves far beyond any that it was fitted to.
        change = features.clip(-model["limit"], model["limit"]) @ model["weights"]
        forecast: Floats = window.target[-1] * np.exp(change) if logs else window.target[-1] + change
        return forecast

    def _ridge(self, features: Floats, changes: Floats) -> State:
        return {"weights": ridge(features, changes, self.penalty), "limit": 2 * np.abs(features).max(axis=0)}


def _extras(window: Window) -> Floats:
    """The channels and the signals, side by side.

    The first channel is the level itself, or nearly: it enters as its distance from the target.
    """
    rows = np.column_stack([*window.groups.values(), *window.signals.values()])
    rows[:, 0] -= window.target
    return rows
