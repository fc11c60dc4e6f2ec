"""A grid's rows of data, and the names that stand above each column."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

from freight.core.errors import InputError, suggest
from freight.core.reading.fetch import fetch
from freight.core.reading.grid import Grid, Row, read_grid
from freight.core.spec.location import Location
from freight.core.spec.sources import FileSource

HEADER_ROWS = 100  # The data must start within them.

Habits = dict[str, str]  # how a file writes what could be read in two ways: "date_order" and "decimal"


@dataclass(frozen=True)
class Table:
    path: Location
    sha256: str
    grid: Grid
    names: list[list[str]]  # by column, what stands above it in each header row
    rows: list[Row]
    earlier_habits: Habits  # of an earlier file from the same source; they settle what this one leaves open
    habits: Habits = field(default_factory=dict)  # of this file, filled in as its columns are read

    def label(self, column: int) -> str:
        """A name by which a spec can ask for the column."""
        own = self.names[column]
        alone = (name for name in own if sum(name in other for other in self.names) == 1)
        return next(alone, " ".join(own)) or f"column {column + 1}"

    def matches(self, name: str) -> list[int]:
        wanted = folded(name)
        spellings = ([*own, " ".join(own), f"column {column + 1}"] for column, own in enumerate(self.names))
        return [column for column, own in enumerate(spellings) if wanted in map(folded, own)]

    def find(self, name: str | None, usual: Sequence[str], key: str) -> int | None:
        """The column that the spec names under `key`, or else the first with a usual name."""
        for wanted in [name] if name else usual:
            if len(found := self.matches(wanted)) > 1:
                raise self.which(key, found)
            if found:
                return found[0]
        if name:
            hint = suggest(name, map(self.label, range(len(self.names))))
            raise InputError(f'{self.path} has no column "{name}" for `{key}`. {hint}')
        return None

    def require(self, name: str | None, usual: Sequence[str], key: str) -> int:
        if (column := self.find(name, usual, key)) is None:
            raise self.which(key, range(len(self.names)))
        return column

    def which(self, key: str, candidates: Sequence[int]) -> InputError:
        labels = [self.label(column) for column in candidates[:100]]
        shown = (
            f"column {column + 1}" if labels.count(label) > 1 else label
            for column, label in zip(candidates, labels, strict=False)
        )
        choices = ", ".join(f'"{label:.80}"' for label in shown)
        guessed = self.grid.encoding not in (None, "ascii", "utf-8")
        doubt = f" It was read as {self.grid.encoding}; if the names look wrong, set `encoding`." if guessed else ""
        return InputError(f"{self.path}: which column holds the {key}? Set `{key}` to one of: {choices}.{doubt}")

    def cells(self, column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for _, cells in self.rows]

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}:{self.rows[row][0]}: {message}")


def read_table(
    source: FileSource, layout: Callable[[list[Row]], tuple[list[Row], list[Row]]], habits: Habits | None = None
) -> Table:
    """`layout` picks the header rows and the rows of data."""
    frame = source.path.frame
    content = fetch(source.path) if frame is None else frame.to_csv(index=frame.index.dtype.kind != "i").encode()
    grid = read_grid(content, source)
    header, body = layout(grid.rows) if grid.rows else ([], [])
    if not body:
        raise InputError(f"{source.path} has no rows of data.")
    width = max(len(cells) for _, cells in header or body[:1])
    for line, cells in body:
        if any(cells[width:]):
            raise InputError(
                f"{source.path}:{line}: this row has {len(cells)} cells, but the table has {width} columns. "
                "Put quotes around a cell that holds the separator."
            )
    names = [[cells[column] for _, cells in header if any(cells[column : column + 1])] for column in range(width)]
    return Table(source.path, hashlib.sha256(content).hexdigest(), grid, names, body, habits or {})


def under_names(names: Sequence[str | None]) -> Callable[[list[Row]], tuple[list[Row], list[Row]]]:
    """The layout of a table of texts: its header is the first row with the most of these names."""
    wanted = {folded(name) for name in names if name}

    def rank(row: Row) -> tuple[int, int]:
        return len(wanted & set(map(folded, row[1]))), sum(bool(cell) and not cell[0].isdigit() for cell in row[1])

    def layout(rows: list[Row]) -> tuple[list[Row], list[Row]]:
        header = max(rows[:HEADER_ROWS], key=rank)
        body = [row for row in rows[rows.index(header) + 1 :] if row[1] != header[1]]
        # A note under the table fills only its first cell, with words.
        while len(header[1]) > 1 and body and not any(body[-1][1][1:]) and not body[-1][1][0][0].isdigit():
            body.pop()
        return [header], body

    return layout


def folded(name: str) -> str:
    return " ".join(normalize("NFKC", name).replace("_", " ").casefold().split())
