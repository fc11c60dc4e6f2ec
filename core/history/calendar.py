"""The dates on which a series will next be published, as far as could be known at an origin."""

import datetime as dt
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from freight.core.contract.frequency import Days, Frequency
from freight.core.history.holidays import YEARS_AHEAD, closed_days

RECENT = 60  # periods that show on which weekdays a series is published
HABIT_YEARS = 6  # earlier years that show on which dates it never is


@dataclass(frozen=True)
class Calendar:
    name: str | None = None  # None follows the pattern in the data
    closed: tuple[dt.date, ...] = ()

    def after(self, known: Days, frequency: Frequency, count: int) -> Days:
        """The dates of the periods after the known ones."""
        steps = np.arange(count)
        if months := frequency.rules.months:  # They are dated by their first, their last or their usual day.
            coming, recent = known[-1].astype("datetime64[M]") + months * (1 + steps), known[-12:]
            day = int(np.median((recent - recent.astype("datetime64[M]")).astype(np.int64)))
            return np.array(
                (coming + 1).astype("datetime64[D]") - 1 if day > 24 else coming.astype("datetime64[D]") + day
            )
        counts = np.bincount((known[-RECENT:].astype(np.int64) + 3) % 7, minlength=7)  # 1970-01-01 was a Thursday.
        weekly, year = frequency is Frequency.WEEKLY, known[-1].item().year
        weekdays = np.arange(7) == counts.argmax() if weekly else counts > counts.max() / 3
        earlier = b""
        if not (weekly or self.name):
            start, stop = np.searchsorted(known, np.array([f"{year - HABIT_YEARS}", f"{year}"], dtype=known.dtype))
            earlier = known[start:stop].tobytes()
        days = _business_days(self, year, tuple(weekdays.tolist()), weekly, earlier)
        # A holiday may have moved the last week's date by a day or two: it still stands for its own week.
        future: Days = np.busday_offset(known[-1] + (4 if weekly else 1), steps, roll="forward", busdaycal=days)
        return future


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
