"""Work as jobs, done here, in local processes or on Dask. Where a job is done changes nothing that it returns."""

import pickle
import threading
import traceback
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import cloudpickle
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import EventLog, holding_notices, listening, notice, send
from freight.core.contract.registry import plugins_in
from freight.core.contract.stages import Forecaster
from freight.core.contract.work_names import working_on
from freight.core.engine.cluster import Cluster, WorkerLostError, connected
from freight.core.engine.local_processes import end_with_the_command, import_early, local_processes
from freight.core.engine.sending import check_sendable
from freight.core.spec.keys import Model

Key = TypeVar("Key")
Result = TypeVar("Result")
Failure = InputError | PluginError  # of one job, which need cost the others nothing

_SECONDS_BETWEEN_CHECKS = 0.5
_ONE_AT_A_TIME = threading.Lock()  # A Dask worker may have several threads, and torch has one generator.


class _OneThread:
    """Holds the numerical libraries to one thread, since their sums depend on how many share them.

    The limit is the whole process's, so it is lifted only when the last of several jobs at once has ended.
    """

    def __init__(self) -> None:
        self.lock, self.limits, self.jobs = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self.lock:
            self.limits.enter_context(threadpool_limits(1))
            self.jobs += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.jobs -= 1
            if not self.jobs:
                self.limits.close()


one_thread = _OneThread()


def attempted(work: Callable[[], Result]) -> Result | Failure:
    try:
        return work()
    except (InputError, PluginError) as error:
        return error


def or_raise(outcome: Result | Failure) -> Result:
    if isinstance(outcome, Failure):
        raise outcome
    return outcome


def imports_to_fit(model: Model | Sequence[Model] | None) -> list[str]:
    return [
        module for plugin in plugins_in(model) if isinstance(plugin, Forecaster) for module in plugin.imports_to_fit
    ]


@dataclass(frozen=True)
class Job(Generic[Result]):
    """It carries all that it needs."""

    work: Callable[[], Result]
    model: Model | Sequence[Model] | None = None  # whose plugins the work calls
    names: tuple[str, ...] = ()  # of the spec and the variant, for a training's log
    here: bool = False  # whether it is too small to be worth sending

    def __call__(self) -> Result | Failure:
        # Only a library that has been loaded can be held to one thread.
        import_early(imports_to_fit(self.model))
        with one_thread, working_on(*self.names):
            return attempted(self.work)


@dataclass(frozen=True)
class _Reply:
    """What comes back from a worker, which has no one to tell what happened."""

    result: Any
    log: EventLog

    def opened(self) -> Any:
        """As if the job had just been done here."""
        for message in self.log.notices:
            notice(message)
        for stage, seconds in self.log.timings.items():
            if seconds:
                send("freight_timed", stage=stage, seconds=seconds)
        if isinstance(self.result, WorkerLostError):
            raise self.result
        return self.result


def _reply_to(packed_job: bytes, arrays: Sequence[NDArray[np.uint8]]) -> _Reply:
    """Runs in a worker, on what the command has just packed."""
    job = pickle.loads(packed_job, buffers=[bytearray(array.data) for array in arrays])  # noqa: S301
    end_with_the_command()
    with _ONE_AT_A_TIME, listening(log := EventLog()):
        try:
            result = job()
        except MemoryError as error:
            result = _lost(error)
        except Exception:
            result = PluginError(f"A job failed in a worker.\n{traceback.format_exc()}")
    if isinstance(result, Failure) and result.__traceback__:  # A traceback cannot travel, but its text can.
        result.add_note(f"In the worker:\n{''.join(traceback.format_exception(result))}")
    return _Reply(result, log)


@dataclass(frozen=True)
class Workers:
    executor: Executor | None = None  # None works in this process
    count: int = 1  # of the processes that do jobs
    joins_in: bool = False  # whether this process is one of them
    cluster: Cluster | None = None

    def as_finished(self, jobs: Iterable[tuple[Key, Job[Result]]]) -> Iterator[tuple[Key, Result | Failure]]:
        """Each job's result as soon as there is one."""
        if self.executor is None:
            yield from self.in_order(jobs)
            return
        pending: dict[Future[_Reply], Key] = {}

        def collected(leave: int) -> Iterator[tuple[Key, Result | Failure]]:
            while len(pending) > leave:
                for future in self._wait_for_any(pending):
                    yield pending.pop(future), self._result(future)

        for key, job in jobs:
            if job.here:
                yield key, job()
            else:
                pending[self._submit(job)] = key
            yield from collected(leave=self._slots - 1)
        yield from collected(leave=0)

    def in_order(self, jobs: Iterable[tuple[Key, Job[Result]]]) -> Iterator[tuple[Key, Result | Failure]]:
        """Results, notices and failures come just as they would from one job after the other.

        That holds for those from making the jobs too, though `jobs` is read ahead.
        """
        if self.executor is None:
            yield from ((key, job()) for key, job in jobs)
            return
        started, waiting = (
            self._started(jobs),
            deque[tuple[list[str], tuple[Key, Callable[[], Result | Failure]] | None]](),
        )
        ended, failure = False, None
        while waiting or not ended:
            while len(waiting) < self._slots and not ended:
                with holding_notices() as notices:
                    try:
                        coming = next(started, None)
                    except (InputError, PluginError) as error:
                        coming, failure = None, error
                waiting.append((notices, coming))
                ended = coming is None
            notices, due = waiting.popleft()
            for message in notices:
                notice(message)
            if due:
                key, result = due
                yield key, result()
        if failure:
            raise failure

    @property
    def _slots(self) -> int:
        """The jobs that are handed out at a time. Each holds its own inputs."""
        return 2 * self.count

    def _started(self, jobs: Iterable[tuple[Key, Job[Result]]]) -> Iterator[tuple[Key, Callable[[], Result | Failure]]]:
        """For each job, a function that gives its result.

        Where this process joins in, it keeps one job in so many for itself, and does it when its result is due. The
        first is a backtest's shortest fit, which suits this process, since it has other work before and after.
        """
        for place, (key, job) in enumerate(jobs):
            if job.here or (self.joins_in and place % self.count == 0):
                yield key, job
            else:
                yield key, partial(self._result, self._submit(job))

    def _submit(self, job: Job[Any]) -> Future[_Reply]:
        assert self.executor
        if job.model:
            check_sendable(job.model)
            if self.cluster:
                self.cluster.require(Job, *map(type, plugins_in(job.model)))
        # It is packed at once, since the executor would do so in another thread, while this one changes its caches.
        # Its arrays never change, and are copied only as they are sent: many waiting jobs share their lenders' modes.
        buffers: list[pickle.PickleBuffer] = []
        packed = cloudpickle.dumps(job, protocol=5, buffer_callback=buffers.append)
        try:
            return self.executor.submit(
                _reply_to, packed, [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]
            )
        except Exception as error:
            raise _lost(error) from error

    def _wait_for_any(self, futures: Collection[Future[_Reply]]) -> set[Future[_Reply]]:
        while not (done := wait(futures, _SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED).done):
            if self.cluster:
                self.cluster.watch()
        return done

    def _result(self, future: Future[_Reply]) -> Any:
        self._wait_for_any([future])
        try:
            reply = future.result()
        except Exception as error:
            raise _lost(error) from error
        return reply.opened()


def _lost(error: Exception) -> WorkerLostError:
    return WorkerLostError(
        f"A worker was lost ({type(error).__name__}). If it ran out of memory, use fewer workers or `--jobs 1`."
    )


@contextmanager
def started_workers(
    jobs: int = 1, scheduler: str | None = None, joins_in: bool = False, modules: Sequence[str] = ()
) -> Iterator[Workers]:
    """Local processes start at once and import these modules, while this one prepares their jobs."""
    if jobs < 1:
        raise InputError(f"jobs is {jobs}, but counts processes. Set it to 1 or more.")
    if scheduler:
        with connected(scheduler) as cluster:
            client = cluster.client
            yield Workers(client.get_executor(pure=False), max(jobs, len(client.nthreads())), cluster=cluster)
    elif jobs > 1:
        with local_processes(jobs - joins_in, modules) as pool:
            yield Workers(pool, jobs, joins_in)
    else:
        yield Workers()
