"""One ridge regression, shrunk by its own past errors and faded into the forward curve's path."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from pydantic import Field

from freight.core import Examples, Floats, Forecaster, State, Window
from freight.plugins.forecasters.auto.borrowing import is_short, pooled
from freight.plugins.forecasters.auto.features import REACH, Features, ahead_terms, levels_of, setting_of
from freight.plugins.forecasters.auto.fitting import fitted
from freight.plugins.forecasters.auto.sample import Sample
from freight.plugins.forecasters.auto.stored import migrated


class Auto(Forecaster):
    """Uses the curve, momentum, mean reversion, the season, components and signals, each as far as it has helped."""

    tolerates_gaps = True
    any_horizon = True

    folds: int = Field(8, ge=2, le=50, description="Fits in the walk forward whose errors shrink the ridge.")
    other_targets: bool = Field(True, description="Read the spec's other targets as signals.")
    learn_across: bool = Field(True, description="Let a short series learn from the other targets' examples too.")

    @property
    def history(self) -> int:
        return 2

    @property
    def reach(self) -> int:
        return REACH

    @property
    def reads(self) -> frozenset[str]:
        return super().reads | {"targets"} if self.other_targets else super().reads

    @property
    def tells_groups_apart(self) -> bool:
        return False

    def borrows(self, examples: Examples) -> bool:
        return self.learn_across and is_short(examples)

    def fit(self, examples: Examples) -> State:
        """A series that has been positive gets a model in logs, and one in differences in case it turns."""
        setting = setting_of(examples.span, examples.windows)
        state = {"setting": setting, "differences": self._fit(examples, setting, logs=False)}
        return state | ({"logs": self._fit(examples, setting, logs=True)} if examples.positive else {})

    def _fit(self, examples: Examples, setting: State, logs: bool) -> State:
        own = Sample.of(examples, setting, logs)
        lenders = [Sample.of(other, setting, logs) for other in examples.others if other.positive or not logs]
        levels = levels_of(examples.span, logs)[:, -REACH - 1 :]
        return fitted(pooled(own, lenders), own, self.folds) | {"levels": levels}

    def predict(self, state: State, window: Window) -> Floats:
        return _explained(migrated(state), window)[0]

    def explain(self, state: State, window: Window) -> Mapping[str, Floats]:
        return _explained(migrated(state), window)[1]

    def bind_explained(self, state: State) -> Callable[[Window], tuple[Floats, Mapping[str, Floats]]]:
        return partial(_explained, migrated(state))

    def describe(self, state: State) -> str:
        state = migrated(state)
        model = state["logs" if "logs" in state else "differences"]
        rows = model["factors"]
        if state["setting"].get("curve"):
            quoted = model["quoted"]
            rows = {name: quoted["kept"] * factors for name, factors in quoted.get("factors", rows).items()}
            rows["the curve's path"] = quoted["curve"]
        steps = 2 ** np.arange(model["coefficients"].shape[1].bit_length())
        lines = [f"{name}: {' '.join(f'{factor:.2f}' for factor in row[steps - 1])}" for name, row in rows.items()]
        heading = (
            f"The factor on each part, at the steps {', '.join(map(str, steps))}. With none, the forecast is naive."
        )
        return "\n".join([heading, *lines])


def _explained(state: State, window: Window) -> tuple[Floats, dict[str, Floats]]:
    """change = kept × features · coefficients + a share of the curve's change + the effects of what is known ahead."""
    setting, latest, logs = state["setting"], window.target[-1], "logs" in state and window.target.min() > 0
    model, steps = state["logs" if logs else "differences"], np.arange(len(window.future))
    if quoted := setting.get("curve") and window.curve is not None:
        model = model | model["quoted"]
    features, limit = Features.of([window], setting, model["levels"], logs, steps + 1), model["limit"]
    # A line says nothing about moves far beyond any that it was fitted to.
    row, parts = features.table[0, : len(limit)].clip(-limit, limit), features.parts[: len(limit)]
    names = list(dict.fromkeys(parts))
    changes = ((np.equal.outer(names, parts) * row) @ model["coefficients"]).take(steps, axis=1, mode="clip")
    if quoted:
        changes *= model["kept"].take(steps, mode="clip")
        changes[names.index("curve")] += model["curve"].take(steps, mode="clip") * features.curve[0]
    for place, (name, terms) in enumerate(ahead_terms([window], setting).items()):
        factors = model["ahead_factors"][place].take(steps, mode="clip") if "ahead_factors" in model else 1
        names.append(f"{name} ahead")
        changes = np.vstack([changes, factors * (terms[0] @ model["effects"][place]).cumsum()])
    total = changes.sum(axis=0)
    if logs:  # The parts keep their shares of the change, as it is turned from logs into the series' units.
        changes *= latest * np.divide(np.expm1(total), total, out=np.ones_like(total), where=total != 0)
    return latest + (latest * np.expm1(total) if logs else total), dict(zip(names, changes, strict=True))
