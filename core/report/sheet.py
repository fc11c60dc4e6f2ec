"""An ablation's table as readers see it: cells for the terminal, Markdown and LaTeX, and notes."""

import re
from dataclasses import dataclass

import pandas as pd

from freight.core.evaluation.comparison import Comparison
from freight.core.evaluation.formatting import decimals_for, number, p_cell, p_text
from freight.core.evaluation.significance import LEVEL, SET_LEVEL
from freight.core.spec.variants import BASE

HEADER = ("variant", "RMSE", "MAE", "R²", "U", "p base", "p naive", "p ar", "p nested", "in set", "rank")
LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},  # After \\ they would be its arguments.
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "²": "$^2$",
        "\n": " ",
    }
)


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: list[list[str]]
    findings: list[str]
    key: str
    header = HEADER

    def markdown(self) -> str:
        def line(cells: "list[str] | tuple[str, ...]") -> str:
            return f"| {' | '.join(map(_markdown, cells))} |"

        table = [line(HEADER), "|:--|" + "--:|" * (len(HEADER) - 1), *map(line, self.rows)]
        notes = map(_markdown, [*self.findings, self.key])
        return "\n\n".join([_markdown(self.title), "\n".join(table), *notes]) + "\n"

    def latex(self) -> str:
        """It needs the package booktabs."""
        head, *body = (" & ".join(cell.translate(LATEX) for cell in row) + r" \\" for row in (HEADER, *self.rows))
        lines = [
            r"\begin{table}\centering\small",
            rf"\caption{{{f'{self.title} {self.key}'.translate(LATEX)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(HEADER) - 1)}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def sheet_of(title: str, comparison: Comparison, variants: int) -> Sheet:
    """The table begins with so many variants, and the baselines follow."""
    table = comparison.table
    decimals = decimals_for(table["rmse"].max())
    key = (
        "U is RMSE over the naive forecast's, with ± its deviation over seeds. p base, p naive and p ar are two-sided "
        "Diebold-Mariano tests; p nested is the Clark-West test that the larger of a variant and the base gains; each "
        f"column has Holm's adjustment. The set is the {1 - SET_LEVEL:.0%} model confidence set. Rank is the mean over "
        f"{comparison.windows} window{'s' * (comparison.windows != 1)} "
        f"(Friedman's test: {p_text(comparison.friedman)})."
    )
    rows = [_cells(str(name), row, decimals) for name, row in table.iterrows()]
    findings = [_finding(str(name), row, table.iloc[0]) for name, row in table.iloc[:variants].iterrows()]
    return Sheet(title, rows, [finding for finding in findings if finding], key)


def _cells(name: str, row: "pd.Series[float]", decimals: int) -> list[str]:
    name = f"{name}: {row['hindsight']}" if row.get("hindsight") else name
    if row["failure"]:
        return [name, "failed", *[""] * (len(HEADER) - 2)]
    inside = row["p_confidence_set"]
    return [
        name,
        *(number(row[column], decimals) for column in ("rmse", "mae")),
        number(row["r2"]),
        number(row["u"]) + (f" ± {number(row['u_sd'])}" if row["u_sd"] > 1e-12 else ""),
        *(p_cell(row[column]) for column in ("p_value", "p_naive", "p_ar", "p_clark_west")),
        "" if pd.isna(inside) else "yes" if inside > SET_LEVEL else "no",
        number(row["mean_rank"], 1),
    ]


def _finding(name: str, row: "pd.Series[float]", base: "pd.Series[float]") -> str:
    subject = f"{name}, which {row['hindsight']}," if row.get("hindsight") else name
    if row["failure"]:
        return f"{name} failed: {row['failure']}"
    if name == BASE or base["failure"]:
        return ""
    # The test is of squared errors, so they give the direction.
    clear = f"is {'better' if row['mse'] < base['mse'] else 'worse'} than"
    return (
        f"{subject} {clear if row['p_value'] < LEVEL else 'cannot be told from'} the base ({p_text(row['p_value'])})."
    )


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))
