"""Walks the origins in order: fit, forecast until the next refit, and fit again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from freight.core.contract.events import progress
from freight.core.contract.views import CURVE
from freight.core.engine.experiment import Experiment, baseline
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Fitted, Parts, Pipeline
from freight.core.engine.task import Task
from freight.core.spec.keys import BASELINES

CHUNK = 250  # origins between two moves of the progress bar


@dataclass(frozen=True)
class Walk:
    past: PastForecasts
    parts: list[Parts]  # at each origin
    fits: list[Fitted]
    second_fits: list[Fitted] = field(default_factory=list)  # at the longer horizon that contracts need


def backtest(pipeline: Pipeline, task: Task) -> Walk:
    """Through the origins of this task, at its horizon."""
    pipeline = pipeline if task.horizon == pipeline.task.horizon else pipeline.reaching(task.horizon)
    series = "" if (name := pipeline.inputs.history.name) == "target" else f" on {name}"
    label, total = f"Backtesting {pipeline.model.forecaster.use}{series}", len(task.origins)
    forecasts, fits = [], []
    parts: list[Parts] = []
    for fold in task.folds(pipeline.target):
        progress(label, len(parts), total)
        fits.append(pipeline.fit(fold))
        for start in range(fold.tested.start, fold.tested.stop, CHUNK):
            values, explained = pipeline.forecast(range(start, min(start + CHUNK, fold.tested.stop)), fits[-1])
            forecasts.append(values)
            parts += explained
            progress(label, len(parts), total)
    return Walk(reduce(PastForecasts.extended, forecasts), parts, fits)


def whole_backtest(pipeline: Pipeline, reach: int, last: int, last_fit: bool = False) -> Walk:
    """All that the paths up to the origin `last` need: forecasts from before the backtest too, and up to `reach` steps.

    With `last_fit`, the forecast from the last origin comes from a fit of its own.
    """
    walks = [backtest(pipeline, task) for task in stretches(pipeline, reach, last, last_fit)]
    return joined_walk(walks, pipeline.task)


def stretches(pipeline: Pipeline, reach: int, last: int, last_fit: bool, pieces: int = 1) -> list[Task]:
    """The tasks that make up a whole backtest, in order. None of them depends on another.

    The backtest's own origins are cut into so many pieces, as far as there are refits at which to cut them.
    """
    tasks, start = [], pipeline.task.origins[0]
    for horizon in dict.fromkeys((pipeline.task.horizon, reach)):
        task = replace(pipeline.task, horizon=horizon).at(start, last - last_fit)
        between_fits = task.refit or len(task.origins)
        length = between_fits * math.ceil(len(task.origins) / between_fits / pieces)
        tasks += _before_the_backtest(pipeline, task)
        tasks += [replace(task, origins=task.origins[at : at + length]) for at in range(0, len(task.origins), length)]
        tasks += [task.at(last, last)] if last_fit else []
    return tasks


def joined_walk(walks: Sequence[Walk], task: Task) -> Walk:
    """The whole backtest of that task, from the walks through its stretches."""

    def joined(of_one_fit: Sequence[Walk]) -> Walk:
        past = reduce(PastForecasts.extended, (walk.past for walk in of_one_fit))
        tested = [walk for walk in of_one_fit if walk.past.first >= task.origins[0]]
        parts, fits = [part for walk in tested for part in walk.parts], [fit for walk in tested for fit in walk.fits]
        return Walk(replace(past, start=task.origins[0]), parts, fits)

    walk = joined([stretch for stretch in walks if stretch.past.horizon == task.horizon])
    if not (longer := [stretch for stretch in walks if stretch.past.horizon > task.horizon]):
        return walk
    second = joined(longer)
    return replace(walk, past=walk.past.lengthened(second.past), second_fits=second.fits)


def _before_the_backtest(pipeline: Pipeline, task: Task) -> list[Task]:
    """The training span's tail, for one extra fit that holds it out. Its errors size the first paths.

    A fit needs most of the examples, so a short series has a short tail, or none.
    """
    target, start = pipeline.target, task.origins[0]
    usable = target.learnable(np.arange(pipeline.earliest(start), start - task.horizon + 1), task.horizon)
    wanted = target.frequency.rules.held_out + task.horizon
    tail = min(wanted, len(usable) // 3, int(usable.sum()) - pipeline.model.forecaster.fewest_examples(task.horizon))
    return [replace(task.at(start - tail, start - 1), refit=None)] if tail else []


def baselines(experiment: Experiment) -> dict[str, Pipeline]:
    """They see the target alone, or its curve, whatever the spec's own model sees."""
    history, task = experiment.history, experiment.task
    plain = {name: Pipeline(baseline(name), Inputs.bare(history), task) for name in BASELINES}
    if not experiment.market:
        return plain
    return plain | {CURVE: Pipeline(baseline(CURVE), Inputs.bare(history, experiment.market), task)}
