"""What the audit compares: the work of each stage up to an instant, and the plugins that did it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from freight.core.contract.checks import blaming
from freight.core.contract.registry import plugins_in
from freight.core.contract.stages import KINDS, Aggregator, Plugin, Scorer
from freight.core.contract.views import Floats, Window, sealed
from freight.core.engine.backtest import Forecasts
from freight.core.engine.desk import Desk
from freight.core.engine.driver import forecast_desk, pieces_for
from freight.core.engine.jobs import Workers, or_raise
from freight.core.engine.learned import states_by_kind
from freight.core.engine.models import with_models
from freight.core.engine.paths.distribution import Calibrated, Distribution
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.target import Target
from freight.core.engine.task import Task
from freight.core.engine.text.scoring import score_afresh
from freight.core.engine.text.trained import TrainedScorer
from freight.core.history.history import UNNAMED, Histories, naming
from freight.core.history.series import known_by
from freight.core.store.cache import digest

# The stages in the order in which they work, so that none takes the blame for what an earlier one has handed it.
ORDER = ("prices", "curve", "other target", "covariate", "signal", *KINDS, "baseline")


@dataclass(frozen=True)
class Stage:
    """A piece of work that is compared."""

    kind: str  # one of ORDER, or "paths" or "tuning"
    name: str = ""  # where there may be several of that kind: a signal's or a baseline's
    target: str = UNNAMED

    @property
    def maker(self) -> str:
        """The kind that is at fault. Paths are made from the forecaster's earlier errors."""
        return "forecaster" if self.kind == "paths" else self.kind

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".strip() + naming("of", self.target)


def plugins_at_work(desk: Desk) -> dict[Stage, list[Plugin]]:
    """All that have a hand in a forecast, with their members, by the stage that they work in."""
    settings = [*dict(desk.spec.model).values(), *(trained.scorer for trained in desk.saved_scorers.values())]
    found: dict[Stage, list[Plugin]] = {}
    for plugin in (one for value in settings for one in (value if isinstance(value, tuple) else [value])):
        if isinstance(plugin, Plugin):
            stage = Stage(plugin.kind, plugin.signal if isinstance(plugin, Aggregator) else "")
            stage = stage_of_scorer(desk, plugin) if isinstance(plugin, Scorer) else stage
            found.setdefault(stage, []).extend(plugins_in(plugin))
    return found | {Stage("baseline", plugin.use): list(plugins_in(plugin)) for plugin in desk.spec.backtest.baselines}


def stage_of_scorer(desk: Desk, scorer: Scorer) -> Stage:
    return Stage(scorer.kind, scorer.scorer_name if desk.spec.model.scorers or len(desk.saved_scorers) > 1 else "")


def plugins_of(desk: Desk, stage: Stage) -> list[Plugin]:
    return plugins_at_work(desk).get(Stage(stage.maker, stage.name), [])


def called(plugins: Sequence[Plugin]) -> str:
    """The words that name these plugins in a message, each with its kind."""
    return " or ".join(dict.fromkeys(f'the {plugin.kind} "{plugin.use}"' for plugin in plugins))


Made = dict[Stage, str]  # a digest of each stage's work, in the stages' order


def differing(made: Made, again: Made) -> Stage | None:
    """The first stage whose work differs."""
    return next((stage for stage in made if made[stage] != again.get(stage)), None)


def work_up_to(
    desk: Desk,
    scored: Histories,
    instants: Sequence[np.datetime64],
    to_the_end: bool = False,
    workers: Workers | None = None,
) -> dict[np.datetime64, Made]:
    """The stages' work up to each instant, from one backtest to the last of them, or on to a run's final fit."""

    def row_at(target: Target, instant: np.datetime64) -> int:
        return int(known_by(target.series.known_at, instant)) - 1

    def task_of(target: Target) -> Task:
        return replace(target.task, until=len(target.series) - 1 if to_the_end else row_at(target, max(instants)))

    made: dict[np.datetime64, Made] = {instant: {} for instant in instants}
    targets = with_models(desk.reaching_contracts().with_tasks(task_of), scored, with_baselines=True)
    begun = (replace(target, log_names=()) for target in targets if target.task.last >= target.task.origins[0])
    for target, outcome in forecast_desk(begun, _all_models, workers, pieces=pieces_for(desk, workers)):
        (_, forecasts), *baselines = or_raise(outcome).items()
        distribution = target.distribution(forecasts.past)
        for instant in (instant for instant in instants if instant >= target.first_instant):
            works = _works(target, forecasts, distribution, dict(baselines), row_at(target, instant))
            for stage, work in sorted(works, key=lambda pair: ORDER.index(pair[0].maker)):
                stage = replace(stage, target=target.name)
                made[instant][stage] = digest(made[instant].get(stage), work)
    return made


def _all_models(target: Target, forecasts: Mapping[str, Forecasts]) -> Mapping[str, Forecasts]:
    return forecasts


def _works(
    target: Target, forecasts: Forecasts, distribution: Distribution, baselines: Mapping[str, Forecasts], origin: int
) -> Iterator[tuple[Stage, Any]]:
    """What the stages had learned and made by that origin. A stage may come several times."""
    model, task = target.model, target.task.at(target.task.origins[0], origin)
    fits, so_far = forecasts.fits[: len(task.folds)], distribution.at(slice(len(task.origins)))
    window = model.window(origin, fits[-1]) if isinstance(model, Pipeline) else None

    def fits_of(made: Forecasts) -> list[Fitted]:
        return [each for fit in made.fits[: len(fits)] for each in (fit, *fit.further)]

    def record(made: Forecasts) -> list[Floats]:
        past = made.past.between(made.past.first, origin + 1)
        return [past.forecasts, np.empty(0) if past.shapes is None else past.shapes[~np.isnan(past.shapes)]]

    yield Stage("prices"), window.target if window else target.history.at(origin).target.without_leaps[-1:]
    if target.market:
        yield Stage("curve"), [target.market.path(row, task.horizon) for row in task.origins]
    if window:
        yield from _inputs(target, window, origin)
    for fit in fits_of(forecasts):
        yield from ((Stage(kind), state) for kind, state in states_by_kind(target, fit).items())
    yield Stage("forecaster"), so_far.points
    yield Stage("paths"), record(forecasts)
    spread = [so_far.distances, so_far.correlations] if isinstance(so_far, Calibrated) else []  # A sum has its parts'.
    yield Stage("calibrator"), [*spread, so_far.paths(len(task.origins) - 1)]
    for name, made in baselines.items():
        yield Stage("baseline", name), [[fit.states for fit in fits_of(made)], record(made)]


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


def fresh_scores(scorer: TrainedScorer, texts: Sequence[str]) -> Floats:
    """(texts, scores), past the cache."""
    fresh = np.empty((len(texts), len(scorer.scorer.score_names)))
    for places, scores in score_afresh(scorer, texts, range(len(texts))):
        fresh[places] = scores.reshape(len(places), -1)
    return fresh
