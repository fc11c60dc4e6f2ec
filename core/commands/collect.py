"""Asks every feed, and adds the new headlines in one step."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from freight.core import clock
from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice
from freight.core.sources.asking import ask
from freight.core.sources.feed_times import feed_instants
from freight.core.sources.feeds import Headline
from freight.core.sources.news_file import NewsFile, place_of
from freight.core.spec.file import SpecFile
from freight.core.spec.sources import NewsSource, Sources
from freight.core.store.folder import locked_file, replace_content

AT_ONCE = 4  # feeds that are asked
DEAD_FEED = 4  # the exit code, as in the morning


@dataclass(frozen=True)
class Collected:
    paths: tuple[Path, ...]  # of the sources that have feeds
    added: list[tuple[str, int]]  # for each feed that answered
    failures: list[str]

    @property
    def exit_code(self) -> int:
        return DEAD_FEED if self.failures else 0


def collect(file: SpecFile) -> Collected:
    with file.locating(), located("data.news"):
        data = _news_and_zones(file)
        if not (sources := {key: source for key, source in data.news_by_key.items() if source.feeds}):
            raise InputError("there is no feed to collect. Write {path: headlines.csv, feeds: [ADDRESS]}.")
        zones = {target.timezone or "UTC" for target in data.targets_by_key.values()}
        paths = {key: located(f"data.{key}")(place_of)(source) for key, source in sources.items()}
        added, failures = [], []
        for key, path in paths.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                # A second collection waits here, and then finds nothing new.
                with located(f"data.{key}"), locked_file(path):
                    collected = _collect(sources[key], zones)
            except OSError as error:
                raise InputError(f"Could not add to {path}: {error.strerror}. It is unchanged.") from error
            added += collected.added
            failures += collected.failures
        return Collected(tuple(dict.fromkeys(paths.values())), added, failures)


def _news_and_zones(file: SpecFile) -> Sources:
    """The rest of the spec plays no part, so a scorer that is not installed here stops no collection."""

    def mapping(given: Any) -> dict[str, Any]:
        return given if isinstance(given, dict) else {}

    def zone_of(target: Any) -> dict[str, Any]:
        return {"path": "unused", "timezone": mapping(target).get("timezone")}

    data = mapping(file.raw.get("data"))
    targets = {name: zone_of(target) for name, target in mapping(data.get("targets")).items()}
    kept = {"targets": targets} if targets else {"target": zone_of(data.get("target"))}
    return replace(file, raw={"data": kept | {"news": data.get("news")}}).spec().data


def _collect(source: NewsSource, zones: set[str]) -> Collected:
    news, addresses = NewsFile.read(source), list(dict.fromkeys(source.feeds))
    memory = news.path.with_name(f".{news.path.name}.feeds.json")
    asked = _remembered(memory, news.content)
    keys = [hashlib.sha256(address.written.encode()).hexdigest() for address in addresses]  # An address may hold a key.
    with ThreadPoolExecutor(AT_ONCE) as pool:
        answers = list(pool.map(ask, addresses, (asked.get(key, {}) for key in keys)))
    new, added, failures = [], [], []
    for place, (address, answer) in enumerate(zip(addresses, answers, strict=True), start=1):
        # Two searches differ only in their queries, which may hold keys. So they are told apart by their places.
        which = f" (feed {place})" if list(map(str, addresses)).count(str(address)) > 1 else ""
        name = f"{address}{which}"
        if answer.failure:
            failures.append(answer.failure + which)
            continue
        if answer.left:
            notice(f"{name}: {answer.left:,} more articles were found, and are left out. {answer.why_left}")
        unseen = _unseen(news, answer.headlines, source.model_copy(update={"path": address}), zones)
        new += unseen
        added.append((name, len(unseen)))
    content = news.with_rows(new, clock.now())
    if content != news.content:
        replace_content(news.path, content)
    # This comes last, so that a collection that is killed asks again for what it had not saved.
    conditions = {key: dict(answer.conditions) for key, answer in zip(keys, answers, strict=True)}
    replace_content(memory, json.dumps({"file": _mark(content), "conditions": conditions}).encode())
    return Collected((news.path,), added, failures)


def _unseen(news: NewsFile, headlines: list[Headline], feed: NewsSource, zones: set[str]) -> list[Headline]:
    """The new ones, with their times in UTC. Of several targets' zones, that which gives the latest time counts."""
    readings = [feed_instants([headline.published for headline in headlines], feed, zone) for zone in sorted(zones)]
    latest = np.max([instants for instants, _ in readings], axis=0).astype("datetime64[s]")
    stamps = ("" if np.isnat(instant) else f"{instant}Z" for instant in latest)
    unseen = news.unseen([item._replace(published=stamp) for item, stamp in zip(headlines, stamps, strict=True)])
    if (error := readings[0][1]) and (undated := sum(not headline.published for headline in unseen)):
        notice(f"{error} New headlines without a date are dated now ({undated:,}).")
    return unseen


def _remembered(memory: Path, content: bytes) -> dict[str, dict[str, str]]:
    """What to ask each feed with. Once the news file has been changed by another hand, every feed is read whole."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (saved := json.loads(memory.read_bytes()))["file"] == _mark(content):
            return dict(saved["conditions"])
    return {}


def _mark(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
