"""freight inspect"""

from typing import Annotated

import typer

from freight.cli.options import JsonOption, KeyOption, SheetOption, ValueOption, price_source


def inspect(
    file: Annotated[str, typer.Argument(help="A price file or a URL.")],
    value: ValueOption = None,
    sheet: SheetOption = None,
    settings: KeyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say how a price file is read, and list its suspect rows."""
    from freight.cli.terminal import reporting, say, show_json
    from freight.core import api

    with reporting(hint="On the command line: --value NAME, --sheet NAME, or --set KEY=VALUE."):
        facts = api.inspect(price_source(file, value, sheet, settings))
    if as_json:
        show_json(facts)
    else:
        suspects = [("suspect", f"line {row['line']}: {row['reason']}") for row in facts.pop("suspects")]
        rows = [(key, fact) for key, fact in (*facts.items(), *suspects) if fact is not None]
        say("\n".join(f"{key.replace('_', ' '):<14}{fact}" for key, fact in rows))
