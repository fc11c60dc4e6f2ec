"""A column of numbers. One decimal mark is decided for the whole column."""

import re

import numpy as np

from freight.core.errors import InputError
from freight.core.reading.table import Table
from freight.core.views import Floats

MISSING = {"", ".", "..", "...", "…", "-", "--", "–", "—", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"}
DECORATION = re.compile(r"[$€£¥]|(?<=\d)[\s'’](?=\d{3}(?!\d))")
NUMBER = r"[+-]?(?:(?:[1-9]\d{{0,2}}(?:{1}\d{{3}})+|\d+)(?:{0}\d*)?|{0}\d+)(?:[eE][+-]?\d\d?)?"
PATTERNS = {".": re.compile(NUMBER.format(r"\.", ",")), ",": re.compile(NUMBER.format(",", r"\."))}


def read_numbers(table: Table, column: int, decimal: str | None) -> Floats:
    """The numbers, with NaN for a missing-value mark."""
    written = table.cells(column)
    cells = {
        row: DECORATION.sub("", cell).strip().replace("−", "-")
        for row, cell in enumerate(written)
        if cell.casefold() not in MISSING
    }
    misfits = {
        mark: [row for row, cell in cells.items() if not PATTERNS[mark].fullmatch(cell)] for mark in decimal or ".,"
    }
    marks = [mark for mark, rows in misfits.items() if not rows]
    if not marks:
        row = min(misfits.values(), key=len)[0]
        raise table.error(
            row, f'cannot read "{written[row]:.40}" as a number like the others. Correct it, or empty the cell.'
        )
    mark = marks[0] if len(marks) == 1 else _decimal_mark(table, list(cells.values()))
    thousands = "," if mark == "." else "."
    values = np.full(len(written), np.nan)
    values[list(cells)] = [float(cell.replace(thousands, "").replace(mark, ".")) for cell in cells.values()]
    return values


def _decimal_mark(table: Table, cells: list[str]) -> str:
    """Settle a column such as 1.320, whose every mark is followed by three digits."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    if not marked:
        return "."
    if len(marked) < len(cells):  # 980 beside 1.320: it marks thousands
        return "," if "." in marked[0] else "."
    if table.separator == ",":
        return "."
    raise InputError(
        f'{table.path}: the mark in "{marked[0]}" could be for decimals or for thousands. Set decimal to "." or ",".'
    )
