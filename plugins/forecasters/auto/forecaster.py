"""One ridge regression, shrunk by its own past errors and faded into the forward curve's path."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from pydantic import Field

from freight.core import Examples, Floats, Forecaster, Stack, State, Window
from freight.plugins.forecasters.ahead import AheadTerms
from freight.plugins.forecasters.auto.borrowing import is_short, pooled
from freight.plugins.forecasters.auto.features import REACH, features_of, levels_of, setting_of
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
        setting, logs = setting_of(examples), examples.positive
        sample = Sample.of(examples, setting, logs)
        lenders = [Sample.of(other, setting, logs) for other in examples.others if other.positive or not logs]
        model = fitted(pooled(sample, lenders), sample, self.folds)
        levels = levels_of(examples.span, logs)[:, -REACH - 1 :]
        return {"setting": setting, "levels": levels, "logs" if logs else "differences": model}

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind_explained(state)(window)[0]

    def explain(self, state: State, window: Window) -> Mapping[str, Floats]:
        return self.bind_explained(state)(window)[1]

    def bind_explained(self, state: State) -> Callable[[Window], tuple[Floats, Mapping[str, Floats]]]:
        return _Bound(migrated(state)).explained

    def describe(self, state: State) -> str:
        model = state.get("logs") or state["differences"]
        rows, steps = model["factors"], 2 ** np.arange(len(model["quoted"]["kept"]).bit_length())
        if state["setting"].get("curve"):
            rows = {name: model["quoted"]["kept"] * factors for name, factors in rows.items()}
            rows["the curve's path"] = model["quoted"]["curve"]
        lines = (f"{name}: {' '.join(f'{factor:.2f}' for factor in row[steps - 1])}" for name, row in rows.items())
        return "\n".join([f"Each part's factor at the steps {', '.join(map(str, steps))}; 0 leaves it out.", *lines])


class _Terms(NamedTuple):
    """A model's numbers for so many steps. Beyond those that were learned, the last one's hold."""

    names: list[str]  # of the parts
    members: Floats  # (parts, features)
    limit: Floats  # (features,)
    coefficients: Floats  # (features, steps)
    curve: Floats  # (steps,)
    effects: Floats  # (terms, steps)

    @classmethod
    def of(cls, model: State, quoted: bool, parts: Sequence[str], count: int) -> "_Terms":
        model = model | (model["quoted"] if quoted else {"kept": np.ones(1), "curve": np.zeros(1)})
        coefficients, kept, curve, effects = (
            model[name].take(np.arange(count), axis=-1, mode="clip")
            for name in ("coefficients", "kept", "curve", "effects")
        )
        names = list(dict.fromkeys(parts := parts[: len(model["limit"])]))
        return cls(
            names, np.equal.outer(names, parts).astype(float), model["limit"], kept * coefficients, curve, effects
        )


@dataclass(frozen=True)
class _Bound:
    state: State
    _terms: dict[tuple[object, ...], _Terms] = field(default_factory=dict)

    def explained(self, window: Window) -> tuple[Floats, dict[str, Floats]]:
        """change = kept × features · coefficients + a share of the curve's change + the effects of what is ahead."""
        state, setting, count = self.state, self.state["setting"], len(window.future)
        latest, logs = window.target[-1], "logs" in state and bool(window.target.min() > 0)
        quoted = bool(setting.get("curve")) and window.curve is not None
        features = features_of(Stack.of([window]), setting, state["levels"], logs, np.arange(1, count + 1))
        if not (terms := self._terms.get(key := (logs, quoted, features.parts, count))):
            model = state["logs" if logs or "differences" not in state else "differences"]
            terms = self._terms[key] = _Terms.of(model, quoted, features.parts, count)
        # A line says nothing about moves far beyond any that it was fitted to.
        row = np.minimum(np.maximum(features.table[0, : len(terms.limit)], -terms.limit), terms.limit)
        names, changes = terms.names, (terms.members * row) @ terms.coefficients
        if quoted:
            changes[names.index("curve")] += terms.curve * features.curve[0]
        if ahead := setting["ahead"]:
            added = AheadTerms(ahead).by_step(window).cumsum(axis=0).T * terms.effects
            changes = np.vstack([changes, added[::2] + added[1::2]])  # Each name has two terms.
            names = names + [f"{name} ahead" for name in ahead]
        total, unit = changes.sum(axis=0), setting["unit"]
        if logs:  # The parts keep their shares of the change, as it is turned into the series' units.
            unit = latest * np.divide(np.expm1(total), total, out=np.ones(count), where=total != 0)
        return latest + unit * total, dict(zip(names, unit * changes, strict=True))
