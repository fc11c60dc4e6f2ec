"""freight plugins"""

from typing import Annotated

import typer

from freight.cli.options import JsonOption
from freight.core import KINDS

app = typer.Typer(help="Find, write and test plugins.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The plugin's name.")]


@app.command("list")
def list_plugins(as_json: JsonOption = False) -> None:
    """List every installed plugin."""
    from freight.cli.terminal import reporting, show_json, show_table
    from freight.core import api

    with reporting():
        found = api.entries()
    columns = ("kind", "name", "summary", "package")
    if as_json:
        show_json([{key: getattr(entry, key) for key in columns} for entry in found])
    else:
        show_table(api.Table.of_text(([entry.kind, entry.name, entry.summary] for entry in found), header=columns[:3]))


@app.command("show")
def describe(name: Name) -> None:
    """Describe a plugin and its settings."""
    from freight.cli.terminal import reporting, show
    from freight.core import api

    with reporting():
        description = api.describe_plugin(name)
    show(description)


@app.command()
def new(
    name: Name,
    kind: Annotated[str, typer.Option(help=f"One of: {', '.join(KINDS)}.")],
) -> None:
    """Write the folder NAME: an installable package with a working plugin, a test and a spec."""
    from freight.cli.terminal import reporting, say
    from freight.core import api

    with reporting():
        folder = api.new_plugin(name, kind)
    steps = (f"pip install -e ./{folder}", f"freight plugins check {name}", f"freight run {folder}/spec.yaml")
    say("\n  ".join([f"Wrote {folder}. Next:", *steps]))


@app.command()
def check(
    name: Name,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the plugin.")
    ] = None,
) -> None:
    """Test a plugin against its stage's contract. Exits with 1 if it fails."""
    from freight.cli.terminal import reporting, say
    from freight.core import api

    with reporting():
        results = api.check_plugin(name, api.parse_settings(settings))
    for result in results:
        say(f"FAILED  {result.check}: {result.failure}" if result.failure else f"ok      {result.check}")
    raise typer.Exit(int(bool(results[-1].failure)))
