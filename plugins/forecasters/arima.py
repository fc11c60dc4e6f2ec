"""ARIMA on statsmodels, with the signals as regressors."""

import warnings
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from statsmodels.tsa.arima.model import ARIMA

from freight.core import Examples, Floats, Forecaster, State, Window
from freight.plugins.forecasters.ahead import persistence_of

Order = Annotated[int, Field(ge=0, le=30)]


class Arima(Forecaster):
    """Estimated on the training span. At each origin its filter then runs over the latest periods.

    A signal can move the target's next value or add to its next change, and returns to its mean over the steps.
    """

    any_horizon = True

    order: tuple[Order, Annotated[int, Field(ge=0, le=2)], Order] = Field((2, 1, 1), description="p, d and q.")
    context: int = Field(128, ge=64, description="The most periods that the filter runs over.")

    @property
    def history(self) -> int:
        return sum(self.order) + 2

    @property
    def reach(self) -> int:
        return self.context

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"signals"})

    def fewest_examples(self, horizon: int) -> int:
        return 2 * self.history

    def fit(self, examples: Examples) -> State:
        span = examples.span
        scale, rounding = np.diff(span.target).std(), 1e-12 * np.abs(span.target).max()
        state: State = {"mean": span.target.mean(), "scale": scale if scale > rounding else 0.0}
        state["signals"] = {name: _habits(signal) for name, signal in span.signals.items() if np.ptp(signal)}
        if state["scale"]:
            with warnings.catch_warnings(action="ignore"):  # about its starting values
                state["parameters"] = self._model(state, span)[0].fit(cov_type="none").params
        return state

    def predict(self, state: State, window: Window) -> Floats:
        if not state["scale"]:  # A constant or a straight line leaves nothing to estimate.
            slope = np.median(np.diff(window.target))  # A single move since is none.
            return np.asarray(window.target[-1] + slope * np.arange(1, len(window.future) + 1))
        model, coming = self._model(state, window)
        filtered = model.filter(state["parameters"], cov_type="none")
        forecast: Floats = state["mean"] + state["scale"] * filtered.forecast(len(window.future), exog=coming)
        return forecast

    def _model(self, state: State, window: Window) -> tuple[Any, Floats | None]:
        """And the regressors of the steps to come. The optimiser wants changes of about 1."""
        columns = [_continued(window, name, habits) for name, habits in state.get("signals", {}).items()]
        if self.order[1]:  # Differencing turns a signal's running sum into its value.
            columns += [column.cumsum() for column in columns]
        past, coming = np.split(np.column_stack(columns), [len(window.target)]) if columns else (None, None)
        values = (window.target - state["mean"]) / state["scale"]
        # A signal that stands still within one window is no constant term.
        return ARIMA(values, past, order=self.order, validate_specification=False), coming

    def describe(self, state: State) -> str:
        names = list(state.get("signals", ()))
        return f"ARIMA{self.order}, with the signals {', '.join(names)}." if names else ""


def _habits(signal: Floats) -> State:
    return {"mean": signal.mean(), "deviation": signal.std(), "persistence": persistence_of(signal)}


def _continued(window: Window, name: str, habits: State) -> Floats:
    """(periods + horizon,), standardised. A signal is one period late, unless it is known ahead."""
    signal, unknown = window.signals[name], np.full(len(window.future) - 1, np.nan)
    rows = (signal, window.ahead[name]) if name in window.ahead else (signal[:1], signal, unknown)
    values: Floats = (np.concatenate(rows) - habits["mean"]) / habits["deviation"]
    for row in np.flatnonzero(np.isnan(values)):
        values[row] = habits["persistence"] * values[row - 1]
    return values
