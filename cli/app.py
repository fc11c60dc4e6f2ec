"""The `freight` command."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from freight import __version__
from freight.cli import (
    ablate,
    audit,
    cache,
    chance,
    collect,
    compare,
    demo,
    forecast,
    init,
    inspect,
    plugins,
    run,
    schema,
    text,
    trust,
)
from freight.cli.signals import exiting_on_signals

app = typer.Typer(
    help="Forecast freight indices and commodity prices from their history and the news.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"freight {__version__}")
        raise typer.Exit


@app.callback()
def _before_every_command(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    context.with_resource(exiting_on_signals())
    # Libraries and rows of data stay to the end. By default, Python spends a fifth of a short command searching them
    # for garbage, both on the way and at its exit.
    gc.set_threshold(max(50_000, gc.get_threshold()[0]))
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A character that the console lacks is shown by its number.
        sys.stdout.reconfigure(errors="backslashreplace")


app.command()(demo.demo)
app.command()(inspect.inspect)
app.command()(init.init)
app.command()(collect.collect)
app.command()(run.run)
app.command()(forecast.forecast)
app.command()(chance.chance)
app.command()(trust.trust)
app.command()(ablate.ablate)
app.command()(compare.compare)
app.command()(audit.audit)
app.command()(schema.schema)
app.command()(cache.cache)
app.add_typer(text.app, name="text")
app.add_typer(plugins.app, name="plugins")
