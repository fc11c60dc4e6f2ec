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
    from freight.cli.terminal import reporting, say, show_table
    from freight.core import api

    with reporting():
        checks = api.check_moves(spec, published, api.parse_settings(settings))
    show_table(
        ["target", "headlines", "right", "wrong", "silent", "always the commoner direction"],
        (
            [check.target, f"{len(check.judged):,}", *(f"{share:.1%}" for share in check.shares.values())]
            for check in checks
        ),
    )
    for check in checks:
        if unchanged := len(check.headlines) - len(check.judged):
            say(f"{check.target}: headlines that follow an unchanged value are not counted ({unchanged:,}).")
        if worst := check.misses.head(misses).to_dict("records"):
            say(f"{check.target}: the misses with the largest moves")
            rows = ([f"{m['date']:%Y-%m-%d}", m["text"], f"{m['move']:+,g}", f"{m['score']:+.2f}"] for m in worst)
            show_table(["reported day", "headline", "move", "score"], rows, text_columns=2)


@app.command(context_settings={"allow_extra_args": True})
def compare(
    context: typer.Context,
    labels: Annotated[str, typer.Argument(help="A file of labelled texts, or {path: FILE, ...} as in a spec.")],
    scorer: Annotated[
        list[str], typer.Option(metavar="NAME...", help="Scorers, by name or as {use: NAME, ...} as in a spec.")
    ],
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
    from freight.cli.terminal import reporting, say, show_table
    from freight.core import api

    split = {
        "test_from": test_from and test_from.date(),
        "train_rows": train_rows,
        "test_rows": test_rows,
        "seed": seed,
    }
    with reporting():
        result = api.compare_scorers(labels, [*scorer, *context.args], out, **split)
    say(result.split)
    show_table(
        ["scorer", "weighted F1", "macro F1", "accuracy", "training loss", "headlines/s"],
        ([name, *map(api.number, row[:-1]), api.number(row[-1], 0)] for name, *row in result.scorers.to_numpy()),
    )
    say("Test texts by their label and by what each scorer called them")
    show_table(list(result.confusion.columns), result.confusion.astype(str).to_numpy(), text_columns=2)
    say(f"Saved in {result.folder}")
