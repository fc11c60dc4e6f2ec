"""A column of numbers. One decimal mark is decided for the whole column."""

import re
from unicodedata import normalize

import numpy as np

from freight.core.errors import InputError
from freight.core.events import notice
from freight.core.reading.table import Table
from freight.core.views import Floats

MAX_VALUE = 1e18
DECORATION = re.compile(r"US\$|USD|EUR|[$€£¥]|(?<=\d)[\s'’](?=\d{3}(?!\d))")
NUMBER = r"[+-]?(?:(?:[1-9]\d{{0,2}}(?:{1}\d{{3}})+|\d+)(?:{0}\d*)?|{0}\d+)(?:[eE][+-]?\d\d?)?"
PATTERNS = {".": re.compile(NUMBER.format(r"\.", ",")), ",": re.compile(NUMBER.format(",", r"\."))}


def is_number(cell: str) -> bool:
    plain = _undecorated(cell)
    return any(pattern.fullmatch(plain) for pattern in PATTERNS.values())


def _undecorated(cell: str) -> str:
    """Without a currency sign or spaces between thousands. Accountants write −5 as (5)."""
    if cell.isascii() and cell.replace(".", "").isdigit():
        return cell
    return re.sub(r"^\((.*)\)$", r"-\1", DECORATION.sub("", normalize("NFKC", cell)).strip()).replace("−", "-")


def read_numbers(table: Table, column: int, decimal: str | None) -> Floats:
    """The numbers, with NaN for a cell that has no digit, such as "n/a"."""
    written = table.cells(column)
    cells = {row: _undecorated(cell) for row, cell in enumerate(written) if re.search(r"\d", cell) and cell[0] != "#"}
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
    if any("." in cell or "," in cell for cell in cells.values()):
        table.habits["decimal"] = mark
    thousands = "," if mark == "." else "."
    values = np.full(len(written), np.nan)
    values[list(cells)] = [float(cell.replace(thousands, "").replace(mark, ".")) for cell in cells.values()]
    if (huge := np.abs(values) > MAX_VALUE).any():
        raise table.error(int(huge.argmax()), f"this number is past the limit of {MAX_VALUE:g}. Correct it.")
    return values


def _decimal_mark(table: Table, cells: list[str]) -> str:
    """Settle a column such as 1.320, whose every mark is followed by three digits."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    if not marked:
        return "."
    if habit := table.earlier_habits.get("decimal"):
        return habit
    thousands: bool | None
    point = "." in marked[0]
    if plain := [abs(float(cell)) for cell in cells if "." not in cell and "," not in cell]:
        # Beside 980 it marks thousands, and beside 2 decimals.
        leading = np.median([abs(float(re.split("[.,]", cell)[0])) for cell in marked])
        thousands = bool(np.median(plain) > 30 * leading)
    elif table.grid.point_decimal and not (point and table.grid.sheet and any(cell[-1] == "0" for cell in marked)):
        thousands = not point  # A workbook's own numbers never end in a decimal 0: those were text.
    else:
        thousands = None
    if thousands is not None:
        if thousands:
            notice(f'{table.path.name}: the mark in "{marked[0]}" was read as one for thousands. `decimal` overrides.')
        return "." if point != thousands else ","
    raise InputError(
        f'{table.path}: the mark in "{marked[0]}" could be for decimals or for thousands. Set decimal to "." or ",".'
    )
