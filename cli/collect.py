"""freight collect"""

import typer

from freight.cli.options import SetOption, SpecArgument


def collect(spec: SpecArgument, settings: SetOption = None) -> None:
    """Add what is new in the feeds of each source of news to its file. Exits with 4 if a feed failed."""
    from freight.cli.terminal import reporting, say, warn
    from freight.core import api

    with reporting():
        result = api.collect(spec, api.parse_settings(settings))
    for feed, count in result.added:
        say(f"{feed}: {count:,} new")
    total = sum(count for _, count in result.added)
    say(f"Added {total:,} {'headline' if total == 1 else 'headlines'} to {' and '.join(map(str, result.paths))}.")
    for failure in result.failures:
        warn(f"Dead feed: {failure}")
    raise typer.Exit(result.exit_code)
