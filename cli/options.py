"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

SpecArgument = Annotated[Path, typer.Argument(metavar="SPEC", help="The spec, a YAML file.")]
OutOption = Annotated[Path | None, typer.Option(metavar="DIR", help="The output folder itself.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key of the spec, such as backtest.horizon=7."),
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="Share the work among so many local processes. "
        "By default 3 for a network that trains for long or a large desk, and otherwise 1.",
    ),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Share the work among the workers of this Dask scheduler.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ValueOption = Annotated[str | None, typer.Option(metavar="NAME", help="The column of values.")]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
KeyOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Another key of a series, such as date_format=%d/%m/%Y."),
]


def price_source(path: str | None, value: str | None, sheet: str | None, settings: list[str] | None) -> dict[str, Any]:
    """The options as a spec's keys."""
    from freight.core import api

    keys = {"path": path, "sheet": sheet, "value": value, **api.parse_settings(settings, of_files=True)}
    return {key: given for key, given in keys.items() if given is not None}
