"""The report of an ablation."""

from collections.abc import Sequence

import pandas as pd

from freight.core.report import charts, outlook
from freight.core.report.page import Figure, Page, Report
from freight.core.report.sheet import HEADER, Sheet
from freight.core.runs.schema import RunRecord

MOST_DOTS = 40


def ablation_report(record: RunRecord, sheets: Sequence[Sheet], tables: Sequence[pd.DataFrame]) -> Report:
    """A sheet and a table for each target."""
    table, several = tables[0], len(sheets) > 1
    used = table["hindsight"][table["hindsight"] != ""] if "hindsight" in table else pd.Series()
    warnings = [
        f"{', '.join(own.index)} {kind}. No real forecast could have had such errors."
        for kind, own in used.groupby(used)
    ]
    names = [target.name for target in record.targets] or ["Comparison"]
    sections = {name: _comparison(sheet, own) for name, sheet, own in zip(names, sheets, tables, strict=True)}
    sections["How the base was made"] = outlook.making_figures(record.spec, {})
    findings = [f"{name}: " * several + line for name, own in zip(names, sheets, strict=True) for line in own.findings]
    subtitle = f"{len(sheets):,} targets, each on its own origins" if several else sheets[0].title
    return Report.of(
        Page(f"{record.spec['name']}: ablation", subtitle, findings, sections, warnings, notices=record.notices)
    )


def _comparison(sheet: Sheet, table: pd.DataFrame) -> list[Figure]:
    best = table.dropna(subset="u").sort_values("u")[:MOST_DOTS]
    figures = [Figure("Errors and tests", sheet.key, header=HEADER, rows=sheet.rows, wide=True)]
    if len(best):
        chart = charts.Chart(charts.dots(best["u"], best["u_sd"]), wide=True, height=0.9 + 0.33 * len(best))
        figures.insert(
            0, Figure("U, lowest first", "With one deviation over the seeds. Left of the dashes beats naive.", chart)
        )
    return figures
