"""The report of an ablation."""

import pandas as pd

from freight.core.report import charts, outlook
from freight.core.report.page import Figure, Page, Report
from freight.core.report.sheet import HEADER, Sheet
from freight.core.runs.schema import RunRecord

MOST_DOTS = 40


def ablation_report(record: RunRecord, sheet: Sheet, table: pd.DataFrame) -> Report:
    best = table.dropna(subset="u").sort_values("u")[:MOST_DOTS]
    figures = [Figure("Errors and tests", sheet.key, header=HEADER, rows=sheet.rows, wide=True)]
    if len(best):
        chart = charts.chart(charts.dots(best["u"], best["u_sd"]), wide=True, height=0.9 + 0.33 * len(best))
        figures.insert(
            0, Figure("U, lowest first", "With one deviation over the seeds. Left of the dashes beats naive.", chart)
        )
    used = table["hindsight"][table["hindsight"] != ""] if "hindsight" in table else pd.Series()
    warnings = [
        f"{', '.join(own.index)} {kind}. No real forecast could have had such errors."
        for kind, own in used.groupby(used)
    ]
    sections = {"Comparison": figures, "How the base was made": outlook.making_figures(record.spec, {})}
    return Report.of(
        Page(
            f"{record.spec['name']}: ablation", sheet.title, sheet.findings, sections, warnings, notices=record.notices
        )
    )
