"""ARIMA on statsmodels."""

import warnings
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from statsmodels.tsa.arima.model import ARIMA

from freight.core import Examples, Floats, Forecaster, State, Window

Order = Annotated[int, Field(ge=0, le=30)]


class Arima(Forecaster):
    """Estimated on the training span. At each origin its filter then runs over the latest periods."""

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
        return frozenset()

    def fewest_examples(self, horizon: int) -> int:
        return 2 * self.history

    def fit(self, examples: Examples) -> State:
        values = examples.span.target
        state: State = {"mean": values.mean(), "scale": np.diff(values).std()}
        if state["scale"]:
            with warnings.catch_warnings(action="ignore"):  # about its starting values
                state["parameters"] = self._model(state, values).fit(cov_type="none").params
        return state

    def predict(self, state: State, window: Window) -> Floats:
        if not state["scale"]:  # A constant or a straight line leaves nothing to estimate.
            return np.asarray(window.target[-1] + np.diff(window.target[-2:]) * np.arange(1, len(window.future) + 1))
        filtered = self._model(state, window.target).filter(state["parameters"], cov_type="none")
        forecast: Floats = state["mean"] + state["scale"] * filtered.forecast(len(window.future))
        return forecast

    def _model(self, state: State, values: Floats) -> Any:
        """The optimiser wants changes of about 1."""
        return ARIMA((values - state["mean"]) / state["scale"], order=self.order)
