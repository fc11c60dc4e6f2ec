"""freight plugins"""

import json

import typer

from freight.cli.options import JsonOption

app = typer.Typer(help="Find plugins.", no_args_is_help=True)


@app.command("list")
def list_plugins(as_json: JsonOption = False) -> None:
    """List every installed plugin."""
    from freight.cli.terminal import reporting, show_table
    from freight.core.registry import entries

    with reporting():
        found = entries()
    columns = ("kind", "name", "summary", "package")
    if as_json:
        typer.echo(json.dumps([{key: getattr(entry, key) for key in columns} for entry in found], indent=2))
    else:
        show_table(columns[:3], ([entry.kind, entry.name, entry.summary] for entry in found), text_columns=3)
