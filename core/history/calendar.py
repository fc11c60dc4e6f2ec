"""The dates on which a series will next be published, as far as could be known at an origin."""

import datetime as dt
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from freight.core.contract.views import Days
from freight.core.history.holidays import YEARS_AHEAD, closed_days
from freight.core.history.series import Series, month_ends
from freight.core.spec.keys import Spec

RECENT = 60  # periods that show on which weekdays a series is published
HABIT_YEARS = 6  # earlier years that show on which dates it never is


@dataclass(frozen=True)
class Calendar:
    name: str | None = None  # None follows the pattern in the data
    closed: tuple[dt.date, ...] = ()

    @classmethod
    def of(cls, spec: Spec) -> "Calendar":
        return cls(spec.data.target.calendar, spec.data.target.closed)

    def after(self, series: Series, origin: int, horizon: int) -> Days:
        """The closing days of the periods after the origin."""
        known, steps = series.dates[: origin + 1], np.arange(horizon)
        if series.frequency == "monthly":
            return month_ends(known[-1].astype("datetime64[M]") + 1 + steps)
        counts = np.bincount((known[-RECENT:].astype(np.int64) + 3) % 7, minlength=7)  # 1970-01-01 was a Thursday.
        weekly, year = series.frequency == "weekly", known[-1].item().year
        weekdays = np.arange(7) == counts.argmax() if weekly else counts > counts.max() / 3
        earlier = b""
        if not (weekly or self.name):
            start, stop = np.searchsorted(known, np.array([f"{year - HABIT_YEARS}", f"{year}"], dtype=known.dtype))
            earlier = known[start:stop].tobytes()
        days = _business_days(self, year, tuple(weekdays.tolist()), weekly, earlier)
        # A holiday may have moved the last week's date by a day or two: it still stands for its own week.
        future: Days = np.busday_offset(known[-1] + (4 if weekly else 1), steps, roll="forward", busdaycal=days)
        return future


def as_published(series: Series, closes: Days) -> Days:
    """Future periods stamped as the series stamps its own: months by their first, last or usual day."""
    if series.frequency != "monthly":
        return closes
    recent = series.dates[-12:]
    offset = np.median(recent - recent.astype("datetime64[M]")).astype("timedelta64[D]")
    stamps: Days = closes if offset > np.timedelta64(24, "D") else closes.astype("datetime64[M]") + offset
    return stamps


@lru_cache(maxsize=256)
def _business_days(
    calendar: Calendar, year: int, weekdays: tuple[bool, ...], weekly: bool, earlier: bytes
) -> np.busdaycalendar:
    if calendar.name:
        holidays, open_days = closed_days(calendar.name, year)
        weekdays = weekdays if weekly else open_days
    else:
        holidays = _habits(np.frombuffer(earlier, dtype="datetime64[D]"), year, weekdays)
    return np.busdaycalendar(weekdays, np.append(holidays, np.array(calendar.closed, dtype="datetime64[D]")))


def _habits(earlier: Days, year: int, weekdays: tuple[bool, ...]) -> Days:
    """The coming days whose date fell on a working day at least twice in earlier years, and never had a value."""
    if not len(earlier):
        return earlier
    days = np.arange(earlier[0], np.datetime64(f"{year + YEARS_AHEAD}", "D"))
    dates = pd.DatetimeIndex(days)
    date = np.asarray(32 * dates.month + dates.day)
    chances = np.bincount(date, np.is_busday(days, weekdays) & (dates.year < year))
    closed: Days = days[(chances[date] >= 2) & ~np.isin(date, date[np.isin(days, earlier)])]
    return closed
