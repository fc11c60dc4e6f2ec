"""freight demo"""

from pathlib import Path
from typing import Annotated

import typer

from freight.cli.run import run


def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default demo, or demo-desk.")] = None,
    desk: Annotated[
        bool, typer.Option("--desk", help="Simulate three ship classes with forward curves, and their index.")
    ] = False,
) -> None:
    """Write a simulated market with headlines and a spec, and run it, offline."""
    from freight.cli.terminal import reporting, say
    from freight.core import api

    folder = folder or Path("demo-desk" if desk else "demo")
    with reporting():
        spec = api.write_demo(folder, desk)
    what = (
        "desk whose forward market lags its spot prices by design" if desk else "market whose headlines lead its price"
    )
    say(f"Wrote a simulated {what}. Running {spec}.")
    run(spec, folder / "run")
