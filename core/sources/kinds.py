"""What a file holds, where no spec says so: prices, news or forward quotes."""

from freight.core.contract.errors import InputError
from freight.core.contract.events import without_notices
from freight.core.sources import dates
from freight.core.sources.curves.layout import find_quotes
from freight.core.sources.curves.read import curve_table
from freight.core.sources.feeds import is_feed
from freight.core.sources.fetch import fetch, matching
from freight.core.sources.news import TEXT_NAMES
from freight.core.sources.numbers import is_number
from freight.core.sources.table import FileTable, read_table, under_names
from freight.core.spec.location import Location
from freight.core.spec.sources import CurveSource, FileSource

SCORE_NAMES = ("score", "scores", "sentiment", "sentiment score")
SHORTEST_HEADLINE = 12  # characters, in a column whose name does not say that it holds headlines


def news_keys(location: Location) -> dict[str, str] | None:
    """What a spec must say beside its path to read it as news, if it holds headlines or scores."""
    if matching(location) != [location]:  # Only news can be a glob.
        return {}
    layout = under_names([*TEXT_NAMES, *SCORE_NAMES, *dates.USUAL_NAMES])
    try:
        table = without_notices(lambda: read_table(FileSource(path=location), layout))
    except InputError:
        return None  # Reading it as prices says what is wrong with it.
    if table.grid.is_feed or any(_holds_headlines(table, column) for column in table.columns):
        return {}
    scores = table.matches(*SCORE_NAMES)
    return {"score": table.label(scores[0])} if scores else None


def is_feed_address(location: Location) -> bool:
    return location.is_url and is_feed(fetch(location))


def _holds_headlines(table: FileTable, column: int) -> bool:
    """Unlike the name of a route or a unit, a headline differs from row to row."""
    cells = [cell for cell in table.cells(column)[:: len(table.rows) // 200 + 1] if cell]
    texts = [cell for cell in cells if not (is_number(cell) or dates.looks_like_date(cell))]
    if column in table.matches(*TEXT_NAMES):
        return 2 * len(texts) > len(cells)
    return 2 * len({text for text in texts if len(text) >= SHORTEST_HEADLINE}) > min(len(table.rows), 100)


def holds_quotes(location: Location) -> bool:
    """Whether the file quotes several contracts on a trade date."""
    source = CurveSource(path=location)
    try:
        table = curve_table(source)
        date, quotes = without_notices(lambda: find_quotes(table, source))
    except InputError:
        return False
    days = table.cells(date)
    quotes = quotes.assign(day=[days[row] for row in quotes["row"]]).drop_duplicates(["day", "months", "place"])
    return bool(quotes["day"].duplicated(keep=False).mean() > 0.5)
