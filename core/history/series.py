"""A price series or a covariate, on its published dates only."""

import datetime as dt
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from freight.core.contract.views import Days, Floats, Ints
from freight.core.history.leaps import Leap, find_leaps, without_leaps

Frequency = Literal["daily", "weekly", "monthly"]

HOLE_DAYS = {"daily": 21, "weekly": 42, "monthly": 100}  # No holiday leaves a longer gap.


@dataclass(frozen=True)
class Series:
    name: str  # of its file
    dates: Days  # as published, in order
    values: Floats
    frequency: Frequency
    waits: Ints | None = None  # the days that pass before each value of a covariate counts
    leaps: tuple[Leap, ...] = ()  # the steps that no model learns from

    def __len__(self) -> int:
        return len(self.dates)

    def closing(self, dates: Days) -> Days:
        """The last day of each of these periods."""
        return month_ends(dates) if self.frequency == "monthly" else dates

    @cached_property
    def closes(self) -> Days:
        """The day by whose cut-off each value is known."""
        ends = self.closing(self.dates)
        return ends if self.waits is None else np.maximum.accumulate(ends + self.waits)

    @property
    def last_wait(self) -> int:
        return 0 if self.waits is None else int(self.waits[-1])

    @property
    def holes(self) -> Ints:
        """The rows that follow a stretch without values."""
        return 1 + np.flatnonzero(np.diff(self.dates).astype(np.int64) > HOLE_DAYS[self.frequency])

    @property
    def breaks(self) -> Ints:
        """The rows that are reached by a leap, or by the way back from one."""
        rows = (row for leap in self.leaps for row in (leap.row, leap.back) if row is not None and 0 < row < len(self))
        return np.unique(np.fromiter(rows, np.int64))

    def with_leaps(self, accepted: Collection[dt.date], target: bool) -> "Series":
        """With the leaps that the user has accepted as real. A target also has those that need no accepting."""
        leaps = {
            leap.row: leap
            for leap in find_leaps(self.values)
            if self.leap_date(leap) in accepted or (target and leap.kind in ("shift", "sign"))
        }
        holes = {row: Leap(row, "hole") for row in self.holes.tolist()} if target else {}
        return replace(self, leaps=tuple(leap for _, leap in sorted((holes | leaps).items())))

    def leap_date(self, leap: Leap) -> dt.date:
        """The date of the odd value. After a leap from the very first value, that one is the odd one."""
        day: dt.date = self.dates[0 if leap.row == 1 and leap.back is None else leap.row].item()
        return day

    def shown(self, origin: int, length: int) -> Floats:
        """The newest values as a model is shown them at that row."""
        values = self.values[: origin + 1]
        return (without_leaps(values, self.leaps) if self.leaps else values)[-length:]

    def until(self, day: np.datetime64) -> "Series":
        """The periods known by that day's cut-off."""
        known = self.closes <= day
        waits = None if self.waits is None else self.waits[known]
        return replace(self, dates=self.dates[known], values=self.values[known], waits=waits)


def month_ends(days: Days) -> Days:
    ends: Days = (days.astype("datetime64[M]") + 1).astype("datetime64[D]") - 1
    return ends


def spans(breaks: Ints, origins: Ints, steps: int | Ints) -> "np.typing.NDArray[np.bool_]":
    """Whether one of the breaks lies within so many steps after each origin."""
    return np.searchsorted(breaks, origins + steps, side="right") > np.searchsorted(breaks, origins, side="right")
