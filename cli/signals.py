"""A signal unwinds the command, so that drafts and workers are cleared away, and ends it with the usual code."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

_received: list[int] = []


class Stopped(BaseException):
    """Not a KeyboardInterrupt or a SystemExit, which some libraries catch and turn into another exit code."""


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Exit with 128 plus the signal's number, whatever became of the exception on its way out."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    # A signal that is ignored, as under nohup, stays ignored.
    heeded = [number for number in SIGNALS if in_main_thread and signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, _stop) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if _received:
            sys.exit(128 + _received.pop())


def stop_if_signalled() -> None:
    """Raise again, in case a library has swallowed the first exception or turned it into an error."""
    if _received:
        raise Stopped


def _stop(number: int, _frame: object) -> None:
    if _received and sys.exception():  # A second signal must not break off the clearing away.
        return
    _received[:] = [number]
    raise Stopped
