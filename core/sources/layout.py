"""Which rows of a price file are its header and which its data, between titles and notes."""

import re
from collections.abc import Callable

from freight.core.sources import dates
from freight.core.sources.cells import Row
from freight.core.sources.decoding import UNDECODED
from freight.core.sources.numbers import is_number
from freight.core.sources.table import HEADER_ROWS, SEARCHED_ROWS


def price_layout(
    rows: list[Row], is_dated: Callable[[str], bool] = dates.looks_like_date
) -> tuple[list[Row], list[Row]]:
    """The data is the long run of rows with a date. Titles may hold dates too, but not row after row."""
    top = rows[: 2 * HEADER_ROWS]
    hits = {
        column: [column < len(cells) and is_dated(cells[column]) for _, cells in top]
        for column in range(min(max(len(cells) for _, cells in top), 20))
    }
    likely = [column for column in hits if sum(hits[column]) > max(map(sum, hits.values())) / 2] or [0]
    # Prices such as 2010 and 2010.5 look like a year and a month, so a column of other dates goes first.
    column = max(
        likely, key=lambda column: 2 * sum(_is_no_price(cells, column) for _, cells in top) > sum(hits[column])
    )
    dated = hits[column]
    if 2 * sum(dated) < len(top) - HEADER_ROWS or not any(dated):  # Day numbers, or a date_format of its own.
        late = _start_below_titles(rows)  # The table is then refused for its titles, and not for its dates.
        return ([], rows[late:]) if late else _under_words(rows)
    start = next((row for row in range(len(top)) if all(dated[row : row + 3]) and dated[row]), dated.index(True))
    # A misspelt or missing date near the top must not make titles of the rows above it.
    while start and (_is_data(rows[start - 1], column) or _lacks_its_date(rows[:start], column)):
        start -= 1
    stop = len(rows)
    # Of tables side by side, another may be longer.
    beside = [place for place, cell in enumerate(rows[start][1]) if is_date(cell) or place == column]
    while stop > start + 1 and not _is_data(rows[stop - 1], column) and not _has_date(rows[stop - 1], beside):
        stop -= 1
    return _header(rows[:start]), [row for row in rows[start:stop] if any(row[1][1:]) or _is_data(row, column)]


def is_date(cell: str) -> bool:
    """Whether the cell is a date and no price. A price such as 2010.5 looks like a month too."""
    return dates.looks_like_date(cell) and (cell.isdigit() or not is_number(cell))


def _is_no_price(cells: list[str], column: int) -> bool:
    cell = "".join(cells[column : column + 1])
    return dates.looks_like_day(cell) or (dates.looks_like_date(cell) and not is_number(cell))


def _start_below_titles(rows: list[Row]) -> int | None:
    """The first dated row, if more rows than the limit allows stand above it and begin with a word."""
    firsts = (cells[0] for _, cells in rows[:SEARCHED_ROWS])
    start = next((place for place, cell in enumerate(firsts) if not cell[:1].isalpha() or is_date(cell)), 0)
    return start if start > HEADER_ROWS and is_date(rows[start][1][0]) else None


def _has_date(row: Row, columns: list[int]) -> bool:
    return any(is_date(row[1][column]) for column in columns if column < len(row[1]))


def _under_words(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    start = next((place for place, (_, cells) in enumerate(rows) if sum(map(is_number, cells[1:]))), len(rows))
    return _header(rows[:start]), rows[start:]


def _is_data(row: Row, column: int) -> bool:
    """A date, or what was meant for one, beside a number or a mark for none."""
    cell, others = "".join(row[1][column : column + 1]), row[1][:column] + row[1][column + 1 :]
    meant = re.fullmatch(r"\d\S*\d\S{2,}( \S+)?", cell[:100]) or (UNDECODED.search(cell) and re.search(r"\d$", cell))
    return dates.looks_like_date(cell) or bool(meant and any(map(is_number, others)))


def _lacks_its_date(rows: list[Row], column: int) -> bool:
    """Whether the last of these rows has numbers and no date, right under a row of data."""
    cells = rows[-1][1]
    undated = not any(cells[column : column + 1]) and any(map(is_number, cells))
    return undated and len(rows) > 1 and _is_data(rows[-2], column)


def _header(rows: list[Row]) -> list[Row]:
    """Of the rows above the data, the one with the most names and those that adjoin it with several."""
    counts = [len({cell for cell in cells if cell and not is_number(cell)}) for _, cells in rows]
    if not rows:
        return []
    wide = [place for place, (_, cells) in enumerate(rows) if len(cells) >= len(rows[-1][1]) and any(cells[1:])]
    best = max(reversed(wide or [len(rows) - 1]), key=lambda place: counts[place] + (not rows[place][1][0]))
    above = best > 0 and best - 1 in wide and counts[best - 1] + (not rows[best - 1][1][0]) > 2
    return rows[best - above :]
