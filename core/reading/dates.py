"""A column of dates or times. One format is decided for the whole column, never cell by cell."""

import re
import warnings

import numpy as np
import pandas as pd

from freight.core.errors import InputError
from freight.core.reading.table import Table
from freight.core.views import Days

USUAL_NAMES = ("published", "published at", "datetime", "timestamp", "date", "day", "month", "time", "日期", "时间")

# Written for dates whose separators have been replaced by spaces.
FORMATS = (
    *("%Y %m %d", "%Y%m%d", "%Y %b %d", "%Y %m", "%Y%m", "%b %Y", "%B %Y", "%m %Y", "%b %y"),
    *(f"{order} {year}" for order in ("%d %m", "%m %d", "%d %b", "%b %d", "%d %B", "%B %d") for year in ("%Y", "%y")),
)
CLOCK = re.compile(r"(?:T|,?\s+)(?=\d{1,2}:\d\d)")
WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", re.IGNORECASE)
SEPARATORS = re.compile(r"[-/.,\s年月日]+|(?<=\d)M(?=\d)")
OFFSET = r"(?i)(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"


def read_days(
    table: Table, column: int, date_format: str | None, written_in: str, wanted_in: str | None
) -> tuple[Days, Days]:
    """Each row's day and wall-clock time, in the zone `wanted_in`, or as written if that is None.

    A time without an offset is in the zone `written_in`. A bare date is that day everywhere, and counts
    as its last moment.
    """
    parts = [CLOCK.split(cell, maxsplit=1) for cell in table.cells(column)]
    days = _dates(table, [part[0] for part in parts], date_format)
    moments = days.astype("datetime64[s]") + np.timedelta64(86_399, "s")
    clocks = pd.Series({row: part[1] for row, part in enumerate(parts) if len(part) > 1}, dtype=object)
    if wanted_in is None or clocks.empty:
        return days, moments
    for zoned, same in clocks.groupby(clocks.str.contains(OFFSET)):
        rows = same.index.to_numpy()
        written = [f"{day} {clock}" for day, clock in zip(days[rows].astype(str), same, strict=True)]
        with warnings.catch_warnings(action="error"):  # pandas would drop a zone such as EST with a warning
            try:
                times = pd.to_datetime(written, format="mixed", utc=bool(zoned), errors="coerce")
            except Warning:
                times = pd.DatetimeIndex([pd.NaT] * len(rows))
        if times.isna().any():
            row = rows[times.isna().argmax()]
            raise table.error(row, f'cannot read the time "{clocks[row]}". Write it as 14:30 or 14:30+08:00.')
        if not zoned:
            # In the hour that a clock change repeats, take the later instant: news is never early.
            later = np.zeros(len(rows), dtype=bool)
            times = times.tz_localize(written_in, ambiguous=later, nonexistent="shift_forward")
        moments[rows] = times.tz_convert(wanted_in).tz_localize(None).to_numpy()
    return moments.astype("datetime64[D]"), moments


def _dates(table: Table, cells: list[str], date_format: str | None) -> Days:
    codes, distinct = pd.factorize(np.array(cells, dtype=object))
    if date_format:
        written, formats = list(distinct), [re.split(r"[T, ]*%[HI]", date_format)[0]]
    else:
        written = [SEPARATORS.sub(" ", WEEKDAY_OR_ORDINAL.sub("", cell)).strip() for cell in distinct]
        formats = [form for form in FORMATS if not np.isnat(_parsed(written[:20], form)).all()] or ["%Y %m %d"]
    readings = [_parsed(written, form) for form in formats]
    whole = [days for days in readings if not np.isnat(days).any()]
    if not whole:
        best = min(readings, key=lambda days: int(np.isnat(days).sum()))
        row = int(np.isnat(best[codes]).argmax())
        if not cells[row]:
            raise table.error(row, "the date is missing. Fill it in, or delete the row.")
        raise table.error(
            row,
            f'cannot read "{cells[row]:.40}" as a date like the others. '
            'Correct it, or set date_format, such as "%d/%m/%Y".',
        )
    for other in whole[1:]:
        if (other != whole[0]).any():
            raise InputError(
                f"{table.path}: every date could be day-first or month-first "
                f'({distinct[(other != whole[0]).argmax()]}). Set date_format, such as "%d/%m/%Y".'
            )
    return whole[0][codes]


def _parsed(written: list[str], form: str) -> Days:
    try:
        days = pd.to_datetime(written, format=form, errors="coerce").to_numpy().astype("datetime64[D]")
    except (ValueError, re.error) as error:
        raise InputError(f'date_format "{form}" is not valid: {error}.') from error
    plausible = (days >= np.datetime64("1700-01-01")) & (days < np.datetime64("2200-01-01"))
    if form in ("%Y%m%d", "%Y%m"):  # strptime would read 202411 as 2024-1-1
        plausible &= np.array([len(cell) == len(form) + 2 for cell in written])
    return np.where(plausible, days, np.datetime64("NaT", "D"))
