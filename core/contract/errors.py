"""What reaches a user without a traceback: two errors and a warning."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from freight.core.contract.addresses import redacted_text


class InputError(Exception):
    """A mistake in a spec or a file. The message says where, what, and what to do.

    `key` is the spec key at fault, such as "backtest.start"; the run adds its file and line. `placed` are the
    keys whose places the message gives already.
    """

    exit_code = 2

    def __init__(self, message: str, key: str | None = None, placed: Collection[str] = ()) -> None:
        super().__init__(redacted_text(message))
        self.key, self.placed = key, placed


class PluginError(Exception):
    """A plugin raised, or broke its stage's contract."""

    exit_code = 1


class BadResult(ValueError):
    """What a plugin has returned breaks its stage's contract. Users get it inside a PluginError."""


class Notice(UserWarning):
    """Something that the user should know, as the Python API tells it."""


@contextmanager
def located(key: str) -> Iterator[None]:
    """Report errors raised inside against this spec key."""
    try:
        yield
    except InputError as error:
        error.key = error.key or key
        raise


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or all of them when none is near."""
    choices = sorted(valid)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(name.lower(), by_lower_case, n=1):
        return f'Did you mean "{by_lower_case[near[0]]}"?'
    return f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."


def extra_hint(extra: str) -> str:
    return f'Install it with `pip install ".[{extra}]"` in a checkout of freight.'
