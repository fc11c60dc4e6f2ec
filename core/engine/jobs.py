"""Backtests as jobs, run here, in local processes or on Dask. A job carries all that it needs."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.stages import Plugin
from freight.core.contract.work_names import working_on
from freight.core.engine.backtest import backtest, whole_backtest
from freight.core.engine.cluster import RESUME, Cluster, connected
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.sending import check_sendable
from freight.core.history.series import Series
from freight.core.store import cache
from freight.core.store.code import code_of

Key = TypeVar("Key", bound=Hashable)

_ONE_AT_A_TIME = threading.Lock()  # A Dask worker may have several threads, and torch has one generator.
_SECONDS_BETWEEN_CHECKS = 0.5


@dataclass(frozen=True)
class Job:
    pipeline: Pipeline
    names: tuple[str, ...] = ()  # of the spec and the variant, for a training's log
    for_paths: bool = False  # whether to add the forecasts from before the backtest, whose errors size the first paths

    def __call__(self) -> PastForecasts | str:
        """The forecasts, or why there are none."""
        pipeline, task = self.pipeline, self.pipeline.task
        try:
            with _ONE_AT_A_TIME, threadpool_limits(1), working_on(*self.names):
                if self.for_paths:
                    return whole_backtest(pipeline, task.horizon, task.origins[-1]).past
                return backtest(pipeline, task).past
        except (InputError, PluginError) as error:
            return str(error)

    def entry(self) -> Path:
        pipeline = self.pipeline
        plugins = (plugin for kind, plugin in pipeline.model if isinstance(plugin, Plugin) and kind != "scorer")
        stages = [code_of(backtest.__module__), *map(cache.fingerprint, plugins)]
        inputs = [_inputs(own.inputs) for own in (pipeline, *pipeline.lenders)]
        return cache.entry("backtests", stages, inputs, repr(pipeline.task), pipeline.seed, self.for_paths)


def _inputs(inputs: Inputs) -> list[object]:
    history, curve = inputs.history, inputs.market and inputs.market.curve
    quotes = (curve.known_at, curve.first_months, curve.months, curve.values) if curve else ()
    facts = [_facts(series) for series in (history.target, *history.covariates.values())]
    names = [history.name, list(history.covariates), list(inputs.other_targets)]
    return [names, facts, inputs.modes, [own.view(np.int64) for own in quotes]]


def _facts(series: Series) -> list[object]:
    arrays = (series.dates, series.known_at, series.values, *(series.revisions or ()))
    rules = series.frequency, series.stamped, series.calendar, series.ahead, series.leaps, series.may_begin_weeks
    return [repr((rules, series.before_day_end)), *(array.view(np.int64) for array in arrays)]


@dataclass(frozen=True)
class Workers:
    executor: Executor | None = None  # None works in this process
    slots: int = 1  # jobs handed out at a time, each holding its own inputs
    cluster: Cluster | None = None

    def finish(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, PastForecasts | str]]:
        """Each job's result as it comes. Results are cached at once, so an interruption loses none."""
        pending: dict[Future[PastForecasts | str], tuple[Key, Path]] = {}
        for key, job in jobs:
            path = job.entry()
            if known := cache.load(path):
                yield key, PastForecasts(**known)
            elif self.executor is None:
                yield key, _kept(path, job())
            else:
                check_sendable(job.pipeline.model)
                if self.cluster:
                    self.cluster.require(Job, job.pipeline.model)
                pending[self.executor.submit(Job.__call__, job)] = key, path
                yield from self._collect(pending, leave=self.slots - 1)
        yield from self._collect(pending, leave=0)

    def _collect(
        self, pending: dict[Future[PastForecasts | str], tuple[Key, Path]], leave: int
    ) -> Iterator[tuple[Key, PastForecasts | str]]:
        while len(pending) > leave:
            done = wait(pending, timeout=_SECONDS_BETWEEN_CHECKS, return_when=FIRST_COMPLETED).done
            if self.cluster and not done:
                self.cluster.watch()
            for future in done:
                key, path = pending.pop(future)
                try:
                    result = future.result()
                except Exception as error:
                    raise PluginError(f"A worker was lost ({type(error).__name__}). {RESUME}") from error
                yield key, _kept(path, result)


def _kept(path: Path, result: PastForecasts | str) -> PastForecasts | str:
    if not isinstance(result, str):
        cache.store(path, vars(result))
    return result


@contextmanager
def workers(jobs: int = 1, scheduler: str | None = None) -> Iterator[Workers]:
    if scheduler:
        with connected(scheduler) as cluster:
            client = cluster.client
            yield Workers(client.get_executor(pure=False), 2 * max(jobs, len(client.nthreads())), cluster)
    elif jobs > 1:
        from loky import ProcessPoolExecutor

        # Idle workers end, even if this process is killed. loky would take a late import of torch for a memory leak.
        pool = ProcessPoolExecutor(jobs, timeout=60, env={"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"})
        try:
            yield Workers(pool, jobs + 1)
        finally:
            pool.shutdown(kill_workers=True)
    else:
        yield Workers()
