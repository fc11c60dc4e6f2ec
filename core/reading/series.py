"""A price series or a covariate, on its published dates only."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from freight.core.errors import InputError
from freight.core.views import Days, Floats

Frequency = Literal["daily", "weekly", "monthly"]


@dataclass(frozen=True)
class Series:
    name: str  # of its file
    dates: Days  # as published, in order
    values: Floats
    frequency: Frequency
    late: int = 0  # days that pass before a covariate's value counts

    def __len__(self) -> int:
        return len(self.dates)

    @cached_property
    def closes(self) -> Days:
        """The day at whose end each period's cut-off falls, and its value is known."""
        return (month_ends(self.dates) if self.frequency == "monthly" else self.dates) + self.late

    def until(self, day: np.datetime64) -> "Series":
        """The periods known by the end of that day."""
        known = self.closes <= day
        return replace(self, dates=self.dates[known], values=self.values[known])


def month_ends(days: Days) -> Days:
    ends: Days = (days.astype("datetime64[M]") + 1).astype("datetime64[D]") - 1
    return ends


def frequency_of(days: Days, path: str) -> Frequency:
    gap = np.median(np.diff(days).astype(np.int64))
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
