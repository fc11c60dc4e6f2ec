"""Walks the origins in order: fit, forecast until the next refit, and fit again."""

from dataclasses import dataclass, replace

import numpy as np

from freight.core.contract.events import progress
from freight.core.contract.views import Floats
from freight.core.engine.experiment import Experiment, baseline
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Fitted, Parts, Pipeline
from freight.core.engine.task import Task
from freight.core.history.history import History
from freight.core.spec.keys import BASELINES

CHUNK = 250  # origins between two moves of the progress bar


@dataclass(frozen=True)
class Walk:
    forecasts: Floats  # (origins, horizon)
    parts: list[Parts]  # at each origin
    fits: list[Fitted]


def backtest(pipeline: Pipeline, *tasks: Task) -> Walk:
    """Through the origins of these tasks, one after the other."""
    label, total = f"Backtesting {pipeline.model.forecaster.use}", sum(len(task.origins) for task in tasks)
    forecasts, fits = [], []
    parts: list[Parts] = []
    for fold in (fold for task in tasks for fold in task.folds(pipeline.target)):
        progress(label, len(parts), total)
        fits.append(pipeline.fit(fold))
        for start in range(fold.tested.start, fold.tested.stop, CHUNK):
            values, explained = pipeline.forecast(range(start, min(start + CHUNK, fold.tested.stop)), fits[-1])
            forecasts.append(values)
            parts += explained
            progress(label, len(parts), total)
    return Walk(np.vstack(forecasts), parts, fits)


def before_the_backtest(pipeline: Pipeline) -> PastForecasts:
    """Forecasts of the training span's tail, by one extra fit that holds it out. The first intervals come from them.

    A fit needs most of the examples, so a short series has a short tail; naive forecasts then come before it.
    """
    task, target, start = pipeline.task, pipeline.target, pipeline.task.origins[0]
    usable = target.learnable(np.arange(pipeline.earliest(start), start - task.horizon + 1), task.horizon)
    wanted = target.frequency.rules.held_out + task.horizon
    tail = min(wanted, len(usable) // 3, int(usable.sum()) - pipeline.model.forecaster.fewest_examples(task.horizon))
    first = max(0, start - wanted)
    past = PastForecasts(first, start, np.tile(target.values[first : start - tail, np.newaxis], task.horizon))
    held_out = replace(task.at(start - tail, start - 1), refit=None)
    return past.extended(backtest(pipeline, held_out).forecasts) if tail else past


def baselines(experiment: Experiment) -> dict[str, Pipeline]:
    """They see the target alone, whatever the spec's own model sees."""
    bare = Inputs(History(experiment.history.target))
    return {name: Pipeline(baseline(name), bare, experiment.task) for name in BASELINES}
