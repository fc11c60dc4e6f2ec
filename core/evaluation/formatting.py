"""Numbers as tables and sentences show them. One that is undefined is left empty."""

import math

import pandas as pd


def number(value: float, decimals: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:,.{decimals}f}"


def decimals_for(size: float) -> int:
    """Enough to show four digits of numbers of this size."""
    return max(0, 3 - math.floor(math.log10(size))) if size > 0 else 2


def p_cell(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p)


def p_text(p: float) -> str:
    return "too few origins to test" if math.isnan(p) else f"p {'' if p < 0.001 else '= '}{p_cell(p)}"


def interval_cells(rows: pd.DataFrame) -> list[list[str]]:
    """Each row's forecast, 80% interval and 95% interval."""
    decimals = decimals_for(rows["forecast"].abs().max())
    return [
        [
            number(row["forecast"], decimals),
            *(" to ".join(number(row[f"{end}_{level}"], decimals) for end in ("lower", "upper")) for level in (80, 95)),
        ]
        for _, row in rows.iterrows()
    ]
