"""freight ablate"""

from typing import Annotated

import typer

from freight.cli.options import OutOption, SetOption, SpecArgument


def ablate(
    spec: SpecArgument,
    out: OutOption = None,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Local processes.")] = 1,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Of a Dask scheduler.")] = None,
    settings: SetOption = None,
) -> None:
    """Backtest a spec's variants and seeds, and test their differences. Exits with 1 if a variant failed."""
    from freight.cli.terminal import reporting, say, show_table
    from freight.core import api

    with reporting():
        result = api.ablate(spec, out, api.parse_settings(settings), jobs, scheduler)
    say(result.sheet.title)
    show_table(result.sheet.header, result.sheet.rows)
    for line in (result.sheet.key, "", *result.sheet.findings, f"Saved in {result.folder}"):
        say(line)
    raise typer.Exit(int(any(result.table["failure"])))
