"""Reads all of a spec's files into a history."""

from collections.abc import Callable

import numpy as np

from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice, timed
from freight.core.contract.frequency import Frequency
from freight.core.history.history import History
from freight.core.history.series import Series
from freight.core.sources.labels import read_labels
from freight.core.sources.news import read_news
from freight.core.sources.preparation import prepare_labels, prepare_news
from freight.core.sources.series import may_begin_weeks, read_series
from freight.core.sources.suspects import dates_of, described, suspects
from freight.core.sources.table import Habits
from freight.core.spec.keys import Spec
from freight.core.spec.sources import SeriesSource

Reader = Callable[[Spec], History]


def reading_once(today: np.datetime64) -> Reader:
    """A reader for many variants of one spec. It refuses suspect rows."""
    known: dict[str, History] = {}

    def read(spec: Spec) -> History:
        if (key := f"{spec.sources.model_dump_json()} {spec.cutoff}") not in known:
            known[key] = read_history(spec, today, {})
            _refuse_suspects(spec, known[key], today)
        return known[key]

    return read


@timed("read")
def read_history(spec: Spec, today: np.datetime64, earlier: dict[str, Habits]) -> History:
    """`earlier` are the habits of the files that a run read, which settle what today's files leave open."""
    sources, cutoff, files = spec.sources, spec.cutoff, {}
    news = labels = None

    def series(key: str, source: SeriesSource) -> Series:
        with located(f"data.{key}"):
            found, file = read_series(source, cutoff, earlier.get(key))
        facts = {"sha256": file.table.sha256, "frequency": found.frequency, "stamped": found.stamped or ""}
        files[key] = file.table.habits | facts
        return found

    target = finished(series("target", sources.target), today)
    covariates = {name: series(f"covariates.{name}", source) for name, source in sources.covariates.items()}
    unsure = target.frequency is Frequency.WEEKLY and not sources.target.stamped and may_begin_weeks(target.dates)
    if unsure and any(covariate.ahead for covariate in covariates.values()):
        notice(
            f"{target.name} is weekly and dated Sunday or Monday, and each date is read as its week's end. If it is "
            "the start, set `stamped: start`, or the values known ahead are those of the week before."
        )
    if sources.news:
        with located("data.news"):
            news, sha256, habits = read_news(sources.news, cutoff, earlier.get("news"))
            news, files["news"] = prepare_news(news, sources.news), habits | {"sha256": sha256}
    if sources.labels:
        with located("data.labels"):
            labels, sha256 = read_labels(sources.labels, cutoff)
            labels = prepare_labels(labels, sources.news.clean if sources.news else ())
            files["labels"] = {"sha256": sha256}
    return History(target, covariates, news, labels, files)


def finished(target: Series, today: np.datetime64) -> Series:
    """The target without its last period, if that has begun and is not over."""
    if len(target) < 2 or not target.frequency.first_days(target.closes[-1:])[0] <= today < target.closes[-1]:
        return target
    notice(f"{target.name}: left out the {target.frequency.rules.period} of {target.dates[-1]}, which is not over.")
    return target.as_of(target.known_at[-2])


def series_in(spec: Spec, history: History) -> list[tuple[str, Series, SeriesSource]]:
    """The target and each covariate, with its key in the spec and its settings."""
    others = ((f"data.covariates.{name}", own, spec.data.covariates[name]) for name, own in history.covariates.items())
    return [("data.target", history.target, spec.data.target), *others]


def _refuse_suspects(spec: Spec, history: History, today: np.datetime64) -> None:
    for key, series, source in series_in(spec, history):
        if found := suspects(series, source.accept, today, target=series is history.target):
            raise InputError(
                f"{described(series.name, found)}\nCorrect the file, or leave rows out with `drop: {dates_of(found)}`, "
                f"`start` or `end`. If the values are real, set `accept: {dates_of(found)}`.",
                key,
            )
