"""freight chance"""

from pathlib import Path
from typing import Annotated

import typer

from freight.cli.options import JsonOption

LevelOption = Annotated[
    str | None, typer.Option(metavar="X", help='A number, "latest" for the last value, or "quote" for the period\'s.')
]


def chance(
    folder: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="The folder of a run.")],
    of: Annotated[
        str,
        typer.Option(
            metavar="PERIOD",
            help="A date, D+7 for a week after the last value, a contract (2026-06, Q3-26, Cal27), a tenor (M+1, Q+1), "
            "or a strip of them (M+1..M+6).",
        ),
    ],
    minus: Annotated[
        str | None, typer.Option(metavar="PERIOD", help="Another period to take from it, for a calendar spread.")
    ] = None,
    above: LevelOption = None,
    below: LevelOption = None,
    series: Annotated[str | None, typer.Option(metavar="NAME", help="One of several targets.")] = None,
    as_json: JsonOption = False,
) -> None:
    """A period's latest forecast, range and quote, and the chance that it ends above or below a level."""
    from freight.cli.terminal import reporting, show, show_json
    from freight.core import api

    with reporting():
        answer = api.chance(folder, of, above, below, series, minus)
    if as_json:
        show_json(answer.json)
    else:
        show(api.chance_summary(answer))
