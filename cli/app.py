"""The `freight` command."""

import typer

from freight.cli import ablate, audit, demo, plugins, run, text

app = typer.Typer(
    help="Forecast freight indices and commodity prices from their history and the news.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command()(demo.demo)
app.command()(ablate.ablate)
app.command()(audit.audit)
app.add_typer(text.app, name="text")
app.add_typer(plugins.app, name="plugins")
