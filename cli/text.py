"""freight text"""

import datetime as dt
from typing import Annotated

import typer

from freight.cli.options import OutOption, SetOption, SpecArgument

app = typer.Typer(help="Score headlines, and check and rank scorers.", no_args_is_help=True)


@app.command()
def score(spec: SpecArgument, settings: SetOption = None) -> None:
    """Print each headline with its score, as CSV."""
    from freight.cli.terminal import reporting, show_data
    from freight.core import api

    with reporting():
        headlines = api.score_headlines(spec, api.parse_settings(settings))
    show_data(headlines)


@app.command()
def check(
    spec: SpecArgument,
    published: Annotated[
        str,
        typer.Option(
            metavar="TIME",
            help="When each value is published, in the target's time zone, such as 13:00. "
            "A headline reports the newest value before it.",
        ),
    ],
    misses: Annotated[int, typer.Option(min=0, help="How many of the worst misses to show.")] = 10,
    settings: SetOption = None,
) -> None:
    """On headlines that report the target's move, count how often the score has its sign. Needs no labels."""
    from freight.cli.terminal import reporting, show
    from freight.core import api

    with reporting():
        checks = api.check_moves(spec, published, api.parse_settings(settings))
    show(api.moves_summary(checks, misses))


@app.command(context_settings={"allow_extra_args": True})
def compare(
    context: typer.Context,
    labels: Annotated[str, typer.Argument(help="A file of labelled texts, or {path: FILE, ...} as in a spec.")],
    scorer: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME...", help="Scorers, by name or as {use: NAME, ...} as in a spec."),
    ] = None,
    kappa: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="COLUMN COLUMN", help="Give Cohen's kappa between two columns of labels."),
    ] = None,
    test_from: Annotated[
        dt.datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Test on this day and later, not on a tenth."),
    ] = None,
    train_rows: Annotated[int | None, typer.Option(min=1, help="Learn from a sample of this size.")] = None,
    test_rows: Annotated[int | None, typer.Option(min=1, help="Test on a sample of this size.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
    out: OutOption = None,
) -> None:
    """Rank scorers on labelled texts that they have not seen. Writes runs/scorers-NAME."""
    from freight.cli.terminal import reporting, show
    from freight.core import api

    split = {
        "test_from": test_from and test_from.date(),
        "train_rows": train_rows,
        "test_rows": test_rows,
        "seed": seed,
    }
    if not scorer and (context.args or not kappa):
        raise typer.BadParameter("name scorers with --scorer, or two columns of labels with --kappa.")
    with reporting():
        summaries = [api.label_agreement(labels, kappa)] if kappa else []
        summaries += [api.compare_scorers(labels, [*scorer, *context.args], out, **split).summary] if scorer else []
    for summary in summaries:
        show(summary)
