"""How a comparison's scores are shown: columns by model, with the best marked, in tables that fit a page."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.formatting import main_level
from freight.core.evaluation.scores import Scores
from freight.core.report.document import Column, Table, Text
from freight.core.report.formats import number
from freight.core.report.tables import covered_levels, metric_cells
from freight.core.spec.variants import BASE

Entries = Mapping[str, Contestant]  # a table's rows, by model

MOST_COLUMNS = 8  # of numbers, on a printed page
OF_CONTRACTS = "contracts"  # the style of their tables
RMSE_AND_U = "RMSE is the mean over the steps of each step's RMSE, and U is that over the naive forecast's."


class Cells(NamedTuple):
    """A column by model."""

    heading: str
    cells: "pd.Series[str]"
    badness: "pd.Series[float] | None" = None

    def column(self, entries: Entries) -> Column:
        """The least bad is the best, but never a model that sees more of the future than the base."""
        best = []
        if self.badness is not None:
            badness = self.badness.reindex([model for model, entry in entries.items() if entry.ranked])
            best = list(badness.index[badness == badness.min()])
        cells = {model: self.cells.get(model, "") for model in entries}
        return Column(self.heading, [Text(cell, "best") if model in best else cell for model, cell in cells.items()])


def table_of_models(name: str, title: str, notes: Sequence[str], entries: Entries, columns: Sequence[Cells]) -> Table:
    """Without empty columns. The first says which models failed."""
    models = [f"{model}: {entry.hindsight}" if entry.hindsight else model for model, entry in entries.items()]
    filled = [column for cells in columns if any((column := cells.column(entries)).values)]
    first, *others = filled or [Column("", [""] * len(entries))]
    marked = ["failed" if entry.failure else cell for entry, cell in zip(entries.values(), first.values, strict=True)]
    names = Column("variant" if BASE in entries else "model", models, text=True)
    return Table([names, Column(first.heading, marked), *others], title, " ".join(notes), wide=True, name=name)


def numbers(heading: str, values: "pd.Series[float]", decimals: int = 3) -> Cells:
    return Cells(heading, values.map(lambda value: number(value, decimals)), values.round(decimals))


def coverage(table: pd.DataFrame, level: str) -> Cells:
    shares = 100 * table[f"coverage_{level}"]
    misses = (shares.round(1) - float(level)).abs().round(1)
    return Cells(f"in {level}%", shares.map(lambda share: number(share, 1)), misses)


def measures(contest: Contest, table: pd.DataFrame) -> list[Cells]:
    """None is marked as the best, since a plugin does not say whether more is better."""
    return [Cells(*column) for metric in contest.metrics for column in metric_cells(table, metric.column).items()]


def shown_levels(table: pd.DataFrame) -> list[str]:
    """A page has room for three levels, so it shows those that most models have."""
    commonest = sorted(covered_levels(table), key=lambda level: table[f"coverage_{level}"].isna().sum())[:3]
    return sorted(commonest, key=float)


def shown_level(table: pd.DataFrame) -> str:
    return str(main_level(f"lower_{level}" for level in covered_levels(table)))


def tables_by_tenor(scores: Scores) -> dict[str, pd.DataFrame]:
    """Each by model."""
    groups = scores.by_contract.groupby("tenor", sort=False) if len(scores.by_contract) else ()
    return {str(tenor): table.set_index("model") for tenor, table in groups}


def pages(columns: list[Cells], most: int = MOST_COLUMNS) -> Iterator[tuple[str, list[Cells]]]:
    """The columns of a wide table in pages of about equal width, each with the suffix for its file's name."""
    for page, places in enumerate(np.array_split(range(len(columns)), math.ceil(len(columns) / most)), start=1):
        yield f"-{page}" if page > 1 else "", [columns[place] for place in places]


def about_copies(copies: Mapping[str, str], scores: Sequence[Scores]) -> list[str]:
    words = {name: "has the points of" for one in scores for name in one.contest.recalibrated}
    said = "; ".join(f"{name} {words.get(name, 'is a copy of')} {original}" for name, original in copies.items())
    return [f"Copies count once: {said}."] if copies else []
