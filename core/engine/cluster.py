"""A Dask cluster, with errors for the cases in which Dask itself would wait for ever."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from freight.core.contract.errors import InputError, PluginError, extra_hint

WAIT_FOR_WORKER = 60.0  # seconds, at the start and after the last worker is lost


class WorkerLostError(PluginError):
    """A process that did the work has gone, and no other has taken over."""


@dataclass
class Cluster:
    client: Any
    address: str
    empty_since: float | None = None
    known: set[type] = field(default_factory=set)  # the classes that it has been found to have

    def require(self, *classes: type) -> None:
        """Check that the scheduler and every worker can import these classes. Each is asked for only once.

        A worker that cannot unpack a task shuts down without a word to the client.
        """
        if not (new := list(set(classes) - self.known)):
            return
        # Unpacking the argument is the test. The function, `id`, is one that every Python has.
        try:
            self.client.run_on_scheduler(id, new)
            answers = self.client.run(id, new, on_error="return")
        except (ImportError, AttributeError) as error:
            self.watch()  # A client that has lost its scheduler raises AttributeError too.
            raise _lacking(f"scheduler at {self.address}", error) from error
        except OSError as error:
            raise self._scheduler_lost() from error
        for worker, answer in answers.items():
            # A worker's own error arrives as a plain Exception. An OSError means that the worker has just gone.
            if isinstance(answer, Exception) and not isinstance(answer, OSError):
                raise _lacking(f"worker at {worker}", answer) from answer
        self.known.update(new)

    def watch(self) -> None:
        """Raise if the scheduler is gone, or if no worker has come to replace the last one."""
        try:
            has_workers = bool(self.client.nthreads())
        except Exception as error:
            raise self._scheduler_lost() from error
        if has_workers:
            self.empty_since = None
        elif self.empty_since is None:
            self.empty_since = monotonic()
        elif monotonic() - self.empty_since > WAIT_FOR_WORKER:
            raise WorkerLostError(
                f"The Dask scheduler at {self.address} lost its last worker, and no other came within "
                f"{WAIT_FOR_WORKER:g} seconds. See the worker's log, and start a new one."
            )

    def _scheduler_lost(self) -> WorkerLostError:
        return WorkerLostError(f"The Dask scheduler at {self.address} no longer answers.")


def _lacking(where: str, error: Exception) -> InputError:
    return InputError(
        f"The Dask {where} cannot load a job: {error}. The scheduler and every worker need the same versions of "
        "freight and of the spec's plugins as this machine. Install them there, and restart it. A plugin from a "
        "notebook or a script travels with each job, but only to the same Python, and without the modules it imports."
    )


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise InputError(f"--scheduler needs Dask. {extra_hint('cluster')}") from error
    # Inputs travel inside each task: scattered data would die with the worker that held it.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
        try:
            client = Client(address, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        with client:
            try:
                client.wait_for_workers(1, timeout=WAIT_FOR_WORKER)
            except OSError as error:
                raise InputError(
                    f"The Dask scheduler at {address} has no worker. Start one with `dask worker {address}`."
                ) from error
            yield Cluster(client, address)
