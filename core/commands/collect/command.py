"""Asks every feed, and adds the new headlines in one step."""

import hashlib
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from freight.core.commands import clock
from freight.core.commands.collect.news_file import NewsFile
from freight.core.contract.errors import InputError, located
from freight.core.sources import feeds
from freight.core.sources.download import request
from freight.core.sources.fetch import fetch
from freight.core.spec.file import SpecFile
from freight.core.spec.location import Location
from freight.core.store.folder import locked_file, replace_content

AT_ONCE = 4  # feeds that are asked
DEAD_FEED = 4  # the exit code, as in the morning
CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}  # by the header of the reply


@dataclass(frozen=True)
class Answer:
    """Of one feed."""

    headlines: list[feeds.Headline] = field(default_factory=list)
    conditions: Mapping[str, str] = field(default_factory=dict)  # to send next time
    failure: str = ""


@dataclass(frozen=True)
class Collected:
    path: Path
    added: list[tuple[str, int]]  # for each feed that answered
    failures: list[str]

    @property
    def exit_code(self) -> int:
        return DEAD_FEED if self.failures else 0


def collect(file: SpecFile) -> Collected:
    with file.locating(), located("data.news"):
        # The rest of the spec plays no part, so a scorer that is not installed here stops no collection.
        given = file.raw.get("data")
        news = given.get("news") if isinstance(given, dict) else None
        source = replace(file, raw={"data": {"target": "unused", "news": news}}).spec().data.news
        if not (source and source.feeds):
            raise InputError("there is no feed to collect. Write {path: headlines.csv, feeds: [ADDRESS]}.")
        path = NewsFile.place_of(source)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with locked_file(path):  # A second collection waits here, and then finds nothing new.
                return _collect(NewsFile.read(source), list(dict.fromkeys(source.feeds)))
        except OSError as error:
            raise InputError(f"Could not add to {path}: {error.strerror}. It is unchanged.") from error


def _collect(news: NewsFile, addresses: list[Location]) -> Collected:
    memory = news.path.with_name(f".{news.path.name}.feeds.json")
    asked = _remembered(memory, news.content)
    keys = [hashlib.sha256(address.written.encode()).hexdigest() for address in addresses]  # An address may hold a key.
    with ThreadPoolExecutor(AT_ONCE) as pool:
        answers = list(pool.map(_ask, addresses, (asked.get(key, {}) for key in keys)))
    new = [news.unseen(answer.headlines) for answer in answers]
    content = news.with_rows([headline for own in new for headline in own], clock.now())
    if content != news.content:
        replace_content(news.path, content)
    # This comes last, so that a collection that is killed asks again for what it had not saved.
    conditions = {key: dict(answer.conditions) for key, answer in zip(keys, answers, strict=True)}
    replace_content(memory, json.dumps({"file": _mark(content), "conditions": conditions}).encode())
    # Two searches differ only in their queries, which may hold keys. So they are told apart by their places.
    added, failures = [], []
    for place, (address, own, answer) in enumerate(zip(addresses, new, answers, strict=True), start=1):
        which = f" (feed {place})" if sum(str(other) == str(address) for other in addresses) > 1 else ""
        if answer.failure:
            failures.append(answer.failure.replace(str(address), f"{address}{which}", 1))
        else:
            added.append((f"{address}{which}", len(own)))
    return Collected(news.path, added, failures)


def _remembered(memory: Path, content: bytes) -> dict[str, dict[str, str]]:
    """What to ask each feed with. Once the news file has been changed by another hand, every feed is read whole."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (saved := json.loads(memory.read_bytes()))["file"] == _mark(content):
            return dict(saved["conditions"])
    return {}


def _mark(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _ask(address: Location, conditions: Mapping[str, str]) -> Answer:
    try:
        if not address.is_url:
            return Answer(feeds.headlines_in(fetch(address), address))
        reply = request(address, feeds.MAX_BYTES, conditions, patient=False)
        if reply.unchanged:
            return Answer(conditions=conditions)
        headlines = feeds.headlines_in(reply.content, address, reply.headers.get("content-type", ""))
        given = {asked: reply.headers.get(header, "") for header, asked in CONDITIONS.items()}
        return Answer(headlines, {name: own for name, own in given.items() if own and own.isascii()})
    except InputError as error:
        return Answer(conditions=conditions, failure=str(error))
