"""Backtests as jobs, run here, in local processes or on Dask. A job carries all that it needs."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from freight.core.engine.backtest import backtest
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.plan import Plan
from freight.core.errors import InputError, PluginError, extra_hint
from freight.core.stages import Plugin
from freight.core.storage import cache
from freight.core.views import Floats

Key = TypeVar("Key", bound=Hashable)

_ONE_AT_A_TIME = threading.Lock()  # A Dask worker may have several threads, and torch has one generator.


@dataclass(frozen=True)
class Job:
    pipeline: Pipeline
    plan: Plan

    def __call__(self) -> Floats | str:
        """The forecasts, or why there are none."""
        try:
            with _ONE_AT_A_TIME, threadpool_limits(1):
                return backtest(self.pipeline, self.plan).forecasts
        except (InputError, PluginError) as error:
            return str(error)

    def entry(self) -> Path:
        pipeline, market, origins = self.pipeline, self.pipeline.market, self.plan.origins
        stages = [
            cache.fingerprint(plugin)
            for kind, plugin in pipeline.model
            if isinstance(plugin, Plugin) and kind != "scorer"
        ]
        inputs = [
            market.target.closes.astype(np.int64),
            market.target.values,
            list(market.signals.items()),
            market.modes,
        ]
        plan = [origins.start, origins.stop, self.plan.horizon, self.plan.refit]
        return cache.entry("backtests", stages, inputs, repr(market.calendar), plan, pipeline.seed)


@dataclass(frozen=True)
class Workers:
    executor: Executor | None = None  # None works in this process
    slots: int = 1  # jobs handed out at a time, each holding its own inputs

    def finish(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Floats | str]]:
        """Each job's result as it comes. Results are cached at once, so an interruption loses none."""
        pending: dict[Future[Floats | str], tuple[Key, Path]] = {}
        for key, job in jobs:
            path = job.entry()
            if known := cache.load(path):
                yield key, known["forecasts"]
            elif self.executor is None:
                yield key, _kept(path, job())
            else:
                pending[self.executor.submit(Job.__call__, job)] = key, path
                yield from _collect(pending, leave=self.slots - 1)
        yield from _collect(pending, leave=0)


def _collect(pending: dict[Future[Floats | str], tuple[Key, Path]], leave: int) -> Iterator[tuple[Key, Floats | str]]:
    while len(pending) > leave:
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            key, path = pending.pop(future)
            try:
                result = future.result()
            except Exception as error:
                raise PluginError(
                    f"A worker was lost ({type(error).__name__}). Finished jobs are kept: run this again to go on."
                ) from error
            yield key, _kept(path, result)


def _kept(path: Path, result: Floats | str) -> Floats | str:
    if not isinstance(result, str):
        cache.store(path, {"forecasts": result})
    return result


@contextmanager
def workers(jobs: int = 1, scheduler: str | None = None) -> Iterator[Workers]:
    if scheduler:
        with _client(scheduler) as client:
            yield Workers(client.get_executor(pure=False), 2 * max(jobs, len(client.nthreads())))
    elif jobs > 1:
        from loky import ProcessPoolExecutor

        pool = ProcessPoolExecutor(jobs, timeout=60)  # Idle ones end, even if this process is killed.
        try:
            yield Workers(pool, jobs + 1)
        finally:
            pool.shutdown(kill_workers=True)
    else:
        yield Workers()


@contextmanager
def _client(address: str) -> Iterator[Any]:
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise InputError(f"--scheduler needs Dask. {extra_hint('cluster')}") from error
    # Inputs travel inside each task: scattered data would die with the worker that held it.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
        try:
            client = Client(address, timeout=10)
            client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler with workers answers at {address}: {error}") from error
        with client:
            yield client
