"""What plugins are handed. Nothing in here reaches past its origin."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, NoReturn, overload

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
        return replace(self, **_columns(self, rows), components=self.components[start:stop])

    @property
    def channels(self) -> Floats:
        """All groups side by side: (periods, channels)."""
        return np.concatenate(list(self.groups.values()), axis=1)

    @property
    def curve(self) -> Floats | None:
        """`ahead["curve"]`, or None where the target has no standing quotes. A covariate of that name is no curve."""
        path = None if CURVE in self.signals else self.ahead.get(CURVE)
        return None if path is None or math.isnan(path[0]) else path


def _columns(window: Window, rows: slice | Ints) -> dict[str, Any]:
    """Its fields that have a value for every period, at those rows."""
    return {
        "dates": window.dates[rows],
        "target": window.target[rows],
        "groups": {name: group[rows] for name, group in window.groups.items()},
        "signals": {name: signal[rows] for name, signal in window.signals.items()},
    }


def _end_to_end(windows: Sequence[Window]) -> Window:
    """The last of them, with the rows of all. Components that begin later than their window get zeros before them."""
    if len(windows) == 1 and len(windows[0].components) in (0, len(windows[0].dates)):
        return windows[0]
    newest = windows[-1]
    padded = (np.pad(each.components, ((len(each.dates) - len(each.components), 0), (0, 0))) for each in windows)
    return replace(
        newest,
        dates=np.concatenate([window.dates for window in windows]),
        target=np.concatenate([window.target for window in windows]),
        groups={name: np.concatenate([window.groups[name] for window in windows]) for name in newest.groups},
        signals={name: np.concatenate([window.signals[name] for window in windows]) for name in newest.signals},
        components=np.concatenate(list(padded)) if newest.components.size else NO_COMPONENTS,
    )


@dataclass(frozen=True, eq=False)
class Stack(Sealed, Sequence[Window]):
    """Many windows in a few arrays, for a fit to read all at once. Each becomes a `Window` when it is asked for."""

    rows: Window  # those of all the windows, to be read by `rows_back`. Windows may share rows, and a date may recur.
    starts: Ints  # (windows,) each one's first row
    stops: Ints  # (windows,) the row after each one's origin
    future: Days  # (windows, horizon)
    ahead: Mapping[str, Floats]  # by name: (windows, horizon)
    year_curve: Floats  # (windows, periods)
    component_periods: int = 0  # the most that a window's components cover

    @classmethod
    def of(cls, windows: Sequence[Window]) -> "Stack":
        """Of one or more windows of a series. Those that it makes have no `earlier` ones."""
        if isinstance(windows, Stack):
            return windows
        edges = np.array([0, *accumulate(len(window.dates) for window in windows)])
        future = np.array([window.future for window in windows])
        ahead = {name: np.array([window.ahead[name] for window in windows]) for name in windows[-1].ahead}
        year_curve = np.array([window.year_curve for window in windows])
        component_periods = max(len(window.components) for window in windows)
        return cls(_end_to_end(windows), edges[:-1], edges[1:], future, ahead, year_curve, component_periods)

    def rows_back(self, periods: int) -> Ints:
        """(windows, periods): places in `rows`, from each origin backwards. A shorter window repeats its first."""
        back: Ints = self.stops[:, np.newaxis] - np.arange(1, periods + 1)
        return np.maximum(back, self.starts[:, np.newaxis], out=back)

    @cached_property
    def last_rows(self) -> Window:
        """A row for each window: that of its origin."""
        return self._rows_at(self.stops - 1)

    def __len__(self) -> int:
        return len(self.stops)

    def __iter__(self) -> Iterator[Window]:
        return iter(self._windows)

    @overload
    def __getitem__(self, places: int) -> Window: ...
    @overload
    def __getitem__(self, places: slice | Ints) -> "Stack": ...
    def __getitem__(self, places: int | slice | Ints) -> "Window | Stack":
        if isinstance(places, slice | np.ndarray):
            return self._only(places, self.starts[places])
        rows, start, stop = self.rows, self.starts.item(places), self.stops.item(places)
        return Window(
            **_columns(rows, slice(start, stop)),
            future=self.future[places],
            ahead={name: values[places] for name, values in self.ahead.items()},
            series=rows.series,
            frequency=rows.frequency,
            other_targets=rows.other_targets,
            components=rows.components[max(start, stop - self.component_periods) : stop],
            component_groups=rows.component_groups,
            year_curve=self.year_curve[places],
        )

    def shortened(self, periods: Ints) -> "Stack":
        """So many of each window's newest rows."""
        return self._only(slice(None), np.maximum(self.starts, self.stops - periods))

    @cached_property
    def _windows(self) -> tuple[Window, ...]:
        return tuple(self[place] for place in range(len(self)))

    def _only(self, places: slice | Ints, starts: Ints) -> "Stack":
        """With no row that those windows lack, so that it shows nothing later than they do."""
        stops = self.stops[places]
        kept: slice | Ints
        if len(stops) and (starts[1:] <= stops[:-1]).all() and (starts[:-1] <= stops[1:]).all():  # They leave no gap.
            kept = slice(first := starts.min(), stops.max())
            starts, stops = starts - first, stops - first
        else:
            opened, closed = (np.bincount(edges, minlength=len(self.rows.dates) + 1) for edges in (starts, stops))
            kept = np.flatnonzero((opened - closed).cumsum())
            starts, stops = kept.searchsorted(starts), kept.searchsorted(stops)
        future, ahead = self.future[places], {name: values[places] for name, values in self.ahead.items()}
        return Stack(self._rows_at(kept), starts, stops, future, ahead, self.year_curve[places], self.component_periods)

    def _rows_at(self, places: slice | Ints) -> Window:
        rows = self.rows
        components = rows.components[places] if rows.components.size else NO_COMPONENTS
        nothing_ahead: dict[str, Any] = {"future": NO_DAYS, "ahead": {}, "year_curve": NO_VALUES, "earlier": ()}
        return replace(rows, **_columns(rows, places), components=components, **nothing_ahead)


def concatenated(stacks: Sequence[Stack]) -> Stack:
    """The windows of all, in order."""
    if len(stacks) == 1:
        return stacks[0]
    firsts = np.cumsum([0, *(len(stack.rows.dates) for stack in stacks[:-1])])
    return replace(
        stacks[-1],
        rows=_end_to_end([stack.rows for stack in stacks]),
        starts=np.concatenate([first + stack.starts for first, stack in zip(firsts, stacks, strict=True)]),
        stops=np.concatenate([first + stack.stops for first, stack in zip(firsts, stacks, strict=True)]),
        future=np.concatenate([stack.future for stack in stacks]),
        ahead={name: np.concatenate([stack.ahead[name] for stack in stacks]) for name in stacks[-1].ahead},
        year_curve=np.concatenate([stack.year_curve for stack in stacks]),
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
    def stack(self) -> Stack:
        """The windows as arrays, which is far quicker than to read them one by one."""
        return Stack.of(self.windows) if self.windows else Stack.of([self.span])[:0]

    @property
    def last_rows(self) -> Window:
        """A row for each example: the last of its window, with the target, the groups and the signals."""
        return self.stack.last_rows

    @cached_property
    def positive(self) -> bool:
        """Whether every value is above zero, so that logs can be taken. The windows may differ from the span."""
        return all((values > 0).all() for values in (self.span.target, self.targets, self.stack.rows.target))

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
