"""Processes on this machine that work for a command, and end with it."""

import gc
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module

_SECONDS_BETWEEN_CHECKS = 0.5
_COMMAND = "FREIGHT_COMMAND_PROCESS"  # the variable that tells a local worker whose it is


@contextmanager
def local_processes(
    count: int, modules: Sequence[str] = (), variables: Mapping[str, str] | None = None
) -> Iterator[Executor]:
    """They start at once with these environment variables, and import the modules while their jobs are prepared."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        count,
        timeout=60,  # Idle workers end, also on Windows, where they cannot see that this process was killed.
        initializer=signal.signal,  # Ctrl-C is this process's to answer, and it then ends them.
        initargs=(signal.SIGINT, signal.SIG_IGN),
        # loky would take a late import of torch for a memory leak.
        env={"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9", _COMMAND: str(os.getpid()), **(variables or {})},
    )
    try:
        for _ in range(count):
            pool.submit(_import, modules)
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@cache
def end_with_the_command() -> None:
    """A local worker ends itself if the command's process is killed."""

    def watch(command: int) -> None:
        while os.getppid() == command:
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        os._exit(1)  # Its main thread may be waiting on a pipe that nobody reads any more.

    if os.name == "posix" and _COMMAND in os.environ:
        threading.Thread(target=watch, args=[int(os.environ[_COMMAND])], daemon=True).start()


def _import(modules: Sequence[str]) -> None:
    """Runs in a new worker. Searching torch's objects for garbage would take a quarter of the time."""
    end_with_the_command()
    gc.disable()
    import_early(modules)
    gc.freeze()
    gc.enable()


def import_early(modules: Iterable[str]) -> None:
    for module in modules:
        with suppress(Exception):  # The plugin that needs it will fail with the same error, and be named.
            import_module(module)
