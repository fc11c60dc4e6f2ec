"""Where trainings are logged, and which spec or variant a fit belongs to. No result may depend on either."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LOGS = "lightning_logs"
"""The folder, in the working directory, in which loggers write."""

_names: ContextVar[tuple[str, ...]] = ContextVar("names", default=())


@contextmanager
def working_on(*names: str) -> Iterator[None]:
    token = _names.set(names)
    try:
        yield
    finally:
        _names.reset(token)


def work_names() -> tuple[str, ...]:
    """The spec's name and then the variant's or the tuning candidate's, as far as the command has said."""
    return _names.get()
