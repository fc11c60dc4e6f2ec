"""The columns in which both the page and the terminal show a run's tables.

Where the rows are of several targets, each has its own decimals, and its name in a first column.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from freight.core.contract.views import CURVE, VIEW
from freight.core.evaluation.formatting import levels_of
from freight.core.evaluation.verdict import quoted_rows
from freight.core.report.document import Block, Column, Table
from freight.core.report.formats import (
    Row,
    chance_text,
    day_text,
    decimals_for,
    interval_text,
    number,
    p_cell,
    percent,
    shown_change,
    signed,
    whole,
)
from freight.core.runs.schema import Json


def next_columns(coming: pd.DataFrame) -> list[Column]:
    return [*_series(coming), Column("date", coming["date"], day_text, text=True), *_forecasts(coming)]


def averages_columns(averages: pd.DataFrame) -> list[Column]:
    if averages.empty:
        return []
    rows = _rows(averages, "forecast")
    columns = [*_series(averages), Column("average of", rows, _contract, text=True), *_forecasts(averages)]
    if "quote" in averages and averages["quote"].notna().any():
        columns += [
            Column("quote", rows, _amount("quote")),
            Column("quoted", rows, lambda row: "" if math.isnan(row["quote"]) else day_text(row["quoted"])),
            Column("gap", rows, lambda row: signed(row["gap"], row["decimals"])),
            Column("chance above", averages["chance_above"].where(averages["gap"].notna()), chance_text),
        ]
    if VIEW in averages and averages[VIEW].notna().any():
        columns += [
            Column(VIEW, rows, _amount(VIEW)),
            Column("viewed", rows, lambda row: "" if math.isnan(row[VIEW]) else day_text(row["viewed"])),
        ]
    if "change" in averages:
        columns.append(Column("change", rows, lambda row: signed(shown_change(row, row["decimals"]), row["decimals"])))
    return columns


def _contract(row: Row) -> str:
    state = f"{row['published']} of {row['published'] + row['remaining']} in" if row["remaining"] else "settled"
    return f"{row['contract']} ({state}{', untested' if row.get('untested') else ''})"


def _forecasts(table: pd.DataFrame) -> list[Column]:
    """A settled contract has its average and no intervals, so that nobody takes it for a forecast."""
    rows = _rows(table, "forecast")

    def interval(level: float) -> Column:
        cells = ["" if row.get("remaining") == 0 else interval_text(row, level, row["decimals"]) for row in rows]
        return Column(f"{level}% interval", cells)

    return [Column("forecast", rows, _amount("forecast")), *map(interval, levels_of(table))]


def steps_columns(metrics: pd.DataFrame, spec: Json) -> list[Column]:
    """From one target's metrics.csv."""
    ours, rivals = _beside(metrics, spec["name"], "step", but=[CURVE])
    decimals = decimals_for(rivals["naive"]["rmse"].max())

    def errors(heading: str, rows: pd.DataFrame) -> Column:
        return Column(heading, rows["rmse"], lambda error: number(error, decimals))

    return [
        Column("step", ours["step"], str, text=True),
        errors("RMSE", ours),
        *(errors(f"{name} RMSE", rows) for name, rows in rivals.items()),
        *_ratios(ours, rivals),
        *_last_scores(ours, spec),
    ]


def targets_columns(metrics: pd.DataFrame, spec: Json, origins: Mapping[str, int]) -> list[Column]:
    """From metrics.csv: a row for each of several targets, with its means over the steps."""
    ours, rivals = _beside(metrics[metrics["step"] == "mean"], spec["name"], "step", but=[])
    return [
        *_series(ours),
        Column("origins", ours["series"].map(origins), whole),
        Column("RMSE", _rows(ours, "rmse"), _amount("rmse")),
        *_ratios(ours, rivals),
        *_last_scores(ours, spec),
    ]


def contracts_columns(metrics: pd.DataFrame, spec: Json) -> list[Column]:
    """From contract_metrics.csv: how the model did on each tenor."""
    if metrics.empty:
        return []
    ours, rivals = _beside(metrics, spec["name"], "tenor", but=[CURVE, VIEW])
    return [
        *_series(ours),
        Column("tenor", ours["tenor"], text=True),
        Column("origins", ours["origins"], whole),
        Column("RMSE", [row for row in _rows(metrics, "rmse") if row["model"] == spec["name"]], _amount("rmse")),
        *_ratios(ours, rivals),
        *(Column(f"p against {name}", ours[f"p_{name}"], p_cell) for name in rivals),
        *_last_scores(ours, spec),
    ]


def quotes_columns(metrics: pd.DataFrame, spec: Json) -> list[Column]:
    """From contract_metrics.csv: how the model did against the market, where there were quotes."""
    if (ours := quoted_rows(spec["name"], metrics)).empty:
        return []
    sides = ours[ours["sides_taken"] > 0].reindex(ours.index, columns=["right_side", "right_by_chance", "p_side"])
    return [
        *_series(ours),
        Column("tenor", ours["tenor"], text=True),
        *_over_the_quotes(ours),
        Column("sides taken", ours["sides_taken"], whole),
        Column("right side", sides["right_side"], percent),
        Column("by chance", sides["right_by_chance"], percent),
        Column("p of the side", sides["p_side"], p_cell),
    ]


def views_columns(metrics: pd.DataFrame, spec: Json) -> list[Column]:
    """From contract_metrics.csv: how the desk's view did, with each rival on the origins that both have."""
    if metrics.empty or not (metrics["model"] == VIEW).any():
        return []
    views, rivals = _beside(metrics, VIEW, "tenor", but=[])
    return [
        *_series(views),
        Column("tenor", views["tenor"], text=True),
        Column("origins with a view", views["origins"], whole),
        Column("its error over the model's", 1 / rivals[spec["name"]]["u_view"].to_numpy(), number),
        Column("p of that", rivals[spec["name"]]["p_view"], p_cell),
        *(_over_the_quotes(views) if views["u_curve"].notna().any() else ()),
        *metric_columns(views, spec),
    ]


def pooled_columns(pooled: pd.DataFrame, spec: Json) -> list[Column]:
    """From pooled.csv: how the model did against the market, over all targets together."""
    if pooled.empty:
        return []
    return [
        Column("tenor", pooled["tenor"], text=True),
        Column("targets", pooled["targets"], whole),
        Column("origins", pooled["origins"], whole),
        *_over_the_quotes(pooled),
        *metric_columns(pooled, spec),
    ]


def _over_the_quotes(rows: pd.DataFrame) -> list[Column]:
    return [Column("error over the quote's", rows["u_curve"], number), Column("p of that", rows["p_curve"], p_cell)]


def covered_levels(metrics: pd.DataFrame) -> list[str]:
    return [name.removeprefix("coverage_") for name in metrics.columns if name.startswith("coverage_")]


def metric_columns(scores: pd.DataFrame, spec: Json) -> list[Column]:
    """Of the run's metric plugins. A pooled table has only those that are tested."""
    names = (metric["name"] or metric["use"] for metric in spec["backtest"]["metrics"])
    by_metric = (metric_cells(scores, name).items() for name in names if name in scores)
    return [Column(heading, cells.tolist()) for of_metric in by_metric for heading, cells in of_metric]


def metric_cells(scores: pd.DataFrame, name: str) -> dict[str, "pd.Series[str]"]:
    """By heading: a metric's values, with their count and test if it has one. Nothing where it has no value."""
    if (values := scores[name]).isna().all():
        return {}
    decimals = decimals_for(values[np.isfinite(values)].abs().max())
    cells = {name: values.map(lambda value: number(value, decimals))}
    if f"n_{name}" in scores and f"p_{name}" in scores:
        cells[f"n of {name}"] = scores[f"n_{name}"].where(values.notna()).map(whole)
        cells[f"p of {name}"] = scores[f"p_{name}"].map(p_cell)
    return cells


def _last_scores(ours: pd.DataFrame, spec: Json) -> list[Column]:
    """Those that end the tables by step, by target and by tenor alike."""
    coverage = [Column(f"in {level}%", ours[f"coverage_{level}"], percent) for level in covered_levels(ours)]
    return [*coverage, *metric_columns(ours, spec)]


def _ratios(ours: pd.DataFrame, rivals: Mapping[str, pd.DataFrame]) -> list[Column]:
    others = (Column(f"{name} U", rows["u"], number) for name, rows in rivals.items() if name != "naive")
    return [Column("U", ours["u"], number), *others]


def _beside(metrics: pd.DataFrame, model: str, by: str, but: list[str]) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The model's rows, and each baseline's in the same order, with an empty one where it has none."""
    by_model = {str(name): rows for name, rows in metrics.groupby("model", sort=False)}
    ours, keys = by_model.pop(model), ["series", by]
    return ours, {name: ours[keys].merge(rows, "left", keys) for name, rows in by_model.items() if name not in but}


def _series(table: pd.DataFrame) -> list[Column]:
    """A column that can hold only one value tells nothing."""
    return [Column("series", table["series"], str, text=True)] if len(table["series"].cat.categories) > 1 else []


def _rows(table: pd.DataFrame, key: str) -> list[Row]:
    """Each with the `decimals` that suit its target's largest value in that column."""
    largest = table[key].abs().groupby(table["series"], observed=True).transform("max")
    return list(table.assign(decimals=largest.map(decimals_for)).to_dict("records"))


def _amount(key: str) -> Callable[[Row], str]:
    return lambda row: number(row[key], row["decimals"])


def forecast_summary(coming: pd.DataFrame, averages: pd.DataFrame) -> list[Block]:
    """For the terminal. Of several targets, it has only each one's last step."""
    if coming.empty:
        return []
    shown = coming.groupby("series", sort=False, observed=True).tail(1) if _series(coming) else coming
    title = f"Forecast from {day_text(coming['origin'].max())}"
    return [Table(next_columns(shown), title), Table(averages_columns(averages))]
