"""A grid's rows of data, and the names that stand above each column."""

import hashlib
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import compress

from freight.core.contract.errors import InputError, suggest
from freight.core.contract.events import notice
from freight.core.contract.text import caseless
from freight.core.sources.cells import Grid, Row
from freight.core.sources.decoding import UNDECODED, undecodable
from freight.core.sources.fetch import fetch
from freight.core.sources.frames import read_frame
from freight.core.sources.grid import read_grid
from freight.core.spec.location import Location
from freight.core.spec.sources import FileSource

HEADER_ROWS = 100  # the most that may stand above the data
SEARCHED_ROWS = 10_000  # for the start of the data, where it is not among the first

Habits = dict[str, str]  # how a file writes what could be read in two ways, such as its "date_order" and "decimal"


class EmptyError(InputError):
    """A file has none of the rows that are wanted, which is no fault in one that may be filled later."""


@dataclass(frozen=True)
class FileTable:
    path: Location
    sha256: str
    grid: Grid
    names: list[list[str]]  # by column, what stands above it in each header row
    titles: list[list[str]]  # the same for every row above the data, since a spec may take a name from any
    rows: list[Row]
    earlier_habits: Habits  # of an earlier file from the same source; they settle what this one leaves open
    habits: Habits = field(default_factory=dict)  # of this file, filled in as its columns are read

    @property
    def columns(self) -> range:
        return range(len(self.names))

    @property
    def sample(self) -> "FileTable":
        """Some fifty rows from all over it, which are enough to tell what a column holds."""
        return replace(self, rows=self.rows[:: len(self.rows) // 50 + 1])

    def name(self, column: int) -> str:
        """All that stands above the column, for showing."""
        return " ".join(name for name in self.names[column] if not UNDECODED.search(name)) or f"column {column + 1}"

    def label(self, column: int) -> str:
        """A name by which a spec can ask for the column."""
        decoded = (name for name in self.names[column] if not UNDECODED.search(name))
        return next((name for name in decoded if sum(name in other for other in self.names) == 1), self.name(column))

    def matches(self, *names: str, among: Container[int] | None = None) -> list[int]:
        """The columns that have one of these names in the header, those of the first name first."""
        return [column for column in _matching(names, self.names) if among is None or column in among]

    def named(self, name: str, key: str) -> list[int]:
        """The columns, at least one, with the name that the spec gives under `key`."""
        if found := self.matches(name) or _matching([name], self.titles):
            return found
        self.need_names(self.columns)
        if not name.isascii():
            self._check_decoded(row for row in self.grid.rows[:HEADER_ROWS] if row[0] < self.rows[0][0])
        hint = suggest(name, map(self.label, self.columns))
        raise InputError(f'{self.path} has no column "{name}" for `{key}`. {hint}')

    def find(self, name: str | None, usual: Sequence[str], key: str) -> int | None:
        """The column that the spec names under `key`, or else the first with a usual name."""
        found = self.named(name, key) if name else next(filter(None, map(self.matches, usual)), [])
        return self.one_of(found, key) if found else None

    def require(self, name: str | None, usual: Sequence[str], key: str) -> int:
        if (column := self.find(name, usual, key)) is None:
            raise self.which(key, self.columns)
        return column

    def one_of(self, columns: Sequence[int], key: str) -> int:
        """The only one of these. Otherwise the user is asked."""
        if len(columns) != 1:
            raise self.which(key, columns or self.columns)
        return columns[0]

    def which(self, key: str, candidates: Sequence[int]) -> InputError:
        self.need_names(candidates)
        labels = [self.label(column) for column in candidates[:100]]
        shown = (
            f"column {column + 1}" if labels.count(label) > 1 else label
            for column, label in zip(candidates, labels, strict=False)
        )
        choices = ", ".join(f'"{label:.80}"' for label in shown)
        return InputError(f"{self.path}: which column holds the {key}? Set `{key}` to one of: {choices}.")

    def need_names(self, columns: Iterable[int]) -> None:
        """Refuse the file if a choice depends on these columns' names, and one of them cannot be decoded."""
        if broken := {name for column in columns for name in self.names[column] if UNDECODED.search(name)}:
            self._check_decoded(row for row in self.grid.rows if broken.intersection(row[1]))

    def used_cells(self, column: int) -> list[str]:
        """The column's cells, all of which must have been decoded."""
        cells = self.cells(column)
        if UNDECODED.search("".join(cells)):
            self._check_decoded((line, [cell]) for (line, _), cell in zip(self.rows, cells, strict=True))
        return cells

    def _check_decoded(self, rows: Iterable[Row]) -> None:
        for line, cells in rows:
            if any(map(UNDECODED.search, cells)):
                raise undecodable(self.path, line, self.grid.encoding)

    def cells(self, column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for _, cells in self.rows]

    def where(self, name: str, wanted: str) -> "FileTable":
        """The rows with that value in the named column, which is then left empty."""
        cells = self.used_cells(column := self.require(name, (), "where"))
        fitting = {cell for cell in set(cells) if folded(cell) == folded(wanted)}
        if not fitting:
            nearest = get_close_matches(wanted, set(cells), n=50, cutoff=0)
            raise EmptyError(f'{self.path} has no row whose "{name}" is "{wanted}". {suggest(wanted, nearest)}')
        return self.only(cell in fitting for cell in cells).without(column)

    def only(self, kept: Iterable[object]) -> "FileTable":
        """The rows whose flag is true."""
        return replace(self, rows=list(compress(self.rows, kept)))

    def count_of(self, name: str) -> int:
        """How many tables `split` would give. It copies no row."""
        return len(set(map(folded, set(self.used_cells(self.require(name, (), "series"))))))

    def split(self, name: str) -> dict[str, "FileTable"]:
        """A table for each value in the named column, which is then left empty. Each has habits of its own."""
        cells = self.used_cells(column := self.require(name, (), "series"))
        if "" in cells:
            raise self.error(cells.index(""), f'this row has nothing under "{name}". Name its series, or delete it.')
        rest, rows = self.without(column), dict[str, list[Row]]()
        for row, series in zip(rest.rows, spelled_alike(cells), strict=True):
            rows.setdefault(series, []).append(row)
        return {series: replace(rest, rows=its, habits={}) for series, its in rows.items()}

    def without(self, column: int) -> "FileTable":
        """The table with that column empty, so that it is taken neither for the dates nor for the values."""
        names, titles = ([*headers[:column], [], *headers[column + 1 :]] for headers in (self.names, self.titles))
        rows = [(line, [*cells[:column], "", *cells[column + 1 :]]) for line, cells in self.rows]
        return replace(self, names=names, titles=titles, rows=rows)

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}:{self.rows[row][0]}: {message}")


def read_table(
    source: FileSource, layout: Callable[[list[Row]], tuple[list[Row], list[Row]]], habits: Habits | None = None
) -> FileTable:
    """`layout` picks the header rows and the rows of data."""
    frame = source.path.frame
    if frame is None:
        content = fetch(source.path)
        grid = read_grid(content, source)
    else:
        grid = read_frame(frame, source)
        content = frame.to_csv(index=frame.index.dtype.kind != "i").encode(errors="replace")  # only for its hash
    header, body = layout(grid.rows) if grid.rows else ([], [])
    if not body:
        raise EmptyError(f"{source.path} has no rows of data.")
    above = grid.rows[: grid.rows.index(body[0])]
    if len(above) > HEADER_ROWS:
        raise InputError(
            f"{source.path}:{body[0][0]}: the data starts here, past the limit of {HEADER_ROWS} rows above it. "
            "Delete some of those."
        )
    if notes := grid.rows[grid.rows.index(body[-1]) + 1 :]:
        notice(f"{source.path.name}: took the rows from line {notes[0][0]} on for notes.")
    width = max(len(cells) for _, cells in header or body[:1])
    for line, cells in body:
        if any(cells[width:]):
            raise InputError(
                f"{source.path}:{line}: this row has {len(cells)} cells, but the table has {width} columns. "
                "Put quotes around a cell that holds the separator."
            )
    names, titles = _by_column(header, width), _by_column(above, width)
    return FileTable(source.path, hashlib.sha256(content).hexdigest(), grid, names, titles, body, habits or {})


def _by_column(header: list[Row], width: int) -> list[list[str]]:
    """What stands above each column, from the top down.

    A merged cell is saved as its text and then empty cells. So a name also covers the empty cells to its right, as
    far as the columns have names of their own below it.
    """
    names: list[list[str]] = [[] for _ in range(width)]
    for _, cells in reversed(header):
        merged = ""
        for above, cell in zip(names, cells + [""] * width, strict=False):
            merged = (cell or merged) if above else ""
            if cell or merged:
                above.insert(0, cell or merged)
    return names


def _matching(wanted: Iterable[str], names: list[list[str]]) -> list[int]:
    """A column goes by each name above it, by all of them, by one with the lowest, and by its number."""
    columns_by_name: dict[str, list[int]] = {}
    for column, header in enumerate(names):
        for name in (*header, " ".join(header), *(f"{upper} {header[-1]}" for upper in header[:-1])):
            columns_by_name.setdefault(folded(name), []).append(column)
        columns_by_name.setdefault(f"column {column + 1}", []).append(column)
    return list(dict.fromkeys(column for name in wanted for column in columns_by_name.get(folded(name), ())))


def under_names(names: Sequence[str | None]) -> Callable[[list[Row]], tuple[list[Row], list[Row]]]:
    """The layout of a table of texts: its header is the first row with the most of these names."""
    wanted = {folded(name) for name in names if name}

    def rank(row: Row) -> tuple[int, int]:
        return len(wanted & set(map(folded, row[1]))), sum(bool(cell) and not cell[0].isdigit() for cell in row[1])

    def layout(rows: list[Row]) -> tuple[list[Row], list[Row]]:
        header = max(rows[:HEADER_ROWS], key=rank)
        if rank(header)[0] < 2:  # The true header may stand past the limit, and the error should then say so.
            header = next((row for row in rows[HEADER_ROWS:SEARCHED_ROWS] if rank(row)[0] >= 2), header)
        body = [row for row in rows[rows.index(header) + 1 :] if row[1] != header[1]]
        # A note under the table fills only its first cell, with words.
        while len(header[1]) > 1 and body and not any(body[-1][1][1:]) and not body[-1][1][0][0].isdigit():
            body.pop()
        return [header], body

    return layout


def folded(name: str) -> str:
    return " ".join(caseless(name).replace("_", " ").split())


def spelled_alike(names: list[str]) -> list[str]:
    """Names that differ only in case, spacing or form all take the spelling of the first."""
    first: dict[str, str] = {}
    spellings = {name: first.setdefault(folded(name), str(name)) for name in dict.fromkeys(names)}
    return [spellings[name] for name in names]
