"""Results go to standard output; progress, notices and errors go to standard error.

Every command prints through this module, so that a control character in a user's file is shown and not obeyed.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import rich.table
import typer
from rich import box
from rich.console import Console

from freight.cli.signals import stop_if_signalled
from freight.core.api import Document, InputError, PluginError, Table, hookimpl, listening

# All but the tab and the line break, and also the two marks that reverse the direction of writing.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202d\u202e]|\r(?!\n)")


class _Listener:
    shows_notices = True

    def __init__(self, console: Console) -> None:
        self.console = console
        self.move_bar: Callable[[str, int, int], None] | None = None
        self.said: set[str] = set()

    @hookimpl
    def freight_progress(self, task: str, done: int, total: int) -> None:
        stop_if_signalled()
        if self.move_bar:
            self.move_bar(_escaped(task), done, total)
        else:
            self._say(f"{task}...")

    @hookimpl
    def freight_notice(self, message: str) -> None:
        self._say(f"Note: {message}")

    def _say(self, line: str) -> None:
        if line not in self.said:
            self.said.add(line)
            self.console.print(_escaped(line), soft_wrap=True)


@contextmanager
def reporting(hint: str = "") -> Iterator[None]:
    """Show progress and notices. A mistake ends the command with 2, and a plugin's failure with 1.

    The hint follows the message. It says how keys are set in a command that has no spec.
    """
    listener = _Listener(console := _console(stderr=True))
    try:
        with ExitStack() as shown, listening(listener):
            if console.is_terminal:
                from freight.cli.bars import Bars

                listener.move_bar = shown.enter_context(Bars(console)).move
            yield
    except (InputError, PluginError) as error:
        stop_if_signalled()
        warn(f"{error}\n{hint}" if hint else str(error))
        raise typer.Exit(int(error.exit_code)) from error
    except MemoryError as error:
        warn("There is not enough memory for this. Use fewer rows or targets, or fewer jobs.")
        raise typer.Exit(1) from error


def say(text: str = "") -> None:
    console = _console()
    console.print(_escaped(text), soft_wrap=not console.is_terminal)


def warn(text: str) -> None:
    _console(stderr=True).print(_escaped(text), soft_wrap=True)


def show_data(text: str) -> None:
    """CSV or JSON. A file or another program gets it in UTF-8, whatever the console's encoding is."""
    typer.echo(_escaped(text) if sys.stdout.isatty() else _escaped(text).encode(errors="backslashreplace"), nl=False)


def show_json(value: object) -> None:
    show_data(json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def show(document: Document) -> None:
    """A summary, which has paragraphs and tables."""
    for block in document:
        if isinstance(block, Table):
            show_table(block)
        else:
            say(str(block))


def show_table(table: Table) -> None:
    grid = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in table.columns:
        grid.add_column(_escaped(column.heading), justify="left" if column.text else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*(_escaped(str(cell)) for cell in row))
    if table.title:
        say(table.title)
    _console().print(grid)
    if table.note:
        say(f"{table.note}\n")


def _escaped(text: str) -> str:
    """Control characters are written as JSON writes them, so that JSON keeps its meaning."""
    return CONTROL_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _console(stderr: bool = False) -> Console:
    """Without markup, so that users' text stays text. Only a terminal has a width to keep to."""
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    return console
