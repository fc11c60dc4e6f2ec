"""A price series or a covariate, on its published dates only."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from freight.core.errors import InputError
from freight.core.views import Days, Floats, Ints

Frequency = Literal["daily", "weekly", "monthly"]


@dataclass(frozen=True)
class Series:
    name: str  # of its file
    dates: Days  # as published, in order
    values: Floats
    frequency: Frequency
    waits: Ints | None = None  # the days that pass before each value of a covariate counts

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

    def until(self, day: np.datetime64) -> "Series":
        """The periods known by that day's cut-off."""
        known = self.closes <= day
        waits = None if self.waits is None else self.waits[known]
        return replace(self, dates=self.dates[known], values=self.values[known], waits=waits)


def series_of(name: str, rows: pd.DataFrame) -> Series:
    days, waits = rows["day"].to_numpy("datetime64[D]"), rows["wait"].to_numpy()
    return Series(name, days, rows["value"].to_numpy(), frequency_of(days, name), waits if waits.any() else None)


def month_ends(days: Days) -> Days:
    ends: Days = (days.astype("datetime64[M]") + 1).astype("datetime64[D]") - 1
    return ends


def frequency_of(days: Days, path: str) -> Frequency:
    gaps = np.diff(days).astype(np.int64)
    gap = np.median(gaps)
    for end in (0, -1):
        if gaps[end] > 730 > 10 * gap:
            raise InputError(f"{path}: {days[end]} lies years from every other date. Correct it, or set start or end.")
    if gap < 5:
        return "daily"
    if gap <= 10:
        return "weekly"
    if not 25 <= gap <= 35:
        raise InputError(f"{path}: its dates are about {gap:.0f} days apart, not daily, weekly or monthly.")
    months = days.astype("datetime64[M]")
    if (twice := months[1:] == months[:-1]).any():
        raise InputError(f"{path} is monthly, but has two rows for {months[twice.argmax()]}. Keep one.")
    return "monthly"
