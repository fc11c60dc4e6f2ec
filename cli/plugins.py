"""freight plugins"""

from typing import Annotated

import typer

from freight.cli.options import JsonOption

app = typer.Typer(help="Find, write and test plugins.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The plugin's name.")]


@app.command("list")
def list_plugins(as_json: JsonOption = False) -> None:
    """List every installed plugin."""
    from freight.cli.terminal import reporting, show_json, show_table
    from freight.core.contract.registry import entries

    with reporting():
        found = entries()
    columns = ("kind", "name", "summary", "package")
    if as_json:
        show_json([{key: getattr(entry, key) for key in columns} for entry in found])
    else:
        show_table(columns[:3], ([entry.kind, entry.name, entry.summary] for entry in found), text_columns=3)


@app.command()
def show(name: Name) -> None:
    """Describe a plugin and its settings."""
    from freight.cli.terminal import reporting, say, show_table
    from freight.core.contract.registry import entries, find, stage_of
    from freight.core.kit.reference import HEADER, about, setting_rows
    from freight.core.spec.file import validated

    with reporting():
        plugin = validated(name, lambda name: find(stage_of(name), name), "plugins show")
        entry = next(entry for entry in entries() if entry.name == name)
    for line in (f"{name}: {entry.kind} from {entry.package}", *about(entry, plugin)):
        say(line)
    if rows := setting_rows(plugin):
        show_table(HEADER, rows, text_columns=3)


@app.command()
def new(
    name: Name,
    kind: Annotated[
        str, typer.Option(help="scorer, aggregator, decomposer, regrouper, splitter, fusion or forecaster.")
    ],
) -> None:
    """Write the folder NAME: an installable package with a working plugin, a test and a spec."""
    from freight.cli.terminal import reporting, say
    from freight.core.kit.scaffold import write_package

    with reporting():
        folder = write_package(name, kind)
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
    from freight.core.kit.check import run_checks
    from freight.core.spec.file import parse_settings

    with reporting():
        results = run_checks(name, parse_settings(settings))
    for result in results:
        say(f"FAILED  {result.check}: {result.failure}" if result.failure else f"ok      {result.check}")
    raise typer.Exit(int(bool(results[-1].failure)))
