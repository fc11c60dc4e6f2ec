"""freight forecast"""

import datetime as dt
from pathlib import Path
from typing import Annotated

import typer

from freight.cli.options import JsonOption


def forecast(
    folder: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="The folder of a run.")],
    as_of: Annotated[
        dt.datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Cut the files at this day, and take it for today."),
    ] = None,
    as_json: JsonOption = False,
    report: Annotated[bool, typer.Option(help="Write report.html too.")] = True,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Read other files, such as data.target.path=today.csv."),
    ] = None,
) -> None:
    """Forecast from a saved model on today's files, with no training.

    Exit codes: 3 stale prices, 4 a dead news feed, 5 rewritten history, 6 a jump in units.
    """
    from freight.cli.summary import show_next
    from freight.cli.terminal import reporting, say, show_json, warn
    from freight.core import api

    with reporting():
        result = api.forecast(folder, as_of.date() if as_of else None, api.parse_settings(settings), report)
    if as_json:
        show_json(result.next.astype({"origin": str, "date": str}).to_dict("records"))
    else:
        show_next(result.next, result.averages)
        for line in (*result.changes, result.entry, f"Saved in {result.folder}"):
            say(line)
    for alarm in result.alarms:
        warn(alarm.message)
    raise typer.Exit(int(result.exit_code))
