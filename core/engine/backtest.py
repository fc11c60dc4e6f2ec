"""Walks the origins in order: fit, forecast until the next refit, and fit again."""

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


def backtest(pipeline: Pipeline, *tasks: Task) -> Walk:
    """Through the origins of these tasks, one after the other."""
    series = "" if (name := pipeline.inputs.history.name) == "target" else f" on {name}"
    label, total = f"Backtesting {pipeline.model.forecaster.use}{series}", sum(len(task.origins) for task in tasks)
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
    return Walk(reduce(PastForecasts.extended, forecasts), parts, fits)


def whole_backtest(pipeline: Pipeline, reach: int, last: int, last_fit: bool = False) -> Walk:
    """All that the paths up to the origin `last` need: forecasts from before the backtest too, and up to `reach` steps.

    With `last_fit`, the forecast from the last origin comes from a fit of its own.
    """
    task, start = pipeline.task, pipeline.task.origins[0]
    before = _before_the_backtest(pipeline)
    walk = backtest(
        pipeline, *([task.at(start, last - 1), task.at(last, last)] if last_fit else [task.at(start, last)])
    )
    walk = replace(walk, past=replace(before.extended(walk.past), start=start) if before else walk.past)
    if reach == task.horizon:
        return walk
    second = whole_backtest(pipeline.reaching(reach), reach, last, last_fit)
    return replace(walk, past=walk.past.lengthened(second.past), second_fits=second.fits)


def _before_the_backtest(pipeline: Pipeline) -> PastForecasts | None:
    """Forecasts of the training span's tail, by one extra fit that holds it out. Their errors size the first paths.

    A fit needs most of the examples, so a short series has a short tail, or none.
    """
    task, target, start = pipeline.task, pipeline.target, pipeline.task.origins[0]
    usable = target.learnable(np.arange(pipeline.earliest(start), start - task.horizon + 1), task.horizon)
    wanted = target.frequency.rules.held_out + task.horizon
    tail = min(wanted, len(usable) // 3, int(usable.sum()) - pipeline.model.forecaster.fewest_examples(task.horizon))
    return backtest(pipeline, replace(task.at(start - tail, start - 1), refit=None)).past if tail else None


def baselines(experiment: Experiment) -> dict[str, Pipeline]:
    """They see the target alone, or its curve, whatever the spec's own model sees."""
    history, task = experiment.history, experiment.task
    plain = {name: Pipeline(baseline(name), Inputs.bare(history), task) for name in BASELINES}
    if not experiment.market:
        return plain
    return plain | {CURVE: Pipeline(baseline(CURVE), Inputs.bare(history, experiment.market), task)}
