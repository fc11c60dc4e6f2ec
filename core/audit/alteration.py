"""The test for look-ahead: alter all that became known after an origin, and require the same work up to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from freight.core.audit.work import (
    Made,
    Stage,
    called,
    differing,
    fresh_scores,
    plugins_of,
    stage_of_scorer,
    work_up_to,
)
from freight.core.contract.events import tracked
from freight.core.contract.stages import Calibrator, Plugin
from freight.core.contract.views import Floats
from freight.core.engine.desk import Desk
from freight.core.engine.jobs import Workers
from freight.core.engine.target import Target
from freight.core.engine.text.choice import each_with_news, first_scorers, scored_histories
from freight.core.engine.text.labels import wording
from freight.core.engine.text.scoring import BATCH
from freight.core.engine.text.trained import TrainedScorer
from freight.core.history.cutoff import Instants
from freight.core.history.headlines import score_column, scores_in, weight_column
from freight.core.history.history import Histories, History
from freight.core.history.series import Revisions, Series
from freight.core.spec.variants import BASE
from freight.core.store.cache import digest

SCORE_TOLERANCE = 1e-5  # Batching moves a score's last bits.
FIRST_ORIGIN = "the first origin"

# Sets the desk up anew, with this change made to the histories that it reads.
Opener = Callable[[Callable[[Histories], Histories]], Desk]


@dataclass(frozen=True)
class Finding:
    origin: str
    reason: str  # why this origin was chosen
    stage: str | None  # the first that differs, or what a plugin was caught at
    plugins: tuple[str, ...] = ()  # the names of those at fault
    problem: str = ""  # in whole sentences
    variant: str = BASE

    @classmethod
    def of(cls, origin: str, reason: str, stage: object, plugins: Sequence[Plugin], problem: str) -> "Finding":
        return cls(origin, reason, str(stage), tuple(dict.fromkeys(plugin.use for plugin in plugins)), problem)


def audit(
    desk: Desk, published: Histories, reopen: Opener, count: int, workers: Workers | None = None
) -> list[Finding]:
    """`published` are the histories as the files have them."""
    earliest = desk.earliest
    origins = _origins(earliest, published[earliest.name].target, count)
    scored = scored_histories(desk)[0]
    instants = {earliest.series.known_at[row]: (str(earliest.series.dates[row]), why) for row, why in origins.items()}
    for name, target in desk.targets.items():  # No target may go unaudited because it begins late.
        if target.first_instant > max(instants):
            last = target.task.origins[-1]
            instants[target.series.known_at[last]] = str(target.series.dates[last]), f"the last origin of {name}"
    made = work_up_to(desk, scored, list(instants), workers=workers)
    findings = []
    for instant in tracked("Auditing", sorted(instants)):
        stage = _first_difference(desk, scored, made[instant], reopen, instant, workers)
        findings.append(difference(desk, *instants[instant], stage) if stage else Finding(*instants[instant], None))
    return findings


def difference(desk: Desk, origin: str, reason: str, stage: Stage) -> Finding:
    """The finding for a stage whose work up to an origin changes with the data after it."""
    plugins = plugins_of(desk, stage)
    problem = (
        f"At {origin} the first stage that differs is: {stage}. {f'That is {called(plugins)}. ' if plugins else ''}"
        "It uses later data, or it does not repeat itself from the same seed."
    )
    if stage.kind == Calibrator.kind:  # It alone is handed the whole backtest at once.
        problem += " In `spread`, each origin may use only what `record.at` shows there."
    return Finding.of(origin, reason, stage, plugins, problem)


def _first_difference(
    desk: Desk, scored: Histories, made: Made, reopen: Opener, instant: np.datetime64, workers: Workers | None
) -> Stage | None:
    altered = reopen(lambda histories: all_altered(histories, instant))
    for name, history in desk.histories.items():
        known = history.target.as_of(instant).first_release
        if not np.array_equal(altered.histories[name].target.first_release[: len(known)], known):
            return Stage("prices")
    if any(not altered.tuning[name].equals(table) for name, table in desk.tuning.items()):
        return Stage("tuning")
    for scorer, first in zip(first_scorers(altered), first_scorers(desk), strict=True):
        if digest(scorer.state) != digest(first.state) or _moved_by_later_texts(scorer, altered, scored, instant):
            return stage_of_scorer(desk, scorer.scorer)
    rescored = each_with_news(altered.histories, lambda history: _rescored(history, scored[history.name], instant))
    return differing(made, work_up_to(altered, rescored, [instant], workers=workers)[instant])


def _moved_by_later_texts(scorer: TrainedScorer, altered: Desk, scored: Histories, instant: np.datetime64) -> bool:
    """Past the cache, it scores one batch with headlines from both sides of the cut-off."""
    news, known = altered.earliest.history.news, scored[altered.earliest.name].as_of(instant).news
    assert news is not None
    assert known is not None
    columns = list(map(score_column, scorer.scorer.score_names))
    earlier, later = known.dropna(subset=columns)[-BATCH // 4 :], news["text"][len(known) :]
    fresh = fresh_scores(scorer, [*earlier["text"], *later[: BATCH // 4]])
    return bool((np.abs(fresh[: len(earlier)] - earlier[columns].to_numpy()) > SCORE_TOLERANCE).any())


def _rescored(altered: History, scored: History, instant: np.datetime64) -> History:
    """With the original scores up to the instant, and random ones after."""
    if altered.news is None or (known := scored.as_of(instant).news) is None:
        return altered
    random, later = np.random.default_rng(0), len(altered.news) - len(known)
    columns = map(score_column, scores_in(known))
    scores = {column: np.append(known[column], random.uniform(-1, 1, later)) for column in columns}
    return replace(altered, news=altered.news.assign(**scores))


def all_altered(histories: Histories, instant: np.datetime64) -> Histories:
    return {name: _altered(history, instant, seed) for seed, (name, history) in enumerate(histories.items())}


def _altered(history: History, instant: np.datetime64, seed: int) -> History:
    """With other values, revisions, quotes, headlines and labels after that instant, and covariates released later."""
    random = np.random.default_rng(seed)

    def series(original: Series, hours_late: int) -> Series:
        def changed(known_at: Instants, values: Floats) -> tuple[Instants, Floats]:
            later, shift = known_at > instant, random.uniform(0.5, 3, len(values))
            size = original.first_release.std() or 1
            return known_at + later * np.timedelta64(hours_late, "h"), values + later * shift * size

        if revisions := original.revisions:
            revisions = Revisions(revisions.dates, *changed(revisions.known_at, revisions.values))
        known_at, values = changed(original.known_at, original.first_release)
        return replace(original, known_at=known_at, first_release=values, revisions=revisions)

    news, labels = history.news, history.labels
    if news is not None:
        later = news[news["known_at"] > instant]
        changed = later.assign(text=[f"{' '.join(reversed(text.split()))} altered" for text in later["text"]])
        for name in scores_in(news):
            changed[score_column(name)] = random.uniform(-1, 1, len(later))
            if weight_column(name) in news:
                changed[weight_column(name)] = changed[score_column(name)]
        # Undated labels are dropped where they match a later headline. That is a guard, not a leak: those stay.
        undated = set() if labels is None or "known_at" in labels else set(labels["text"].map(wording))
        guards = later[later["text"].map(wording).isin(undated)]
        rows = pd.concat([news[news["known_at"] <= instant], changed, changed[::2], guards])
        news = rows.sort_values("known_at", kind="stable", ignore_index=True)
    if labels is not None and "known_at" in labels:
        labels = labels.assign(**{"class": (labels["class"] + (labels["known_at"] > instant)) % 3})
    covariates = {name: series(covariate, 24) for name, covariate in history.covariates.items()}
    if curve := history.curve:
        shifts = (curve.known_at > instant) * random.uniform(0.5, 3, len(curve.values))
        curve = replace(curve, values=curve.values + shifts * (curve.values.std() or 1))
    return replace(
        history, target=series(history.target, 0), covariates=covariates, news=news, labels=labels, curve=curve
    )


def _origins(target: Target, published: Series, count: int) -> dict[int, str]:
    """Rows of its series, each with the reason for choosing it."""
    task, series = target.task, target.series
    rows, dates, folds = np.array(task.origins), series.dates, task.folds
    # The days to the next published value. A filled-in day is the likeliest of all to know too much.
    waits = (published.dates[np.searchsorted(published.dates, dates[rows], side="right")] - dates[rows]).astype(int)
    gap = rows[np.lexsort((waits, ~np.isin(dates[rows], published.dates)))[-1]]
    chosen = {task.origins[0]: FIRST_ORIGIN}
    chosen.setdefault(int(gap), "the longest gap in the calendar")
    for revisions in filter(None, (known.revisions for known in (series, *target.history.covariates.values()))):
        before = series.known_at.searchsorted(revisions.known_at) - 1
        for row in np.setdiff1d(np.intersect1d(before, rows), list(chosen))[:1]:
            chosen.setdefault(int(row), "the eve of a revision")
    chosen.setdefault(folds[len(folds) // 2].start, "a refit")
    chosen.setdefault(task.origins[-1], "the last origin")
    for row in np.linspace(rows[0], rows[-1], count + 1)[1:-1]:
        chosen.setdefault(int(row), "in between")
    return dict(list(chosen.items())[:count])
