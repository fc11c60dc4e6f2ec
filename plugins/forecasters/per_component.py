"""Decompose and ensemble: a forecaster for each component or group, and their sum."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from freight.core import Examples, Floats, Forecaster, Layout, State, Window
from freight.plugins.forecasters.composite import Composite, Inner


@dataclass(frozen=True)
class Part:
    """One component or one group, shown to its forecaster as a series of its own."""

    name: str
    group: str
    components: list[int]  # their places, slowest first
    forecaster: Forecaster

    def window(self, whole: Window) -> Window:
        """Its channels are its own components, and those that a fusion has added to its group."""
        whole = whole.last(len(whole.components))
        reads = self.forecaster.reads
        components = whole.components[:, self.components]
        fused = whole.groups[self.group][:, whole.component_groups.count(self.group) :]
        other_targets = whole.other_targets if "targets" in reads else ()
        signals = {}
        if reads & {"signals", "gates"}:
            unread = set(whole.other_targets) - set(other_targets)
            signals = {name: signal for name, signal in whole.signals.items() if name not in unread}
        ahead = {name: values for name, values in whole.ahead.items() if name in signals}
        if 0 in self.components:  # The faster ones return to zero, so the forward curve is about the slowest.
            ahead |= {name: values for name, values in whole.ahead.items() if name not in whole.signals}
        return Window(
            whole.dates,
            components.sum(axis=1),
            {"all": np.hstack([components, fused])},
            signals,
            whole.future,
            ahead,
            whole.series,
            whole.frequency,
            other_targets,
        )

    def recent(self, whole: Window) -> Window:
        return self.window(whole).last(self.forecaster.reach)

    def examples(self, whole: Examples) -> Examples:
        windows = tuple(map(self.recent, whole.windows))
        targets = [window.target[-1:] for window in windows] + whole.component_changes[..., self.components].sum(axis=2)
        of_part = Examples(windows, targets, self.window(whole.span), whole.seed, whole.ends)
        if whole.others and self.forecaster.borrows(of_part):
            return replace(of_part, others=tuple(map(self.examples, whole.others)))
        return of_part


class PerComponent(Composite):
    """Fits a forecaster to each component or group, as if it were the target, and adds up their forecasts.

    It reads the origin's decomposition, and learns each step's change from the decomposition that ends at that step.
    """

    forecaster: Inner = Field("auto", validate_default=True, description="Written as in `model`.")
    low: Inner | None = Field(None, description="Another for the splitter's low-complexity group.")
    high: Inner | None = Field(None, description="Another for the splitter's high-complexity group.")
    per: Literal["component", "group"] = Field(
        "component", description="With group, one model forecasts the sum of each of the splitter's groups."
    )

    @field_validator("forecaster", "low", "high")
    @classmethod
    def _can_forecast_a_component(cls, inner: Forecaster | None) -> Forecaster | None:
        if inner and "components" in inner.reads:
            raise ValueError(f'"{inner.use}" needs components, and a component has none. Choose another, such as auto')
        if inner and "curve" in inner.reads:
            raise ValueError(f'"{inner.use}" needs quotes, and a component has none. Choose another, such as auto')
        return inner

    @property
    def inside(self) -> tuple[Forecaster, Forecaster]:
        return self._for("low"), self._for("high")

    def _for(self, group: str) -> Forecaster:
        return {"low": self.low, "high": self.high}.get(group) or self.forecaster

    @property
    def tolerates_gaps(self) -> bool:  # type: ignore[override]
        return all(inner.tolerates_gaps for inner in self.inside)

    @property
    def reads(self) -> frozenset[str]:
        return super().reads | {"components"}

    @property
    def tells_groups_apart(self) -> bool:
        """A forecaster inside it is handed one group, whatever the splitter has made."""
        return self.per == "group" or self._for("low") != self._for("high")

    def check(self, layout: Layout) -> None:
        if not layout.decomposed:
            raise ValueError(f'"{self.use}" needs components. Set model.decomposer, such as vmd.')
        if not layout.split and (self.low or self.high or self.per == "group"):
            setting = "per: group" if self.per == "group" else "low" if self.low else "high"
            raise ValueError(f"`{setting}` needs groups. Set model.splitter, such as sample-entropy, or remove it.")
        super().check(replace(layout, split=False))

    def _parts(self, groups: Sequence[str]) -> list[Part]:
        """Given the group of each component. An empty group is no part."""
        if self.per == "component":
            return [Part(f"component {k + 1}", group, [k], self._for(group)) for k, group in enumerate(groups)]
        places = {name: [k for k, group in enumerate(groups) if group == name] for name in groups}
        return [Part(f"{name} group", name, components, self._for(name)) for name, components in places.items()]

    def fit(self, examples: Examples) -> State:
        groups = examples.span.component_groups
        return {
            "groups": groups,
            "states": [part.forecaster.fit(part.examples(examples)) for part in self._parts(groups)],
        }

    def bind_explained(self, state: State) -> Callable[[Window], tuple[Floats, Mapping[str, Floats]]]:
        parts = self._parts(state["groups"])
        asks = [part.forecaster.bind(part_state) for part, part_state in zip(parts, state["states"], strict=True)]

        def explained(window: Window) -> tuple[Floats, Mapping[str, Floats]]:
            changes = {}
            for part, ask in zip(parts, asks, strict=True):
                of_part = part.recent(window)
                if (forecast := np.array(ask(of_part))).shape != window.future.shape:
                    raise ValueError(f'"{part.forecaster.use}" returned the shape {forecast.shape} for {part.name}')
                changes[part.name] = forecast - of_part.target[-1]
            return window.target[-1] + np.sum(list(changes.values()), axis=0), changes

        return explained

    def bind(self, state: State) -> Callable[[Window], Floats]:
        explained = self.bind_explained(state)
        return lambda window: explained(window)[0]

    def explain(self, state: State, window: Window) -> Mapping[str, Floats]:
        return self.bind_explained(state)(window)[1]

    def describe(self, state: State) -> str:
        return "\n\n".join(
            f"{part.name}, by {part.forecaster.use}\n{part.forecaster.describe(part_state)}".strip()
            for part, part_state in zip(self._parts(state["groups"]), state["states"], strict=True)
        )
