"""The arrays, headlines and windows that plugins are handed. Nothing in here reaches past its origin."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from freight.core.contract.frequency import Days as Days
from freight.core.contract.frequency import Frequency

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

State = dict[str, Any]
"""What `fit` has learned: NumPy arrays, plain JSON values and scikit-learn estimators, in dicts and lists."""

CLASSES = ("negative", "neutral", "positive")

CURVE = "curve"
"""The name in `Window.ahead` of the path that a target's forward quotes imply."""

VIEW = "view"  # what the tables call the desk's own forecasts, which no plugin is handed

QUOTE_CHANGE = "quote_change"
"""The signal that holds the relative change, since the origin before, in the quote of the next contract to begin."""


def sealed(values: NDArray[Any]) -> NDArray[Any]:
    """A read-only copy. A slice would show the future through its `.base`."""
    if values.base is None and not values.flags.writeable:  # It is such a copy already.
        return values
    copy = values.copy("K")
    copy.setflags(write=False)
    return copy


NO_VALUES, NO_COMPONENTS = sealed(np.empty(0)), sealed(np.empty((0, 0)))
NO_DAYS = sealed(np.empty(0, "datetime64[D]"))


class ReadOnlyError(TypeError):
    """A plugin has tried to change what it was handed."""


class _SealedArrays(dict[str, Floats]):
    """Read-only, because every fit is handed the same windows."""

    def _refuse(self, *arguments: Any, **named: Any) -> NoReturn:
        raise ReadOnlyError("a window's groups, signals and ahead are read-only")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Sealed:
    """Replaces a dataclass's arrays with read-only copies."""

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                fields[name] = sealed(value)
            elif isinstance(value, dict):
                fields[name] = _SealedArrays({key: sealed(np.asarray(array)) for key, array in value.items()})


@dataclass(frozen=True)
class News(Sealed):
    """The scored headlines known at one period's cut-off, oldest first."""

    score: Floats  # (headlines,) in [-1, 1]
    age: Ints  # (headlines,) whole calendar days from its stated time to the cut-off
    new: Flags  # (headlines,) true if it came after the previous period's cut-off, and was not old by then


@dataclass(frozen=True)
class Labelled(Sealed):
    """Texts and their classes."""

    texts: Sequence[str]
    classes: Ints  # (texts,) places in CLASSES


@dataclass(frozen=True)
class Window(Sealed):
    """What is known at one origin, which is the last row."""

    dates: Days  # (periods,) the last day of each
    target: Floats  # (periods,)
    groups: Mapping[str, Floats]  # "all", or the splitter's: (periods, channels). One may have no channel.
    signals: Mapping[str, Floats]  # by name: (periods,)
    future: Days  # (horizon,) by the calendar
    ahead: Mapping[str, Floats] = field(default_factory=dict)  # by name: (horizon,), NaN where not yet known
    series: str = "target"
    frequency: Frequency = Frequency.DAILY
    other_targets: tuple[str, ...] = ()  # the names of the signals that stand for the spec's other targets
    # For a forecaster that reads "components": (periods, components), slowest first, and untouched by a fusion.
    # They add up to the target. Where the decomposer's window is the shorter, they hold only its periods.
    components: Floats = field(default_factory=lambda: NO_COMPONENTS)
    component_groups: tuple[str, ...] = ()  # the group of each of those
    # For a forecaster that `recalls`: the windows of the origins just before, as each was then, back to the last leap.
    earlier: tuple["Window", ...] = ()
    # The curve's path over the coming year's periods, whatever the horizon. Read it only where `curve` is not None.
    year_curve: Floats = field(default_factory=lambda: NO_VALUES)

    def last(self, periods: int) -> "Window":
        """The newest rows."""
        return self if periods >= len(self.dates) else self._cut(slice(-periods, None))

    def up_to(self, steps: int) -> "Window":
        """As it would be for so short a horizon."""
        ahead = {name: values[:steps] for name, values in self.ahead.items()}
        earlier = tuple(window.up_to(steps) for window in self.earlier)
        return replace(self, future=self.future[:steps], ahead=ahead, earlier=earlier)

    def _cut(self, rows: slice) -> "Window":
        # The components end with the other rows, and may begin later.
        later = len(self.dates) - len(self.components)
        start, stop = (max(0, row - later) for row in rows.indices(len(self.dates))[:2])
        return replace(self, **columns_at(self, rows), components=self.components[start:stop])

    @property
    def channels(self) -> Floats:
        """All groups side by side: (periods, channels)."""
        return np.concatenate(list(self.groups.values()), axis=1)

    @property
    def curve(self) -> Floats | None:
        """`ahead["curve"]`, or None where the target has no standing quotes. A covariate of that name is no curve."""
        path = None if CURVE in self.signals else self.ahead.get(CURVE)
        return None if path is None or math.isnan(path[0]) else path


def columns_at(window: Window, rows: slice | Ints) -> dict[str, Any]:
    """Its fields that have a value for every period, at those rows."""
    return {
        "dates": window.dates[rows],
        "target": window.target[rows],
        "groups": {name: group[rows] for name, group in window.groups.items()},
        "signals": {name: signal[rows] for name, signal in window.signals.items()},
    }
