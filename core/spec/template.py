"""A first spec as commented YAML, with the settings that its files call for."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from freight.core.contract.addresses import redacted_values
from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency, Rules
from freight.core.contract.settings import relative_path
from freight.core.history.calendar import Calendar
from freight.core.history.history import Histories, History
from freight.core.history.keywords import keywords_for, mentions
from freight.core.history.series import Series
from freight.core.spec.file import validated
from freight.core.spec.location import Location
from freight.core.spec.sources import FileSource

Source = dict[str, Any]  # as a spec has it, with its path from the working folder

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
  # cutoff: "07:30 next day"  # until when news and quotes count for an origin
"""
NO_HORIZON = "# horizon: 6           # in published periods; by default each target has that of its frequency"
SCORER = "scorer: lexicon        # direction from word lists, in English and Chinese"
NO_SCORER = "# scorer: lexicon      # would take the place of the file's own scores"
AGGREGATOR = "csi"
WITH_NEWS = f"""\
  {{scorer}}
  aggregators: [{AGGREGATOR}]     # recent scores, summed, each fading with its age"""
WITHOUT_NEWS = f"""\
  # scorer: lexicon      # with news
  # aggregators: [{AGGREGATOR}]"""
HINTS = {
    "unit": "# unit: $/day        # shown beside its values",
    "curve": "# curve: ffa.csv     # forward quotes that settle on its average",
}


def location_of(path: str) -> Location:
    return validated(path, FileSource.model_validate, "init").path


@dataclass(frozen=True)
class Template:
    name: str
    targets: dict[str, Source]
    histories: Histories
    feeds: Sequence[str]
    folder: Path  # in which the spec will lie

    @property
    def slowest(self) -> Rules:
        return min(
            (history.target.frequency.rules for history in self.histories.values()), key=lambda rules: rules.year
        )

    def text(self, news: Source | None, tenors: Sequence[str] = ()) -> str:
        frequencies = {history.target.frequency for history in self.histories.values()}
        horizon = f"horizon: {self.slowest.horizon:<13} # in published periods"
        contracts = f"contracts: [{', '.join(tenors)}]  # averages; M+1 is next month's"
        return TEMPLATE.format(
            name=_quoted(self.name),
            targets=self._targets,
            news="\n".join(self._news_lines(news)) if news else "  # news: headlines.csv",
            scoring=WITH_NEWS.format(scorer=NO_SCORER if "score" in news else SCORER) if news else WITHOUT_NEWS,
            horizon=horizon if len(frequencies) == 1 else NO_HORIZON,
            contracts=contracts,
            first=_first_origin(self.histories),
            refit=max(frequency.rules.year for frequency in frequencies),
        )

    @cached_property
    def _targets(self) -> str:
        if len(self.targets) == 1:
            return "\n".join(self._entry("target", next(iter(self.targets.values())), self.histories, "  "))
        lines = ["  targets:"]
        for name, source in self.targets.items():
            plain = not name[0].isdigit() and name.lower() not in ("true", "false", "null")
            lines += self._entry(name if plain else _quoted(name), source, {name: self.histories[name]}, "    ")
        weights = ", ".join(f"{name}: 0.5" for name in list(self.targets)[:-1][:2])
        lines.append(
            f"      # tracks: {{{weights}}}  # for an index: the weights of the other targets' changes in its own"
        )
        return "\n".join(lines)

    def _entry(self, key: str, source: Source, histories: Histories, indent: str) -> Iterator[str]:
        """A long table's entry has several histories, and names a calendar only if they all follow it."""
        series = [history.target for history in histories.values()]
        yield f"{f'{indent}{key}:':<24} # {f'{len(series):,} series' if 'series' in source else _span(series[0])}"
        for name in list(histories)[:MOST_DESCRIBED] if "series" in source else ():
            yield f"{indent}  # {_quoted(name)}: {_span(histories[name].target)}"
        calendars = map(_calendar, {target.dates[-500:].tobytes(): target for target in series}.values())
        if "calendar" not in source and (calendar := next(calendars)) and all(other == calendar for other in calendars):
            source = source | {"calendar": calendar}
        yield from self._keys(source, f"{indent}  ")
        if "series" not in source and "include" not in source:
            yield from (f"{indent}  {line}" for line in self._keyword_lines(key, source, *histories.values()))
        yield from (f"{indent}  {hint}" for hinted, hint in HINTS.items() if hinted not in source)

    def _keyword_lines(self, name: str, source: Source, history: History) -> Iterator[str]:
        keywords = keywords_for(name, str(source.get("value", "")), location_of(source["path"]).name)
        if keywords and history.news is not None and (history.news["written"] != "").any():
            found = mentions(history.news["written"], keywords)
            counts = f"{found.sum():,} of the {len(found):,} headlines have one of these"
            # Where they would leave too few to learn from, they are only proposed.
            line = f"include: {_quoted(keywords)}  # {counts}"
            yield f"# {line}" if found.sum() < FEWEST_HEADLINES else line
        elif keywords and self.feeds:
            yield f"# include: {_quoted(keywords)}  # to keep to the headlines with one of these"

    def _news_lines(self, news: Source) -> list[str]:
        listing = ["    feeds:", *(f"      - {_quoted(feed)}" for feed in self.feeds)] if self.feeds else []
        return ["  news:", *self._keys(news, "    "), *listing]

    def _keys(self, source: Source, indent: str) -> Iterator[str]:
        location = location_of(path := source["path"])
        if not (location.is_url or "${" in path or Path(path).is_absolute()):
            path = relative_path(location.written, self.folder)
        for key, value in ({"path": path} | source | {"path": path}).items():
            if key == "curve":
                yield from (f"{indent}curve:", *self._keys(value, f"{indent}  "))
            else:
                yield f"{indent}{key}: {_quoted(value)}"


def without_secrets(text: str, paths: Sequence[str], variable: str) -> str:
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


def _span(target: Series) -> str:
    return f"{len(target):,} {target.frequency} values, {target.dates[0]} to {target.dates[-1]}"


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
