"""Writes the spec, with the settings that its files call for."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from freight.core.clock import today
from freight.core.commands.collect.news_file import place_of
from freight.core.commands.init.keywords import keywords_for
from freight.core.commands.init.kinds import Source, as_news, is_feed_address, location_of, refuse_other_kinds
from freight.core.commands.init.targets import as_list, named_targets
from freight.core.contract.addresses import redacted_values
from freight.core.contract.errors import InputError
from freight.core.contract.events import notice, without_notices
from freight.core.contract.frequency import Frequency
from freight.core.contract.settings import relative_path
from freight.core.history.calendar import Calendar
from freight.core.history.history import Histories, History
from freight.core.history.keywords import mentions
from freight.core.history.series import Series
from freight.core.runs.opening import open_desk
from freight.core.sources.read import Reader, reading_once
from freight.core.spec.file import SpecFile, parse_spec, validated
from freight.core.spec.sources import NewsSource

CALENDARS = ("baltic", "NYSE", "CN", "SG")  # tried against the last two years
MOST_DESCRIBED = 20  # series of a long table
FEWEST_HEADLINES = 200

TEMPLATE = """\
# yaml-language-server: $schema=freight.schema.json
# For hints in your editor, run: freight schema > freight.schema.json
name: {name}
data:
{targets}
{news}
model:
{scoring}
  forecaster: auto       # `freight plugins list` shows the others
backtest:
  {horizon}
  {contracts}
  {first:<22} # where the test begins
  refit: {refit:<15} # origins between two fits
"""
NO_HORIZON = "# horizon: 6           # in published periods; by default each target has that of its frequency"
NO_CONTRACTS = "# contracts: [M+1, Q+1]  # averages to forecast, once the history is long enough"
SCORER = "scorer: lexicon        # direction from word lists, in English and Chinese"
NO_SCORER = "# scorer: lexicon      # would take the place of the file's own scores"
WITH_NEWS = """\
  {scorer}
  aggregators: [csi]     # recent scores, summed, each fading with its age"""
WITHOUT_NEWS = """\
  # scorer: lexicon      # with news
  # aggregators: [csi]"""
HINTS = {
    "unit": "# unit: $/day        # shown beside its values",
    "curve": "# curve: ffa.csv     # forward quotes that settle on its average",
}


def write_spec(out: Path, prices: Source, news: Source | None, curve: Source | None) -> bool:
    """The sources are as a spec has them, with paths from the working folder.

    `prices` may list several paths and values, and `curve` several paths, each of which may begin with NAME=.
    Where `news` has no path, the last of several paths of `prices` may be the news.
    Returns whether the spec has a feed to collect.
    """
    paths, news = as_list(prices["path"]), news or {}
    feeds = [path for path in (*paths[1:], news.get("path")) if path and is_feed_address(path)]
    feeds_keys = news if news.get("path") in feeds else {}
    paths, news = _prices_and_news([path for path in paths if path not in feeds], {} if feeds_keys else news)
    if feeds and news:
        place_of(validated(news, NewsSource.model_validate, "init"))
    read = reading_once(today())
    name, targets = named_targets(prices | {"path": paths}, curve or {})
    histories = _histories(targets, news, read)
    frequencies = {history.target.frequency for history in histories.values()}
    rules = min((frequency.rules for frequency in frequencies), key=lambda rules: rules.year)  # of the slowest
    text = TEMPLATE.format(
        name=_quoted(name),
        targets="\n".join(_target_lines(targets, histories, out, bool(feeds))),
        news="\n".join(_news_lines(news, out)),
        scoring=WITH_NEWS.format(scorer=NO_SCORER if "score" in news else SCORER) if news else WITHOUT_NEWS,
        horizon=f"horizon: {rules.horizon:<13} # in published periods" if len(frequencies) == 1 else NO_HORIZON,
        contracts=NO_CONTRACTS,
        first=_first_origin(histories),
        refit=max(frequency.rules.year for frequency in frequencies),
    )
    # A message must not point to a line of a file that is not written yet.
    file = SpecFile(Path("init"), parse_spec(text.encode(), out).raw, folder=out.parent)
    open_desk(file, read)
    if tenors := without_notices(lambda: _tenors(file, read, rules.months)):
        text = text.replace(NO_CONTRACTS, f"contracts: [{', '.join(tenors)}]  # averages; M+1 is next month's")
    curves = [target["curve"]["path"] for target in targets.values() if "curve" in target]
    if feeds:  # A feed forgets, so its headlines are collected in a file.
        collecting = _news_lines(
            news or feeds_keys | {"path": relative_path(out.parent / "headlines.csv", Path())}, out, feeds
        )
        text = text.replace("\n".join(_news_lines(news, out)), "\n".join(collecting))
        text = text.replace(WITHOUT_NEWS, WITH_NEWS.format(scorer=SCORER))
    every_news = [*feeds, *([news["path"]] if news else [])]
    for variable, addresses in (("PRICES_URL", paths), ("CURVE_URL", curves), ("NEWS_URL", every_news)):
        text = _without_secrets(text, addresses, variable)
    try:
        with out.open("x", encoding="utf-8") as written:
            written.write(text)
    except OSError as error:
        raise InputError(f"Could not write {out}: {error.strerror}. Name another file with --out.") from error
    return bool(feeds)


def _prices_and_news(paths: list[str], news: Source) -> tuple[list[str], Source | None]:
    if "path" in news:
        return paths, news
    if len(paths) > 1 and (last := {"path": paths[-1]} | news if news else as_news(paths[-1])):
        return paths[:-1], last
    return paths, None


def _histories(targets: dict[str, Source], news: Source | None, read: Reader) -> Histories:
    data = {"targets": targets} if len(targets) > 1 else {"target": next(iter(targets.values()))}
    try:
        return read(SpecFile(Path("init"), {"data": data | {"news": news}}).spec())
    except InputError as error:
        for name, source in targets.items():
            if error.key in ("data.target", f"data.targets.{name}"):
                refuse_other_kinds(source["path"])
        raise


def _target_lines(targets: dict[str, Source], histories: Histories, out: Path, feeds: bool) -> Iterator[str]:
    if len(targets) == 1:
        yield from _entry("target", next(iter(targets.values())), histories, out, "  ", feeds)
    else:
        yield "  targets:"
        for name, source in targets.items():
            plain = not name[0].isdigit() and name.lower() not in ("true", "false", "null")
            yield from _entry(name if plain else _quoted(name), source, {name: histories[name]}, out, "    ", feeds)
        weights = ", ".join(f"{name}: 0.5" for name in list(targets)[:-1][:2])
        yield f"      # tracks: {{{weights}}}  # for an index: the weights of the other targets' changes in its own"


def _entry(key: str, source: Source, histories: Histories, out: Path, indent: str, feeds: bool) -> Iterator[str]:
    """A long table's entry has several histories, and names a calendar only if they all follow it."""
    series = [history.target for history in histories.values()]
    yield f"{f'{indent}{key}:':<24} # {f'{len(series):,} series' if 'series' in source else _span(series[0])}"
    for name in list(histories)[:MOST_DESCRIBED] if "series" in source else ():
        yield f"{indent}  # {_quoted(name)}: {_span(histories[name].target)}"
    distinct = {target.dates[-500:].tobytes(): target for target in series}.values()
    if (calendar := _calendar(series[0])) and all(
        target is series[0] or _calendar(target) == calendar for target in distinct
    ):
        source = source | {"calendar": source.get("calendar", calendar)}
    yield from _keys(source, out, f"{indent}  ")
    if "series" not in source and "include" not in source:
        yield from (f"{indent}  {line}" for line in _keyword_lines(key, source, feeds, *histories.values()))
    yield from (f"{indent}  {hint}" for hinted, hint in HINTS.items() if hinted not in source)


def _keyword_lines(name: str, source: Source, feeds: bool, history: History) -> Iterator[str]:
    keywords = keywords_for(name, str(source.get("value", "")), location_of(source["path"]).name)
    if keywords and history.news is not None and (history.news["written"] != "").any():
        found = mentions(history.news["written"], keywords)
        counts = f"{found.sum():,} of the {len(found):,} headlines have one of these"
        # Where they would leave too few to learn from, they are only proposed.
        line = f"include: {_quoted(keywords)}  # {counts}"
        yield f"# {line}" if found.sum() < FEWEST_HEADLINES else line
    elif keywords and feeds:
        yield f"# include: {_quoted(keywords)}  # to keep to the headlines with one of these"


def _span(target: Series) -> str:
    return f"{len(target):,} {target.frequency} values, {target.dates[0]} to {target.dates[-1]}"


def _news_lines(news: Source | None, out: Path, feeds: Sequence[str] = ()) -> list[str]:
    if not news:
        return ["  # news: headlines.csv"]
    listing = ["    feeds:", *(f"      - {_quoted(feed)}" for feed in feeds)] if feeds else []
    return ["  news:", *_keys(news, out, "    "), *listing, '    # cutoff: "07:30 next day"']


def _keys(source: Source, out: Path, indent: str) -> Iterator[str]:
    location = location_of(path := source["path"])
    if not (location.is_url or "${" in path or Path(path).is_absolute()):
        path = relative_path(location.written, out.parent)
    for key, value in ({"path": path} | source | {"path": path}).items():
        if key == "curve":
            yield from (f"{indent}curve:", *_keys(value, out, f"{indent}  "))
        else:
            yield f"{indent}{key}: {_quoted(value)}"


def _without_secrets(text: str, paths: Sequence[str], variable: str) -> str:
    """The text with an environment variable in place of each address that may hold a key."""
    secret = [path for path in dict.fromkeys(paths) if redacted_values(path) != path and _quoted(path) in text]
    for number, path in enumerate(secret, 1):
        name, safe = f"{variable}_{number}" if secret[1:] else variable, redacted_values(path)
        text = text.replace(_quoted(path), f'"${{{name}}}"  # {_quoted(safe)}')
        notice(
            f"{safe} may hold a key or a password, so the spec says ${{{name}}} in its place. "
            f"Set the environment variable {name} to the whole address before you run it."
        )
    return text


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _calendar(target: Series) -> str | None:
    """The calendar that the latest dates follow, if one does."""
    if target.frequency is not Frequency.DAILY or len(target) < 250:
        return None
    origins = range(max(0, len(target) - 500), len(target) - 1)
    misses = {
        name: sum(
            Calendar(name).after(target.dates[: origin + 1], target.frequency, 1)[0] != target.dates[origin + 1]
            for origin in origins
        )
        for name in (*CALENDARS, None)  # On a tie a name wins, since only then is a missing day told from a holiday.
    }
    best = min(misses, key=misses.__getitem__)
    return best if misses[best] <= 3 else None


def _tenors(file: SpecFile, read: Reader, months: int) -> list[str]:
    """Those of a desk's usual ones that some history can carry, and that are still open after so many months."""
    tenors = {0: ["M+0", "M+1", "M+2", "Q+1"], 1: ["M+1", "M+2", "Q+1"], 3: ["Q+1"]}[months]
    while tenors:
        with suppress(InputError):
            open_desk(file.changed({"backtest.contracts": tenors}, "init"), read).reaching_contracts()
            break
        tenors.pop()
    return tenors


def _first_origin(histories: Histories) -> str:
    """News that starts late needs periods to learn from before the test."""
    starts = []
    for history in histories.values():
        dates, news = history.target.dates, history.news
        first = 0 if news is None else int(np.searchsorted(dates, news["day"].to_numpy("datetime64[D]")[0]))
        # A collection of less than a year is too short for a test of its own.
        latest = len(dates) - history.target.frequency.rules.year * ("collected" in history.files.get("news", {}))
        if 0.6 * len(dates) < first < latest:
            starts.append(dates[(first + len(dates)) // 2])
    return f"start: {min(starts)}" if starts else "test: 0.2"
