"""A series of dated facts. Each value is about a period, and became known at an instant."""

import datetime as dt
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from freight.core.contract.frequency import Frequency, Stamp
from freight.core.contract.views import Days, Flags, Floats, Ints
from freight.core.history.calendar import Calendar
from freight.core.history.cutoff import Cutoff, Instants
from freight.core.history.leaps import Jump, Leap, find_jumps, without_leaps

FROM_THE_START = np.datetime64("1600-01-01", "us")
NO_TIME = np.timedelta64(0, "us")


def known_by(known_at: Instants, instant: Any) -> Any:
    """How many of the facts, which are in the order in which they became known, were known at the instant."""
    return known_at.searchsorted(instant, side="right")


def relative_change(before: Any, after: Any) -> Any:
    """The change over the mean size of the two. It is close to the change in logs, and never beyond 2."""
    return 2 * (after - before) / np.maximum(np.abs(before) + np.abs(after), 1e-300)


class Revisions(NamedTuple):
    """New values for old periods, in the order in which they became known."""

    dates: Days
    known_at: Instants
    values: Floats


@dataclass(frozen=True)
class Series:
    name: str  # of its file
    frequency: Frequency
    dates: Days  # of its periods, as the file writes them
    known_at: Instants  # when each period's first value became known
    first_release: Floats  # each period's value as first published
    revisions: Revisions | None = None
    stamped: Stamp | None = None
    calendar: Calendar = field(default_factory=Calendar)
    ahead: bool = False  # whether its values are known before their periods
    leaps: tuple[Leap, ...] = ()  # the steps that no model learns from
    may_begin_weeks: bool = False  # Its dates were taken for the ends of its weeks, and might be their starts.
    may_come_late: bool = False  # Nothing says when its months or quarters come out, and a faster target may read it.
    weekly_means: bool = False  # Those of a month do not make its average, since weeks straddle the months.
    before_day_end: np.timedelta64 = NO_TIME  # by which a target's origins close before its days do
    is_spread: bool = False  # A difference of other series may turn negative, though it never has been.
    left_out: tuple[dt.date, ...] = ()  # the periods that had too few values for a mean

    @classmethod
    def of(cls, name: str, frequency: Frequency, dates: Days, values: Floats, stamped: Stamp | None = None) -> "Series":
        """A series whose values are known when their periods end."""
        return cls(name, frequency, dates, Cutoff().on(frequency.last_days(dates, stamped)), values, stamped=stamped)

    def __len__(self) -> int:
        return len(self.dates)

    def as_of(self, instant: np.datetime64) -> "Series":
        count, revisions = int(known_by(self.known_at, instant)), self.revisions
        known = self.known_at <= instant if self.ahead else slice(count)  # Plans are announced in any order.
        if revisions:
            revisions = Revisions(*(column[: known_by(revisions.known_at, instant)] for column in revisions))  # type: ignore[arg-type]
        leaps = self.leaps and tuple(leap.within(count) for leap in self.leaps if leap.row < count)
        dates, known_at, values = self.dates[known], self.known_at[known], self.first_release[known]
        return replace(self, dates=dates, known_at=known_at, first_release=values, revisions=revisions, leaps=leaps)

    @property
    def restated_at(self) -> Instants:
        """When what a model is shown of it changes other than by a new period. In between, it only grows longer."""
        revised = self.revisions.known_at if self.revisions else self.known_at[:0]
        return np.unique(np.concatenate([revised, self.known_at if self.ahead else self.known_at[self.leap_rows]]))

    @property
    def announced(self) -> bool:
        """Whether its values are known ahead only from their releases on."""
        return self.ahead and bool((self.known_at > FROM_THE_START).any())

    @cached_property
    def period_ends(self) -> Days:
        """The last day of each period."""
        return self.closing(self.dates)

    def closing(self, dates: Days) -> Days:
        return self.frequency.last_days(dates, self.stamped)

    @cached_property
    def fixing_days(self) -> Days:
        """The day on which each period counts in a contract."""
        return self.fixing(self.dates)

    def fixing(self, dates: Days) -> Days:
        return self.frequency.fixing_days(dates, self.stamped)

    def dates_of(self, period_ends: Days) -> Days:
        """The inverse of `closing`: as the file writes them, or would for a period that it lacks."""
        rows = self.period_ends.searchsorted(period_ends).clip(max=len(self) - 1)
        others = self.frequency.first_days(period_ends) if self.stamped == "start" else period_ends
        return np.where(self.period_ends[rows] == period_ends, self.dates[rows], others)

    def next_dates(self, count: int) -> Days:
        """The dates of the next periods, as the file would write them."""
        return self.calendar.after(self.dates, self.frequency, count)

    @property
    def latest_release(self) -> Floats:
        """Each period's newest value."""
        if not self.revisions:
            return self.first_release
        values = self.first_release.copy()
        values[self.dates.searchsorted(self.revisions.dates)] = self.revisions.values  # The last of a period wins.
        return values

    @property
    def without_leaps(self) -> Floats:
        """The values that a model is shown: revised, and without leaps."""
        return without_leaps(self.latest_release, self.leaps) if self.leaps else self.latest_release

    @cached_property
    def holes(self) -> Ints:
        """The rows that follow a stretch without values."""
        long = np.diff(self.dates).astype(np.int64) > self.frequency.rules.hole_days
        periods_left_out = np.diff(np.array(self.left_out, "datetime64[D]").searchsorted(self.dates))
        return 1 + np.flatnonzero(long | (periods_left_out > 0))

    @property
    def jumps(self) -> list[Jump]:
        return find_jumps(self.dates, self.first_release, self.frequency)

    @property
    def leap_rows(self) -> Ints:
        """The rows that are reached by a leap, or by the way back from one."""
        return np.unique(np.fromiter((row for leap in self.leaps for row in (leap.row, leap.back) if row), np.int64))

    def scorable(self, origins: Ints, steps: int | Ints) -> Flags:
        """Whether the steps after each origin cross no hole, and were not published together with it."""
        alone = np.append(np.diff(self.known_at) > np.timedelta64(1, "s"), True)
        scorable: Flags = alone[origins] & ~_crosses(self.holes, origins, steps)
        return scorable

    def learnable(self, origins: Ints, steps: int | Ints) -> Flags:
        """Whether the steps after each origin are scorable and cross no leap."""
        return self.scorable(origins, steps) & ~_crosses(self.leap_rows, origins, steps)

    def with_leaps(self, accepted: Collection[dt.date], target: bool) -> "Series":
        """The series with its leaps marked: all of a target's, with its holes, and a covariate's accepted ones.

        Values that are known ahead have none: a planned jump is just what a forecaster must be told.
        """
        if self.ahead:
            return self
        marked = (jump for jump in self.jumps if target or self.dates[jump.odd_rows[0]].item() in accepted)
        leaps = {jump.row: Leap(jump.row, jump.back) for jump in marked if jump.leaps}
        holes = {row: Leap(row) for row in self.holes.tolist()} if target else {}
        return replace(self, leaps=tuple(leap for _, leap in sorted((holes | leaps).items())))


def _crosses(rows: Ints, origins: Ints, steps: int | Ints) -> Flags:
    """Whether one of the rows lies within so many steps after each origin."""
    return rows.searchsorted(origins + steps, side="right") > rows.searchsorted(origins, side="right")
