"""Secondary decomposition: the fastest mode is decomposed again."""

from typing import Any

import numpy as np
from pydantic import Field, ValidationInfo, field_serializer, field_validator
from pydantic_core.core_schema import SerializationInfo

from freight.core import Decomposer, Floats, State, blaming, finite


class Secondary(Decomposer):
    """The modes of `first`, with those that `then` finds in the fastest in its place. Both take its `window`."""

    first: Decomposer = Field("ceemdan", validate_default=True, description="It decomposes the window.")
    then: Decomposer = Field(
        {"use": "vmd", "modes": 3}, validate_default=True, description="It decomposes the fastest mode of `first`."
    )

    @field_validator("first", "then")
    @classmethod
    def _takes_the_window(cls, inner: Decomposer, info: ValidationInfo) -> Decomposer:
        window = info.data.get("window", inner.window)
        if "window" in inner.model_fields_set and inner.window != window:
            raise ValueError("it takes the window of the decomposer around it. Set `window` there")
        return _for(inner, window)

    @field_serializer("first", "then")
    def _without_window(self, inner: Decomposer, info: SerializationInfo) -> Any:
        return inner.model_dump(mode=info.mode, exclude={"window"}, exclude_unset=info.exclude_unset)

    @property
    def threadsafe(self) -> bool:  # type: ignore[override]
        return self.first.threadsafe and self.then.threadsafe

    @property
    def count(self) -> int | None:
        return self.first.count and self.then.count and self.first.count - 1 + self.then.count

    def fit(self, windows: Floats) -> State:
        first, then = _for(self.first, self.window), _for(self.then, self.window)
        first = first.model_validate(first.model_dump() | first.fit(windows))
        # One window tells whether `then` has anything to choose, and the others are slow to decompose.
        if then.fit(_modes(first, windows[-1])[-1:]):
            fastest = np.array([_modes(first, values)[-1] for values in windows])
            then = then.model_validate(then.model_dump() | then.fit(fastest))
        return {"first": first.model_dump(exclude={"window"}), "then": then.model_dump(exclude={"window"})}

    def describe(self, state: State) -> str:
        said = {key: inner.describe(state[key]) for key, inner in (("first", self.first), ("then", self.then))}
        return "\n".join(f"{key}: {words}" for key, words in said.items() if words)

    def decompose(self, values: Floats) -> Floats:
        modes = _modes(self.first, values)
        return np.vstack([modes[:-1], _modes(self.then, modes[-1])])


def _for(inner: Decomposer, window: int) -> Decomposer:
    return inner.model_copy(update={"window": window})


def _modes(inner: Decomposer, values: Floats) -> Floats:
    """As on top, what they leave over joins the fastest."""
    with blaming(inner, "inside a secondary decomposition"):
        found = _for(inner, len(values)).decompose(values.copy())
        modes = finite(found, (inner.count or len(found), len(values)))
    modes[-1] += values - modes.sum(axis=0)
    return modes
