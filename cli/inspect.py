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
    """Say how a price file is read."""
    from freight.cli.terminal import reporting, say, show_json
    from freight.core.reading.prices import read_prices
    from freight.core.spec.file import validated
    from freight.core.spec.sources import SeriesSource

    with reporting(hint="On the command line: --value NAME, --sheet NAME, or --set KEY=VALUE."):
        source = validated(price_source(file, value, sheet, settings), SeriesSource.model_validate, "--set")
        facts = read_prices(source).facts()
    if as_json:
        show_json(facts)
    else:
        say("\n".join(f"{key.replace('_', ' '):<14}{fact}" for key, fact in facts.items() if fact is not None))
