"""How well scorers read: on labelled texts, and on headlines that report a move."""

from collections.abc import Sequence

import pandas as pd

from freight.core.evaluation.moves import MoveCheck
from freight.core.report.document import Block, Column, Document, Table
from freight.core.report.formats import day_text, number, whole


def scorers_tables(scorers: pd.DataFrame, confusion: pd.DataFrame) -> list[Table]:
    scores = [
        Column("scorer", scorers["scorer"], text=True),
        Column("weighted F1", scorers["weighted_f1"], number),
        Column("macro F1", scorers["macro_f1"], number),
        Column("accuracy", scorers["accuracy"], number),
        Column("training loss", scorers["training_loss"], number),
        Column("headlines/s", scorers["headlines_per_second"], whole),
    ]
    counts = [Column(key, confusion[key], str, text=key in ("scorer", "actual")) for key in confusion.columns]
    return [Table(scores), Table(counts, "Test texts by their label and by what each scorer called them")]


def agreement_table(agreement: pd.DataFrame) -> Table:
    columns = [
        Column("texts with both labels", agreement["texts"], whole),
        Column("same label", agreement["same"], "{:.1%}".format),
        Column("by chance", agreement["by_chance"], "{:.1%}".format),
        Column("Cohen's kappa", agreement["kappa"], number),
    ]
    return Table(columns)


def moves_summary(checks: Sequence[MoveCheck], misses: int) -> Document:
    """With so many of each target's worst misses."""
    headings = {"right": "right", "wrong": "wrong", "silent": "silent", "commoner": "always the commoner direction"}
    several = len({check.score for check in checks}) > 1
    shares = [
        Column("target", [check.target for check in checks], text=True),
        *([Column("score", [check.score for check in checks], text=True)] if several else []),
        Column("headlines", [len(check.judged) for check in checks], whole),
        *(Column(headings[key], [check.shares[key] for check in checks], "{:.1%}".format) for key in headings),
    ]
    blocks: list[Block] = [Table(shares)]
    for check in checks:
        title = f"{check.target}, {check.score}" if several else check.target
        if unchanged := len(check.headlines) - len(check.judged):
            blocks.append(f"{title}: headlines that follow an unchanged value are not counted ({unchanged:,}).")
        blocks.append(_misses_table(title, check.misses.head(misses)))
    return Document("", blocks)


def _misses_table(target: str, misses: pd.DataFrame) -> Table:
    columns = [
        Column("reported day", misses["date"], day_text, text=True),
        Column("headline", misses["text"], text=True),
        Column("move", misses["move"], "{:+,g}".format),
        Column("score", misses["score"], "{:+.2f}".format),
    ]
    return Table(columns, f"{target}: the misses with the largest moves")
