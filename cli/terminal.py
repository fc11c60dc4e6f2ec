"""Results go to standard output; progress, notices and errors go to standard error."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer
from rich import box
from rich.console import Console
from rich.progress import Progress, TaskID
from rich.table import Table

from freight.core.errors import InputError, PluginError
from freight.core.events import hookimpl, listening


class _Listener:
    def __init__(self, bars: Progress) -> None:
        self.bars = bars
        self.tasks: dict[str, TaskID] = {}
        self.said: set[str] = set()

    @hookimpl
    def freight_progress(self, task: str, done: int, total: int) -> None:
        if not self.bars.console.is_terminal:
            self._say(f"{task}...")
        elif done < total:
            if task not in self.tasks:
                self.tasks[task] = self.bars.add_task(task)
            self.bars.update(self.tasks[task], completed=done, total=total)
        elif task in self.tasks:
            self.bars.remove_task(self.tasks.pop(task))

    @hookimpl
    def freight_notice(self, message: str) -> None:
        self._say(f"Note: {message}")

    def _say(self, line: str) -> None:
        if line not in self.said:
            self.said.add(line)
            self.bars.console.print(line, soft_wrap=True)


@contextmanager
def reporting(hint: str = "") -> Iterator[None]:
    """Show progress and notices. A mistake ends the command with 2, and a plugin's failure with 1.

    The hint follows a message that asks for a key to be set.
    """
    console = _console(stderr=True)
    try:
        with (
            Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False) as bars,
            listening(_Listener(bars)),
        ):
            yield
    except (InputError, PluginError) as error:
        typer.echo(f"{error}\n{hint}" if hint and "set " in str(error).lower() else error, err=True)
        raise typer.Exit(int(error.exit_code)) from error


def say(text: str = "") -> None:
    console = _console()
    console.print(text, soft_wrap=not console.is_terminal)


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """The first columns hold text, and the others numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for place, name in enumerate(header):
        table.add_column(name, justify="left" if place < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    _console().print(table)


def _console(stderr: bool = False) -> Console:
    """Without markup, so that users' text stays text. Only a terminal has a width to keep to."""
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    return console
