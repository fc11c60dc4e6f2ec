"""freight run"""

from freight.cli.options import OutOption, SetOption, SpecArgument


def run(spec: SpecArgument, out: OutOption = None, settings: SetOption = None) -> None:
    """Backtest a spec, fit it on everything, and forecast. Writes runs/NAME."""
    from freight.cli.summary import show_run
    from freight.cli.terminal import reporting
    from freight.core import api

    with reporting():
        result = api.run(spec, out, api.parse_settings(settings))
    show_run(result)
