"""Tables as CSV files."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype
from pyarrow import csv

GUARDED = r"^'(?=\s*[-=+@])"


def csv_text(table: pd.DataFrame, separator: str = ",", decimal: str = ".") -> str:
    """The table as CSV in which text stays text: a spreadsheet would run a cell such as "=1+1".

    Arrow puts the rows together several times as fast as pandas, but its own writer would quote every word.
    """
    columns = [
        _numbers(column, decimal) if column.dtype.kind == "f" else _words(column, separator)
        for _, column in table.items()
    ]
    header = pa.array([separator.join(_cell(name, separator) for name in table)])
    rows = [pc.binary_join_element_wise(*columns, separator, null_handling="replace")] if columns else []
    lines = pa.concat_arrays([header, *rows])
    lines = pc.if_else(pc.equal(lines, ""), '""', lines)  # A reader would skip a line that is empty.
    return str(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_py()) + "\n"


def _numbers(column: "pd.Series[float]", decimal: str) -> pa.Array:
    """The shortest exact digits. A whole number keeps its point, so that it is read as a float again."""
    digits = pa.array(column).cast(pa.string())
    if (column == column.round()).any():
        is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(digits, "-"))
        digits = pc.binary_join_element_wise(digits, pc.if_else(is_whole, ".0", ""), "")
    return digits if decimal == "." else pc.replace_substring(digits, ".", decimal)


def _words(column: "pd.Series[Any]", separator: str) -> pa.Array:
    """Any other column. Names, dates and steps repeat, so each different value is written once."""
    if column.dtype == "object" and infer_dtype(column) != "string":  # 1, 1.0 and True would count as the same.
        return pa.array([_cell(value, separator) for value in column.to_numpy(na_value="")], pa.string())
    places, values = column.factorize()
    words = values.astype(str) if column.dtype.kind in "Mm" else values
    return pa.array([_cell(word, separator) for word in words], pa.string()).take(pa.array(places, mask=places < 0))


def _cell(value: Any, separator: str) -> str:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    text = f"'{value}" if is_formula else str(value)
    needs_quotes = separator in text or '"' in text or "\n" in text or "\r" in text
    return '"{}"'.format(text.replace('"', '""')) if needs_quotes else text


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    """Each as NAME.csv. An empty one gets no file."""
    for name, table in tables.items():
        if not table.empty:
            (folder / f"{name}.csv").write_text(csv_text(table), "utf-8", newline="")


def read_csv(path: Path) -> pd.DataFrame:
    """A table as `write_tables` was given it."""
    return parse_csv(path.read_bytes())


def parse_csv(content: bytes) -> pd.DataFrame:
    # Only as the first column does "series" name the targets. With one target, a signal may be called that.
    text_columns = ["model", "modes", "text", "contract", *(["series"] if content.startswith(b"series,") else [])]
    table = _parsed(content, text_columns)
    texts = {
        str(name): column.str.replace(GUARDED, "", regex=True)
        for name, column in table.items()
        if infer_dtype(column) == "string"
    }
    dated = (name for name in ("origin", "date", "quoted", "viewed") if name in texts)
    days = {name: pd.to_datetime(table[name]).astype("datetime64[s]") for name in dated}
    return table.assign(**texts | days).rename(columns=partial(re.compile(GUARDED).sub, ""))


def _parsed(content: bytes, text_columns: list[str]) -> pd.DataFrame:
    """Numbers and texts, by Arrow: pandas 2 would change the last digit of some numbers."""
    types = dict.fromkeys(text_columns, pa.string())
    table = csv.read_csv(
        pa.py_buffer(content),
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    )
    plain = [
        pa.float64() if kind == pa.null() else pa.string() if pa.types.is_temporal(kind) else kind
        for kind in table.schema.types
    ]
    return pd.DataFrame(table.cast(pa.schema(zip(table.column_names, plain, strict=True))).to_pandas())
