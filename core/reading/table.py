"""A delimited text file as named columns of strings."""

import csv
import hashlib
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from freight.core.errors import InputError, suggest

MAX_BYTES = 500_000_000
HEADER_ROWS = 50

Row = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class Table:
    path: Path
    sha256: str
    separator: str
    header: list[str]
    rows: list[Row]

    def find(self, name: str | None, usual: Sequence[str], key: str) -> int | None:
        """The column that the spec names under `key`, or else the first with a usual name."""
        header = [_folded(cell) for cell in self.header]
        for wanted in [_folded(name)] if name else usual:
            if header.count(wanted) > 1:
                raise InputError(f'{self.path}: two columns are called "{wanted}". Rename one.')
            if wanted in header:
                return header.index(wanted)
        if name:
            raise InputError(f'{self.path} has no column "{name}" for `{key}`. {suggest(name, self.header)}')
        return None

    def require(self, name: str | None, usual: Sequence[str], key: str) -> int:
        column = self.find(name, usual, key)
        if column is None:
            raise InputError(
                f"{self.path}: which column holds the {key}? Set `{key}` to one of: {', '.join(self.header)}."
            )
        return column

    def cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.rows]

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}:{self.rows[row][0]}: {message}")


def read_table(path: Path, encoding: str | None, names: Sequence[str | None]) -> Table:
    """The rows under the header, which is the first row with the most of `names`."""
    content = _content(path)
    decoded = from_bytes(content, cp_isolation=[encoding] if encoding else None, threshold=1).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path} is not readable text. Save it as CSV in UTF-8, or set `encoding`.")
    text = str(decoded).lstrip("\ufeff")
    separator = max(",;\t|", key=lambda separator: _evenness(text, separator))
    rows = _rows(path, text, separator)
    wanted = {_folded(name) for name in names if name}
    if len(rows) < 2:
        raise InputError(f"{path} has no rows of data.")
    top = max(range(min(len(rows), HEADER_ROWS)), key=lambda row: _header_rank(rows[row][1], wanted))
    header = rows[top][1]
    body = [(line, cells) for line, cells in rows[top + 1 :] if cells != header]
    for line, cells in body:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}:{line}: this row has {len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes around a cell that holds a {separator!r}."
            )
        cells += [""] * (len(header) - len(cells))
    # A note under the table fills only its first cell, with words.
    while len(header) > 1 and body and not any(body[-1][1][1:]) and not body[-1][1][0][0].isdigit():
        body.pop()
    if not body:
        raise InputError(f"{path} has no rows of data.")
    return Table(path, hashlib.sha256(content).hexdigest(), separator, header, body)


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Keep fewer rows.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Paths in a spec are relative to the spec.") from error


def _evenness(text: str, separator: str) -> tuple[int, bool]:
    """How many of the first rows split into the same number of cells. A comma loses a tie: it may be decimal."""
    rows = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=separator)
    widths = Counter(len(row) for row in islice(rows, 200) if len(row) > 1)
    return max(widths.values(), default=0), (separator != ",") == bool(widths)


def _rows(path: Path, text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if reader.line_num - line > 1 and _swallows_rows(cells, separator):
                raise csv.Error("a quotation mark opens here and takes in the rows below")
            if any(cells):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{line}: {error}. Close the quotation mark, or remove it.") from error
    return rows


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell's further lines all look like rows of the table."""
    further = [line for cell in cells for line in cell.splitlines()[1:]]
    return bool(further) and all(separator in line for line in further)


def _header_rank(cells: list[str], wanted: set[str]) -> tuple[int, int]:
    return len(wanted & {_folded(cell) for cell in cells}), sum(bool(cell) and not cell[0].isdigit() for cell in cells)


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
