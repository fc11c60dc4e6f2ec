"""The pluggy hooks: one gathers plugins, and the others carry a command's events to whoever listens to that command."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context, ContextVar
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar
from uuid import uuid4

import pluggy

T = TypeVar("T")

hookspec = pluggy.HookspecMarker("freight")
hookimpl = pluggy.HookimplMarker("freight")


class Hooks:
    """An implementation may leave out the arguments that it does not need."""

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
        """A stage has finished a piece of work: read, score, aggregate, decompose, fit or predict."""

    @hookspec
    def freight_decomposed(self, windows: int) -> None:
        """This many windows were decomposed, and did not come from the cache."""

    @hookspec
    def freight_finished(self, folder: Path) -> None:
        """A run's folder is complete."""


# Each thread has its own, so two runs at once do not hear each other.
_audience: ContextVar[pluggy.PluginManager | None] = ContextVar("audience", default=None)
_command: ContextVar[str | None] = ContextVar("command", default=None)
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


def command_key() -> str:
    """The same throughout one command, and never again."""
    return _command.get() or uuid4().hex


def listeners() -> list[object]:
    return [listener for _, listener in audience.list_name_plugin()] if (audience := _audience.get()) else []


def implementations(hook: str) -> list[pluggy.HookImpl]:
    """The listeners' implementations of this hook."""
    return getattr(audience.hook, hook).get_hookimpls() if (audience := _audience.get()) else []


def manager_of(members: Sequence[object]) -> pluggy.PluginManager:
    manager = pluggy.PluginManager("freight")
    manager.add_hookspecs(Hooks)
    for member in members:
        if not manager.is_registered(member):
            manager.register(member)
    return manager


@contextmanager
def overhearing(*new: object) -> Iterator[None]:
    """For the length of a block, send events to these listeners' hook implementations too."""
    token = _audience.set(manager_of([*listeners(), *new]))
    try:
        yield
    finally:
        _audience.reset(token)


@contextmanager
def listening(*new: object) -> Iterator[None]:
    """The same for a block that is a command of its own."""
    token = _command.set(uuid4().hex)
    try:
        with overhearing(*new):
            yield
    finally:
        _command.reset(token)


def without_notices(work: Callable[[], T]) -> T:
    """The result of a trial, or of a reading that is repeated later. Nobody hears its events."""
    return Context().run(work)


def send(hook: str, **arguments: Any) -> None:
    if audience := _audience.get():
        getattr(audience.hook, hook)(**arguments)


class NoticeWithRemedy(str):
    """It reads as both parts, each on a line of its own."""

    problem: str  # A note shows only this, since it is sent to others, and a remedy may name folders.


def notice(message: str, remedy: str = "") -> None:
    """Tell the user something. A run keeps its notices in run.json.

    A `remedy` is for whoever runs the command. A morning repeats such a notice until it is settled.
    """
    if remedy:
        problem, message = message, NoticeWithRemedy(f"{message}\n{remedy}")
        message.problem = problem
    if (held := _held.get()) is None:
        send("freight_notice", message=message)
    else:
        held.append(message)


@contextmanager
def holding_notices() -> Iterator[list[str]]:
    """Collect a block's notices in place of sending them, for work that is done ahead of its turn."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


def progress(task: str, done: int, total: int) -> None:
    """Move a progress bar."""
    send("freight_progress", task=task, done=done, total=total)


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
    send("freight_timed", stage=stage, seconds=perf_counter() - start)


class EventLog:
    """Keeps a command's notices, its seconds per stage, and its count of decomposed windows."""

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
        self.timings[stage] += seconds
