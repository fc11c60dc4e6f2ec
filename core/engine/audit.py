"""The test for look-ahead: alter all that became known after an origin, and require the same work up to it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from freight.core.contract.events import tracked
from freight.core.contract.views import Floats
from freight.core.engine.backtest import whole_backtest
from freight.core.engine.contracts import reach_of
from freight.core.engine.experiment import Experiment
from freight.core.engine.paths.calibration import calibrated
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.choice import first_scorer, scored_history
from freight.core.engine.text.labels import wording
from freight.core.engine.text.scoring import BATCH, score_afresh
from freight.core.history.cutoff import Instants
from freight.core.history.history import History
from freight.core.history.series import Series
from freight.core.store.cache import digest

SCORE_TOLERANCE = 1e-5  # Batching moves a score's last bits.

# Sets the experiment up anew, with this change made to every history that it reads.
Opener = Callable[[Callable[[History], History]], Experiment]


@dataclass(frozen=True)
class Finding:
    origin: str
    reason: str  # why this origin was chosen
    stage: str | None  # the first that differs


def audit(experiment: Experiment, published: Series, reopen: Opener, count: int) -> list[Finding]:
    """`published` is the target as its file has it."""
    origins = _origins(experiment, published, count)
    original = _Work(experiment, scored_history(experiment)[0], max(origins))
    return [
        Finding(str(experiment.history.target.dates[row]), origins[row], _first_difference(original, reopen, row))
        for row in tracked("Auditing", sorted(origins))
    ]


class _Work:
    """A backtest up to an origin, with its paths."""

    def __init__(self, experiment: Experiment, scored: History, last: int) -> None:
        self.experiment, self.scored, self.pipeline = experiment, scored, Pipeline.of(experiment, scored)
        self.walk = whole_backtest(self.pipeline, reach_of(experiment), last)
        self.distribution = calibrated(self.walk.past, scored.target, experiment.spec.seed)

    def stages(self, origin: int) -> Iterator[tuple[str, Any]]:
        """What each stage had made by that origin, in their order."""
        inputs, task = self.pipeline.inputs, self.pipeline.task.at(self.pipeline.task.origins[0], origin)
        fits = self.walk.fits[: len(task.folds(self.pipeline.target))]
        window = self.pipeline.window(origin, fits[-1])
        yield "prices", window.target
        for name, signal in inputs.signals.items():
            kind = "covariate" if name in self.scored.covariates else "aggregator"
            yield f"{kind} {name}", [signal[: origin + 1], window.signals[name], window.ahead.get(name)]
        yield "decomposer", None if inputs.modes is None else inputs.modes[: origin + 1 - len(self.pipeline.target)]
        yield "regrouper", [fit.components for fit in fits]
        yield "splitter", [fit.groups for fit in fits]
        yield "fusion", [fit.fusion for fit in fits]
        so_far, count = self.distribution.at(slice(len(task.origins))), len(task.origins)
        yield "forecaster", [[fit.forecaster for fit in fits + self.walk.second_fits[: len(fits)]], so_far.points]
        yield "paths", [so_far.distances, so_far.correlations, so_far.paths(count - 1)]


def _first_difference(original: _Work, reopen: Opener, origin: int) -> str | None:
    target = original.scored.target
    altered = reopen(partial(_altered, instant=target.known_at[origin]))
    if not np.array_equal(altered.history.target.values[: origin + 1], target.values[: origin + 1]):
        return "prices"
    if not altered.tuning.equals(original.experiment.tuning):
        return "tuning"
    if (scored := _scored(altered, original, origin)) is None:
        return "scorer"
    pairs = zip(original.stages(origin), _Work(altered, scored, origin).stages(origin), strict=True)
    return next((stage for (stage, made), (_, again) in pairs if digest(made) != digest(again)), None)


def _scored(altered: Experiment, original: _Work, origin: int) -> History | None:
    """With the original scores up to the origin and random ones after; None if what came later moves the scorer."""
    news, known = altered.history.news, original.scored.at(origin).news
    if news is None or known is None or not (altered.spec.scores_headlines and (scorer := first_scorer(altered))):
        return scored_history(altered)[0]
    first = first_scorer(original.experiment)
    if not first or digest(scorer.state) != digest(first.state):
        return None
    # Past the cache, one batch with headlines from both sides of the cut-off.
    earlier = known[-BATCH // 4 :]
    sample = list(news["text"][len(known) - len(earlier) : len(known) + BATCH // 4])
    fresh = np.empty(len(sample))
    for places, scores in score_afresh(scorer, sample, range(len(sample))):
        fresh[places] = scores
    if (np.abs(fresh[: len(earlier)] - earlier["score"]) > SCORE_TOLERANCE).any():
        return None
    scores = np.append(known["score"], np.random.default_rng(0).uniform(-1, 1, len(news) - len(known)))
    return replace(altered.history, news=news.assign(score=scores))


def _altered(history: History, instant: np.datetime64) -> History:
    """With other values, revisions, headlines and labels after that instant, and with covariates released later."""
    random = np.random.default_rng(0)

    def series(original: Series, lateness: int) -> Series:
        def changed(facts: Any) -> dict[str, Floats | Instants]:
            later, shift = facts.known_at > instant, random.uniform(0.5, 3, len(facts.values))
            values = facts.values + later * shift * (original.values.std() or 1)
            return {"values": values, "known_at": facts.known_at + later * np.timedelta64(lateness, "h")}

        revisions = original.revisions and original.revisions._replace(**changed(original.revisions))  # type: ignore[arg-type]
        return replace(original, **changed(original), revisions=revisions)  # type: ignore[arg-type]

    news, labels = history.news, history.labels
    if news is not None:
        later = news[news["known_at"] > instant]
        changed = later.assign(text=[f"{' '.join(reversed(text.split()))} altered" for text in later["text"]])
        if "score" in news:
            changed["score"] = random.uniform(-1, 1, len(later))
        # Undated labels are dropped where they match a later headline. That is a guard, not a leak: those stay.
        undated = set() if labels is None or "known_at" in labels else set(labels["text"].map(wording))
        guards = later[later["text"].map(wording).isin(undated)]
        rows = pd.concat([news[news["known_at"] <= instant], changed, changed[::2], guards])
        news = rows.sort_values("known_at", kind="stable", ignore_index=True)
    if labels is not None and "known_at" in labels:
        labels = labels.assign(**{"class": (labels["class"] + (labels["known_at"] > instant)) % 3})
    covariates = {name: series(covariate, 24) for name, covariate in history.covariates.items()}
    return History(series(history.target, 0), covariates, news, labels, history.files)


def _origins(experiment: Experiment, published: Series, count: int) -> dict[int, str]:
    """Rows of the target, each with the reason for choosing it."""
    task, target = experiment.task, experiment.history.target
    rows, dates, folds = np.array(task.origins), target.dates, task.folds(target)
    # The days to the next published value. A filled-in day is the likeliest of all to know too much.
    waits = (published.dates[np.searchsorted(published.dates, dates[rows], side="right")] - dates[rows]).astype(int)
    gap = rows[np.lexsort((waits, ~np.isin(dates[rows], published.dates)))[-1]]
    chosen = {task.origins[0]: "the first origin"}
    chosen.setdefault(int(gap), "the longest gap in the calendar")
    for revisions in filter(None, (series.revisions for series in (target, *experiment.history.covariates.values()))):
        before = target.known_at.searchsorted(revisions.known_at) - 1
        for row in np.setdiff1d(np.intersect1d(before, rows), list(chosen))[:1]:
            chosen.setdefault(int(row), "the eve of a revision")
    chosen.setdefault(folds[len(folds) // 2].tested.start, "a refit")
    chosen.setdefault(task.origins[-1], "the last origin")
    for row in np.linspace(rows[0], rows[-1], count + 1)[1:-1]:
        chosen.setdefault(int(row), "in between")
    return dict(list(chosen.items())[:count])
