"""freight cache"""

from typing import Annotated

import typer


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete everything in it.")] = False) -> None:
    """Say where the cache is and how large, or clear it."""
    from freight.cli.terminal import reporting, say
    from freight.core import api

    with reporting():
        folder, size, limit = api.trim_cache(clear)
    say(f"{folder} holds {size / 10**6:,.0f} MB, of at most {limit / 10**6:,.0f}.")
