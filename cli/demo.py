"""freight demo"""

from pathlib import Path
from typing import Annotated

import typer

from freight.cli.run import run


def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo")) -> None:
    """Write a simulated market with headlines and a spec, and run it, offline."""
    from freight.cli.terminal import reporting, say
    from freight.core import api

    with reporting():
        spec = api.write_demo(folder)
    say(f"Wrote a simulated market whose headlines lead its price. Running {spec}.")
    run(spec, folder / "run")
