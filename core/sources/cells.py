"""A file's rows of cells, within the limits on size.

Every cell is a string, so that one search finds the layout of any file. A cell that was stored as a number or a date
keeps that in its class, and is never guessed at again.
"""

import datetime as dt
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.spec.sources import FileSource

MAX_ROWS = 2_000_000
MAX_CELLS = 20_000_000
MAX_UNPACKED = 500_000_000  # bytes, for a workbook, an archive or a Parquet file

Row = tuple[int, list[str]]  # a line number and its cells


class StoredNumber(str):
    """A cell that was stored as a number, written as `float` reads it."""

    __slots__ = ()


class StoredDate(str):
    """A cell that was stored as a date, written in ISO 8601 with its time and offset if it has them."""

    __slots__ = ()


@dataclass(frozen=True)
class Grid:
    rows: list[Row]  # without the empty ones
    point_decimal: bool = True  # whether a lone point in a number is likely its decimal mark
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    day_zero: str = "1899-12-30"  # from which a spreadsheet's day numbers count
    is_feed: bool = False


def filled_rows(rows: Iterable[tuple[int, Sequence[object]]], source: FileSource) -> list[Row]:
    kept: list[Row] = []
    count = 0
    for line, values in rows:
        count += len(values)
        if len(kept) > MAX_ROWS or count > MAX_CELLS:
            check_size(source, rows=len(kept), cells=count)
        if any(cells := [value.strip() if isinstance(value, str) else _cell(value) for value in values]):
            kept.append((line, cells))
    return kept


def check_size(source: FileSource, rows: float = 0, cells: int = 0, unpacked: float = 0) -> None:
    if rows > MAX_ROWS:
        limit = f"{MAX_ROWS:,} rows"
    elif cells > MAX_CELLS:
        limit = f"{MAX_CELLS:,} cells"
    elif unpacked > MAX_UNPACKED:
        limit = f"{MAX_UNPACKED // 10**6} MB unpacked"
    else:
        return
    raise InputError(f"{source.path} goes past the limit of {limit}. Keep only the rows and columns that you need.")


def shape_of(cell: str) -> str:
    """The same for 2024-01-05 as for 2023-12-31, and for 5 Jan. 2024 as for 31 May 2023."""
    return re.sub(r"\d\d?", "0", re.sub(r"[^\W\d]+\.?", "a", cell.strip()))


def _cell(value: object) -> str:
    if isinstance(value, dt.date):
        return StoredDate(value.isoformat())
    is_number = isinstance(value, float | int | Decimal | np.floating | np.integer) and not isinstance(value, bool)
    text = "" if value is None else str(value)
    return StoredNumber(text.removesuffix(".0")) if is_number and math.isfinite(float(text)) else text
