"""freight run"""

from freight.cli.options import JobsOption, OutOption, SchedulerOption, SetOption, SpecArgument


def run(
    spec: SpecArgument,
    out: OutOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
) -> None:
    """Backtest a spec, fit it on everything, and forecast. Writes runs/NAME."""
    from freight.cli.terminal import reporting, show
    from freight.core import api

    with reporting():
        result = api.run(spec, out, api.parse_settings(settings), jobs, scheduler)
    show(result.summary)
