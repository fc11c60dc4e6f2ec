"""Times of day and time zones: on which day a headline was known, and for which day a price stands."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.reading.dates import CLOCK, read_dates, spelled_out
from freight.core.reading.table import Table
from freight.core.spec.sources import FileSource
from freight.core.views import Days

DAY = np.timedelta64(1, "D")
END_OF_DAY = DAY - np.timedelta64(1, "us")
OFFSET = re.compile(r"(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$", re.IGNORECASE)
MIDNIGHT = re.compile(r"0?0:00(:00(\.0+)?)?(?![\d:.])|12:00(:00)? ?AM", re.IGNORECASE)
# The zones that RSS feeds name. CST is also China's, so it stays unknown.
US_ZONES = {
    "EDT": "-04:00",
    "EST": "-05:00",
    "CDT": "-05:00",
    "MDT": "-06:00",
    "MST": "-07:00",
    "PDT": "-07:00",
    "PST": "-08:00",
}


@dataclass(frozen=True)
class Cutoff:
    """When a day's news closes: in the target's time zone, this long after the day began."""

    zone: str = "UTC"
    after: np.timedelta64 = END_OF_DAY

    def day_of(self, instants: Days) -> Days:
        """The first day by whose cut-off each instant (in UTC) had passed."""
        days: Days = (_wall(instants, self.zone) - self.after + END_OF_DAY).astype("datetime64[D]")
        return days


def _day_ends(days: Days, zone: str) -> Days:
    """In UTC."""
    return _instants(days + END_OF_DAY, zone)


def read_instants(table: Table, column: int, source: FileSource, zone: str) -> Days:
    """In UTC. Times without an offset are in `zone`, and a bare date counts as its day's last moment."""
    days, clocks = _split(table, column, source)
    for other in table.matches("time") + table.matches("时间") if not any(clocks) else ():
        if other != column and re.match(r"\d\d?:\d\d", table.cells(other)[0]):
            clocks = table.cells(other)
    if 2 * sum(bool(MIDNIGHT.match(clock)) for clock in clocks) > sum(map(bool, clocks)):  # Dates that were padded.
        clocks = [
            MIDNIGHT.sub("23:59:59.999999", clock, count=1) if MIDNIGHT.match(clock) else clock for clock in clocks
        ]
    return _with_clocks(table, days, clocks, zone)


def read_price_days(table: Table, column: int, source: FileSource, zone: str | None) -> Days:
    """The dates as written, unless their times belong to another day in the series' zone."""
    days, clocks = _split(table, column, source)
    evening = np.array([bool(re.match(r"(1[2-9]|2\d):", clock)) for clock in clocks])
    if all(not clock or MIDNIGHT.match(clock) for clock in clocks):
        return days
    if zone:
        local = _wall(_with_clocks(table, days, [clock or "00:00" for clock in clocks], "UTC"), zone)
        if all(map(OFFSET.search, clocks)) or (local == local.astype("datetime64[D]")).all():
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


def _split(table: Table, column: int, source: FileSource) -> tuple[Days, list[str]]:
    parts = [CLOCK.split(cell, maxsplit=1) for cell in spelled_out(table, table.cells(column), source.date_format)]
    clocks = ("".join(part[1:]) for part in parts)
    return read_dates(table, [part[0] for part in parts], source.date_format), [
        clock[:-3] + US_ZONES.get(clock[-3:], clock[-3:]) for clock in clocks
    ]


def _with_clocks(table: Table, days: Days, clocks: list[str], zone: str) -> Days:
    instants, all_clocks = _day_ends(days, zone), np.array(clocks, dtype=object)
    zoned = np.array([bool(OFFSET.search(clock)) for clock in clocks])
    for rows, own_zone in ((np.flatnonzero(zoned), "UTC"), (np.flatnonzero(~zoned & (all_clocks != "")), zone)):
        # Other parsers read GMT+8 as eight hours behind.
        written = [
            f"{day} {re.sub(r'(?i)(GMT|UTC)(?=[+-])', '', clock)}"
            for day, clock in zip(days[rows].astype(str), all_clocks[rows], strict=True)
        ]
        try:
            with warnings.catch_warnings(action="error"):  # pandas would drop a zone such as EST with a warning
                times = pd.to_datetime(written, format="mixed", utc=True, errors="coerce").tz_localize(None).to_numpy()
        except (Warning, ValueError, OverflowError):
            times = np.full(len(rows), np.datetime64("NaT", "us"))
        if np.isnat(times).any():
            row = rows[np.isnat(times).argmax()]
            raise table.error(row, f'cannot read the time "{clocks[row]:.40}". Write it as 14:30 or 14:30+08:00.')
        instants[rows] = _instants(times, own_zone)
    return instants


def _instants(wall: Days, zone: str) -> Days:
    """In the hour that a clock change repeats, this takes the later instant: news is never early."""
    times = pd.DatetimeIndex(wall).tz_localize(
        zone, ambiguous=np.zeros(len(wall), dtype=bool), nonexistent="shift_forward"
    )
    return times.tz_convert(None).to_numpy("datetime64[us]", copy=True)


def _wall(instants: Days, zone: str) -> Days:
    return pd.DatetimeIndex(instants, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
