"""freight audit"""

from typing import Annotated

import typer

from freight.cli.options import SetOption, SpecArgument


def audit(
    spec: SpecArgument,
    origins: Annotated[int, typer.Option(min=2, metavar="N", help="How many origins to test.")] = 4,
    settings: SetOption = None,
) -> None:
    """Test a spec for look-ahead. Exits with 1 if there is any."""
    from freight.cli.terminal import reporting, say, show_table
    from freight.core import api

    with reporting():
        findings = api.audit(spec, api.parse_settings(settings), origins)
    show_table(
        ["origin", "chosen as", "with everything later altered"],
        (
            [found.origin, found.reason, f"not identical: {found.stage}" if found.stage else "identical"]
            for found in findings
        ),
        text_columns=3,
    )
    if leak := next((found for found in findings if found.stage), None):
        say(
            f"Look-ahead found. At {leak.origin} the first stage that differs is: {leak.stage}. "
            "It uses later data, or it does not repeat itself from the same seed."
        )
        raise typer.Exit(1)
    say(f"No look-ahead found at {len(findings)} origins.")
    say("Not covered: an ablation's variants, scores made elsewhere, and what a plugin knows from its pretraining.")
