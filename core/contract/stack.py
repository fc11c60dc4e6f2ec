"""Many windows as one set of arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, overload

import numpy as np

from freight.core.contract.views import (
    NO_COMPONENTS,
    NO_DAYS,
    NO_VALUES,
    Days,
    Floats,
    Ints,
    Sealed,
    Window,
    columns_at,
)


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
            **columns_at(rows, slice(start, stop)),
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
        return replace(rows, **columns_at(rows, places), components=components, **nothing_ahead)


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
