"""The dates on which a series will next be published, as far as could be known at an origin."""

import datetime as dt
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from freight.core.contract.frequency import DAY, MONTH, Days, Frequency
from freight.core.contract.views import Flags, Ints
from freight.core.history.holidays import YEARS_AHEAD, closed_days, feasts

RECENT = 60  # periods that show on which weekdays a series is published
HABIT_YEARS = 6  # earlier years that show on which holidays it is not
MARKETS = ("baltic", "NYSE", "CN", "SG", "NO", "JP")  # whose holidays a series without a named calendar may keep
FIRST_DAY = dt.date(1970, 1, 1)  # from which NumPy counts
AS_DATES = np.dtype("datetime64[D]")


@dataclass(frozen=True)
class Calendar:
    name: str | None = None  # None follows the pattern in the data
    closed: tuple[dt.date, ...] = ()
    dropped: tuple[dt.date, ...] = ()  # They had rows, so they were no holidays.

    def after(self, known: Days, frequency: Frequency, count: int) -> Days:
        """The dates of the periods after the known ones."""
        dates: Days = self.after_each(known, frequency, np.array([len(known)]), count)[0]
        return dates

    def after_each(self, dates: Days, frequency: Frequency, known: Ints, count: int) -> Days:
        """(origins, count): the same at several origins, in order, each of which knows so many of the dates."""
        if months := frequency.rules.months:
            return np.array([_months_after(dates[:stop], months, count) for stop in known])
        days, weekly = dates.view(np.int64), frequency is Frequency.WEEKLY
        years = dates[known - 1].astype("datetime64[Y]").view(np.int64) + FIRST_DAY.year
        habits = np.column_stack([years, _usual_weekdays(days, known, weekly)])
        changes = 1 + np.flatnonzero((habits[1:] != habits[:-1]).any(axis=1))
        enough = 2 ** (count + 366).bit_length()  # A power of two, so that calls with other counts share the result.
        coming = np.empty((len(known), count), np.int64)
        for first, stop in pairwise([0, *changes.tolist(), len(known)]):
            year, *weekdays = habits[first].tolist()
            earlier = days[slice(*days.searchsorted((_new_year(year - HABIT_YEARS), _new_year(year))))]
            shown = b"" if weekly or self.name else earlier.tobytes()
            open_days = _open_days(self, year, tuple(map(bool, weekdays)), weekly, shown, enough)
            # A holiday may have moved the last week's date by a day or two: it still stands for its own week.
            next_ones = open_days.searchsorted(days[known[first:stop] - 1] + (4 if weekly else 1))
            coming[first:stop] = open_days[next_ones[:, np.newaxis] + np.arange(count)]
        return coming.view(AS_DATES)

    def missing(self, dates: Days, frequency: Frequency, year: int) -> Days:
        """The periods of that year that lie between the dates. Each depends on no date beyond its own gap.

        Only a named calendar of days tells a missing period from a holiday. Otherwise the gap must be too long for one,
        or its row must have been dropped.
        """
        first, stop = dates.view(np.int64).searchsorted((_new_year(year - HABIT_YEARS - 1), _new_year(year + 1)))
        return _missing(self, dates[max(first - RECENT, 0) : stop + 1].tobytes(), frequency, year)


@lru_cache(maxsize=256)
def _missing(calendar: Calendar, written: bytes, frequency: Frequency, year: int) -> Days:
    """All the origins of a year share them."""
    dates, rules = np.frombuffer(written, AS_DATES), frequency.rules
    gaps = np.diff(dates).astype(np.int64)
    longest = 1 if calendar.name and frequency is Frequency.DAILY else rules.closure_days
    missing, dropped = dates[:0], np.unique(np.array(calendar.dropped, AS_DATES))
    too_long, has_dropped = gaps > longest, np.diff(dropped.searchsorted(dates)) > 0
    for row in np.flatnonzero((too_long | has_dropped) & (dates[1:].view(np.int64) > _new_year(year))):
        due = calendar.after(dates[: row + 1], frequency, int(gaps[row]))
        due = due[due <= dates[row + 1] - rules.gaps[0] * DAY]
        missing = np.append(missing, due if too_long[row] else np.intersect1d(due, dropped))
    return missing[slice(*missing.view(np.int64).searchsorted((_new_year(year), _new_year(year + 1))))]


def _usual_weekdays(days: Ints, known: Ints, weekly: bool) -> Flags:
    """(origins, weekdays): a weekly series has its commonest recent one, and a daily series each that is not rare."""
    first = max(known[0] - RECENT, 0)
    seen = np.zeros((known[-1] - first + 1, 7), np.int64)
    seen[1:] = ((days[first : known[-1], np.newaxis] + 3) % 7 == np.arange(7)).cumsum(axis=0)  # Day 0 was a Thursday.
    counts = seen[known - first] - seen[np.maximum(known - RECENT, 0) - first]
    if weekly:
        return np.asarray(counts.argmax(axis=1, keepdims=True) == np.arange(7))
    return np.asarray(3 * counts > counts.max(axis=1, keepdims=True))


def _months_after(known: Days, months: int, count: int) -> Days:
    """Periods of so many months. Like the recent ones, they are dated by a month's last day or by its usual day."""
    coming = known[-1].astype("datetime64[M]") + months * np.arange(1, count + 1) * MONTH
    recent = known[-12:]
    day = int(np.median((recent - recent.astype("datetime64[M]")).astype(np.int64)))
    if day > 24:
        return np.array((coming + MONTH).astype("datetime64[D]") - DAY)
    return np.array(coming.astype("datetime64[D]") + day * DAY)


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
        weekdays = weekdays if weekly else open_days  # For a daily series, a named calendar has its own.
    else:
        holidays = _habits(np.frombuffer(earlier, AS_DATES), year, weekdays)
    closed = np.append(holidays, np.array(calendar.closed, dtype="datetime64[D]"))
    return np.busday_offset(f"{year:04}-01-01", np.arange(count), "forward", weekdays, closed).view(np.int64)


def _habits(earlier: Days, year: int, weekdays: tuple[bool, ...]) -> Days:
    """The days from that year on that will be holidays, to judge by the dates of the years before."""
    if not len(earlier):
        return earlier
    days = np.arange(earlier[0], np.datetime64(f"{year:04}", "D"))
    working = days[np.is_busday(days, weekdays)]
    was_closed = dict(zip(working.tolist(), (~np.isin(working, earlier)).tolist(), strict=True))
    if not any(was_closed.values()):
        return earlier[:0]
    moving = (day for market in MARKETS for day in _kept_feasts(market, was_closed, year))
    return np.array([*_kept_dates(was_closed, year), *moving], AS_DATES)


def _kept_dates(was_closed: dict[dt.date, bool], year: int) -> list[dt.date]:
    """The coming days whose date fell on a working day at least twice, and never had a value."""
    closures = Counter((day.month, day.day) for day, closed in was_closed.items() if closed)
    opened = {(day.month, day.day) for day, closed in was_closed.items() if not closed}
    kept = {date for date, count in closures.items() if count >= 2} - opened
    coming = np.arange(f"{year:04}", f"{year + YEARS_AHEAD:04}", dtype=AS_DATES).tolist()
    return [day for day in coming if (day.month, day.day) in kept]


def _kept_feasts(market: str, was_closed: dict[dt.date, bool], year: int) -> list[dt.date]:
    """The coming days of that market's yearly holidays, such as Good Friday, on which the series is usually closed.

    How it has kept all of the market's holidays counts as one more occasion of each. So one coincidence makes no
    habit, and a series that keeps all the others is taken to keep one that it has not yet met.
    """
    past = [feast for earlier in range(year - HABIT_YEARS, year) for feast in feasts(market, earlier)]
    occasions = Counter(name for day, name in past if day in was_closed)
    closures = Counter(name for day, name in past if was_closed.get(day))
    overall = closures.total() / (occasions.total() + 1)
    kept = {name for _, name in past if (closures[name] + overall) / (occasions[name] + 1) > 2 / 3}
    return [day for later in range(year, year + YEARS_AHEAD) for day, name in feasts(market, later) if name in kept]
