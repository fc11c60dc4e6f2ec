"""Who hears a command: its own log, the installed packages' hooks, and the caller."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from freight.core.contract.errors import Notice
from freight.core.contract.events import EventLog, listeners, listening
from freight.core.contract.registry import installed


@contextmanager
def command() -> Iterator[EventLog]:
    """Unless the caller shows the notices itself, they come as warnings when the block ends."""
    log = EventLog()
    shown = any(getattr(listener, "shows_notices", False) for listener in listeners())
    try:
        with listening(log, *installed()[0]):
            yield log
    finally:
        if not shown:
            for message in log.notices:
                warnings.warn(message, Notice, stacklevel=4)
