"""What a file on the command line holds: prices, news or forward quotes."""

from typing import Any

from freight.core.contract.errors import InputError
from freight.core.contract.events import without_notices
from freight.core.sources import dates
from freight.core.sources.curves.layout import find_quotes
from freight.core.sources.curves.read import curve_table
from freight.core.sources.feeds import is_feed
from freight.core.sources.fetch import fetch, matching
from freight.core.sources.news import TEXT_NAMES
from freight.core.sources.numbers import is_number
from freight.core.sources.table import Table, read_table, under_names
from freight.core.spec.file import validated
from freight.core.spec.location import Location
from freight.core.spec.sources import CurveSource, FileSource

SCORE_NAMES = ("score", "scores", "sentiment", "sentiment score")
SHORTEST_HEADLINE = 12  # characters, in a column whose name does not say that it holds headlines

Source = dict[str, Any]  # as a spec has it, with its path from the working folder


def location_of(path: str) -> Location:
    return validated(path, FileSource.model_validate, "init").path


def as_news(path: str) -> Source | None:
    """The file as the spec's news, if it holds headlines or scores. Only news can be a glob."""
    source = validated(path, FileSource.model_validate, "init")
    if matching(source.path) != [source.path]:
        return {"path": path}
    try:
        table = read_table(source, under_names([*TEXT_NAMES, *SCORE_NAMES, *dates.USUAL_NAMES]))
    except InputError:
        return None  # Reading it as prices says what is wrong with it.
    if table.grid.is_feed or any(_holds_headlines(table, column) for column in table.columns):
        return {"path": path}
    scores = table.matches(*SCORE_NAMES)
    return {"path": path, "score": table.label(scores[0])} if scores else None


def is_feed_address(path: str) -> bool:
    location = location_of(path)
    return location.is_url and is_feed(fetch(location))


def _holds_headlines(table: Table, column: int) -> bool:
    """Unlike the name of a route or a unit, a headline differs from row to row."""
    cells = [cell for cell in table.cells(column)[:: len(table.rows) // 200 + 1] if cell]
    texts = [cell for cell in cells if not (is_number(cell) or dates.looks_like_date(cell))]
    if column in table.matches(*TEXT_NAMES):
        return 2 * len(texts) > len(cells)
    return 2 * len({text for text in texts if len(text) >= SHORTEST_HEADLINE}) > min(len(table.rows), 100)


def holds_quotes(path: str) -> bool:
    """Whether the file quotes several contracts on a trade date."""
    source = validated(path, CurveSource.model_validate, "init")
    try:
        table = curve_table(source)
        date, quotes = without_notices(lambda: find_quotes(table, source))
    except InputError:
        return False
    days = table.cells(date)
    quotes = quotes.assign(day=[days[row] for row in quotes["row"]]).drop_duplicates(["day", "months", "place"])
    return bool(quotes["day"].duplicated(keep=False).mean() > 0.5)


def refuse_other_kinds(path: str) -> None:
    """For a file that could not be read as prices: say so if it is something else."""
    location = location_of(path)
    if holds_quotes(path):
        raise InputError(f"{location} holds forward quotes, not a price series. Give it with --curve.")
    if matching(location) == [location] and as_news(path):
        raise InputError(f"{location} holds news, not a price series. Give it last, or with --news.")
