"""What `freight ablate` and `freight compare` both write, and what they return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.page import conclusions_of, page_of, paper_of, summary_of, write_paper
from freight.core.report.document import Block, Document, Table
from freight.core.report.files import write_report
from freight.core.report.markdown import as_markdown
from freight.core.report.page import Report
from freight.core.store.csv_files import write_tables


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each table is one of the folder's CSV files. `table` is the main one, with a row for each model."""

    folder: Path
    table: pd.DataFrame
    baselines: pd.DataFrame
    by_step: pd.DataFrame
    by_year: pd.DataFrame
    by_contract: pd.DataFrame  # Only an ablation of a spec with contracts has rows here.
    pooled: pd.DataFrame  # The same, where several targets have quotes.
    ranks: pd.DataFrame
    forecasts: pd.DataFrame
    summary: Document  # what the command prints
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
        notices: Sequence[str],
        preface: Sequence[str],
        sections: Mapping[str, Sequence[Block]],
    ) -> Self:
        """Fills the draft of the folder. The `preface` begins its documents, and `sections` end its report."""
        tables = standings.tables(cls.heading)
        table = tables.pop("models")
        write_tables(draft, {cls.stem: table, **tables})
        paper = paper_of(title, standings, preface)
        write_paper(draft, cls.stem, paper)
        report = write_report(draft, page_of(paper, notices, sections))
        summary, verdict = summary_of(paper, folder), conclusions_of(paper)
        return cls(folder, table, **tables, summary=summary, verdict=verdict, report=report, notices=list(notices))

    def __repr__(self) -> str:
        return "\n".join([*map(as_markdown, self.summary.only(Table)), *self.verdict])
