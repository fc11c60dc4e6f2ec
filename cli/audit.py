"""freight audit"""

from typing import Annotated

import typer

from freight.cli.options import SetOption, SpecArgument


def audit(
    spec: SpecArgument,
    origins: Annotated[int, typer.Option(min=2, metavar="N", help="How many origins to test.")] = 4,
    settings: SetOption = None,
) -> None:
    """Test a spec and its ablation's variants for look-ahead. Exits with 1 if there is any, or if it cannot tell."""
    from freight.cli.terminal import reporting, say, show_table
    from freight.core import api

    with reporting():
        result = api.audit(spec, api.parse_settings(settings), origins)
    table = result.table
    show_table(list(table.columns), table.to_numpy().tolist(), text_columns=len(table.columns))
    for line in result.verdict:
        say(line)
    raise typer.Exit(0 if result.passed else 1)
