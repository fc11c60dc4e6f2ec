"""freight trust"""

from pathlib import Path
from typing import Annotated

import typer


def trust(run: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="A run folder.")]) -> None:
    """Agree to the addresses and files that `freight forecast` has listed for a run that was not made here."""
    from freight.cli.terminal import reporting, say
    from freight.core import api

    with reporting():
        reach = api.trust(run)
    say(f"From now on, {run} may:\n{reach}" if reach.wishes else f"{run} needs no agreement.")
