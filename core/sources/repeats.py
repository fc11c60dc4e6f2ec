"""Rows that give two values for one date, or for one date and contract, and what may tell them apart."""

from typing import Any

import pandas as pd

from freight.core.sources.clocks import split_stamp
from freight.core.sources.curves.names import read_name
from freight.core.sources.dates import looks_like_date
from freight.core.sources.numbers import is_number
from freight.core.sources.table import FileTable

Repeat = dict[Any, Any]  # a later row's fields, and the first one's as `row_first`, `value_first` and so on


def split_repeats(rows: pd.DataFrame, key: list[str]) -> tuple[pd.DataFrame, list[Repeat]]:
    """The first of the rows with each key, and the later ones whose `value` differs. `row` is a place in the table."""
    rows = rows.drop_duplicates([*key, "value"])
    if not (again := rows.duplicated(key)).any():
        return rows, []
    return rows[~again], rows[again].merge(rows[~again], on=key, suffixes=("", "_first")).to_dict("records")


def repeat_in_words(table: FileTable, repeat: Repeat, subject: str) -> str:
    line, first_line = table.rows[repeat["row"]][0], table.rows[repeat["row_first"]][0]
    return (
        f"{table.path}:{line}: {subject} has the value {repeat['value']:.10g} here, "
        f"but {repeat['value_first']:.10g} on line {first_line}."
    )


def cause_of(table: FileTable, repeat: Repeat) -> str | None:
    """What else differs between the two rows says why there are two."""
    pairs = list(zip(table.rows[repeat["row_first"]][1], table.rows[repeat["row"]][1], strict=False))
    if any(split_stamp(one)[1] != split_stamp(other)[1] for one, other in pairs):
        return "The file has hourly or other intraday rows. Keep one for each day, such as its last."
    for column, (one, other) in enumerate(pairs):
        differ = (read_name(one) or one) != (read_name(other) or other)  # A contract may be spelled in two ways.
        names = one and other and differ and not is_number(one) and not looks_like_date(one)
        if names and len(set(table.cells(column))) <= max(2, len(table.rows) / 2):
            return (
                f'The column "{table.label(column)}" seems to name several series, such as {one[:40]!r} and '
                f"{other[:40]!r}. Choose one, as with `where: {{{table.label(column)}: {one[:40]}}}`. "
                f"To forecast each of them, set `series: {table.label(column)}` on the target."
            )
    return None
