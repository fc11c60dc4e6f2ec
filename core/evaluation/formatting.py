"""Numbers as tables and sentences show them. One that is undefined is left empty."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

BANDS = ("forecast", "80% interval", "95% interval")


def number(value: float, decimals: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:,.{decimals}f}"


def decimals_for(size: float) -> int:
    """Enough to show four digits of numbers of this size."""
    return max(0, 3 - math.floor(math.log10(size))) if size > 0 else 2


def p_cell(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p)


def p_text(p: float) -> str:
    return "too few origins to test" if math.isnan(p) else f"p {'' if p < 0.001 else '= '}{p_cell(p)}"


def interval_cells(rows: "pd.DataFrame") -> list[list[str]]:
    """Each row's forecast, 80% interval and 95% interval."""
    decimals = decimals_for(rows["forecast"].abs().max())
    return [
        [
            number(row["forecast"], decimals),
            *(" to ".join(number(row[f"{end}_{level}"], decimals) for end in ("lower", "upper")) for level in (80, 95)),
        ]
        for _, row in rows.iterrows()
    ]


def next_table(rows: "pd.DataFrame") -> list[list[str]]:
    return [[f"{date:%Y-%m-%d}", *cells] for date, cells in zip(rows["date"], interval_cells(rows), strict=True)]


def averages_table(averages: "pd.DataFrame") -> list[list[str]]:
    months = (
        f"{row['month']} ({row['published']} of {row['published'] + row['remaining']} in)"
        for _, row in averages.iterrows()
    )
    return [[month, *cells] for month, cells in zip(months, interval_cells(averages), strict=True)]
