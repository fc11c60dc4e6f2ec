"""Everything that a spec's files hold. Only the engine ever sees it whole."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice, timed
from freight.core.history.series import Frequency, Series
from freight.core.sources.labels import read_labels
from freight.core.sources.news import read_news
from freight.core.sources.preparation import prepare_labels, prepare_news
from freight.core.sources.prices import read_prices
from freight.core.sources.spacing import series_of
from freight.core.sources.suspects import MOST_LISTED, described, suspects
from freight.core.sources.table import Habits
from freight.core.sources.times import Cutoff
from freight.core.spec.sources import SeriesSource, Sources


@dataclass(frozen=True)
class Data:
    target: Series
    covariates: dict[str, Series]
    news: pd.DataFrame | None  # day, text, the text as written, and score if made elsewhere
    labels: pd.DataFrame | None  # text, class, and day if dated
    hashes: dict[str, str]  # each file's SHA-256, by its key in the spec
    habits: dict[str, Habits]  # how each file was written, likewise

    def series(self, sources: Sources) -> list[tuple[str, Series, SeriesSource]]:
        """The target and each covariate, with its key in the spec and its settings."""
        others = ((f"data.covariates.{name}", own, sources.covariates[name]) for name, own in self.covariates.items())
        return [("data.target", self.target, sources.target), *others]

    def until(self, day: np.datetime64) -> "Data":
        """What was known by the end of that day. Undated labels stay."""

        def known(rows: pd.DataFrame | None) -> pd.DataFrame | None:
            return rows[rows["day"] <= day] if rows is not None and "day" in rows else rows

        covariates = {name: series.until(day) for name, series in self.covariates.items()}
        target, news, labels = self.target.until(day), known(self.news), known(self.labels)
        return replace(self, target=target, covariates=covariates, news=news, labels=labels)


Reader = Callable[[Sources], Data]


def reading_once() -> Reader:
    """A reader for many variants of one spec."""
    known: dict[str, Data] = {}

    def read(sources: Sources) -> Data:
        if (key := sources.model_dump_json()) not in known:
            known[key] = read_data(sources)
        return known[key]

    return read


def cutoff_of(sources: Sources) -> Cutoff:
    cutoff, minutes = Cutoff(sources.target.timezone or "UTC"), sources.news.cutoff_minutes if sources.news else None
    return cutoff if minutes is None else replace(cutoff, after=np.timedelta64(minutes, "m"))


@timed("read")
def read_data(sources: Sources) -> Data:
    """For a run, which refuses suspect rows."""
    data = read_files(sources, cutoff_of(sources), {})
    for key, series, source in data.series(sources):
        if found := suspects(series, source.accept, latest_date(source), target=series is data.target):
            dates = ", ".join(str(suspect.date) for suspect in found[:MOST_LISTED])
            raise InputError(
                f"{described(series.name, found)}\nCorrect the file, or leave rows out with `drop: [{dates}]`, "
                f"`start` or `end`. If the values are real, set `accept: [{dates}]`.",
                key,
            )
    return data


def latest_date(source: SeriesSource) -> np.datetime64:
    """Today in the series' time zone, or else where the day begins first."""
    return np.datetime64(dt.datetime.now(ZoneInfo(source.timezone or "Pacific/Auckland")).date())


def read_files(sources: Sources, cutoff: Cutoff, earlier: dict[str, Habits]) -> Data:
    """`earlier` are the habits of the files that a run read, which settle what today's files leave open."""
    hashes, habits = {}, {}
    news = labels = None

    def series(key: str, source: SeriesSource, cutoff: Cutoff | None = None, delay: int = 0) -> Series:
        known = earlier.get(key, {})
        with located(f"data.{key}"):
            file = read_prices(source, cutoff, delay, known)
            found = series_of(file.name, file.rows, cast(Frequency | None, known.get("frequency")))
        hashes[key], habits[key] = file.sha256, file.habits | {"frequency": found.frequency}
        return found.with_leaps(source.accept, target=key == "target")

    target = finished(series("target", sources.target), latest_date(sources.target))
    covariates = {
        name: series(f"covariates.{name}", own, cutoff, own.delay) for name, own in sources.covariates.items()
    }
    if sources.news:
        with located("data.news"):
            news, hashes["news"], habits["news"] = read_news(sources.news, cutoff, earlier.get("news"))
            news = prepare_news(news, sources.news)
    if sources.labels:
        with located("data.labels"):
            labels, hashes["labels"] = read_labels(sources.labels, cutoff)
            labels = prepare_labels(labels, sources.news.clean if sources.news else ())
    return Data(target, covariates, news, labels, hashes, habits)


def finished(target: Series, today: np.datetime64) -> Series:
    """Without a last week or month that has begun and is not over."""
    last = target.dates[-1]
    began = {"daily": last, "weekly": last - 6, "monthly": last.astype("datetime64[M]")}[target.frequency]
    if not began <= today < target.closes[-1]:
        return target
    notice(f"{target.name}: left out the {target.frequency.removesuffix('ly')} of {last}, which is not over.")
    return target.until(today)
