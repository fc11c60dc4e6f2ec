"""freight run"""

from typing import Annotated

import typer

from freight.cli.options import OutOption, SchedulerOption, SetOption, SpecArgument

JOBS = (
    "Share the work among so many local processes. "
    "By default 3 for a network that trains for long or a large desk, and otherwise 1."
)


def run(
    spec: SpecArgument,
    out: OutOption = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help=JOBS)] = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
) -> None:
    """Backtest a spec, fit it on everything, and forecast. Writes runs/NAME."""
    from freight.cli.terminal import reporting, show
    from freight.core import api

    with reporting():
        result = api.run(spec, out, api.parse_settings(settings), jobs, scheduler)
    show(result.summary)
