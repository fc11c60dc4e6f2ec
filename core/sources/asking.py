"""Asks one feed for its headlines."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from time import monotonic

from freight.core.contract.errors import InputError
from freight.core.sources.download import request
from freight.core.sources.feeds import MAX_BYTES, Feed, Headline, parse_feed
from freight.core.sources.fetch import fetch
from freight.core.spec.location import Location

SECONDS = 40.0  # for a feed, with all its pages
MOST_PAGES = 50
CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}  # by the header of the reply


@dataclass(frozen=True)
class Harvest:
    headlines: list[Headline] = field(default_factory=list)
    conditions: Mapping[str, str] = field(default_factory=dict)  # to send next time
    failure: str = ""
    left: int = 0  # articles that the feed has found and not sent
    why_left: str = ""


def ask(address: Location, conditions: Mapping[str, str]) -> Harvest:
    deadline = monotonic() + SECONDS
    try:
        if not address.is_url:
            feed = parse_feed(fetch(address), address)
            return Harvest(
                feed.headlines, left=max(0, feed.found - feed.sent), why_left="The file is one page of them."
            )
        reply = request(address, MAX_BYTES, SECONDS, headers=conditions)
        if reply.unchanged:
            return Harvest(conditions=conditions)
        feed = parse_feed(reply.content, address, reply.headers.get("content-type", ""))
    except InputError as error:
        return Harvest(conditions=conditions, failure=str(error))
    if feed.found > feed.sent:  # It gets no conditions, since the first page's say nothing of the others.
        return _with_later_pages(feed, address, MAX_BYTES - len(reply.content), deadline)
    given = {asked: reply.headers.get(header, "") for header, asked in CONDITIONS.items()}
    kept = {
        name: mark for name, mark in given.items() if mark and mark.isascii() and address.without_keys(mark) == mark
    }
    return Harvest(feed.headlines, kept)


def _with_later_pages(first: Feed, address: Location, room: int, deadline: float) -> Harvest:
    """A page that fails, as the second does on NewsAPI's free plan, costs none of those before it."""
    headlines, left, page = list(first.headlines), first.found - first.sent, first
    why = f"A feed's limits are {MOST_PAGES} pages, {MAX_BYTES // 10**6} MB and {SECONDS:g} seconds. Narrow the search."
    for later_pages in range(1, MOST_PAGES):
        if left <= 0 or (seconds := deadline - monotonic()) <= 0:
            break
        try:
            content = request(address, room, seconds, later_pages=later_pages).content
            if (room := room - len(content)) < 0:
                break
            page, previous = parse_feed(content, address), page
        except InputError as error:
            why = f"Page {later_pages + 1} failed: {error}"
            break
        if not page.sent or (page.headlines and page == previous):
            why = "The server gives no further page."
            break
        headlines += page.headlines
        left -= page.sent
    return Harvest(headlines, left=max(0, left), why_left=why)
