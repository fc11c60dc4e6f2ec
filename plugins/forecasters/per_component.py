"""Decompose and ensemble: a forecaster for each component or group, and their sum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from freight.core import Examples, Floats, Forecaster, Layout, Plugin, State, Window
from freight.plugins.forecasters.composite import Answer, Composite, Member
from freight.plugins.forecasters.groups import check_mid


@dataclass(frozen=True, kw_only=True)
class Part(Member):
    """One component or one group, shown to its forecaster as a series of its own."""

    group: str
    components: list[int]  # their places, slowest first

    def view(self, window: Window) -> Window:
        """Its channels are its own components, and those that a fusion has added to its group."""
        whole = window.last(len(window.components))
        components = whole.components[:, self.components]
        fused = whole.groups[self.group][:, whole.component_groups.count(self.group) :]
        # The faster ones return to zero, so the forward curve is about the slowest.
        ahead = {name: values for name, values in whole.ahead.items() if name in whole.signals or 0 in self.components}
        return replace(
            whole,
            target=components.sum(axis=1),
            groups={"all": np.hstack([components, fused])},
            ahead=ahead,
            components=np.empty((0, 0)),
            component_groups=(),
        )

    def changes(self, examples: Examples) -> Floats:
        return np.asarray(examples.component_changes[..., self.components].sum(axis=2))


class PerComponent(Composite):
    """Fits a forecaster to each component or group, as if it were the target, and adds up their forecasts.

    It reads the origin's decomposition, and learns each step's change from the decomposition that ends at that step.
    """

    forecaster: Forecaster = Field("auto", validate_default=True, description="Written as in `model`.")
    low: Forecaster | None = Field(None, description="Another for the splitter's low-complexity group.")
    mid: Forecaster | None = Field(None, description="Another for the middle one of three groups.")
    high: Forecaster | None = Field(None, description="Another for the splitter's high-complexity group.")
    per: Literal["component", "group"] = Field(
        "component", description="With group, one model forecasts the sum of each of the splitter's groups."
    )

    @field_validator("forecaster", "low", "mid", "high")
    @classmethod
    def _can_forecast_a_component(cls, inner: Forecaster | None) -> Forecaster | None:
        if inner and "components" in inner.reads:
            raise ValueError(f'"{inner.use}" needs components, and a component has none. Choose another, such as auto')
        if inner and "curve" in inner.reads:
            raise ValueError(f'"{inner.use}" needs quotes, and a component has none. Choose another, such as auto')
        return inner

    @property
    def inside(self) -> Sequence[Forecaster]:
        """It cannot know whether there is a middle group, so it counts on none unless it has been told of one."""
        return [self._for(group) for group in ("low", "mid", "high") if self.mid or group != "mid"]

    def _for(self, group: str) -> Forecaster:
        return {"low": self.low, "mid": self.mid, "high": self.high}.get(group) or self.forecaster

    @property
    def reads(self) -> frozenset[str]:
        return super().reads | {"components"}

    @property
    def tells_groups_apart(self) -> bool:
        """A forecaster inside it is handed one group, whatever the splitter has made."""
        return self.per == "group" or any(inner != self.inside[0] for inner in self.inside)

    def check(self, layout: Layout) -> None:
        if not layout.decomposed:
            raise ValueError(f'"{self.use}" needs components. Set model.decomposer, such as vmd.')
        check_mid(self.mid, layout)
        if not layout.split and (self.low or self.high or self.per == "group"):
            setting = "per: group" if self.per == "group" else "low" if self.low else "high"
            raise ValueError(f"`{setting}` needs groups. Set model.splitter, such as sample-entropy, or remove it.")
        if "mid" in layout.groups and self.low and self.high and not self.mid:
            raise ValueError("`low` and `high` are two groups, and the splitter makes three. Set `mid` too.")

    def layout_for(self, inner: Plugin, layout: Layout) -> Layout:
        return replace(layout, groups=("all",))

    def members_in(self, state: State) -> Sequence[Member]:
        """By the group of each component, which only a fit knows. An empty group is no part."""
        groups = state.get("groups", ())
        if self.per == "component":
            places = {f"component {k + 1}": [k] for k in range(len(groups))}
        else:
            places = {f"{name} group": [k for k, group in enumerate(groups) if group == name] for name in groups}
        return [
            Part(self._for(groups[components[0]]), name, group=groups[components[0]], components=components)
            for name, components in places.items()
        ]

    def fit(self, examples: Examples) -> State:
        state: State = {"groups": examples.span.component_groups}
        return state | {"states": [part.fit(examples) for part in self.members_in(state)]}

    def combine(self, state: State, window: Window, answers: Sequence[Answer]) -> Answer:
        return Answer.total(answers)
