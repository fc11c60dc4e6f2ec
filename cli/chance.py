"""freight chance"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from freight.cli.options import JsonOption

LevelOption = Annotated[
    str | None, typer.Option(metavar="X", help='A number, "latest" for the last value, or "quote" for the contract\'s.')
]


def chance(
    folder: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="The folder of a run.")],
    of: Annotated[
        str,
        typer.Option(
            metavar="PERIOD",
            help="A date, D+7 for a week after the last value, or a contract: 2026-06, 2026-Q3, 2027, M+1 or Q+1.",
        ),
    ],
    above: LevelOption = None,
    below: LevelOption = None,
    series: Annotated[str | None, typer.Option(metavar="NAME", help="One of several targets.")] = None,
    as_json: JsonOption = False,
) -> None:
    """The chance that a date's value, or a contract's average, ends above or below a level, by the latest forecast."""
    from freight.cli.terminal import reporting, say, show_json
    from freight.core import api

    with reporting():
        result = api.chance(folder, of, above, below, series)
    if as_json:
        show_json({key: value for key, value in asdict(result).items() if value or key != "quoted"})
    else:
        say(str(result))
