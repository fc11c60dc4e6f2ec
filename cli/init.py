"""freight init"""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from freight.cli.options import KeyOption, SheetOption, price_source

HINT = (
    "On the command line: --value NAME, --series COLUMN, --sheet NAME or --set KEY=VALUE. For the headlines it is "
    "--set news.KEY=VALUE, for the curves --set curve.KEY=VALUE, and for one target --set NAME.KEY=VALUE."
)


def init(
    files: Annotated[
        list[str],
        typer.Argument(metavar="PRICES... [NEWS]", help="Price files or URLs. The last may hold dated headlines."),
    ],
    value: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The column of values. Repeat it for several targets.")
    ] = None,
    series: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that names each row's series, in a long table.")
    ] = None,
    curve: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Forward quotes. Repeat it for several targets, if need be as NAME=FILE."),
    ] = None,
    news: Annotated[
        str | None, typer.Option(metavar="FILE", help="A file of dated headlines, a feed, a URL, or a glob in quotes.")
    ] = None,
    sheet: SheetOption = None,
    settings: KeyOption = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The spec to write.")] = Path("spec.yaml"),
) -> None:
    """Write a commented spec for these files."""
    from freight.cli.terminal import reporting, say
    from freight.core import api

    with reporting(hint=HINT):
        prices = _given(path=files, value=value, series=series) | price_source(None, None, sheet, settings)
        for_news = _given(path=news) | _taken_from(prices, "news")
        for_curves = _given(path=curve) | _taken_from(prices, "curve")
        collects = api.init(out, prices, for_news, for_curves)
    steps = (f"freight {command} {shlex.quote(str(out))}" for command in (("collect", "run") if collects else ("run",)))
    say(f"Wrote {out}. Next: {' and then '.join(steps)}")


def _given(**options: Any) -> dict[str, Any]:
    return {key: given for key, given in options.items() if given}


def _taken_from(keys: dict[str, Any], name: str) -> dict[str, Any]:
    """The keys of that file, which --set may give as NAME=PATH, NAME={...} or NAME.KEY=VALUE."""
    whole = keys.pop(name, {})
    dotted = {key.removeprefix(f"{name}."): keys.pop(key) for key in list(keys) if key.startswith(f"{name}.")}
    return (whole if isinstance(whole, dict) else {"path": whole}) | dotted
