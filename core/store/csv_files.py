"""Tables as CSV files."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

GUARDED = r"^'(?=\s*[-=+@])"


def csv_text(table: pd.DataFrame, separator: str = ",", decimal: str = ".") -> str:
    """The table as CSV in which text stays text: a spreadsheet would run a cell such as "=1+1"."""
    safe = table.rename(columns=_guarded)
    for place, (_, column) in enumerate(table.items()):
        if column.dtype == "float64" and decimal == ".":
            safe.isetitem(place, _digits(column).array)
        elif column.dtype == "object" or (column.dtype.kind == "O" and _needs_guards(column)):
            safe.isetitem(place, column.map(_guarded).array)
    return safe.to_csv(index=False, sep=separator, decimal=decimal, lineterminator="\n")


def _guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _needs_guards(cells: "pd.Series[Any]") -> bool:
    return any(_guarded(cell) is not cell for cell in cells.unique())


def _digits(numbers: "pd.Series[float]") -> "pd.Series[str]":
    """Arrow finds the shortest exact digits several times as fast as pandas. A whole number keeps its point."""
    digits = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(numbers).cast(pa.string())), numbers.index, dtype=str)
    return digits.mask(digits.str.lstrip("-").str.isdigit(), digits + ".0")


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    """Each as NAME.csv. An empty one gets no file."""
    for name, table in tables.items():
        if not table.empty:
            (folder / f"{name}.csv").write_text(csv_text(table), "utf-8", newline="")


def read_csv(path: Path) -> pd.DataFrame:
    """A table as `write_tables` was given it."""
    text_columns = ["model", "modes", "text", "contract"]
    with path.open("rb") as file:
        # Only as the first column does "series" name the targets. With one target, a signal may be called that.
        if file.read(7) == b"series,":
            text_columns.append("series")
    table = pd.read_csv(
        path,
        keep_default_na=False,
        na_values="",
        low_memory=False,  # A column's type is found from all of it, since one target's part of it may be empty.
        dtype=dict.fromkeys(text_columns, str),
    )
    texts = {str(name): own.str.replace(GUARDED, "", regex=True) for name, own in table.items() if own.dtype == "str"}
    dated = (name for name in ("origin", "date", "quoted") if name in table and table[name].dtype == "str")
    days = {name: pd.to_datetime(table[name]).astype("datetime64[s]") for name in dated}
    return table.assign(**texts | days).rename(columns=partial(re.compile(GUARDED).sub, ""))
