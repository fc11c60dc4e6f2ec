"""The headlines in RSS, Atom and NewsAPI's JSON."""

import datetime as dt
import io
import json
import re
from collections.abc import Iterator
from html import unescape
from typing import Any, NamedTuple

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.sources.cells import Grid, filled_rows
from freight.core.spec.location import Location
from freight.core.spec.sources import FileSource

MAX_BYTES = 10_000_000
LONGEST_TITLE = 1000  # characters
FEED_TAG = re.compile(rb"<(rss|feed|rdf:RDF)[\s>]")


class Headline(NamedTuple):
    published: dt.datetime | None  # in UTC
    source: str
    link: str
    text: str


def is_feed(content: bytes) -> bool:
    start = content[:4000].removeprefix(b"\xef\xbb\xbf").lstrip()
    return start.startswith(b"{") or (start.startswith(b"<") and bool(FEED_TAG.search(start)))


def headlines_in(content: bytes, location: Location, content_type: str = "") -> list[Headline]:
    if len(content) > MAX_BYTES:
        raise InputError(f"{location} is larger than a feed's limit of {MAX_BYTES // 10**6} MB.")
    if not is_feed(content):
        raise InputError(f"{location} is no RSS or Atom feed, and no reply of NewsAPI. Check the address.")
    is_json = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    found = _from_newsapi(content, location) if is_json else _from_xml(content, location, content_type)
    tidied = (Headline(own.published, *map(_one_line, own[1:])) for own in found)
    return [own._replace(text=own.text[:LONGEST_TITLE], source=own.source[:200]) for own in tidied if own.text]


def read_feed(content: bytes, source: FileSource) -> Grid:
    """A feed as a table of news."""
    headlines = headlines_in(content, source.path)
    if undated := sum(not own.published for own in headlines):
        notice(f"{source.path.name}: left out {undated:,} headlines without a date. `freight collect` would date them.")
    rows = [Headline._fields, *(own for own in headlines if own.published)]
    return Grid(filled_rows(enumerate(rows, start=1), source), is_feed=True)


def _from_xml(content: bytes, location: Location, content_type: str) -> Iterator[Headline]:
    import feedparser

    if not re.search(rb"</(rss|feed|rdf:RDF)\s*>", content[-4000:]):
        raise InputError(f"{location} breaks off before its end. Try again later.")
    # Given a file, the library fetches nothing. The server's header counts only where it names the encoding.
    headers = {"content-type": content_type} if "charset" in content_type.lower() else {}
    try:
        feed = feedparser.parse(io.BytesIO(content), response_headers=headers, resolve_relative_uris=False)
    except Exception as error:  # Its parser for broken XML can raise nearly anything, which must stop no other feed.
        raise InputError(f"{location} is a damaged feed ({type(error).__name__}). Try again later.") from error
    for entry in feed.entries:
        when = entry.get("published_parsed") or dict(entry).get("updated_parsed")
        title, outlet = _plain_title(entry), _plain_title(entry.get("source", {}))
        yield Headline(
            dt.datetime(*when[:5], min(when[5], 59), tzinfo=dt.UTC) if when and when.tm_year > 1970 else None,  # type: ignore[misc]
            outlet or _plain_title(feed.feed),
            entry.get("link", ""),
            title.removesuffix(f" - {outlet}"),  # Aggregators put the outlet after its headline.
        )


def _plain_title(element: Any) -> str:
    title: str = element.get("title", "")
    is_html = "html" in element.get("title_detail", {}).get("type", "")
    return unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", title)) if is_html else title


def _from_newsapi(content: bytes, location: Location) -> list[Headline]:
    try:
        reply = json.loads(content)
        if reply.get("status") == "error":  # Its message may quote the key, so only its code is shown.
            raise InputError(f"{location} answered with the error {reply.get('code')!s:.40}.")
        return [_article(own) for own in reply["articles"] if own.get("title") != "[Removed]"]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{location} is JSON, but not a whole reply of NewsAPI with its `articles`.") from None


def _article(article: dict[str, Any]) -> Headline:
    outlet = str((article.get("source") or {}).get("name") or "")
    try:
        when = dt.datetime.fromisoformat(article.get("publishedAt") or "")
        published = when.replace(tzinfo=when.tzinfo or dt.UTC).astimezone(dt.UTC)
    except (ValueError, OverflowError):
        published = None
    title = str(article.get("title") or "").removesuffix(f" - {outlet}")
    return Headline(
        published if published and published.year > 1970 else None, outlet, str(article.get("url") or ""), title
    )


def _one_line(text: str) -> str:
    """Without control characters, or half of a character."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())
