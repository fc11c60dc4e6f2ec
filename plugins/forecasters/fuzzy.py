"""What the fuzzy time series forecasters share: their variables, and the sets laid over each."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field, field_validator

from freight.core import Examples, Floats, Forecaster, Layout, State, Window, suggest


class FuzzyForecaster(Forecaster):
    """Forecasts one step from the target and the signals. Further steps feed it back, and hold the signals."""

    partitions: dict[str, Annotated[int, Field(ge=2, le=1000)]] = Field(
        default_factory=dict, description="Sets by variable; by default 40 for the target and 10 for a signal."
    )
    bounds: dict[str, tuple[float, float]] = Field(
        default_factory=dict,
        description="The first and last set's centre by variable; by default 10% beyond the training values.",
    )

    @field_validator("bounds")
    @classmethod
    def _ordered(cls, bounds: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        if any(low >= high for low, high in bounds.values()):
            raise ValueError("write each pair as [lowest, highest]")
        return bounds

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"signals"})

    def check(self, layout: Layout) -> None:
        variables = ("target", *layout.signals)
        for setting, value in self:
            for name in value if isinstance(value, dict) else ():
                if name not in variables:
                    raise ValueError(f'{setting} names "{name}", which is no signal here. {suggest(name, variables)}')

    def fit(self, examples: Examples) -> State:
        names, rows = ["target", *examples.span.signals], variables(examples.span)
        state = {"names": names, "centres": [self._centres(*pair) for pair in zip(names, rows.T, strict=True)]}
        return state | self.learn(state, rows, examples.seed)

    @abstractmethod
    def learn(self, state: State, rows: Floats, seed: int) -> State:
        """From the training rows (periods, variables), given the state's "names" and "centres"."""

    @abstractmethod
    def stepper(self, state: State) -> Callable[[Floats], float]:
        """A function from the latest rows (history, variables) to the next value."""

    def bind(self, state: State) -> Callable[[Window], Floats]:
        step = self.stepper(state)

        def predict(window: Window) -> Floats:
            rows = variables(window)
            for _ in window.future:
                rows = np.vstack([rows, [step(rows[-self.history :]), *rows[-1, 1:]]])
            return rows[-len(window.future) :, 0]

        return predict

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind(state)(window)

    def _centres(self, name: str, values: Floats) -> Floats:
        low, high = self.bounds.get(name) or (
            values.min() - 0.1 * abs(values.min()),
            values.max() + 0.1 * abs(values.max()),
        )
        count = self.partitions.get(name, 40 if name == "target" else 10)
        return np.linspace(low, high if high > low else low + 1, count)


def variables(window: Window) -> Floats:
    """(periods, variables), the target first."""
    return np.column_stack([window.target, *window.signals.values()])


def memberships(values: Floats, centres: Floats) -> Floats:
    """(values, sets). Each triangle reaches its neighbours' centres."""
    grades = 1 - np.abs(values[:, np.newaxis] - centres) / (centres[1] - centres[0])
    return np.where(grades > 1e-12, grades, 0)  # Rounding must not give a value on a centre a second set.
