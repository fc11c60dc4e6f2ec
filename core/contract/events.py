"""The pluggy hooks: one gathers plugins, and the others carry a run's events to whoever listens."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

import pluggy

T = TypeVar("T")

hookspec = pluggy.HookspecMarker("freight")
hookimpl = pluggy.HookimplMarker("freight")


class Hooks:
    @hookspec
    def freight_plugins(self) -> Any:
        """Return a list of `Entry`, one for each plugin on offer."""

    @hookspec
    def freight_progress(self, task: str, done: int, total: int) -> None:
        """Long work has advanced. It is over when `done` equals `total`."""

    @hookspec
    def freight_notice(self, message: str) -> None:
        """There is something that the user should know."""

    @hookspec
    def freight_timed(self, stage: str, seconds: float) -> None:
        """A stage has finished a piece of work."""

    @hookspec
    def freight_decomposed(self, windows: int) -> None:
        """This many windows were decomposed, and did not come from the cache."""

    @hookspec
    def freight_finished(self, folder: Path) -> None:
        """A run's folder is complete."""


manager = pluggy.PluginManager("freight")
manager.add_hookspecs(Hooks)


@contextmanager
def listening(listener: T) -> Iterator[T]:
    """Send events to the listener's hook implementations for the length of a block."""
    manager.register(listener)
    try:
        yield listener
    finally:
        manager.unregister(listener)


def notice(message: str) -> None:
    """Tell the user something. A run keeps its notices in run.json."""
    manager.hook.freight_notice(message=message)


def progress(task: str, done: int, total: int) -> None:
    """Move a progress bar."""
    manager.hook.freight_progress(task=task, done=done, total=total)


def tracked(task: str, items: Sequence[T]) -> Iterator[T]:
    """Go through the items under a progress bar."""
    for done, item in enumerate(items):
        progress(task, done, len(items))
        yield item
    progress(task, len(items), len(items))


@contextmanager
def timed(stage: str) -> Iterator[None]:
    start = perf_counter()
    yield
    manager.hook.freight_timed(stage=stage, seconds=perf_counter() - start)


class Recorder:
    """Keeps a run's notices, its seconds per stage, and its count of decomposed windows."""

    def __init__(self) -> None:
        self.notices: list[str] = []
        self.windows = 0
        self.timings = dict.fromkeys(("read", "score", "aggregate", "decompose", "fit", "predict"), 0.0)

    @hookimpl
    def freight_notice(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)

    @hookimpl
    def freight_decomposed(self, windows: int) -> None:
        self.windows += windows

    @hookimpl
    def freight_timed(self, stage: str, seconds: float) -> None:
        self.timings[stage] = self.timings.get(stage, 0.0) + seconds


class Notice(UserWarning):
    """Something that the user should know, as the Python API tells it."""


@contextmanager
def warning() -> Iterator[None]:
    """Give the block's notices as warnings when it ends, unless somebody shows them already."""
    shown = any(getattr(listener, "shows_notices", False) for listener in manager.get_plugins())
    with listening(Recorder()) as recorder:
        try:
            yield
        finally:
            for message in () if shown else recorder.notices:
                warnings.warn(message, Notice, stacklevel=4)
