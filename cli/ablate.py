"""freight ablate"""

from typing import Annotated

import typer

from freight.cli.options import OutOption, SchedulerOption, SetOption, SpecArgument


def ablate(
    spec: SpecArgument,
    out: OutOption = None,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Local processes.")] = 1,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
) -> None:
    """Backtest a spec's variants and seeds, and test their differences. Exits with 1 if any backtest failed."""
    from freight.cli.terminal import reporting, show
    from freight.core import api

    with reporting():
        result = api.ablate(spec, out, api.parse_settings(settings), jobs, scheduler)
    show(result.summary)
    raise typer.Exit(int(any([*result.table["failure"], *result.baselines["failure"]])))
