"""Numbers as tables and sentences show them. One that is undefined is left empty."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Table = tuple[list[str], list[list[str]]]  # a header, and rows of cells


def number(value: float, decimals: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:,.{decimals}f}"


def signed(change: float, decimals: int) -> str:
    """With its sign, unless it rounds to zero."""
    if math.isnan(change):
        return ""
    sign = "+" if round(change, decimals) else ""
    return f"{change:{sign}z,.{decimals}f}"


def decimals_for(size: float) -> int:
    """Enough to show four digits of numbers of this size."""
    return max(0, 3 - math.floor(math.log10(size))) if size > 0 else 2


def p_cell(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p)


def p_text(p: float) -> str:
    if math.isnan(p):
        return "too few origins to test"
    return "p < 0.001" if p < 0.001 else f"p = {number(p)}"


def plural(noun: str, count: int) -> str:
    return f"{noun}s" if count > 1 else noun


def listed(items: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def steps_text(steps: list[int]) -> str:
    """Such as "steps 1 to 3, 7"."""
    runs = [[step for _, step in run] for _, run in groupby(enumerate(steps), lambda pair: pair[1] - pair[0])]
    spans = (f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
    return f"{plural('step', len(steps))} {', '.join(spans)}"


def levels_of(columns: Iterable[object]) -> list[float]:
    """The levels of the intervals among these columns, such as 80 for "lower_80". A rival's may be 97.5."""
    written = (name.removeprefix("lower_") for name in map(str, columns) if name.startswith("lower_"))
    return [int(level) if level.isdigit() else float(level) for level in written]


def main_level(columns: Iterable[object]) -> int:
    """The level of a run's to show where there is room for one interval only."""
    return int(min(levels_of(columns), key=lambda level: abs(level - 80)))


def next_table(rows: "pd.DataFrame") -> Table:
    def cells(of_target: "pd.DataFrame") -> list[list[str]]:
        return [
            [f"{date:%Y-%m-%d}", *row] for date, row in zip(of_target["date"], _with_intervals(of_target), strict=True)
        ]

    return _by_series(["date", *_interval_header(rows)], rows, cells)


def averages_table(averages: "pd.DataFrame") -> Table:
    """A settled contract has its average and no intervals, so that nobody takes it for a forecast."""
    quoted = "quote" in averages and averages["quote"].notna().any()

    def cells(of_target: "pd.DataFrame") -> Iterator[list[str]]:
        decimals = decimals_for(of_target["forecast"].abs().max())
        for (_, row), shown in zip(of_target.iterrows(), _with_intervals(of_target), strict=True):
            name, count = row.get("contract", row["month"]), row["published"] + row["remaining"]
            market = _against_quote(row, decimals) if quoted else []
            if "change" in averages:  # as in the note: between the two forecasts as they are shown
                market.append(signed(round(row["forecast"], decimals) - round(row["previous"], decimals), decimals))
            if row["remaining"]:
                yield [f"{name} ({row['published']} of {count} in)", *shown, *market]
            else:
                yield [f"{name} (settled)", shown[0], *[""] * (len(shown) - 1), *market]

    market = ["quote", "quoted", "gap", "chance above"] if quoted else []
    market += ["change"] if "change" in averages else []
    return _by_series(["average of", *_interval_header(averages), *market], averages, cells)


def _against_quote(row: "pd.Series[Any]", decimals: int) -> list[str]:
    if math.isnan(row["quote"]):
        return ["", "", "", ""]
    quote = [number(row["quote"], decimals), f"{row['quoted']:%Y-%m-%d}"]
    return [*quote, signed(row["gap"], decimals), "" if math.isnan(row["gap"]) else chance_text(row["chance_above"])]


def chance_text(chance: float) -> str:
    if chance < 0.01:
        return "under 1%"
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"


def contracts_table(metrics: "pd.DataFrame", model: str) -> Table:
    """From contract_metrics.csv: how the model did on each tenor."""
    levels = covered_levels(metrics)

    def cells(of_target: "pd.DataFrame") -> Iterator[list[str]]:
        decimals, ar = (
            decimals_for(of_target["rmse"].max()),
            of_target[of_target["model"] == "ar"].set_index("tenor")["u"],
        )
        for _, row in of_target[of_target["model"] == model].iterrows():
            errors = number(row["rmse"], decimals), number(row["u"]), number(ar[row["tenor"]])
            covered = (f"{row[f'coverage_{level}']:.0%}" for level in levels)
            yield [row["tenor"], f"{row['origins']:,}", *errors, p_cell(row["p_naive"]), p_cell(row["p_ar"]), *covered]

    header = ["tenor", "origins", "RMSE", "U", "ar U", "p against naive", "p against ar"]
    return _by_series([*header, *(f"in {level}%" for level in levels)], metrics, cells)


def quotes_table(metrics: "pd.DataFrame", model: str) -> Table:
    """From contract_metrics.csv: how the model did against the market. It has no rows where there was no quote."""

    def cells(of_target: "pd.DataFrame") -> Iterator[list[str]]:
        for _, row in of_target[(of_target["model"] == model) & of_target["u_curve"].notna()].iterrows():
            sides = ["", "", ""]
            if row["sides_taken"]:
                sides = [f"{row['right_side']:.0%}", f"{row['right_by_chance']:.0%}", p_cell(row["p_side"])]
            errors = number(row["u_curve"]), p_cell(row["p_curve"])
            yield [row["tenor"], *errors, number(row["sides_taken"], 0), *sides]

    header = ["tenor", "error over the quote's", "p of that", "sides taken", "right side", "by chance", "p of the side"]
    return _by_series(header, metrics, cells)


def targets_table(metrics: "pd.DataFrame", model: str, origins: "pd.Series[int]") -> Table:
    """From metrics.csv: a row for each of several targets, with its means over the steps."""
    means = metrics[metrics["step"] == "mean"]
    rivals = [name for name in means["model"].unique() if name not in (model, "naive")]
    levels = covered_levels(metrics)

    def cells(of_target: "pd.DataFrame") -> list[list[str]]:
        ratios, row = of_target.set_index("model")["u"], of_target[of_target["model"] == model].iloc[0]
        errors = (
            number(row["rmse"], decimals_for(row["rmse"])),
            *(number(ratios.get(name, math.nan)) for name in (model, *rivals)),
        )
        return [[f"{origins[row['series']]:,}", *errors, *(f"{row[f'coverage_{level}']:.0%}" for level in levels)]]

    header = ["origins", "RMSE", "U", *(f"{name} U" for name in rivals), *(f"in {level}%" for level in levels)]
    return _by_series(header, means, cells)


def covered_levels(metrics: "pd.DataFrame") -> list[str]:
    return [name.removeprefix("coverage_") for name in metrics.columns if name.startswith("coverage_")]


def _by_series(
    header: list[str], rows: "pd.DataFrame", cells: Callable[["pd.DataFrame"], Iterable[list[str]]]
) -> Table:
    """Where the rows are of several targets, each has its own decimals, and its name in a first column."""
    if "series" not in rows:
        return header, list(cells(rows))
    named = [[str(name), *row] for name, of_target in rows.groupby("series", sort=False) for row in cells(of_target)]
    return ["series", *header], named


def interval_text(row: "pd.Series[float]", level: float, decimals: int) -> str:
    return " to ".join(number(row[f"{end}_{level}"], decimals) for end in ("lower", "upper"))


def _interval_header(rows: "pd.DataFrame") -> list[str]:
    return ["forecast", *(f"{level}% interval" for level in levels_of(rows))]


def _with_intervals(rows: "pd.DataFrame") -> list[list[str]]:
    decimals, levels = decimals_for(rows["forecast"].abs().max()), levels_of(rows)
    return [
        [number(row["forecast"], decimals), *(interval_text(row, level, decimals) for level in levels)]
        for _, row in rows.iterrows()
    ]
