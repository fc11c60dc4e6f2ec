"""What `freight ablate` and `freight compare` both write, and what they return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.files import write_results
from freight.core.report.comparison.page import comparison_page, parts_of
from freight.core.report.comparison.sheet import Sheet
from freight.core.report.page import Figure, Report
from freight.core.store.csv_files import write_tables


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each table is one of the folder's CSV files. `table` is the main one, with a row for each model."""

    folder: Path
    table: pd.DataFrame
    baselines: pd.DataFrame
    by_step: pd.DataFrame
    by_year: pd.DataFrame
    ranks: pd.DataFrame
    forecasts: pd.DataFrame
    summary: list[Sheet]  # the tables to read first
    verdict: list[str]
    report: Report
    notices: list[str]

    stem = "comparison"  # of the main table's files
    heading = "model"  # of its column of names

    @classmethod
    def written(
        cls,
        draft: Path,
        folder: Path,
        title: str,
        standings: Standings,
        forecasts: pd.DataFrame,
        notices: Sequence[str],
        preface: Sequence[str],
        sections: Mapping[str, list[Figure]],
    ) -> Self:
        """Fills the draft of the folder. The `preface` begins its documents, and `sections` end its report."""
        tables = standings.tables(cls.heading) | {"forecasts": forecasts}
        table = tables.pop("models")
        write_tables(draft, {cls.stem: table, **tables})
        parts = parts_of(standings)
        page = comparison_page(title, standings, parts, notices, sections)
        report = write_results(draft, cls.stem, page, parts, preface)
        first, *others = parts
        verdict = [*(f"{part.heading}: {' '.join(part.findings)}" for part in others), *first.findings]
        summary = first.sheets if others else first.sheets[:2]
        return cls(folder, table, **tables, summary=summary, verdict=verdict, report=report, notices=list(notices))

    def __repr__(self) -> str:
        return "\n".join([*(sheet.markdown() for sheet in self.summary), *self.verdict])
