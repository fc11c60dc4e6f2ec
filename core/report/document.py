"""What every report, note, paper and summary is: a document of text, tables and charts.

A document says nothing of any format, and its words are never markup. Each writer escapes them in its own way:
page.py for HTML, markdown.py, latex.py, excel.py, and the command line's terminal.py.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")
Draw = Callable[..., None]  # given one pair of matplotlib's axes for each row


@dataclass(frozen=True)
class Text:
    """A paragraph, a title or a cell that is more than a plain string.

    A `style`, here and below, is a class in the page's CSS. A writer ignores those that it does not know. The page
    also knows "code", "markdown", "item" of a list and "heading" of a row, and LaTeX sets "best" in bold.
    """

    words: str
    style: str = ""
    lead: str = ""  # stressed, before the words
    aside: str = ""  # faint, after them

    def __str__(self) -> str:
        return " ".join(filter(None, [self.lead + self.words, self.aside]))

    def __bool__(self) -> bool:
        return bool(str(self))


@dataclass(frozen=True)
class Column:
    heading: str
    values: Collection[Any]  # one for each row
    shown: Callable[[Any], str | Text] | None = None  # makes a value's cell, unless it is one already
    text: bool = False  # and otherwise numbers, which stand on the right
    style: str = ""
    pattern: str = ""  # A spreadsheet gets the values themselves, and shows them by this.

    @property
    def cells(self) -> list[str | Text]:
        return list(map(self.shown, self.values) if self.shown else self.values)


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    title: str = ""
    note: str = ""  # how to read it
    wide: bool = False
    style: str = ""  # "facts" are a few numbers that lead a page, and "cards" are rows that a phone shows one by one
    name: str = ""  # of its file, and its label in LaTeX
    groups: Sequence[str] = ()  # each row's, if they have any

    @classmethod
    def of_text(cls, rows: Iterable[Sequence[str]], title: str = "", header: Sequence[str] = ()) -> Table:
        by_column = enumerate(zip(*rows, strict=True))
        return cls([Column(header[place] if header else "", cells, text=True) for place, cells in by_column], title)

    @property
    def header(self) -> list[str]:
        return [column.heading for column in self.columns]

    @property
    def rows(self) -> list[Sequence[str | Text]]:
        """Each group begins with a row of one cell, which names it."""
        rows: list[Sequence[str | Text]] = []
        for place, cells in enumerate(zip(*(column.cells for column in self.columns), strict=True)):
            if self.groups and (place == 0 or self.groups[place] != self.groups[place - 1]):
                rows.append([Text(self.groups[place], "heading")])
            rows.append(cells)
        return rows

    def __bool__(self) -> bool:
        return any(len(column.values) for column in self.columns)


@dataclass(frozen=True)
class Chart:
    draw: Draw
    title: str = ""
    note: str = ""
    wide: bool = False
    height: float = 2.7  # inches
    rows: int = 1


@dataclass(frozen=True)
class Document:
    """One among another's blocks is a section of it. Whatever is empty is left out, with its title."""

    title: str | Text
    blocks: Sequence[Block]
    note: str = ""  # under the title
    style: str = ""  # A "folded" section opens at a click.

    def __iter__(self) -> Iterator[Block]:
        return filter(None, self.blocks)

    def __bool__(self) -> bool:
        return any(self.blocks)

    def only(self, kind: type[T]) -> list[T]:
        """Its own blocks of that kind, without those of its sections."""
        return [block for block in self if isinstance(block, kind)]


Block = str | Text | Table | Chart | Document
