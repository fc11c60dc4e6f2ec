"""What a fit is handed, and the walk forward through it. Nothing in here reaches past the fit's origin."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from freight.core.contract.stack import Stack
from freight.core.contract.views import Days, Floats, Sealed, Window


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
