"""Times of day and time zones: at which instant a row was published, and for which day a price stands."""

import re

import numpy as np
import pandas as pd

from freight.core.contract.frequency import DAY
from freight.core.contract.views import Days
from freight.core.history.cutoff import END_OF_DAY, instants_of, local_times
from freight.core.sources.clocks import CLOCK, read_clock, zone_in
from freight.core.sources.dates import read_stamps
from freight.core.sources.table import FileTable

TIME_NAMES = ("time", "times", "时间")
MIDNIGHT = re.compile(r"0?0:00(:00(\.0+)?)?(?![\d:.])|12:00(:00)?\s*A\.?M\.?", re.IGNORECASE)


def read_instants(table: FileTable, column: int, date_format: str | None, file_zone: str | None, zone: str) -> Days:
    """Each row's instant in UTC. A bare date is its day's last moment.

    Times without an offset are in `file_zone`, which the spec may give for the file, or else in `zone`.
    """
    days, clocks = read_stamps(table, column, date_format)
    if all(not clock or MIDNIGHT.fullmatch(clock) for clock in clocks):
        clocks = _clocks_beside(table, column) or clocks
    if 2 * sum(bool(MIDNIGHT.match(clock)) for clock in clocks) > sum(map(bool, clocks)):  # Dates that were padded.
        clocks = [
            MIDNIGHT.sub("23:59:59.999999", clock, count=1) if MIDNIGHT.match(clock) else clock for clock in clocks
        ]
    return _with_clocks(table, days, clocks, file_zone or zone, file_zone)


def read_price_days(table: FileTable, column: int, date_format: str | None, zone: str | None) -> Days:
    """The dates as written, unless their times belong to another day in the series' zone."""
    days, clocks = read_stamps(table, column, date_format)
    evening = np.array([bool(re.match(r"(1[2-9]|2\d):", clock)) for clock in clocks])
    if all(not clock or MIDNIGHT.match(clock) for clock in clocks):
        return days
    if zone:
        local = local_times(_with_clocks(table, days, [clock or "00:00" for clock in clocks], "UTC", zone), zone)
        if all(map(zone_in, clocks)) or (local == local.astype("datetime64[D]")).all():
            return local.astype("datetime64[D]")
    sundays = not np.is_busday(days).all() and np.is_busday(days + evening * DAY).all()
    # Weekly and monthly dates show it otherwise: by whole hours late in the evening, or on a month's very last day.
    late = np.array([bool(re.fullmatch(r"2[23]:00(:00)?( ?(Z|UTC|\+00:?00))?", clock)) for clock in clocks])
    late |= evening & ((days + DAY).astype("datetime64[M]") > days) & np.array([":59" not in clock for clock in clocks])
    spaced = not zone and len(days) > 2 and np.median(np.abs(np.diff(days))) > 4 * DAY
    if sundays or (spaced and late.any() and (late == evening).all()):
        row = int(np.argmin(np.is_busday(days)) if sundays else late.argmax())
        raise table.error(
            row,
            f"times such as {days[row]} {clocks[row]} look like local midnights saved in UTC, which moves dates to "
            "the day before. Set `timezone` to the market's own, such as Europe/London.",
        )
    return days


def _clocks_beside(table: FileTable, dates: int) -> list[str]:
    """The times of day, if they have a column of their own."""
    first = table.rows[:20]
    timed = sorted({column for _, cells in first for column, cell in enumerate(cells) if CLOCK.fullmatch(cell)})
    for column in table.matches(*TIME_NAMES):
        if column != dates and any(re.match(r"\d\d?:\d\d", cell) for cell in table.cells(column)):
            return table.used_cells(column)
    table.need_names(timed)
    return []


def _with_clocks(table: FileTable, days: Days, clocks: list[str], zone: str, file_zone: str | None) -> Days:
    """The instants in UTC. `zone` is for times that name none, and `file_zone` says what their abbreviations mean."""
    codes, distinct = pd.factorize(np.array(clocks, dtype=object))
    times, zones = np.full(len(distinct), END_OF_DAY), np.full(len(distinct), zone, dtype=object)
    for code, clock in enumerate(distinct):
        try:
            if clock:
                times[code], named = read_clock(clock, file_zone)
                zones[code] = named or zone
        except ValueError as advice:
            raise table.error(clocks.index(clock), f'cannot read the time "{clock:.40}". {advice}.') from None
    instants: Days = days + times[codes]
    for each in set(zones):
        rows = (zones == each)[codes]
        instants[rows] = instants_of(instants[rows], each)
    return instants
