"""Walks one model through its origins in order: fit, forecast until the next refit, and fit again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from freight.core.contract.events import progress
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Fitted, Parts, Pipeline
from freight.core.engine.task import Task
from freight.core.engine.weighted_sum import WeightedSum
from freight.core.history.history import naming

CHUNK = 250  # origins between two moves of the progress bar

# Each has `fit` and `forecast`, its `inputs` and its `task`, and the `stretches` into which its backtest falls.
TargetModel = Pipeline | WeightedSum


@dataclass(frozen=True)
class Forecasts:
    """One model's, of one target."""

    past: PastForecasts  # by origin and step
    parts: list[Parts] = field(default_factory=list)  # at each origin from the task's first
    fits: list[Fitted] = field(default_factory=list)


def backtest(model: TargetModel) -> Forecasts:
    return in_sequence([walk(model, stretch) for stretch in model.stretches()], model.task)


def walk(model: TargetModel, stretch: Task) -> Forecasts:
    """Through the origins of one stretch."""
    label, total = f"Backtesting {model.name}{naming('on', model.inputs.history.name)}", len(stretch.origins)
    pasts, fits = [], []
    parts: list[Parts] = []
    for served in stretch.folds:
        progress(label, len(parts), total)
        fits.append(model.fit(served[0]))
        for start in range(0, len(served), CHUNK):
            past, explained = model.forecast(served[start : start + CHUNK], fits[-1])
            pasts.append(past)
            parts += explained
            progress(label, len(parts), total)
    return Forecasts(reduce(PastForecasts.extended, pasts), parts, fits)


def in_sequence(stretches: Sequence[Forecasts], task: Task) -> Forecasts:
    """The whole backtest of that task, from the walks through its stretches."""
    past = reduce(PastForecasts.extended, (made.past for made in stretches))
    tested = [made for made in stretches if made.past.first >= task.origins[0]]
    parts, fits = [part for made in tested for part in made.parts], [fit for made in tested for fit in made.fits]
    return Forecasts(replace(past, start=task.origins[0]), parts, fits)


def continued(model: TargetModel, saved: Forecasts) -> Forecasts:
    """The saved forecasts, and those that their last fit makes from every later origin. The parts are of these."""
    if not (origins := range(saved.past.stop, model.task.last + 1)):
        return saved
    since, parts = model.forecast(origins, saved.fits[-1])
    return replace(saved, past=saved.past.extended(since), parts=parts)
