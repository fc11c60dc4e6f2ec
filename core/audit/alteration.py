"""The test for look-ahead: alter all that became known after an origin, and require the same work up to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from freight.core.contract.checks import blaming
from freight.core.contract.events import tracked
from freight.core.contract.registry import plugins_in
from freight.core.contract.stages import Plugin
from freight.core.contract.views import Floats, Window, sealed
from freight.core.engine.backtest import Forecasts
from freight.core.engine.desk import Desk
from freight.core.engine.driver import first_model, forecast_desk
from freight.core.engine.jobs import or_raise
from freight.core.engine.models import with_models
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.target import Target
from freight.core.engine.task import Task
from freight.core.engine.text.choice import each_with_news, first_scorer, scored_histories
from freight.core.engine.text.labels import wording
from freight.core.engine.text.scoring import BATCH, score_afresh
from freight.core.engine.text.trained import TrainedScorer
from freight.core.history.cutoff import Instants
from freight.core.history.history import Histories, History
from freight.core.history.series import Revisions, Series, known_by
from freight.core.spec.variants import BASE
from freight.core.store.cache import digest

SCORE_TOLERANCE = 1e-5  # Batching moves a score's last bits.
SAMPLED_TEXTS = 64
FIRST_ORIGIN = "the first origin"

# Sets the desk up anew, with this change made to the histories that it reads.
Opener = Callable[[Callable[[Histories], Histories]], Desk]


@dataclass(frozen=True)
class Stage:
    """A piece of work that is compared."""

    kind: str  # a kind of plugin, or what else made it, such as "prices" or "covariate"
    signal: str = ""  # that it made, if any
    target: str = ""  # where there are several

    def __str__(self) -> str:
        return " ".join(filter(None, [self.kind, self.signal, self.target and f"of {self.target}"]))


@dataclass(frozen=True)
class Finding:
    origin: str
    reason: str  # why this origin was chosen
    stage: str | None  # the first that differs, or what a plugin was caught at
    plugins: tuple[str, ...] = ()  # the names of those at fault
    problem: str = ""  # in whole sentences
    variant: str = BASE


def audit(desk: Desk, published: Histories, reopen: Opener, count: int) -> list[Finding]:
    """`published` are the histories as the files have them."""
    earliest = desk.earliest
    origins = _origins(earliest, published[earliest.name].target, count)
    scored = scored_histories(desk)[0]
    instants = {earliest.series.known_at[row]: (str(earliest.series.dates[row]), why) for row, why in origins.items()}
    for name, target in desk.targets.items():  # No target may go unaudited because it begins late.
        if target.first_instant > max(instants):
            last = target.task.origins[-1]
            instants[target.series.known_at[last]] = str(target.series.dates[last]), f"the last origin of {name}"
    made = _made(desk, scored, list(instants))
    findings = []
    for instant in tracked("Auditing", sorted(instants)):
        stage = _first_difference(desk, scored, made[instant], reopen, instant)
        findings.append(difference(desk, *instants[instant], stage) if stage else Finding(*instants[instant], None))
    return findings


def difference(desk: Desk, origin: str, reason: str, stage: Stage) -> Finding:
    """The finding for a stage whose work up to an origin changes with the data after it."""
    plugins = plugins_of(desk, stage)
    problem = (
        f"At {origin} the first stage that differs is: {stage}. {f'That is {called(plugins)}. ' if plugins else ''}"
        "It uses later data, or it does not repeat itself from the same seed."
    )
    return Finding(origin, reason, str(stage), tuple(dict.fromkeys(plugin.use for plugin in plugins)), problem)


def plugins_of(desk: Desk, stage: Stage) -> list[Plugin]:
    """The plugin that does a stage's work, and its members. Paths are made from the forecaster's earlier errors."""
    model = desk.spec.model
    if stage.kind == "aggregator":
        return list(plugins_in([aggregator for aggregator in model.aggregators if aggregator.signal == stage.signal]))
    saved = {"scorer": desk.saved_scorer.scorer} if desk.saved_scorer else {}
    return list(plugins_in((dict(model) | saved | {"paths": model.forecaster}).get(stage.kind)))


def called(plugins: Sequence[Plugin]) -> str:
    """The words that name these plugins in a message, each with its kind."""
    return " or ".join(dict.fromkeys(f'the {plugin.kind} "{plugin.use}"' for plugin in plugins))


Made = dict[Stage, str]  # a digest of each stage's work, in the stages' order


def differing(made: Made, again: Made) -> Stage | None:
    """The first stage whose work differs."""
    return next((stage for stage in made if made[stage] != again.get(stage)), None)


def made_afresh(desk: Desk, instants: Sequence[np.datetime64], to_the_end: bool) -> list[Made]:
    """The stages' work up to each instant. The headlines have their scores, so the scorer is tried on a sample only."""
    history = desk.earliest.history
    scores = {}
    if desk.spec.scores_headlines and (scorer := first_scorer(desk)):
        assert history.news is not None
        texts = list(history.news["text"])
        known = int(known_by(history.news["known_at"].to_numpy(), instants[0]))
        scores[Stage("scorer")] = digest(scorer.state, _fresh_scores(scorer, texts[:known][-SAMPLED_TEXTS:]))
        if to_the_end:
            _fresh_scores(scorer, texts[known:][-SAMPLED_TEXTS:])
    made = _made(desk, desk.histories, instants, to_the_end)
    return [scores | made[instant] for instant in instants]


def _made(
    desk: Desk, scored: Histories, instants: Sequence[np.datetime64], to_the_end: bool = False
) -> dict[np.datetime64, Made]:
    """The stages' work up to each instant, from one backtest to the last of them, or on to a run's final fit."""

    def row_at(target: Target, instant: np.datetime64) -> int:
        return int(known_by(target.series.known_at, instant)) - 1

    def task_of(target: Target) -> Task:
        return replace(target.task, until=len(target.series) - 1 if to_the_end else row_at(target, max(instants)))

    made: dict[np.datetime64, Made] = {instant: {} for instant in instants}
    targets = with_models(desk.reaching_contracts().with_tasks(task_of), scored)
    begun = (target for target in targets if target.task.last >= target.task.origins[0])
    for target, outcome in forecast_desk(begun, first_model):
        forecasts, name = or_raise(outcome), target.name if len(desk.targets) > 1 else ""
        distribution = target.distribution(forecasts.past)
        for instant in (instant for instant in instants if instant >= target.first_instant):
            stages = _stages(target, forecasts, distribution, row_at(target, instant))
            made[instant] |= {replace(stage, target=name): digest(work) for stage, work in stages}
    return made


def _stages(
    target: Target, forecasts: Forecasts, distribution: Distribution, origin: int
) -> Iterator[tuple[Stage, Any]]:
    """What each stage had made by that origin, in their order."""
    model, task = target.model, target.task.at(target.task.origins[0], origin)
    fits, count = forecasts.fits[: len(task.folds)], len(task.origins)
    window = model.window(origin, fits[-1]) if isinstance(model, Pipeline) else None
    yield Stage("prices"), window.target if window else target.history.at(origin).target.without_leaps[-1:]
    if target.market:
        yield Stage("curve"), [target.market.path(row, task.horizon) for row in task.origins]
    if window:
        yield from _inputs(target, window, origin)
    yield Stage("regrouper"), [fit.components for fit in fits]
    yield Stage("splitter"), [fit.groups for fit in fits]
    yield Stage("fusion"), [fit.fusion for fit in fits]
    so_far = distribution.at(slice(count))
    yield Stage("forecaster"), [[each.forecaster for fit in fits for each in (fit, *fit.further)], so_far.points]
    # What the calibrator is handed comes first, so that it takes no blame for that.
    past = forecasts.past.between(forecasts.past.first, origin + 1)
    stated = np.empty(0) if past.shapes is None else past.shapes[~np.isnan(past.shapes)]
    yield Stage("paths"), [past.forecasts, stated]
    yield Stage("calibrator"), [so_far.distances, so_far.correlations, so_far.paths(count - 1)]


def _inputs(target: Target, window: Window, origin: int) -> Iterator[tuple[Stage, Any]]:
    """The work of a pipeline's stages that no refit changes."""
    inputs, history = target.model.inputs, target.history
    kinds = dict.fromkeys(history.others, "other target") | dict.fromkeys(history.covariates, "covariate")
    kinds |= {aggregator.signal: "aggregator" for aggregator in (target.stages.aggregators if target.stages else ())}
    for name, signal in inputs.signals.items():
        yield (
            Stage(kinds.get(name, "signal"), name),
            [signal[: origin + 1], window.signals[name], window.ahead.get(name)],
        )
    if inputs.modes is not None and (decomposer := inputs.decomposer):
        with blaming(decomposer, f"at the origin {window.dates[-1]}"):  # Past the cache, after later windows.
            fresh = decomposer.decompose(sealed(history.at(origin).target.without_leaps[-decomposer.window :]))
        yield Stage("decomposer"), [inputs.modes[: origin + 1 - len(target.series)], np.asarray(fresh)]


def _first_difference(
    desk: Desk, scored: Histories, made: Made, reopen: Opener, instant: np.datetime64
) -> Stage | None:
    altered = reopen(lambda histories: all_altered(histories, instant))
    for name, history in desk.histories.items():
        known = history.target.as_of(instant).first_release
        if not np.array_equal(altered.histories[name].target.first_release[: len(known)], known):
            return Stage("prices")
    if any(not altered.tuning[name].equals(table) for name, table in desk.tuning.items()):
        return Stage("tuning")
    if (rescored := _scored(altered, desk, scored, instant)) is None:
        return Stage("scorer")
    return differing(made, _made(altered, rescored, [instant])[instant])


def _scored(altered: Desk, desk: Desk, scored: Histories, instant: np.datetime64) -> Histories | None:
    """With the original scores up to the instant and random ones after; None if what came later moves the scorer."""
    earliest = altered.earliest.history
    news, known = earliest.news, scored[earliest.name].as_of(instant).news
    if news is None or known is None or not (altered.spec.scores_headlines and (scorer := first_scorer(altered))):
        return scored_histories(altered)[0]
    first = first_scorer(desk)
    if not first or digest(scorer.state) != digest(first.state):
        return None
    # Past the cache, one batch with headlines from both sides of the cut-off.
    earlier = known[-BATCH // 4 :]
    sample = list(news["text"][len(known) - len(earlier) : len(known) + BATCH // 4])
    fresh = _fresh_scores(scorer, sample)
    if (np.abs(fresh[: len(earlier)] - earlier["score"]) > SCORE_TOLERANCE).any():
        return None

    def with_random_scores(history: History) -> History:
        if history.news is None or (known := scored[history.name].as_of(instant).news) is None:
            return history
        later = np.random.default_rng(0).uniform(-1, 1, len(history.news) - len(known))
        return replace(history, news=history.news.assign(score=np.append(known["score"], later)))

    return each_with_news(altered.histories, with_random_scores)


def _fresh_scores(scorer: TrainedScorer, texts: Sequence[str]) -> Floats:
    fresh = np.empty(len(texts))
    for places, scores in score_afresh(scorer, texts, range(len(texts))):
        fresh[places] = scores
    return fresh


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
