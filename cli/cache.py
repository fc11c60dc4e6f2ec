"""freight cache"""

from typing import Annotated

import typer


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete everything in it.")] = False) -> None:
    """Say where the cache is and how large, or clear it."""
    from freight.cli.terminal import reporting, say
    from freight.core.store.cache import cache_folder, limit, trim

    with reporting():
        size = trim(0 if clear else limit())
    say(f"{cache_folder()} holds {size / 10**6:,.0f} MB, of at most {limit() / 10**6:,.0f}.")
