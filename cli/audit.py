"""freight audit"""

from typing import Annotated

import typer

from freight.cli.options import JobsOption, SchedulerOption, SetOption, SpecArgument


def audit(
    spec: SpecArgument,
    origins: Annotated[int, typer.Option(min=2, metavar="N", help="How many origins to test.")] = 4,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
) -> None:
    """Test a spec and its ablation's variants for look-ahead. Exits with 1 if there is any, or if it cannot tell."""
    from freight.cli.terminal import reporting, show
    from freight.core import api

    with reporting():
        result = api.audit(spec, api.parse_settings(settings), origins, jobs, scheduler)
    table = api.Table.of_text(result.table.to_numpy().tolist(), header=list(result.table.columns))
    show(api.Document("", [table, *result.verdict]))
    raise typer.Exit(0 if result.passed else 1)
