"""A column of numbers. One decimal mark is decided for the whole column."""

import re
from unicodedata import normalize

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.views import Floats
from freight.core.sources.cells import StoredNumber
from freight.core.sources.decoding import UNDECODED
from freight.core.sources.table import FileTable

MAX_VALUE = 1e18
NOTE_NAMES = ("note", "notes", "comment", "comments", "remark", "remarks", "备注")
DIGIT = re.compile(r"\d")
DECORATION = re.compile(r"US\$|USD|EUR|[$€£¥]|(?<=\d)[\s'’](?=\d{3}(?!\d))")
NUMBER = r"[+-]?(?:(?:[1-9]\d{{0,2}}(?:{1}\d{{3}})+|\d+)(?:{0}\d*)?|{0}\d+)(?:[eE][+-]?\d\d?)?"
PATTERNS = {".": re.compile(NUMBER.format(r"\.", ",")), ",": re.compile(NUMBER.format(",", r"\."))}


def is_number(cell: str) -> bool:
    plain = _undecorated(UNDECODED.sub("", cell))  # Such a byte may be a currency sign.
    return isinstance(cell, StoredNumber) or any(pattern.fullmatch(plain) for pattern in PATTERNS.values())


def _undecorated(cell: str) -> str:
    """The cell without a currency sign or spaces between thousands. Accountants write −5 as (5)."""
    if cell.isascii() and cell.replace(".", "").isdigit():
        return cell
    return re.sub(r"^\((.*)\)$", r"-\1", DECORATION.sub("", normalize("NFKC", cell)).strip()).replace("−", "-")


def read_numbers(table: FileTable, column: int, decimal: str | None) -> Floats:
    """The numbers, with NaN for a cell that has no digit, such as "n/a"."""
    written = table.used_cells(column)
    values = np.array([float(cell) if isinstance(cell, StoredNumber) else np.nan for cell in written])
    cells = {
        row: _undecorated(cell)
        for row, cell in enumerate(written)
        if not isinstance(cell, StoredNumber) and DIGIT.search(cell) and cell[0] != "#"
    }
    doubtful = {row: cell for row, cell in cells.items() if not cell.isdecimal()}  # Digits alone fit either mark.
    misfits = {
        mark: [row for row, cell in doubtful.items() if not PATTERNS[mark].fullmatch(cell)] for mark in decimal or ".,"
    }
    marks = [mark for mark, rows in misfits.items() if not rows]
    if not marks:
        row = min(misfits.values(), key=len)[0]
        raise table.error(
            row, f'cannot read "{written[row]:.40}" as a number like the others. Correct it, or empty the cell.'
        )
    mark = marks[0] if len(marks) == 1 else _decimal_mark(table, list(cells.values()), values[~np.isnan(values)])
    if any("." in cell or "," in cell for cell in doubtful.values()):
        table.habits["decimal"] = mark
    thousands = "," if mark == "." else "."
    values[list(cells)] = [float(cell.replace(thousands, "").replace(mark, ".")) for cell in cells.values()]
    if (huge := np.abs(values) > MAX_VALUE).any():
        raise table.error(int(huge.argmax()), f"this number is past the limit of {MAX_VALUE:g}. Correct it.")
    return values


def _decimal_mark(table: FileTable, cells: list[str], stored: Floats) -> str:
    """Settle a column such as 1.320, whose every mark is followed by three digits. `stored` are its real numbers."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    if not marked:
        return "."
    if habit := table.earlier_habits.get("decimal"):
        return habit
    point = "." in marked[0]
    # A sheet that holds 1.320 as text is likely from a country where that is no number with decimals.
    thousands = not point if table.grid.point_decimal and not (point and table.grid.sheet) else None
    plain = [*stored, *(float(cell) for cell in cells if "." not in cell and "," not in cell)]
    if sizes := [abs(value) for value in plain if value]:  # A zero has no size to compare.
        # Beside 980 it marks thousands, and beside 2 decimals. A few such numbers may be slips, so they cannot
        # overrule the file's format, and a few small ones prove nothing.
        leading = np.median([abs(float(re.split("[.,]", cell)[0])) for cell in marked])
        by_size = bool(np.median(sizes) > 30 * leading)
        agreed = by_size == thousands or (by_size and thousands is None)
        thousands = by_size if agreed or 2 * len(sizes) > len(marked) else None
    if thousands is not None:
        if thousands:
            notice(f'{table.path.name}: the mark in "{marked[0]}" was read as one for thousands. `decimal` overrides.')
        return "." if point != thousands else ","
    raise InputError(
        f'{table.path}: the mark in "{marked[0]}" could be for decimals or for thousands. Set decimal to "." or ",".'
    )


def check_unsplit(table: FileTable, column: int) -> None:
    """Refuse numbers such as 1,374 without quotes, whose second half has slipped into a column that is mostly empty.

    Where that column is filled, the row is wider than the header, and the table has been refused already.
    """
    if table.grid.separator != "," or column + 1 >= len(table.names):
        return
    heads, tails = table.cells(column), table.cells(column + 1)
    rows = [row for row, tail in enumerate(tails) if tail[:1].isdigit()]
    pairs = [f"{heads[row]},{tails[row]}" for row in rows]
    notes = column + 1 in table.matches(*NOTE_NAMES)
    if notes and 2 * len(rows) > len(heads) and all(map(is_number, pairs)):
        split = rows
    elif all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}(\.\d+)?", _undecorated(pair)) for pair in pairs):
        # Two real columns, such as 95 and 450, look like that too. So it takes one more sign.
        units = notes or all(re.fullmatch(r"\D*\d", heads[row]) for row in rows)
        split = [row for row in rows if units or tails[row][0] == "0" or len(table.rows[row][1]) > len(table.names)]
    else:
        return
    if split:
        raise table.error(
            split[0],
            f"this row has a cell too many, if {heads[split[0]]},{tails[split[0]]} is one number. Put quotes around "
            'such numbers. If they are two, set decimal to ".".',
        )
