"""Everything that a spec's files hold. Only the engine ever sees it whole."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from freight.core.errors import located
from freight.core.events import notice, timed
from freight.core.reading.labels import read_labels
from freight.core.reading.news import read_news
from freight.core.reading.prices import read_prices
from freight.core.reading.series import Series
from freight.core.reading.times import Cutoff
from freight.core.spec.sources import Sources
from freight.core.text.preparation import prepare_labels, prepare_news


@dataclass(frozen=True)
class Data:
    target: Series
    covariates: dict[str, Series]
    news: pd.DataFrame | None  # day, text, the text as written, and score if made elsewhere
    labels: pd.DataFrame | None  # text, class, and day if dated
    hashes: dict[str, str]  # each file's SHA-256, by its key in the spec

    def until(self, day: np.datetime64) -> "Data":
        """What was known by the end of that day. Undated labels stay."""

        def known(rows: pd.DataFrame | None) -> pd.DataFrame | None:
            return rows[rows["day"] <= day] if rows is not None and "day" in rows else rows

        covariates = {name: series.until(day) for name, series in self.covariates.items()}
        return Data(self.target.until(day), covariates, known(self.news), known(self.labels), self.hashes)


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
    cutoff, hashes, covariates = cutoff_of(sources), {}, {}
    news = labels = None
    with located("data.target"):
        file = read_prices(sources.target)
        target, hashes["target"] = file.series, file.sha256
    today = np.datetime64(dt.date.today())
    if target.frequency == "monthly" and target.dates[-1].astype("datetime64[M]") <= today < target.closes[-1]:
        notice(f"{target.name}: left out the month of {target.dates[-1]}, which is not over.")
        target = target.until(today)
    for name, source in sources.covariates.items():
        with located(f"data.covariates.{name}"):
            file = read_prices(source, cutoff, source.delay)
            covariates[name] = file.series
        hashes[f"covariates.{name}"] = file.sha256
    if sources.news:
        with located("data.news"):
            news, hashes["news"], _ = read_news(sources.news, cutoff)
            news = prepare_news(news, sources.news)
    if sources.labels:
        with located("data.labels"):
            labels, hashes["labels"] = read_labels(sources.labels, cutoff)
            labels = prepare_labels(labels, sources.news.clean if sources.news else ())
    return Data(target, covariates, news, labels, hashes)
