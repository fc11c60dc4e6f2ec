"""Reads the files, checks a spec for them, and writes it."""

from pathlib import Path

from freight.core.clock import today
from freight.core.commands.init.targets import as_list, named_targets
from freight.core.contract.errors import InputError
from freight.core.contract.settings import relative_path
from freight.core.history.history import Histories
from freight.core.runs.opening import open_desk
from freight.core.sources.fetch import matching
from freight.core.sources.kinds import holds_quotes, is_feed_address, news_keys
from freight.core.sources.news_file import place_of
from freight.core.sources.read import Reader, reading_once
from freight.core.spec.file import SpecFile, parse_spec, validated
from freight.core.spec.location import Location
from freight.core.spec.sources import NewsSource
from freight.core.spec.template import Source, Template, location_of, without_secrets

# A desk's usual ones, by the months in a period: those that are still open at its end.
# Q+2 ends at least six whole months ahead, so that `freight chance` can always weigh a fixture of half a year.
TENORS = {0: ["M+0", "M+1", "M+2", "Q+1", "Q+2"], 1: ["M+1", "M+2", "Q+1", "Q+2"], 3: ["Q+1", "Q+2"]}


def write_spec(out: Path, prices: Source, news: Source | None, curve: Source | None) -> bool:
    """The sources are as a spec has them, with paths from the working folder.

    `prices` may list several paths and values, and `curve` several paths, each of which may begin with NAME=.
    Where `news` has no path, the last of several paths of `prices` may be the news.
    Returns whether the spec has a feed to collect.
    """
    paths, news, feeds = _by_kind(as_list(prices["path"]), news or {})
    existing = news if "path" in news else None
    if feeds:  # A feed forgets, so its headlines are collected in a file.
        news = {"path": relative_path(out.parent / "headlines.csv", Path())} | news
        place_of(validated(news, NewsSource.model_validate, "init"))
    read = reading_once(today())
    name, targets = named_targets(prices | {"path": paths}, curve or {})
    template = Template(name, targets, _histories(targets, existing, read), feeds, out.parent)
    # A message must not point to a line of a file that is not written yet.
    file = SpecFile(Path("init"), parse_spec(template.text(existing).encode(), out).raw, folder=out.parent)
    open_desk(file, read)
    text = template.text(news, TENORS[template.slowest.months])
    curves = [target["curve"]["path"] for target in targets.values() if "curve" in target]
    addresses = {"PRICES_URL": paths, "CURVE_URL": curves, "NEWS_URL": [*feeds, *as_list(news.get("path"))]}
    for variable, written in addresses.items():
        text = without_secrets(text, written, variable)
    try:
        with out.open("x", encoding="utf-8") as new:
            new.write(text)
    except OSError as error:
        raise InputError(f"Could not write {out}: {error.strerror}. Name another file with --out.") from error
    return bool(feeds)


def _by_kind(paths: list[str], news: Source) -> tuple[list[str], Source, list[str]]:
    """The paths of prices, the keys of the news file, and the feeds' addresses."""
    feeds = [path for path in (*paths[1:], *as_list(news.get("path"))) if is_feed_address(location_of(path))]
    paths = [path for path in paths if path not in feeds]
    news = {key: given for key, given in news.items() if not (key == "path" and given in feeds)}
    if "path" not in news and len(paths) > 1:
        found = {} if news and not feeds else news_keys(location_of(paths[-1]))  # Keys say that there is news.
        if found is not None:
            return paths[:-1], {"path": paths[-1]} | found | news, feeds
    if news and "path" not in news and not feeds:
        raise InputError("There is a key for the news, but no news. Give its file with --news.")
    return paths, news, feeds


def _histories(targets: dict[str, Source], news: Source | None, read: Reader) -> Histories:
    data = {"targets": targets} if len(targets) > 1 else {"target": next(iter(targets.values()))}
    try:
        return read(SpecFile(Path("init"), {"data": data | {"news": news}}).spec())
    except InputError as error:
        for name, source in targets.items():
            if error.key in ("data.target", f"data.targets.{name}"):
                _refuse_other_kinds(location_of(source["path"]))
        raise


def _refuse_other_kinds(location: Location) -> None:
    """For a file that could not be read as prices: say so if it is something else."""
    if holds_quotes(location):
        raise InputError(f"{location} holds forward quotes, not a price series. Give it with --curve.")
    if matching(location) == [location] and news_keys(location) is not None:
        raise InputError(f"{location} holds news, not a price series. Give it last, or with --news.")
