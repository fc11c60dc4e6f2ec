"""What plugins are handed. Nothing in here reaches past its origin."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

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
    copy = values.copy("K")
    copy.setflags(write=False)
    return copy


NO_VALUES, NO_COMPONENTS = sealed(np.empty(0)), sealed(np.empty((0, 0)))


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
                if value.base is not None or value.flags.writeable:  # Otherwise it is such a copy already.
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
        groups = {name: group[rows] for name, group in self.groups.items()}
        signals = {name: signal[rows] for name, signal in self.signals.items()}
        # The components end with the other rows, and may begin later.
        later = len(self.dates) - len(self.components)
        start, stop = (max(0, row - later) for row in rows.indices(len(self.dates))[:2])
        dates, target, components = self.dates[rows], self.target[rows], self.components[start:stop]
        return replace(self, dates=dates, target=target, groups=groups, signals=signals, components=components)

    @cached_property
    def _last_row(self) -> bytes:
        """Its date, target, groups and signals, by name. Every fit reads all windows' rows, so each is one piece."""
        groups = [self.groups[name][-1] for name in sorted(self.groups)]
        signals = [self.signals[name][-1:] for name in sorted(self.signals)]
        return np.concatenate(
            [self.dates[-1:].view(np.int64), self.target[-1:], *groups, *signals], dtype=float
        ).tobytes()

    @property
    def channels(self) -> Floats:
        """All groups side by side: (periods, channels)."""
        return np.concatenate(list(self.groups.values()), axis=1)

    @property
    def curve(self) -> Floats | None:
        """`ahead["curve"]`, or None where the target has no standing quotes. A covariate of that name is no curve."""
        path = None if CURVE in self.signals else self.ahead.get(CURVE)
        return None if path is None or math.isnan(path[0]) else path


def last_rows(windows: Sequence[Window]) -> Window:
    """The last of the windows, with a row for each of them: the one of its origin. It has no components."""
    newest = windows[-1]
    table = np.frombuffer(b"".join([window._last_row for window in windows])).reshape(len(windows), -1)
    group_names, signal_names = sorted(newest.groups), sorted(newest.signals)
    *groups, signals = np.hsplit(table[:, 2:], np.cumsum([newest.groups[name].shape[1] for name in group_names]))
    return replace(
        newest,
        dates=table[:, 0].astype("datetime64[D]"),
        target=table[:, 1],
        groups={name: groups[group_names.index(name)] for name in newest.groups},
        signals={name: signals[:, signal_names.index(name)] for name in newest.signals},
        components=NO_COMPONENTS,
    )


class Fold(NamedTuple):
    """One fit of a walk forward."""

    training: slice  # the examples whose targets were all known at the fit
    tested: slice  # those from the fit's origin up to the next fit's


def walk_forward(origins: Days, ends: Days, fits: Days) -> list[Fold]:
    """A fold for each date in `fits`. Examples have their origins, and the dates of their last targets, in order."""
    edges = [*origins.searchsorted(fits).tolist(), len(origins)]
    known = ends.searchsorted(fits, side="right").tolist()
    return [Fold(slice(0, count), slice(*tested)) for count, tested in zip(known, pairwise(edges), strict=True)]


@dataclass(frozen=True)
class Examples(Sealed):
    """Training examples, oldest first. Their targets end at or before the origin of the fit."""

    windows: Sequence[Window]
    targets: Floats  # (examples, horizon)
    span: Window  # every period up to the origin of the fit, each row as it was first known
    seed: int
    ends: Days  # (examples,) the date of each one's last target
    others: Sequence["Examples"] = ()  # of other targets, known by the same origin, for a forecaster that `borrows`
    # For a forecaster that reads "components": (examples, horizon, components), which add up to targets − latest.
    component_changes: Floats = field(default_factory=lambda: np.empty((0, 0, 0)))

    @property
    def horizon(self) -> int:
        return int(self.targets.shape[1])

    @property
    def latest(self) -> Floats:
        """The target at each example's origin: (examples, 1). It is the caller's own copy."""
        return self.last_rows.target[:, np.newaxis].copy()

    @cached_property
    def last_rows(self) -> Window:
        """A row for each example: the last of its window, with the target, the groups and the signals."""
        return last_rows(self.windows) if self.windows else self.span._cut(slice(0))

    @cached_property
    def positive(self) -> bool:
        """Whether every value is above zero, so that logs can be taken. The windows may differ from the span."""
        every = [self.span.target, self.targets.ravel(), *(window.target for window in self.windows)]
        return bool(np.concatenate(every).min() > 0)

    @property
    def origins(self) -> Days:
        return self.last_rows.dates

    def walk_forward(self, first: int, folds: int) -> list[Fold]:
        """Up to so many folds of equal length, which test the examples from that one on."""
        origins = self.origins
        starts = np.linspace(first, len(origins), folds + 1).astype(int)[:-1]
        return walk_forward(origins, self.ends, np.unique(origins[starts]))

    def known_at(self, fold: Fold) -> "Examples":
        """What that fold's fit would have had."""
        window = self.windows[fold.tested.start]
        day = window.dates[-1]
        counts = (int(other.ends.searchsorted(day, side="right")) for other in self.others)
        others = tuple(other._first(count, day) for other, count in zip(self.others, counts, strict=True) if count)
        known = self._first(fold.training.stop, day)
        return replace(known, span=replace(known.span, future=window.future, ahead=window.ahead), others=others)

    def _first(self, count: int, day: np.datetime64) -> "Examples":
        """With the span up to that day. What lay ahead of the whole span was not known then."""
        span = self.span._cut(slice(self.span.dates.searchsorted(day, side="right")))
        span = replace(span, ahead={name: np.full(len(values), np.nan) for name, values in span.ahead.items()})
        windows, targets, ends = self.windows[:count], self.targets[:count], self.ends[:count]
        return Examples(windows, targets, span, self.seed, ends, component_changes=self.component_changes[:count])
