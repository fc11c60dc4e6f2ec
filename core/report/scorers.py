"""How well scorers read: on labelled texts, and on headlines that report a move."""

from collections.abc import Mapping, Sequence

import pandas as pd

from freight.core.report.document import Column, Table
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


def shares_table(targets: Sequence[str], counts: Sequence[int], shares: Sequence[Mapping[str, float]]) -> Table:
    headings = {"right": "right", "wrong": "wrong", "silent": "silent", "commoner": "always the commoner direction"}
    parts = (Column(heading, [share[key] for share in shares], "{:.1%}".format) for key, heading in headings.items())
    return Table([Column("target", targets, text=True), Column("headlines", counts, whole), *parts])


def misses_table(target: str, misses: pd.DataFrame) -> Table:
    columns = [
        Column("reported day", misses["date"], day_text, text=True),
        Column("headline", misses["text"], text=True),
        Column("move", misses["move"], "{:+,g}".format),
        Column("score", misses["score"], "{:+.2f}".format),
    ]
    return Table(columns, f"{target}: the misses with the largest moves")
