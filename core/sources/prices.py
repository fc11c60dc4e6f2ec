"""The dated values of a price file, as people and vendors save it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.sources.columns import price_columns
from freight.core.sources.layout import price_layout
from freight.core.sources.numbers import check_unsplit, read_numbers
from freight.core.sources.repeats import cause_of, repeat_in_words, split_repeats
from freight.core.sources.table import FileTable, read_table
from freight.core.sources.times import read_instants, read_price_days
from freight.core.spec.sources import PricesSource, SeriesSource


@dataclass(frozen=True)
class PriceFile:
    rows: pd.DataFrame  # oldest first: day, value, line and, if asked for, the instant of the row's release or stamp
    table: FileTable  # that the rows were read from
    date_column: str
    value_column: str
    repeats: list[tuple[np.datetime64, str]]  # the dates with a second value, and where. `rows` has only the first.


def price_table(source: SeriesSource) -> FileTable:
    """The whole file, which may hold several series."""
    return read_table(source, price_layout)


def wanted_rows(table: FileTable, source: PricesSource) -> FileTable:
    for name, wanted in source.where.items():
        table = table.where(name, wanted)
    return table


def on_wanted_days(rows: pd.DataFrame, source: PricesSource) -> pd.DataFrame:
    """The rows whose `day` is left in by `start`, `end` and `drop`."""
    within = rows["day"].between(pd.Timestamp(source.start or "1700"), pd.Timestamp(source.end or "2200"))
    return rows[within & ~rows["day"].isin(np.array(source.days("drop"), "datetime64[D]"))]


def read_prices(table: FileTable, source: SeriesSource, zone: str | None = None) -> PriceFile:
    """`table` has the rows of one series. With a `zone` for the source to fall back on, they get their instants."""
    released = table.require(source.released, (), "released") if source.released else None
    date, value = price_columns(table if released is None else table.without(released), source)
    if not source.decimal:
        check_unsplit(table, value)
    values = read_numbers(table, value, source.decimal)
    if (missing := np.isnan(values)).all():
        raise InputError(f'{source.path}: "{table.label(value)}" holds no number. Name another column with `value`.')
    if missing.any():
        words = {cell for cell, gone in zip(table.cells(value), missing, strict=True) if gone and cell}
        examples = f", such as {', '.join(repr(word[:20]) for word in sorted(words)[:3])}" if words else ""
        column = f'"{table.label(value):.60}"'
        notice(f"{source.path.name}: left out {missing.sum():,} rows without a value in {column}{examples}.")
        table = table.only(~missing)
    days = read_price_days(table, date, source.date_format, source.timezone)
    rows = pd.DataFrame({"row": range(len(days)), "day": days, "value": values[~missing]})
    if zone:
        stamps = date if released is None else released
        rows["instant"] = read_instants(table, stamps, source.date_format, source.timezone, zone)
    period = ["day"] if released is None else ["day", "instant"]
    rows, repeated = split_repeats(on_wanted_days(rows, source).sort_values(period, kind="stable"), period)
    repeats = [
        (repeat["day"].to_datetime64(), repeat_in_words(table, repeat, f"{repeat['day']:%Y-%m-%d}"))
        for repeat in repeated
    ]
    if repeats and (cause := cause_of(table, repeated[0])):
        raise InputError(f"{repeats[0][1]} {cause}")
    if rows["day"].nunique() < 2:
        raise InputError(
            repeats[0][1]
            if repeats
            else f"{source.path} has values from {days.min()} to {days.max()}, and {len(rows)} of them between "
            "`start` and `end`. A series needs at least two."
        )
    rows = rows.assign(line=[table.rows[row][0] for row in rows["row"]])
    return PriceFile(rows, table, table.name(date), table.name(value), repeats)
