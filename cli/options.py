"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

SpecArgument = Annotated[Path, typer.Argument(metavar="SPEC", help="The spec, a YAML file.")]
OutOption = Annotated[Path | None, typer.Option(metavar="DIR", help="The output folder itself.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key of the spec, such as backtest.horizon=7."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
