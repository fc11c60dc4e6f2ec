"""What plugins are handed. Nothing in here reaches past its origin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Days = NDArray[np.datetime64]

State = dict[str, Any]
"""What `fit` has learned: NumPy arrays and plain JSON values, in dicts and lists."""

CLASSES = ("negative", "neutral", "positive")


def sealed(values: NDArray[Any]) -> NDArray[Any]:
    """A read-only copy. A slice would show the future through its `.base`."""
    copy = np.array(values)
    copy.flags.writeable = False
    return copy


class _Sealed:
    """Replaces a dataclass's arrays with read-only copies."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, sealed(value))
            elif isinstance(value, dict):
                object.__setattr__(self, name, {key: sealed(array) for key, array in value.items()})


@dataclass(frozen=True)
class News(_Sealed):
    """The scored headlines known at one period's cut-off, oldest first."""

    score: Floats  # (headlines,) in [-1, 1]
    age: Ints  # (headlines,) whole calendar days before the cut-off
    new: NDArray[np.bool_]  # (headlines,) true if it came after the previous period's cut-off


@dataclass(frozen=True)
class Labelled(_Sealed):
    """Texts and their classes."""

    texts: Sequence[str]
    classes: Ints  # (texts,) places in CLASSES


@dataclass(frozen=True)
class Window(_Sealed):
    """What is known at one origin, which is the last row."""

    dates: Days  # (periods,)
    target: Floats  # (periods,)
    groups: Mapping[str, Floats]  # "all", or "low" and "high": (periods, channels). One may have no channel.
    signals: Mapping[str, Floats]  # by name: (periods,)
    future: Days  # (horizon,) by the calendar

    def last(self, periods: int) -> "Window":
        """The newest rows."""
        return self._cut(slice(-periods, None), self.future)

    def _cut(self, rows: slice, future: Days) -> "Window":
        groups = {name: group[rows] for name, group in self.groups.items()}
        signals = {name: signal[rows] for name, signal in self.signals.items()}
        return Window(self.dates[rows], self.target[rows], groups, signals, future)

    @property
    def channels(self) -> Floats:
        """All groups side by side: (periods, channels)."""
        return np.hstack(list(self.groups.values()))


@dataclass(frozen=True)
class Examples(_Sealed):
    """Training examples, oldest first. Their targets end at or before the origin of the fit."""

    windows: Sequence[Window]
    targets: Floats  # (examples, horizon)
    span: Window  # every period up to the origin of the fit, each row as it was first known
    seed: int

    @property
    def horizon(self) -> int:
        return int(self.targets.shape[1])

    @property
    def latest(self) -> Floats:
        """The target at each example's origin: (examples, 1)."""
        return np.array([window.target[-1:] for window in self.windows])

    def known_at(self, example: int) -> "Examples":
        """What a fit at that example's origin would have had. For walking forward inside `fit`."""
        window, count = self.windows[example], example - self.horizon + 1
        span = self.span._cut(slice(np.searchsorted(self.span.dates, window.dates[-1]) + 1), window.future)
        return Examples(self.windows[:count], self.targets[:count], span, self.seed)
