"""freight run"""

from freight.cli.options import OutOption, SetOption, SpecArgument


def run(spec: SpecArgument, out: OutOption = None, settings: SetOption = None) -> None:
    """Backtest a spec, fit it on everything, and forecast. Writes runs/NAME."""
    from freight.cli.summary import show_run
    from freight.cli.terminal import reporting
    from freight.core.run import run as run_spec
    from freight.core.spec.file import read_spec

    with reporting():
        result = run_spec(read_spec(spec, settings or ()), out)
    show_run(result)
