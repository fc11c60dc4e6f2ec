"""freight compare"""

from pathlib import Path
from typing import Annotated

import typer

from freight.cli.options import OutOption


def compare(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="A B...",
            help="Run folders, ledgers, and files with the columns origin, date (or contract) and forecast. "
            "The others are tested against the first. One alone is tested against its baselines.",
        ),
    ],
    out: OutOption = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="How to read the files (date_format=%d/%m/%Y), or what to measure (backtest.metrics=profit).",
        ),
    ] = None,
) -> None:
    """Score forecasts made anywhere on the origins that they share, and test their differences."""
    from freight.cli.terminal import reporting, show
    from freight.core import api

    with reporting(hint="" if all(map(Path.is_dir, sources)) else "A file's keys are set with --set KEY=VALUE."):
        result = api.compare(*sources, out=out, keys=api.parse_settings(settings, of_files=True))
    show(result.summary)
