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
    for sheet in result.sheets:
        say(sheet.title)
        show_table(sheet.header, sheet.rows)
        for line in (sheet.key, "", *sheet.findings):
            say(line)
    say(f"Saved in {result.folder}")
    raise typer.Exit(int(any(result.table["failure"])))
