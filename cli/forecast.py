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
    full_json: Annotated[
        bool, typer.Option("--full-json", help="Print the contracts and the alarms as JSON too.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing, and leave the ledger alone.")] = False,
    shocks: Annotated[
        list[str] | None,
        typer.Option(
            "--shock", metavar="NAME=+10%", help="What if a series' latest value were different? Writes nothing."
        ),
    ] = None,
    report: Annotated[bool, typer.Option(help="Write the note, report.html, too.")] = True,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Read other files, such as data.target.path=today.csv."),
    ] = None,
) -> None:
    """Forecast from a saved model on today's files, with no training.

    Exit codes: 3 stale prices, 4 a dead news feed, 5 rewritten history, 6 a value that looks wrong.
    """
    from freight.cli.terminal import reporting, say, show, show_json, warn
    from freight.core import api

    with reporting():
        try:
            changes = api.parse_settings(settings)
            what_if = dict(shock.rpartition("=")[::2] if "=" in shock else (shock, "") for shock in shocks or ())
            if len(what_if) < len(shocks or ()):
                raise api.InputError("--shock names one thing twice. Give it a single change.")
            draws = report and not (dry_run or what_if)
            result = api.forecast(folder, as_of.date() if as_of else None, changes, draws, dry_run, what_if)
        except (api.InputError, api.PluginError) as error:
            if full_json:
                failure = {"series": None, "code": int(error.exit_code), "message": str(error)}
                lists = ("series", "contracts", "causes", "forecasts", "remarks", "notices", "repeated", "calls")
                show_json(
                    {"exit_code": failure["code"], "warning": "", **dict.fromkeys(lists, ()), "alarms": [failure]}
                )
            raise
    if full_json:
        show_json(result.json)
    elif as_json:
        show_json(result.next.astype({"origin": str, "date": str}).to_dict("records"))
    else:
        if what_if:
            say(f"What if {' and '.join(shocks or ())}? Changes are from the real forecast.")
        show(result.summary)
    for alarm in result.alarms:
        warn(alarm.message)
    raise typer.Exit(int(result.exit_code))
