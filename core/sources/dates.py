"""A column of dates. One format is decided for all that are written alike, never cell by cell."""

import datetime as dt
import re
from calendar import month_abbr
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.text import caseless
from freight.core.contract.views import Days
from freight.core.sources.cells import StoredDate, shape_of
from freight.core.sources.clocks import split_stamp, zone_in
from freight.core.sources.table import FileTable

USUAL_NAMES = (
    *("published", "published at", "created at", "datetime", "timestamp", "date", "day", "month", "time"),
    *("dates", "timestamps", "datum", "fecha", "日期", "发布时间", "时间"),
    *("pubdate", "pub date", "publishedat", "published date", "publication date"),
)
# Written for dates whose separators have become spaces, and whose month names have become English.
FORMATS = (
    *("%Y %m %d", "%Y%m%d", "%Y %b %d", "%Y %m", "%Y%m", "%m %Y", "%b %Y", "%Y %b", "%b %y", "%y %b", "%y %m %d"),
    *(f"{order} {year}" for order in ("%d %m", "%m %d", "%d %b", "%b %d") for year in ("%Y", "%y")),
)
LANGUAGES = "en de fr es pt it nl da nb sv fi pl cs ro hu el tr ru uk id"
FILLER = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|er)\b|\b(at|on|de|of|г)\b|(?<=\d{4})m(?=\d)"
    r"|\((?![ap]m)\w{1,4}\)|^[^\W\d]{2,12}\.?,(?= ?\d\d? [^\W\d])"  # a weekday in any language
)
TOKEN = re.compile(r"\d+|[^\W\d_年月日년월일]+")
SHAPE = re.compile(
    r"\d{1,4} \d\d? \d{1,4}|(\d{1,4} )?\D{3,12} (\d\d? )?\d\d(\d\d)?|\d\d(\d\d)? \D{3,12}"
    r"|(19|20)\d\d ?(0[1-9]|1[012])(\d\d)?|(19|20)\d\d \d|(0?\d|1[012]) (19|20)\d\d"
)
COMPACT_STAMP = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[012])([0-3]\d)T?([012]\d)([0-5]\d)?([0-5]\d)?(Z|[+-]\d{4})?")
DAY_NUMBER = re.compile(r"[2-6]\d{4}(\.\d+)?")
UNIX_TIMES = {1: r"\d{9,10}(\.\d+)?", 1000: r"\d{12,13}"}  # by their ticks in a second
NO_YEAR = "the dates have no year. Export them again with it. If they are months, set date_format, such as %y-%b."
SWAPPED = (
    "the column mixes real dates with dates as text. Excel does that to a file in another date order, "
    "and swaps day and month in the real ones. Use the original export."
)
QUARTER = re.compile(r"(?i)(\d{4})[\s:/-]*Q([1-4])|(?:Q([1-4])|([1-4])Q)[\s/-]*(\d{4})")
LAST_YEAR = 2199  # of any date
LAST_SHORT_YEAR = 2045  # that two digits can stand for; strptime puts 66 in 2066
MAX_SPELLINGS = 20  # of dates in one column


def looks_like_date(cell: str) -> bool:
    return len(cell) < 100 and bool(SHAPE.fullmatch(_plain(split_stamp(cell)[0])))


def looks_like_day(cell: str) -> bool:
    """Whether the cell is a date with a day, and not only a month or a quarter."""
    plain = _plain(split_stamp(cell)[0]) if len(cell) < 100 else ""
    return bool(SHAPE.fullmatch(plain)) and (plain.count(" ") == 2 or (plain.isdigit() and len(plain) == 8))


def possible_days(cells: list[str], day_zero: str) -> list[Days]:
    """The days of the cells, by each format that fits them all."""
    readings = _readings([split_stamp(cell)[0] for cell in _spelled_out(cells, day_zero)])
    return [days for days in readings.values() if not np.isnat(days).any()]


@lru_cache(maxsize=256)
def month_named(word: str) -> int:
    """From 1 to 12, or 0 if the word is no month's name in any known language."""
    english = _in_english([_plain(word)])[0]
    return list(month_abbr).index(english) if english in month_abbr[1:] else 0


def read_stamps(table: FileTable, column: int, date_format: str | None) -> tuple[Days, list[str]]:
    """The dates as written, and the times of day, which are empty where there is none."""
    cells = table.used_cells(column)
    _check_unswapped(table, cells)
    if date_format and not re.search("%[YyGcx]", date_format):
        raise InputError(f'{table.path}: date_format "{date_format}" has no year. The dates need one.')
    if date_format:
        cells = [_by_format(table, row, cell, date_format) for row, cell in enumerate(cells)]
    else:
        cells = _spelled_out(cells, table.grid.day_zero)
    written, clocks = zip(*map(split_stamp, cells), strict=True)
    codes, distinct = pd.factorize(np.array(written, dtype=object))
    days = _parsed(list(distinct), "%Y-%m-%d")
    if np.isnat(days).any():
        if date_format:
            raise _unreadable(table, list(written), distinct[np.isnat(days).argmax()])
        days = _read_dates(table, list(written), list(distinct))
    return days[codes], list(clocks)


def _by_format(table: FileTable, row: int, cell: str, form: str) -> str:
    """The cell, read by the user's format and written in ISO. A format without a time is for the date alone."""
    if isinstance(cell, StoredDate):
        return cell
    timed, zone = re.search("%[HIXc]", form), zone_in(cell)
    written, clock = (cell, "") if timed else split_stamp(cell)
    try:  # strptime knows few zones' names, and drops those that it knows.
        stamp = dt.datetime.strptime(written, form.replace("%Z", zone.strip("()[]")) if zone else form)
    except (ValueError, re.error):
        raise table.error(row, f'"{cell:.40}" does not have the form "{form}". Correct it, or date_format.') from None
    if "%y" in form and stamp.year > LAST_SHORT_YEAR:
        stamp = stamp.replace(year=stamp.year - 100)
    return f"{stamp.isoformat()} {'' if stamp.tzinfo else zone}" if timed else f"{stamp.date()} {clock}".strip()


def _spelled_out(cells: list[str], day_zero: str) -> list[str]:
    """The cells, with stamps such as 20240102T2330, Unix times and a spreadsheet's day numbers turned into ISO."""
    if all(map(COMPACT_STAMP.fullmatch, cells)):
        parts = (found.groups("") for found in map(COMPACT_STAMP.fullmatch, cells) if found)
        return [
            f"{y}-{m}-{d}T{h}:{minute or '00'}:{second or '00'}{zone}" for y, m, d, h, minute, second, zone in parts
        ]
    for ticks, pattern in UNIX_TIMES.items():
        if all(re.fullmatch(pattern, cell) for cell in cells):
            seconds = np.rint(np.array(cells, dtype=float) / ticks).astype("datetime64[s]")
            return [f"{time}Z" for time in seconds.astype(str)]
    zero = dt.datetime.fromisoformat(day_zero)
    return [
        (zero + dt.timedelta(seconds=round(float(cell) * 86_400))).isoformat() if DAY_NUMBER.fullmatch(cell) else cell
        for cell in cells
    ]


def _check_unswapped(table: FileTable, cells: list[str]) -> None:
    """Excel, opening a file in another date order, converts the dates up to the 12th wrongly and leaves the rest."""
    if table.grid.sheet and any(isinstance(cell, StoredDate) for cell in cells):
        for row, cell in enumerate(cells):
            if re.match(r"\d\d?\W\d\d?\W\d\d", cell):
                raise table.error(row, SWAPPED)


def _read_dates(table: FileTable, cells: list[str], distinct: list[str]) -> Days:
    """The days of the distinct cells: in one format if one fits, or else in one for each way of writing them."""
    readings = _readings(distinct)
    if any(not np.isnat(days).any() for days in readings.values()):
        return _choose(table, cells, distinct, readings)[1]
    groups: dict[str, list[int]] = {}
    for place, cell in enumerate(distinct):
        groups.setdefault(shape_of(cell), []).append(place)
    days, forms = np.empty(len(distinct), "datetime64[D]"), np.empty(len(distinct), object)
    for count, places in enumerate(sorted(groups.values(), key=len, reverse=True)):
        group = [distinct[place] for place in places]
        forms[places], days[places] = _choose(table, cells, group, _readings(group))
        # A month among days is a date that was cut short.
        if count >= MAX_SPELLINGS or len({"%d" in form for form in set(forms) - {None}}) > 1:
            raise _unreadable(table, cells, group[0])
    late = pd.DatetimeIndex(days).day > 12
    numeric = np.array([form.startswith(("%d %m", "%m %d")) for form in forms])
    if any((late == (numeric & (forms == form))).all() for form in set(forms[numeric])):
        raise table.error(cells.index(distinct[late.argmax()]), SWAPPED)
    return days


def _readings(distinct: list[str]) -> dict[str, Days]:
    """The days by each format that fits some of the first dates, with NaT where it does not fit."""
    written = _in_english([_plain(cell) for cell in distinct])
    fitting = [form for form in FORMATS if not np.isnat(_parsed(written[:20], form)).all()]
    return {form: _parsed(written, form) for form in fitting or FORMATS[:1]}


def _choose(table: FileTable, cells: list[str], distinct: list[str], readings: dict[str, Days]) -> tuple[str, Days]:
    """The one format that fits all of these dates, and their days."""
    whole = _likely({form: days for form, days in readings.items() if not np.isnat(days).any()})
    if not whole:
        best = min(readings.values(), key=lambda days: int(np.isnat(days).sum()))
        raise _unreadable(table, cells, distinct[np.isnat(best).argmax()])
    habitual = {form: days for form, days in whole.items() if _order(form) == table.earlier_habits.get("date_order")}
    (form, days), *others = (habitual or whole).items()
    for other_form, other in others:
        if (other != days).any():
            example = distinct[(other != days).argmax()]
            if len(distinct) < len(set(cells)):
                raise table.error(
                    cells.index(example),
                    f'"{example}" can be read as two dates, and the column has several formats. Write all in one.',
                )
            first = _written_like(example, form)
            order = "year-first or year-last" if "%y" in (form[:2], other_form[:2]) else "day-first or month-first"
            raise InputError(
                f'{table.path}: every date could be {order} ({example}). Set date_format, such as "{first}".'
            )
    if form in ("%y %b", "%b %y") and _days_taken_for_years(days):
        raise table.error(cells.index(distinct[0]), f'"{distinct[0]}": {NO_YEAR}')
    if not others:
        table.habits["date_order"] = _order(form)
    return form, days


def _written_like(cell: str, form: str) -> str:
    """One of FORMATS, with the cell's own separators and weekday."""
    numbers = iter(re.findall("%[dmyY]", form))
    cell = re.sub(r"(?i)\b(mon|tues|wednes|thurs|fri|satur|sun)day\b", "%A", cell)
    cell = re.sub(r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)\b", "%a", cell)
    if "%b" in form:
        cell = re.sub(r"[^\W\d]{3,}", lambda month: "%b" if len(month[0]) == 3 else "%B", cell)
    return re.sub(r"\d+", lambda _: next(numbers, ""), cell)


def _days_taken_for_years(months: Days) -> bool:
    """Whether dates such as 02-Jan are days. As months, they would follow one another, and not all be in 2001."""
    years = pd.DatetimeIndex(months).year % 100
    steps = np.abs(np.diff(months.astype("datetime64[M]")).astype(int))
    return bool(1 <= years.min() <= years.max() <= 31 and (years.max() == 1 or not len(steps) or np.median(steps) > 3))


def _order(form: str) -> str:
    """A year at the end may have two digits or four. At the start, four digits say nothing about dates with two."""
    return form.replace(" %Y", " %y")


def _likely(readings: dict[str, Days]) -> dict[str, Days]:
    """The readings that the column as a whole does not rule out."""
    # Over a year of consecutive months, the other order would be twelve days of each January.
    monthly = {
        form: days
        for form, days in readings.items()
        if len(days) > 12 and (np.diff(np.sort(days).astype("datetime64[M]")).astype(int) == 1).all()
    }
    # Days taken for years would scatter the rows over decades.
    spans = {form: int(np.ptp(days.astype(np.int64))) for form, days in readings.items()}
    return monthly or {
        form: days
        for form, days in readings.items()
        if "%y" not in form or spans[form] <= 3 * min(spans.values()) + 366
    }


def _unreadable(table: FileTable, cells: list[str], cell: str) -> InputError:
    row = cells.index(cell)
    if not cell:
        return table.error(row, "the date is missing. Fill it in, or delete the row.")
    if all(re.fullmatch(r"(\d\d?|\D{3,12}) \d\d?|\d\d? \D{3,12}", _plain(other)) for other in cells[:20]):
        return table.error(row, f'"{cell}": {NO_YEAR}')
    return table.error(row, f'cannot read "{cell:.40}" as a date like the others. Correct it, or set date_format.')


def _plain(cell: str) -> str:
    if quarter := QUARTER.fullmatch(cell):  # It stands for its first month.
        return f"{quarter[1] or quarter[5]} {3 * int(quarter[2] or quarter[3] or quarter[4]) - 2:02}"
    return " ".join(TOKEN.findall(FILLER.sub(" ", caseless(cell))))


def _in_english(written: list[str]) -> list[str]:
    """The dates with month names as English abbreviations, by the first language that knows them all."""
    words = {word for cell in written for word in cell.split() if word.isalpha()}
    for language in LANGUAGES.split() if 0 < len(words) < 40 else ():
        found = {word: {month for name, month in _month_names(language) if name.startswith(word)} for word in words}
        if all(len(months) == 1 for months in found.values()):
            english = {word: month_abbr[months.pop()] for word, months in found.items()}
            return [" ".join(english.get(word, word) for word in cell.split()) for cell in written]
    return written


@cache
def _month_names(language: str) -> list[tuple[str, int]]:
    from babel.dates import get_month_names

    names = [("mrz", 3)] if language == "de" else []  # as Windows writes it
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            names += [(_plain(name), month) for month, name in get_month_names(width, context, language).items()]
    return names


def _parsed(written: list[str], form: str) -> Days:
    plain = list(map(str, written))  # pandas 2 takes no subclass of str.
    days = pd.to_datetime(plain, format=form, errors="coerce").to_numpy().astype("datetime64[D]")
    if "%y" in form:
        century_back = (pd.DatetimeIndex(days) - pd.DateOffset(years=100)).to_numpy().astype("datetime64[D]")
        days = np.where(days > np.datetime64(f"{LAST_SHORT_YEAR}-12-31"), century_back, days)
    plausible = (days >= np.datetime64("1700-01-01")) & (days <= np.datetime64(f"{LAST_YEAR}-12-31"))
    if form in ("%Y%m%d", "%Y%m"):  # strptime would read 202411 as 2024-1-1
        plausible &= np.array([len(cell) == len(form) + 2 for cell in written])
    return np.where(plausible, days, np.datetime64("NaT", "D"))
