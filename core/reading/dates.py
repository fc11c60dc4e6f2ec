"""A column of dates. One format is decided for the whole column, never cell by cell."""

import datetime as dt
import re
from functools import cache
from unicodedata import normalize

import numpy as np
import pandas as pd

from freight.core.errors import InputError
from freight.core.reading.table import Table
from freight.core.views import Days

USUAL_NAMES = (
    *("published", "published at", "created at", "datetime", "timestamp", "date", "day", "month", "time"),
    *("datum", "fecha", "日期", "发布时间", "时间"),
)
# Written for dates whose separators have become spaces, and whose month names have become English.
FORMATS = (
    *("%Y %m %d", "%Y%m%d", "%Y %b %d", "%Y %m", "%Y%m", "%m %Y", "%b %Y", "%Y %b", "%b %y", "%y %b", "%y %m %d"),
    *(f"{order} {year}" for order in ("%d %m", "%m %d", "%d %b", "%b %d") for year in ("%Y", "%y")),
)
MONTHS = "january february march april may june july august september october november december"
LANGUAGES = "de fr es pt it nl da nb sv fi pl cs ro hu el tr ru uk id"
CLOCK = re.compile(r"(?:T|,?\s+)(?=\d{1,2}:\d\d)")
FILLER = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|er)\b|\b(de|of|г)\b|(?<=\d{4})m(?=\d)"
    r"|\(\w{1,4}\)"
)
TOKEN = re.compile(r"\d+|[^\W\d_年月日년월일]+")
SHAPE = re.compile(
    r"\d{1,4} \d\d? \d{1,4}|(\d{1,4} )?\D{3,12} (\d\d? )?\d\d(\d\d)?|\d\d(\d\d)? \D{3,12}"
    r"|(19|20)\d\d ?(0[1-9]|1[012])(\d\d)?|(19|20)\d\d \d|(0?\d|1[012]) (19|20)\d\d"
)
STAMPS = {
    r"\d{8}T\d{6}": "%Y%m%dT%H%M%S",
    r"(19|20)\d{12}": "%Y%m%d%H%M%S",
    r"\w{3} \w{3} \d\d [\d:]{8} [+-]\d{4} \d{4}": "%a %b %d %H:%M:%S %z %Y",
}
COUNTED = {r"[2-6]\d{4}(\.\d+)?": ("D", "1899-12-30"), r"\d{9,10}": ("s", "1970"), r"\d{12,13}": ("ms", "1970")}


def looks_like_date(cell: str) -> bool:
    return len(cell) < 60 and bool(SHAPE.fullmatch(_plain(CLOCK.split(cell)[0])))


def spelled_out(table: Table, cells: list[str], date_format: str | None) -> list[str]:
    """With a spreadsheet's day numbers, Unix times, and stamps that do not end in a time, turned into ISO."""
    for pattern, (unit, start) in COUNTED.items() if not date_format else ():
        if all(re.fullmatch(pattern, cell) for cell in cells):
            times = pd.to_datetime(np.array(cells, dtype=float), unit=unit, origin=start).round("s")  # type: ignore[call-overload]
            return list(times.strftime("%Y-%m-%dT%H:%M:%S" + "Z" * (unit != "D")))
    form = date_format or next((form for pattern, form in STAMPS.items() if re.fullmatch(pattern, cells[0])), "")
    if not re.search("%[HI]", form):
        return cells
    written = []
    for row, cell in enumerate(cells):
        try:
            written.append(dt.datetime.strptime(cell, form).isoformat())
        except (ValueError, re.error):
            raise table.error(
                row, f'"{cell:.40}" does not have the form "{form}". Correct it, or date_format.'
            ) from None
    return written


def read_dates(table: Table, cells: list[str], date_format: str | None) -> Days:
    """The cells hold no time of day."""
    codes, distinct = pd.factorize(np.array(cells, dtype=object))
    if date_format:
        form = "%Y-%m-%d" if re.search("%[HI]", date_format) else date_format  # See `spelled_out`.
        readings = {form: _parsed(list(distinct), form)}
    elif not np.isnat(iso := _parsed(list(distinct), "%Y-%m-%d")).any():
        return iso[codes]
    else:
        written = _in_english([_plain(cell) for cell in distinct])
        fitting = [form for form in FORMATS if not np.isnat(_parsed(written[:20], form)).all()]
        readings = {form: _parsed(written, form) for form in fitting or FORMATS[:1]}
    whole = _likely({form: days for form, days in readings.items() if not np.isnat(days).any()})
    if not whole:
        best = min(readings.values(), key=lambda days: int(np.isnat(days).sum()))
        raise _unreadable(table, cells, np.isnat(best[codes]))
    habitual = {form: days for form, days in whole.items() if _order(form) == table.earlier_habits.get("date_order")}
    (form, days), *others = (habitual or whole).items()
    for other_form, other in others:
        if (other != days).any():
            example = distinct[(other != days).argmax()]
            first = form.replace(" ", "".join(re.findall(r"\W", example)[:1]))
            order = "year-first or year-last" if "%y" in (form[:2], other_form[:2]) else "day-first or month-first"
            raise InputError(
                f'{table.path}: every date could be {order} ({example}). Set date_format, such as "{first}".'
            )
    if not date_format and not others:
        table.habits["date_order"] = _order(form)
    return days[codes]


def _order(form: str) -> str:
    """A year at the end may have two digits or four. At the start, four digits say nothing about dates with two."""
    return form.replace(" %Y", " %y")


def _likely(readings: dict[str, Days]) -> dict[str, Days]:
    """Without the readings that the column as a whole rules out."""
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


def _unreadable(table: Table, cells: list[str], misfits: "np.typing.NDArray[np.bool_]") -> InputError:
    row = int(misfits.argmax())
    if not cells[row]:
        return table.error(row, "the date is missing. Fill it in, or delete the row.")
    if table.grid.sheet and len({bool(re.match(r"\d{4}-\d\d-", cell)) for cell in cells if looks_like_date(cell)}) > 1:
        return table.error(
            row,
            "the column mixes real dates with dates as text. Excel does that to a file in another date order, "
            "and swaps day and month in the real ones. Use the original export.",
        )
    return table.error(
        row,
        f'cannot read "{cells[row]:.40}" as a date like the others. Correct it, or set date_format.',
    )


def _plain(cell: str) -> str:
    return " ".join(TOKEN.findall(FILLER.sub(" ", normalize("NFKC", cell).casefold())))


def _in_english(written: list[str]) -> list[str]:
    """With month names as English abbreviations, by the first language that knows them all."""
    words = {word for cell in written for word in cell.split() if word.isalpha()}
    for language in ["en", *LANGUAGES.split()] if 0 < len(words) < 40 else ():
        found = {word: {month for name, month in _month_names(language) if name.startswith(word)} for word in words}
        if all(len(months) == 1 for months in found.values()):
            english = {word: MONTHS.split()[months.pop() - 1][:3] for word, months in found.items()}
            return [" ".join(english.get(word, word) for word in cell.split()) for cell in written]
    return written


@cache
def _month_names(language: str) -> list[tuple[str, int]]:
    if language == "en":
        return [(name, month) for month, name in enumerate(MONTHS.split(), start=1)]
    from babel.dates import get_month_names

    names = [("mrz", 3)] if language == "de" else []  # as Windows writes it
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            names += [(_plain(name), month) for month, name in get_month_names(width, context, language).items()]
    return names


def _parsed(written: list[str], form: str) -> Days:
    try:
        days = pd.to_datetime(written, format=form, errors="coerce").to_numpy().astype("datetime64[D]")
    except (ValueError, re.error) as error:
        raise InputError(f'date_format "{form}" is not valid: {error}.') from error
    if "%y" in form:  # strptime puts 66 in 2066.
        dated = pd.DatetimeIndex(days)
        century_back = (dated - pd.DateOffset(years=100)).to_numpy().astype("datetime64[D]")
        days = np.where(days > np.datetime64("today") + 10 * 366, century_back, days)
    plausible = (days >= np.datetime64("1700-01-01")) & (days < np.datetime64("2200-01-01"))
    if form in ("%Y%m%d", "%Y%m"):  # strptime would read 202411 as 2024-1-1
        plausible &= np.array([len(cell) == len(form) + 2 for cell in written])
    return np.where(plausible, days, np.datetime64("NaT", "D"))
