"""Ridge regressions of several kinds, weighted by how they did in a walk forward through the training span."""

from collections.abc import Callable, Mapping

import numpy as np
from pydantic import Field

from freight.core import Examples, Floats, Forecaster, State, Window
from freight.plugins.forecasters.ahead import AheadTerms
from freight.plugins.forecasters.auto import features
from freight.plugins.forecasters.auto.borrowing import is_short, pooled
from freight.plugins.forecasters.auto.features import Readings
from freight.plugins.forecasters.auto.fitting import Fitting
from freight.plugins.forecasters.auto.market import followed_steps
from freight.plugins.forecasters.auto.sample import Sample, ahead_terms


class Auto(Forecaster):
    """Uses the curve, momentum, mean reversion, the season, components and signals, each as far as it has helped."""

    tolerates_gaps = True
    imports_to_fit = ("scipy.optimize",)

    folds: int = Field(8, ge=2, le=50, description="Fits in the walk forward that weights the members.")
    other_targets: bool = Field(True, description="Read the changes of the spec's other targets as signals.")
    learn_across: bool = Field(True, description="Let a short series learn from the other targets' examples too.")

    @property
    def history(self) -> int:
        return 2

    @property
    def reach(self) -> int:
        return features.REACH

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
        setting = features.setting_of(examples.span) | {"ahead": AheadTerms.of(examples.windows).centres}
        every = [(source, Readings.of(source.windows, setting)) for source in (examples, *examples.others)]
        state = {"setting": setting, "differences": self._fit(every, setting, logs=False)}
        if examples.positive:
            state["logs"] = self._fit([(source, read) for source, read in every if source.positive], setting, logs=True)
        return state

    def _fit(self, every: list[tuple[Examples, Readings]], setting: State, logs: bool) -> State:
        """The first examples are the target's own, and the others are lent."""
        borrower, *lent = (Sample.of(examples, readings, setting, logs) for examples, readings in every)
        return Fitting(pooled(borrower, lent), followed_steps(borrower) if setting.get("curve") else None).state(
            self.folds
        )

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind_explained(state)(window)[0]

    def bind_explained(self, state: State) -> Callable[[Window], tuple[Floats, Mapping[str, Floats]]]:
        def explained(window: Window) -> tuple[Floats, Mapping[str, Floats]]:
            parts = self.explain(state, window)
            return window.target[-1] + np.sum(list(parts.values()), axis=0), parts

        return explained

    def explain(self, state: State, window: Window) -> dict[str, Floats]:
        logs = "logs" in state and window.target.min() > 0
        readings = Readings.of([window], state["setting"])
        model = state["logs" if logs else "differences"]
        quoted = "quoted" in model and window.curve is not None
        if quoted:
            model = model | model["quoted"]
        row = np.concatenate(list(readings.blocks(logs).values()), axis=1)[0]
        # A line says nothing about moves far beyond any that it was fitted to.
        parts = np.einsum("f,fhm->hm", row.clip(-model["limit"], model["limit"]), model["coefficients"])
        if terms := ahead_terms([window], state["setting"]).values() if window.ahead else ():
            added = np.column_stack(
                [(term[0] @ effect).cumsum() for term, effect in zip(terms, model["effects"], strict=True)]
            )
            parts = np.hstack([parts, added * model["weights"][:, parts.shape[1] :]])
        if quoted:
            parts = np.column_stack([parts, model["curve"] * readings.curve_changes(logs)[0]])
        if logs:  # The parts keep their shares of the change, as it is turned from logs into the series' units.
            total = parts.sum(axis=1, keepdims=True)
            parts *= window.target[-1] * np.divide(np.expm1(total), total, out=np.ones_like(total), where=total != 0)
        names = [*model["members"], "curve"] if quoted else model["members"]
        return dict(zip(names, parts.T, strict=True))

    def describe(self, state: State) -> str:
        model = state["logs" if "logs" in state else "differences"]
        model = model | model.get("quoted", {})
        rows = {"curve": model["curve"]} if "curve" in model else {}
        rows |= dict(zip(model["members"], model["weights"].T, strict=True))
        lines = [f"{name}: {' '.join(f'{weight:.2f}' for weight in weights)}" for name, weights in rows.items()]
        return "\n".join(
            ["Each member's weight, from the first step to the last. With none, the forecast is naive.", *lines]
        )
