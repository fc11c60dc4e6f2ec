"""A weighted mean of any registered forecasters."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from freight.core import Examples, Floats, Forecaster, State, Window
from freight.plugins.forecasters.composite import Composite, Inner


class Ensemble(Composite):
    """Each member is fitted and asked as if it stood alone."""

    members: tuple[Inner, ...] = Field(
        ("auto", "ar"), min_length=2, validate_default=True, description="Forecasters, written as in `model`."
    )
    weights: Literal["equal", "errors"] = Field(
        "equal", description="With errors, the inverse of each step's squared error in a walk forward."
    )
    folds: int = Field(3, ge=1, le=50, description="Fits in that walk, over the newest third of the examples.")

    @property
    def inside(self) -> tuple[Forecaster, ...]:
        return self.members

    def fewest_examples(self, horizon: int) -> int:
        most = super().fewest_examples(horizon)
        return most if self.weights == "equal" else 3 * (most + horizon) // 2 + 1

    def fit(self, examples: Examples) -> State:
        weights = np.ones((len(self.members), examples.horizon))
        if self.weights == "errors":
            errors = np.array([self._errors(member, examples) for member in self.members])
            weights = 1 / (errors + 1e-12 * (errors.max() or 1))
        states = [member.fit(_examples_for(member, examples)) for member in self.members]
        return {"states": states, "weights": weights / weights.sum(axis=0)}

    def _errors(self, member: Forecaster, examples: Examples) -> Floats:
        """The mean squared error of each step."""
        seen = _examples_for(member, examples)
        count = len(examples.windows)
        errors = []
        for fold in seen.walk_forward(count - count // 3, self.folds):
            predict = member.bind(member.fit(seen.known_at(fold)))
            errors.append([predict(window) for window in seen.windows[fold.tested]] - seen.targets[fold.tested])
        return np.asarray((np.vstack(errors) ** 2).mean(axis=0))

    def bind(self, state: State) -> Callable[[Window], Floats]:
        asks = [member.bind(member_state) for member, member_state in zip(self.members, state["states"], strict=True)]

        def predict(window: Window) -> Floats:
            forecasts = [ask(window.last(member.reach)) for member, ask in zip(self.members, asks, strict=True)]
            return np.asarray((np.array(forecasts) * state["weights"]).sum(axis=0))

        return predict

    def describe(self, state: State) -> str:
        rows = zip(self.members, state["weights"], state["states"], strict=True)
        return "\n\n".join(
            f"{member.use}, weighted {' '.join(f'{weight:.2f}' for weight in weights)}\n{member.describe(fit)}".strip()
            for member, weights, fit in rows
        )


def _examples_for(member: Forecaster, examples: Examples) -> Examples:
    def cut(source: Examples) -> Examples:
        return replace(source, windows=[window.last(member.reach) for window in source.windows])

    return replace(cut(examples), others=tuple(map(cut, examples.others)) if member.borrows(examples) else ())
