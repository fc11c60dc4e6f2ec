"""Numbers as tables and sentences show them. One that is undefined is left empty."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

Table = tuple[list[str], list[list[str]]]  # a header, and rows of cells


def number(value: float, decimals: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:,.{decimals}f}"


def decimals_for(size: float) -> int:
    """Enough to show four digits of numbers of this size."""
    return max(0, 3 - math.floor(math.log10(size))) if size > 0 else 2


def p_cell(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p)


def p_text(p: float) -> str:
    return "too few origins to test" if math.isnan(p) else f"p {'' if p < 0.001 else '= '}{p_cell(p)}"


def levels_of(columns: Iterable[object]) -> list[int]:
    """Those of the intervals among these columns."""
    return [int(name.removeprefix("lower_")) for name in map(str, columns) if name.startswith("lower_")]


def main_level(columns: Iterable[object]) -> int:
    """The one to show where there is room for one only."""
    return min(levels_of(columns), key=lambda level: abs(level - 80))


def next_table(rows: "pd.DataFrame") -> Table:
    header, cells = _with_intervals(rows)
    return ["date", *header], [[f"{date:%Y-%m-%d}", *own] for date, own in zip(rows["date"], cells, strict=True)]


def averages_table(averages: "pd.DataFrame") -> Table:
    """A settled contract has its average and no intervals, so that nobody takes it for a forecast."""
    header, cells = _with_intervals(averages)
    rows = []
    for (_, row), own in zip(averages.iterrows(), cells, strict=True):
        name, count = row.get("contract", row["month"]), row["published"] + row["remaining"]
        if row["remaining"]:
            rows.append([f"{name} ({row['published']} of {count} in)", *own])
        else:
            rows.append([f"{name} (settled)", own[0], *[""] * (len(own) - 1)])
    return ["average of", *header], rows


def contracts_table(metrics: "pd.DataFrame", model: str) -> Table:
    """From contract_metrics.csv: how the model did on each tenor."""
    levels = [name.removeprefix("coverage_") for name in metrics.columns if name.startswith("coverage_")]
    decimals, ar = decimals_for(metrics["rmse"].max()), metrics[metrics["model"] == "ar"].set_index("tenor")["u"]
    header = ["tenor", "origins", "RMSE", "U", "ar U", "p against naive", "p against ar"]
    return [*header, *(f"in {level}%" for level in levels)], [
        [
            row["tenor"],
            f"{row['origins']:,}",
            number(row["rmse"], decimals),
            number(row["u"]),
            number(ar[row["tenor"]]),
            p_cell(row["p_naive"]),
            p_cell(row["p_ar"]),
            *(f"{row[f'coverage_{level}']:.0%}" for level in levels),
        ]
        for _, row in metrics[metrics["model"] == model].iterrows()
    ]


def interval_text(row: "pd.Series[float]", level: int, decimals: int) -> str:
    return " to ".join(number(row[f"{end}_{level}"], decimals) for end in ("lower", "upper"))


def _with_intervals(rows: "pd.DataFrame") -> Table:
    decimals, levels = decimals_for(rows["forecast"].abs().max()), levels_of(rows)
    return ["forecast", *(f"{level}% interval" for level in levels)], [
        [number(row["forecast"], decimals), *(interval_text(row, level, decimals) for level in levels)]
        for _, row in rows.iterrows()
    ]
