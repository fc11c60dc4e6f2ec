"""All that follows from a series being daily, weekly, monthly or quarterly."""

from enum import StrEnum
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Days = NDArray[np.datetime64]
Stamp = Literal["start", "end"]  # which end of its period a date names
DAY, MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")


class Rules(NamedTuple):
    period: str  # its name in messages
    months: int  # in one period, or 0
    year: int  # periods in a year
    horizon: int  # the default, in periods
    gaps: tuple[int, int]  # the least and the most days between two dates
    change_after: int  # So many such gaps in a row are no accident of holidays or of missing rows.
    closure_days: int  # Holidays part two dates by no more, even at Christmas or in Golden Week.
    hole_days: int  # Across a longer gap, a step is no step.
    grace_days: int  # by which a value may be late
    held_out: int  # the most training origins that are held out to start the intervals


class Frequency(StrEnum):
    DAILY = "daily"
    WEEKLY = "weekly"
    MONTHLY = "monthly"
    QUARTERLY = "quarterly"

    @property
    def rules(self) -> Rules:
        return RULES[self]

    @classmethod
    def at_gap(cls, days: float) -> "Frequency | None":
        """The frequency whose dates lie this many days apart."""
        return next(
            (frequency for frequency in cls if frequency.rules.gaps[0] <= days < frequency.rules.gaps[1] + 1), None
        )

    def last_days(self, dates: Days, stamped: Stamp | None) -> Days:
        """The last day of each period. Without a stamp, a date ends its week, or lies in its month or quarter."""
        months = self.rules.months
        if stamped == "end" or not months:
            return dates + 6 * DAY if self is Frequency.WEEKLY and stamped == "start" else dates
        first = dates.astype("datetime64[M]")
        if not stamped:
            first = first - first.astype(np.int64) % months * MONTH
        last: Days = (first + months * MONTH).astype("datetime64[D]") - DAY
        return last

    def following_ends(self, last_days: Days) -> Days:
        """The last day of the period after each. By then, a month's or a quarter's figure is taken to be out."""
        return self.last_days(last_days + DAY, "start")

    def fixing_days(self, dates: Days, stamped: Stamp | None) -> Days:
        """The day on which each period counts in a contract: its date, or the Friday of a week that its date begins."""
        begin_weeks = self is Frequency.WEEKLY and stamped == "start"
        return np.busday_offset(dates, 0, "forward", "Fri") if begin_weeks else dates

    def first_days(self, last_days: Days) -> Days:
        """The first day of each period that ends on one of these days."""
        if not self.rules.months:
            return last_days - 6 * DAY if self is Frequency.WEEKLY else last_days
        following = (last_days + 4 * DAY).astype("datetime64[M]")
        first: Days = (following - self.rules.months * MONTH).astype("datetime64[D]")
        return first


RULES = {
    Frequency.DAILY: Rules(
        "day", 0, 250, 14, (1, 4), change_after=3, closure_days=11, hole_days=21, grace_days=0, held_out=250
    ),
    Frequency.WEEKLY: Rules(
        "week", 0, 52, 8, (5, 8), change_after=5, closure_days=21, hole_days=42, grace_days=6, held_out=104
    ),
    Frequency.MONTHLY: Rules(
        "month", 1, 12, 3, (25, 35), change_after=3, closure_days=35, hole_days=100, grace_days=15, held_out=36
    ),
    Frequency.QUARTERLY: Rules(
        "quarter", 3, 4, 2, (85, 97), change_after=3, closure_days=97, hole_days=200, grace_days=30, held_out=16
    ),
}
