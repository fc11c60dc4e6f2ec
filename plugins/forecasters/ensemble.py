"""A weighted mean of any registered forecasters."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from freight.core import Examples, Forecaster, State, Window
from freight.plugins.forecasters.composite import Answer, Composite


class Ensemble(Composite):
    """Each member is fitted and asked as if it stood alone."""

    members: tuple[Forecaster, ...] = Field(
        ("auto", "ar"), min_length=2, validate_default=True, description="Forecasters, written as in `model`."
    )
    weights: Literal["equal", "errors"] = Field(
        "equal", description="With errors, the inverse of each step's squared error in a walk forward."
    )
    folds: int = Field(3, ge=1, le=50, description="Fits in that walk, over the newest third of the examples.")

    def fewest_examples(self, horizon: int) -> int:
        most = super().fewest_examples(horizon)
        return most if self.weights == "equal" else 3 * (most + horizon) // 2 + 1

    def fit(self, examples: Examples) -> State:
        weights = np.ones((len(self.members), examples.horizon))
        if self.weights == "errors":
            first = len(examples.windows) - len(examples.windows) // 3
            errors = np.array([member.walk_forward(examples, first, self.folds) for member in self.members_in({})])
            squared = (errors[:, np.isfinite(errors).all(axis=(0, 2))] ** 2).mean(axis=1)
            weights = 1 / (squared + 1e-12 * (squared.max() or 1))
        return super().fit(examples) | {"weights": weights / weights.sum(axis=0)}

    def combine(self, state: State, window: Window, answers: Sequence[Answer]) -> Answer:
        return Answer.mean(answers, state["weights"])

    def describe(self, state: State) -> str:
        rows = zip(self.members, state["weights"], state["states"], strict=True)
        return "\n\n".join(
            f"{member.use}, weighted {' '.join(f'{weight:.2f}' for weight in weights)}\n{member.describe(fit)}".strip()
            for member, weights, fit in rows
        )
