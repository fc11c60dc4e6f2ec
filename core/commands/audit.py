"""`freight audit`: change everything after an origin, and require the same work up to it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from freight.core.commands.tune import tuned_study
from freight.core.contract.events import tracked
from freight.core.contract.views import Floats
from freight.core.engine.backtest import backtest, seed_record
from freight.core.engine.experiment import Study, open_study
from freight.core.engine.inputs import Scored, scores_for
from freight.core.engine.jobs import Workers
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.choice import scorer_at
from freight.core.engine.text.labels import wording
from freight.core.engine.text.scoring import BATCH, score_afresh
from freight.core.history.series import Series
from freight.core.sources.fetch import matching
from freight.core.sources.read import Data, Reader, reading_once
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec
from freight.core.store.cache import digest

SCORE_TOLERANCE = 1e-5  # Batching moves a score's last bits.


@dataclass(frozen=True)
class Finding:
    origin: str
    reason: str  # why this origin was chosen
    stage: str | None  # the first that differs


def audit(file: SpecFile, count: int = 4) -> list[Finding]:
    with file.locating():
        read = reading_once()
        study, tuning = tuned_study(file, read, Workers())
        origins = _origins(study, read(study.spec.sources).target, count)
        with _watching(study.spec) as opened:
            scored = scores_for(study)
            work = _Work(study, scored.scores, max(origins))
        if opened:
            return [
                Finding(
                    str(study.data.target.dates[min(origins)]),
                    origins[min(origins)],
                    f"a plugin that opens {opened[0]}",
                )
            ]
        findings = []
        for origin in tracked("Auditing", sorted(origins)):
            stage = _first_difference(file, read, tuning, scored, work, origin)
            findings.append(Finding(str(study.data.target.dates[origin]), origins[origin], stage))
    return findings


@contextmanager
def _watching(spec: Spec) -> Iterator[list[str]]:
    """The spec's own files that get opened once the engine has read them. Altered data would not reach those."""
    sources = (spec.data.target, spec.data.news, spec.data.labels, *spec.data.covariates.values())
    watched = {os.path.realpath(file.written) for source in sources if source for file in matching(source.path)}
    opened: list[str] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if (
            watched
            and event == "open"
            and isinstance(arguments[0], str | Path)
            and os.path.realpath(arguments[0]) in watched
        ):
            opened.append(Path(arguments[0]).name)

    sys.addaudithook(hook)  # It cannot be removed, but it does nothing once `watched` is empty.
    try:
        yield opened
    finally:
        watched.clear()


class _Work:
    """A backtest up to an origin, with its intervals."""

    def __init__(self, study: Study, scores: Floats, last: int) -> None:
        self.study, self.pipeline = study, Pipeline.of(study, scores)
        self.outcome = backtest(self.pipeline, study.plan.until(last))
        record = seed_record(self.pipeline, study.plan.origins[0]).extended(self.outcome.forecasts)
        self.columns = record.columns(study.data.target)

    def stages(self, origin: int) -> Iterator[tuple[str, Any]]:
        """What each stage had made by that origin, in their order."""
        market, plan = self.pipeline.market, self.study.plan.until(origin)
        for name, signal in market.signals.items():
            kind = "covariate" if name in self.study.data.covariates else "aggregator"
            yield f"{kind} {name}", signal[: origin + 1]
        yield "decomposer", None if market.modes is None else market.modes[: origin + 1 - len(market.target)]
        fits = self.outcome.fits[: len(plan.stretches)]
        yield "regrouper", [fit.components for fit in fits]
        yield "splitter", [fit.groups for fit in fits]
        yield "fusion", [fit.fusion for fit in fits]
        yield "forecaster", [[fit.forecaster for fit in fits], self.outcome.forecasts[: len(plan.origins)]]
        yield "intervals", [column[: len(plan.origins)] for column in self.columns.values()]


def _first_difference(
    file: SpecFile, read: Reader, tuning: pd.DataFrame, scored: Scored, work: _Work, origin: int
) -> str | None:
    target = work.study.data.target

    def altering(sources: Any) -> Data:
        return _altered(read(sources), target.closes[origin])

    if not np.array_equal(open_study(file, altering).data.target.values[: origin + 1], target.values[: origin + 1]):
        return "prices"
    study, other_tuning = tuned_study(file, altering, Workers())
    if not tuning.equals(other_tuning):
        return "tuning"
    scores = _scores(study, scored, target.closes[origin])
    if scores is None:
        return "scorer"
    pairs = zip(work.stages(origin), _Work(study, scores, origin).stages(origin), strict=True)
    return next((stage for (stage, made), (_, again) in pairs if digest(made) != digest(again)), None)


def _scores(study: Study, original: Scored, day: np.datetime64) -> Floats | None:
    """The original scores up to that day and random ones after; None if the scorer is moved by what came later."""
    news = study.data.news
    if news is None or original.scorer is None:
        return scores_for(study).scores
    earlier, texts = int((news["day"] <= day).sum()), list(news["text"])
    scorer = scorer_at(study.spec, news, study.data.labels, study.cutoff)
    if scorer is None or digest(scorer.state) != digest(original.scorer.state):
        return None
    # Past the cache, one batch with headlines from both sides of the cut-off.
    rows = range(max(0, earlier - BATCH // 4), earlier)
    sample = texts[rows.start : earlier + BATCH // 4]
    fresh = {
        text: score for batch, scores in score_afresh(scorer, sample) for text, score in zip(batch, scores, strict=True)
    }
    if any(abs(fresh[texts[row]] - original.scores[row]) > SCORE_TOLERANCE for row in rows):
        return None
    return np.append(original.scores[:earlier], np.random.default_rng(0).uniform(-1, 1, len(news) - earlier))


def _altered(data: Data, day: np.datetime64) -> Data:
    """With other prices, covariates, news and labels after that day."""
    random = np.random.default_rng(0)

    def series(original: Series) -> Series:
        shift = (original.values.std() or 1) * random.uniform(0.5, 3, len(original))
        return replace(original, values=np.where(original.closes > day, original.values + shift, original.values))

    news, labels = data.news, data.labels
    if news is not None:
        later = news[news["day"] > day]
        changed = later.assign(text=[f"{' '.join(reversed(text.split()))} altered" for text in later["text"]])
        if "score" in news:
            changed["score"] = random.uniform(-1, 1, len(later))
        # Undated labels are dropped where they match a later headline. That is a guard, not a leak: those stay.
        undated = set() if labels is None or "day" in labels else set(labels["text"].map(wording))
        guards = later[later["text"].map(wording).isin(undated)]
        rows = pd.concat([news[news["day"] <= day], changed, changed[::2], guards])
        news = rows.sort_values("day", kind="stable", ignore_index=True)
    if labels is not None and "day" in labels:
        labels = labels.assign(**{"class": np.where(labels["day"] > day, (labels["class"] + 1) % 3, labels["class"])})
    covariates = {name: series(covariate) for name, covariate in data.covariates.items()}
    return replace(data, target=series(data.target), covariates=covariates, news=news, labels=labels)


def _origins(study: Study, published: Series, count: int) -> dict[int, str]:
    """Rows of the target, each with the reason for choosing it."""
    plan, dates = study.plan, study.data.target.dates
    rows = np.array(plan.origins)
    # The days to the next published value. A filled-in day is the likeliest of all to know too much.
    waits = (published.dates[np.searchsorted(published.dates, dates[rows], side="right")] - dates[rows]).astype(int)
    gap = rows[np.lexsort((waits, ~np.isin(dates[rows], published.dates)))[-1]]
    chosen = {plan.origins[0]: "the first origin"}
    chosen.setdefault(int(gap), "the longest gap in the calendar")
    chosen.setdefault(plan.stretches[len(plan.stretches) // 2][0], "a refit")
    chosen.setdefault(plan.origins[-1], "the last origin")
    for row in np.linspace(rows[0], rows[-1], count + 1)[1:-1]:
        chosen.setdefault(int(row), "in between")
    return dict(list(chosen.items())[:count])
