"""The backtests of an ablation and of tuning. Each is kept in the cache, so that an interrupted command resumes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.stages import Plugin
from freight.core.engine.backtest import backtest, whole_backtest
from freight.core.engine.cluster import WorkerLostError
from freight.core.engine.inputs import Inputs
from freight.core.engine.jobs import Job, Workers
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Pipeline
from freight.core.history.series import Series
from freight.core.store import cache
from freight.core.store.code import code_of

Key = TypeVar("Key")


@dataclass(frozen=True)
class CachedBacktest:
    pipeline: Pipeline
    names: tuple[str, ...] = ()  # of the spec and the variant, for a training's log
    for_paths: bool = False  # whether to add the forecasts from before the backtest, whose errors size the first paths

    def __call__(self) -> PastForecasts | str:
        """The forecasts, or why there are none."""
        pipeline, task = self.pipeline, self.pipeline.task
        try:
            if self.for_paths:
                return whole_backtest(pipeline, task.horizon, task.origins[-1]).past
            return backtest(pipeline, task).past
        except (InputError, PluginError) as error:
            return str(error)

    def entry(self) -> Path:
        pipeline = self.pipeline
        plugins = (plugin for kind, plugin in pipeline.model if isinstance(plugin, Plugin) and kind != "scorer")
        stages = [code_of(backtest.__module__), *map(cache.fingerprint, plugins)]
        inputs = [_what_was_read(reader.inputs) for reader in (pipeline, *pipeline.lenders)]
        return cache.entry("backtests", stages, inputs, repr(pipeline.task), pipeline.seed, self.for_paths)


def finished(
    backtests: Iterable[tuple[Key, CachedBacktest]], crew: Workers, in_order: bool = False
) -> Iterator[tuple[Key, PastForecasts | str]]:
    """Each one's result, which is cached at once. `in_order` holds for those that were not in the cache."""
    known: list[tuple[Key, PastForecasts]] = []

    def jobs() -> Iterator[tuple[tuple[Key, Path], Job[PastForecasts | str]]]:
        for key, cached in backtests:
            if stored := cache.load(path := cached.entry()):
                known.append((key, PastForecasts(**stored)))
            else:
                yield (key, path), Job(cached, cached.pipeline.model, cached.names)

    try:
        for (key, path), result in crew.in_order(jobs()) if in_order else crew.as_finished(jobs()):
            if not isinstance(result, str):
                cache.store(path, vars(result))
            while known:
                yield known.pop(0)
            yield key, result
    except WorkerLostError as error:
        raise PluginError(f"{error} Finished jobs are kept: run this again to go on.") from error
    yield from known


def _what_was_read(inputs: Inputs) -> list[object]:
    """All of the inputs that a backtest depends on, as values that the cache can hash."""
    history, curve = inputs.history, inputs.market and inputs.market.curve
    quotes = (curve.known_at, curve.first_months, curve.months, curve.values) if curve else ()
    facts = [_facts(series) for series in (history.target, *history.covariates.values())]
    names = [history.name, list(history.covariates), list(inputs.other_targets)]
    return [names, facts, inputs.modes, [column.view(np.int64) for column in quotes]]


def _facts(series: Series) -> list[object]:
    arrays = (series.dates, series.known_at, series.first_release, *(series.revisions or ()))
    rules = series.frequency, series.stamped, series.calendar, series.ahead, series.leaps, series.may_begin_weeks
    return [repr((rules, series.before_day_end)), *(array.view(np.int64) for array in arrays)]
