"""freight init"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from freight.cli.options import KeyOption, SheetOption, ValueOption, price_source


def init(
    prices: Annotated[str, typer.Argument(help="A price file or a URL.")],
    news: Annotated[str | None, typer.Argument(help="A file of dated headlines, or a glob in quotes.")] = None,
    value: ValueOption = None,
    sheet: SheetOption = None,
    settings: KeyOption = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The spec to write.")] = Path("spec.yaml"),
) -> None:
    """Write a commented spec for these files."""
    from freight.cli.terminal import reporting, say
    from freight.core import api

    source = price_source(prices, value, sheet, settings)
    for_news = {key.removeprefix("news."): source.pop(key) for key in list(source) if key.startswith("news.")}
    with reporting(hint="On the command line: --value NAME, --sheet NAME, --set KEY=VALUE or --set news.KEY=VALUE."):
        api.init(out, source, {"path": news, **for_news} if news else None)
    say(f"Wrote {out}. Next: freight run {shlex.quote(str(out))}")
