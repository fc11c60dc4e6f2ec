"""The headlines in RSS, Atom and NewsAPI's JSON."""

import io
import json
import re
from collections.abc import Iterator
from html import unescape
from html.entities import html5
from typing import Any, NamedTuple

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.sources.cells import Grid, filled_rows
from freight.core.spec.location import Location
from freight.core.spec.sources import FileSource

MAX_BYTES = 10_000_000
LONGEST_TITLE = 1000  # characters
FEED_TAG = re.compile(rb"<(rss|feed|rdf:RDF)[\s>]")
NEWSAPI_KEY = re.compile(rb'"articles"\s*:\s*\[|"status"\s*:\s*"error"')
# The library makes "S&P;" of S&P, and gives up the whole feed at the number of half an emoji. So an ampersand is
# escaped unless it begins a name or a small number, and `_plain` reads the others. CDATA is passed over whole.
BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:\w+|#\d{1,4}|#x[\da-fA-F]{1,3});)", re.DOTALL)


class Headline(NamedTuple):
    published: str  # as the feed writes it, since the library's reading of a date is a guess
    source: str
    link: str
    text: str


class Feed(NamedTuple):
    headlines: list[Headline]
    sent: int  # items, with those that have no headline
    found: int  # NewsAPI sends a page of the articles that it has found.


def is_feed(content: bytes) -> bool:
    start = _start(content)
    return bool(start.startswith((b"{", b"<")) and (NEWSAPI_KEY if start[:1] == b"{" else FEED_TAG).search(start))


def parse_feed(content: bytes, location: Location, content_type: str = "") -> Feed:
    if len(content) > MAX_BYTES:
        raise InputError(f"{location} is larger than a feed's limit of {MAX_BYTES // 10**6} MB.")
    if not is_feed(content):
        raise InputError(f"{location} is no RSS or Atom feed, and no reply of NewsAPI. Check the address.")
    if _start(content).startswith(b"{"):
        feed = _from_newsapi(content, location)
    else:
        items = list(_from_xml(content, location, content_type))
        feed = Feed(items, len(items), len(items))
    linked = (item._replace(link=location.without_keys(item.link)) for item in feed.headlines)
    tidied = (Headline(*(_one_line(location.without_keys(cell, in_prose=True)) for cell in item)) for item in linked)
    cut = [item._replace(text=item.text[:LONGEST_TITLE], source=item.source[:200]) for item in tidied if item.text]
    return feed._replace(headlines=cut)


def read_feed(content: bytes, source: FileSource) -> Grid:
    """A feed as a table of news."""
    feed = parse_feed(content, source.path)
    if feed.found > feed.sent:
        notice(
            f"{source.path.name} is one page, which leaves {feed.found - feed.sent:,} of {feed.found:,} articles. "
            "`freight collect` asks an address for its other pages."
        )
    return Grid(filled_rows(enumerate([Headline._fields, *feed.headlines]), source), is_feed=True)


def _start(content: bytes) -> bytes:
    return content[:4000].removeprefix(b"\xef\xbb\xbf").lstrip()


def _from_xml(content: bytes, location: Location, content_type: str) -> Iterator[Headline]:
    import feedparser

    if not re.search(rb"</(rss|feed|rdf:RDF)\s*>", content[-4000:]):
        raise InputError(f"{location} breaks off before its end. Try again later.")
    content = BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", content)
    # Given a file, the library fetches nothing. The server's header counts only where it names the encoding.
    headers = {"content-type": content_type} if "charset" in content_type.lower() else {}
    try:
        feed = feedparser.parse(
            io.BytesIO(content), response_headers=headers, resolve_relative_uris=False, sanitize_html=False
        )
    except Exception as error:  # Its parser for broken XML can raise nearly anything, which must stop no other feed.
        raise InputError(f"{location} is a damaged feed ({type(error).__name__}). Try again later.") from error
    for entry in feed.entries:
        title, outlet = _plain(entry.get("title")), _plain(entry.get("source", {}).get("title"))
        yield Headline(
            _plain(entry.get("published") or dict(entry).get("updated")),
            outlet or _plain(feed.feed.get("title")),
            entry.get("link", ""),
            title.removesuffix(f" - {outlet}"),  # Aggregators put the outlet after its headline.
        )


def _plain(written: object) -> str:
    """Without markup, which feeds often escape once too often, whatever type they declare for it."""

    def character(reference: re.Match[str]) -> str:
        return unescape(reference[0]) if reference[1][0] == "#" else html5.get(reference[1], reference[0])

    text = str(written or "")
    for _ in range(2):
        text = re.sub(r"&(#?\w{1,40};)", character, text)
    text = re.sub(r"<!\[CDATA\[|\]\]>", "", text)
    # A word in angle brackets, such as the ticker <BHP.AX>, is a tag only if it is closed or has attributes.
    closed = {name.lower() for name in re.findall(r"</([\w:]+)\s*>", text)}

    def without_tag(tag: re.Match[str]) -> str:
        if tag[1].lower() == "br":
            return " "
        return "" if tag[1].lower() in closed or re.search(r"""=\s*["']|/>""", tag[0]) else tag[0]

    return re.sub(r"</?([a-zA-Z][\w:]*+)[^<>]*>", without_tag, text).strip()


def _from_newsapi(content: bytes, location: Location) -> Feed:
    try:
        reply = json.loads(content)
        if reply.get("status") == "error":
            said = _one_line(location.without_keys(f"{reply.get('code')}: {reply.get('message', '')}"))
            raise InputError(f'{location} answered with the error "{said:.500}"')
        articles, found = reply["articles"], reply.get("totalResults")
        items = [_article(article) for article in articles if isinstance(article, dict)]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{location} is JSON, but not a whole reply of NewsAPI with its `articles`.") from None
    headlines = [item for item in items if item.text != "[Removed]"]
    return Feed(headlines, len(articles), found if isinstance(found, int) else len(articles))


def _article(article: dict[str, Any]) -> Headline:
    source = article.get("source")
    outlet = _plain(source.get("name") if isinstance(source, dict) else source)
    title = _plain(article.get("title")).removesuffix(f" - {outlet}")
    return Headline(_plain(article.get("publishedAt")), outlet, str(article.get("url") or ""), title)


def _one_line(text: str) -> str:
    """Without control characters, or half of a character."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())
