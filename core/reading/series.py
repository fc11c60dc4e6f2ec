"""A price series or a covariate, on its published dates only."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from freight.core.errors import InputError
from freight.core.events import notice
from freight.core.reading import dates
from freight.core.reading.numbers import read_numbers
from freight.core.reading.table import Table, read_table
from freight.core.spec.sources import SeriesSource
from freight.core.views import Days, Floats

VALUE_NAMES = ("value", "close", "price", "settle", "last", "收盘", "收盘价", "价格")

Frequency = Literal["daily", "weekly", "monthly"]


@dataclass(frozen=True)
class Series:
    path: Path
    dates: Days  # as published, in order
    values: Floats
    frequency: Frequency

    def __len__(self) -> int:
        return len(self.dates)

    @cached_property
    def closes(self) -> Days:
        """The day at whose end each period's cut-off falls, and its value is known."""
        return month_ends(self.dates) if self.frequency == "monthly" else self.dates

    def until(self, day: np.datetime64) -> "Series":
        """The periods known by the end of that day."""
        known = self.closes <= day
        return replace(self, dates=self.dates[known], values=self.values[known])


def month_ends(days: Days) -> Days:
    ends: Days = (days.astype("datetime64[M]") + 1).astype("datetime64[D]") - 1
    return ends


def read_series(source: SeriesSource) -> tuple[Series, str]:
    """The series, and the file's hash."""
    table = read_table(source.path, source.encoding, [source.date, source.value, *dates.USUAL_NAMES, *VALUE_NAMES])
    date = table.find(source.date, dates.USUAL_NAMES, "date") or 0
    if table.header[date][:1].isdigit():
        raise InputError(f'{source.path} has no header. Add a first line such as "date,value".')
    values = read_numbers(table, _value_column(table, source, date), source.decimal)
    if (missing := np.isnan(values)).all():
        raise InputError(f"{source.path}: the column of values is empty. Name another with `value`.")
    if missing.any():
        notice(f"{source.path.name}: left out {missing.sum():,} rows without a value.")
        table = replace(table, rows=[row for row, gone in zip(table.rows, missing, strict=True) if not gone])
    days, _ = dates.read_days(table, date, source.date_format, source.timezone or "UTC", source.timezone)
    rows = pd.DataFrame({"day": days, "value": values[~missing]}).drop_duplicates().sort_values("day", kind="stable")
    rows = rows[rows["day"].between(pd.Timestamp(source.start or "1700"), pd.Timestamp(source.end or "2200"))]
    if (twice := rows["day"].duplicated(keep=False)).any():
        first, second = rows.index[twice][:2]
        raise table.error(
            second,
            f"{days[second]} has the value {rows['value'][second]:.10g} here, but {rows['value'][first]:.10g} "
            f"on line {table.rows[first][0]}. Keep one row for each date.",
        )
    if len(rows) < 2:
        raise InputError(
            f"{source.path} has values from {days.min()} to {days.max()}, and {len(rows)} of them between "
            "`start` and `end`. A series needs at least two."
        )
    kept = days[rows.index]
    return Series(source.path, kept, rows["value"].to_numpy(), _frequency(source.path, kept)), table.sha256


def _value_column(table: Table, source: SeriesSource, date: int) -> int:
    others = [column for column in range(len(table.header)) if column != date and any(table.cells(column))]
    if len(others) == 1 and not source.value:
        return others[0]
    return table.require(source.value, VALUE_NAMES, "value")


def _frequency(path: Path, days: Days) -> Frequency:
    gap = np.median(np.diff(days).astype(np.int64))
    if gap < 5:
        return "daily"
    if gap <= 10:
        return "weekly"
    if not 25 <= gap <= 35:
        raise InputError(f"{path}: its dates are about {gap:.0f} days apart, not daily, weekly or monthly.")
    months = days.astype("datetime64[M]")
    if (twice := months[1:] == months[:-1]).any():
        raise InputError(f"{path} is monthly, but has two rows for {months[twice.argmax()]}. Keep one.")
    return "monthly"
