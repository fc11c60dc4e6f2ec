"""The `freight` command."""

import typer

from freight.cli import demo, plugins, run, text

app = typer.Typer(
    help="Forecast freight indices and commodity prices from their history and the news.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command()(demo.demo)
app.add_typer(text.app, name="text")
app.add_typer(plugins.app, name="plugins")
