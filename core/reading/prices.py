"""Finds the dates and the values in a price file, as people and vendors save them."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from freight.core.errors import InputError
from freight.core.events import notice
from freight.core.reading import dates
from freight.core.reading.grid import Row
from freight.core.reading.numbers import is_number, read_numbers
from freight.core.reading.series import Series, series_of
from freight.core.reading.table import HEADER_ROWS, Habits, Table, read_table
from freight.core.reading.times import Cutoff, read_instants, read_price_days
from freight.core.spec.sources import SeriesSource

CLOSE_NAMES = (
    *("close", "close/last", "closing price", "settle", "settlement", "last", "last price"),
    *("px last", "zuletzt", "schluss", "schlusskurs", "dernier", "clôture", "último", "ultimo", "cierre", "fechamento"),
    *("laatste", "senaste", "ostatnio", "zamknięcie", "şimdi", "terakhir", "收盘", "收盘价", "收市", "終値", "종가"),
)
VALUE_NAMES = ("value", "obs value")  # Beside a close, "value" is the turnover.
# These count only where nothing else stands above the column: "Diesel Price" is one series of several.
PRICE_NAMES = ("price", "preis", "kurs", "prix", "precio", "preço", "цена", "价格")


@dataclass(frozen=True)
class PriceFile:
    name: str
    rows: pd.DataFrame  # oldest first: day, value, line, and the days that the value waits before it counts
    sha256: str
    sheet: str | None
    encoding: str | None
    date_column: str
    value_column: str
    habits: Habits

    @property
    def series(self) -> Series:
        return series_of(self.name, self.rows)

    def facts(self) -> dict[str, str | float | None]:
        series = self.series
        gaps = np.diff(series.dates)
        return {
            "sheet": self.sheet,
            "encoding": self.encoding,
            "date_column": self.date_column,
            "value_column": self.value_column,
            "frequency": series.frequency,
            "rows": len(series),
            "first_date": str(series.dates[0]),
            "first_value": float(series.values[0]),
            "last_date": str(series.dates[-1]),
            "last_value": float(series.values[-1]),
            "lowest": float(series.values.min()),
            "highest": float(series.values.max()),
            "longest_gap": f"{gaps.max()} after {series.dates[gaps.argmax()]}",
        }


def read_prices(
    source: SeriesSource, cutoff: Cutoff | None = None, delay: int = 0, habits: Habits | None = None
) -> PriceFile:
    """A covariate is given the target's cut-off, and its own delay. `habits` are those of an earlier file."""
    table = read_table(source, partial(_layout, source), habits)
    date, value = _columns(table, source)
    values = read_numbers(table, value, source.decimal)
    if (missing := np.isnan(values)).all():
        raise InputError(f'{source.path}: "{table.label(value)}" holds no number. Name another column with `value`.')
    if missing.any():
        words = {cell for cell, gone in zip(table.cells(value), missing, strict=True) if gone and cell}
        examples = f", such as {', '.join(repr(word[:20]) for word in sorted(words)[:3])}" if words else ""
        notice(f"{source.path.name}: left out {missing.sum():,} rows without a value{examples}.")
        table = replace(table, rows=[row for row, gone in zip(table.rows, missing, strict=True) if not gone])
    days = read_price_days(table, date, source, source.timezone)
    rows = pd.DataFrame({"day": days, "value": values[~missing]}).drop_duplicates().sort_values("day", kind="stable")
    rows = rows[rows["day"].between(pd.Timestamp(source.start or "1700"), pd.Timestamp(source.end or "2200"))]
    rows = rows[~rows["day"].isin(pd.to_datetime(list(source.drop)))]
    if (twice := rows["day"].duplicated(keep=False)).any():
        first, second = rows.index[twice][:2]
        raise table.error(
            second,
            f"{days[second]} has the value {rows['value'][second]:.10g} here, but {rows['value'][first]:.10g} "
            f"on line {table.rows[first][0]}. Keep one row for each date, or set `date`.",
        )
    if len(rows) < 2:
        raise InputError(
            f"{source.path} has values from {days.min()} to {days.max()}, and {len(rows)} of them between "
            "`start` and `end`. A series needs at least two."
        )
    rows = rows.assign(line=[table.rows[row][0] for row in rows.index], wait=0)
    if cutoff:  # A value is published at its time, or else when its own day ends.
        known = cutoff.day_of(read_instants(table, date, source, source.timezone or cutoff.zone))
        rows["wait"] = delay + (known - days).astype(np.int64).clip(0)[rows.index]
    date_name, value_name = (" ".join(table.names[column]) or table.label(column) for column in (date, value))
    grid = table.grid
    return PriceFile(
        source.path.name, rows, table.sha256, grid.sheet, grid.encoding, date_name, value_name, table.habits
    )


def _layout(source: SeriesSource, rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The data is the long run of rows with a date. Titles may hold dates too, but not row after row."""
    top = rows[: 2 * HEADER_ROWS]
    hits = {
        column: [column < len(cells) and dates.looks_like_date(cells[column]) for _, cells in top]
        for column in range(min(max(len(cells) for _, cells in top), 20))
    }
    column = max(hits, key=lambda column: sum(hits[column]) > max(map(sum, hits.values())) / 2)
    dated = hits[column]
    if 2 * sum(dated) < len(top) - HEADER_ROWS or not any(dated):  # Day numbers, or a date_format of its own.
        return _under_words(rows)
    start = next((row for row in range(len(top)) if all(dated[row : row + 3]) and dated[row]), dated.index(True))
    while start and _is_data(rows[start - 1], column):  # A misspelt date near the top must not pass for a title.
        start -= 1
    stop = len(rows)
    while not _is_data(rows[stop - 1], column) and stop > start + 1:
        stop -= 1
    if stop < len(rows):
        notice(f"{source.path.name}: took the rows from line {rows[stop][0]} on for notes.")
    return _header(rows[:start]), [row for row in rows[start:stop] if any(row[1][1:]) or _is_data(row, column)]


def _under_words(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    start = next((place for place, (_, cells) in enumerate(rows) if sum(map(is_number, cells[1:]))), len(rows))
    return _header(rows[:start]), rows[start:]


def _is_data(row: Row, column: int) -> bool:
    """A date, or what was meant for one, beside a number or a mark for none."""
    cell, others = "".join(row[1][column : column + 1]), row[1][:column] + row[1][column + 1 :]
    return dates.looks_like_date(cell) or bool(
        re.fullmatch(r"\d\S*\d\S{2,}( \S+)?", cell) and any(map(is_number, others))
    )


def _header(rows: list[Row]) -> list[Row]:
    """Of the rows above the data, the one with the most names and those that adjoin it with several."""
    counts = [len({cell for cell in cells if cell and not is_number(cell)}) for _, cells in rows]
    if not rows:
        return []
    wide = [place for place, (_, cells) in enumerate(rows) if len(cells) >= len(rows[-1][1]) and any(cells[1:])]
    best = max(reversed(wide or [len(rows) - 1]), key=lambda place: counts[place] + (not rows[place][1][0]))
    above = best > 0 and best - 1 in wide and counts[best - 1] + (not rows[best - 1][1][0]) > 2
    return rows[best - above :]


def _columns(table: Table, source: SeriesSource) -> tuple[int, int]:
    """Of the dates and of the values. A sheet may hold tables side by side, each with its own dates."""
    sample = replace(table, rows=table.rows[:: len(table.rows) // 50 + 1])
    counts = (sum(map(dates.looks_like_date, sample.cells(column))) for column in range(len(table.names)))
    dated = [column for column, count in enumerate(counts) if 2 * count > len(sample.rows)]
    date = _date_column(table, source, dated)
    if not source.value:
        return date, _value_column(table, date)
    # A number such as 202401 looks like a date too, so a further table's dates must be more than digits.
    further = [column for column in dated if column > date + 1 and not all(map(is_number, sample.cells(column)))]
    first = [column for column in table.matches(source.value) if column < min(further, default=len(table.names))]
    if len(first) == 1 and len(table.matches(source.value)) > 1:
        notice(f'{source.path.name}: several tables have a column "{source.value}". The first one was read.')
        return date, first[0]
    value = table.require(source.value, (), "value")
    return date if source.date else max((column for column in further if column < value), default=date), value


def _date_column(table: Table, source: SeriesSource, dated: list[int]) -> int:
    if source.date:
        return table.require(source.date, (), "date")
    usual = [column for name in dates.USUAL_NAMES for column in table.matches(name)]
    if len(dated) > 1 and dated[1] == dated[0] + 1 and not all(map(is_number, table.cells(dated[1]))):
        named = [column for column in dated[:2] if column in usual]
        if len(named) != 1 and table.cells(dated[0]) != table.cells(dated[1]):
            raise table.which("date", dated)
    candidates = [column for column in dated if column in usual] or dated or usual or [0]
    # Beside a contract's month, the trading date is the one that differs from row to row.
    return next((column for column in candidates if 2 * len(set(table.cells(column))) > len(table.rows)), candidates[0])


def _value_column(table: Table, date: int) -> int:
    """A usual name wins even if its cells cannot be read: then that is the error, and no other column stands in."""
    others = [column for column in range(len(table.names)) if column != date]
    for names in (CLOSE_NAMES, VALUE_NAMES, PRICE_NAMES):
        named = sorted({column for name in names for column in table.matches(name) if column in others})
        named = [column for column in named if names is not PRICE_NAMES or len(table.names[column]) == 1]
        if len(named) == 1:
            return named[0]
        if named:
            raise table.which("value", named)
    numeric = [column for column in others if _holds_numbers(table.cells(column))]
    if len(numeric) > 1 and numeric[0] < date and not table.names[numeric[0]]:  # The row numbers of a DataFrame.
        del numeric[0]
    if not numeric:
        raise InputError(f"{table.path} has no column of numbers beside its dates.")
    if len(numeric) > 1:
        raise table.which("value", numeric)
    return numeric[0]


def _holds_numbers(cells: list[str]) -> bool:
    """Or what may be meant for them, such as WS140. A ticker has digits too, but the same in every row."""
    meant = {cell for cell in cells if cell[-1:].isdigit() and not dates.looks_like_date(cell)}
    return len(meant) > 1 or any(map(is_number, cells))
