"""The dates on which a series will next be published, as far as could be known at an origin."""

import datetime as dt
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from freight.core.contract.frequency import Days, Frequency
from freight.core.contract.views import Ints
from freight.core.history.holidays import YEARS_AHEAD, closed_days

RECENT = 60  # periods that show on which weekdays a series is published
HABIT_YEARS = 6  # earlier years that show on which dates it never is
FIRST_DAY = dt.date(1970, 1, 1)  # from which NumPy counts
AS_DATES = np.dtype("datetime64[D]")


@dataclass(frozen=True)
class Calendar:
    name: str | None = None  # None follows the pattern in the data
    closed: tuple[dt.date, ...] = ()

    def after(self, known: Days, frequency: Frequency, count: int) -> Days:
        """The dates of the periods after the known ones."""
        if months := frequency.rules.months:
            return _months_after(known, months, count)
        days, weekly = known.view(np.int64), frequency is Frequency.WEEKLY
        last = days.item(-1)
        year = (FIRST_DAY + dt.timedelta(last)).year
        weekdays: tuple[bool, ...] = ()  # For a daily series, a named calendar has its own.
        if weekly or not self.name:
            weekdays = _usual_weekdays(np.bincount(days[-RECENT:] % 7, minlength=7).tobytes(), weekly)
        earlier = b""
        if not (weekly or self.name):
            start, stop = days.searchsorted((_new_year(year - HABIT_YEARS), _new_year(year))).tolist()
            earlier = days[start:stop].tobytes()
        enough = 2 ** (count + 366).bit_length()  # A power of two, so that calls with other counts share the result.
        open_days = _open_days(self, year, weekdays, weekly, earlier, enough)
        # A holiday may have moved the last week's date by a day or two: it still stands for its own week.
        first = int(open_days.searchsorted(last + (4 if weekly else 1)))
        return open_days[first : first + count].view(AS_DATES).copy()


@lru_cache(maxsize=4096)
def _usual_weekdays(from_thursday: bytes, weekly: bool) -> tuple[bool, ...]:
    """From each weekday's count: a weekly series has its commonest one, and a daily series each that is not rare."""
    counts = np.roll(np.frombuffer(from_thursday, np.intp), 3).tolist()  # Day 0 was a Thursday.
    most = max(counts)
    return tuple(day == counts.index(most) if weekly else counts[day] > most / 3 for day in range(7))


def _months_after(known: Days, months: int, count: int) -> Days:
    """Periods of so many months. Like the recent ones, they are dated by a month's last day or by its usual day."""
    coming = known[-1].astype("datetime64[M]") + months * np.arange(1, count + 1)
    recent = known[-12:]
    day = int(np.median((recent - recent.astype("datetime64[M]")).astype(np.int64)))
    if day > 24:
        return np.array((coming + 1).astype("datetime64[D]") - 1)
    return np.array(coming.astype("datetime64[D]") + day)


def _new_year(year: int) -> int:
    """In days since 1970."""
    return (dt.date(year, 1, 1) - FIRST_DAY).days


@lru_cache(maxsize=256)
def _open_days(
    calendar: Calendar, year: int, weekdays: tuple[bool, ...], weekly: bool, earlier: bytes, count: int
) -> Ints:
    """So many from the start of that year on, in days since 1970. All the origins of a year share them."""
    if calendar.name:
        holidays, open_days = closed_days(calendar.name, year)
        weekdays = weekdays if weekly else open_days
    else:
        holidays = _habits(np.frombuffer(earlier, dtype="datetime64[D]"), year, weekdays)
    closed = np.append(holidays, np.array(calendar.closed, dtype="datetime64[D]"))
    return np.busday_offset(f"{year:04}-01-01", np.arange(count), "forward", weekdays, closed).view(np.int64)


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
