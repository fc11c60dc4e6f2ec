"""A run's closing tables."""

from typing import TYPE_CHECKING

import pandas as pd

from freight.cli.terminal import say, show_table
from freight.core.api import (
    averages_table,
    contracts_table,
    decimals_for,
    levels_of,
    next_table,
    number,
    quotes_table,
    targets_table,
)

if TYPE_CHECKING:
    from freight.core.api import Comparison, Run


def show_comparison(comparison: "Comparison") -> None:
    for sheet in comparison.summary:
        _show(list(sheet.header), [list(row) for row in sheet.rows], sheet.title)
        say(f"{sheet.note}\n")
    for sentence in comparison.verdict:
        say(sentence)
    say(f"Saved in {comparison.folder}. Open {comparison.folder / 'report.html'}")


def show_run(run: "Run") -> None:
    origins = run.forecasts["origin"].drop_duplicates()
    span = f"{origins.min():%Y-%m-%d} to {origins.max():%Y-%m-%d}"
    if "series" in run.metrics:
        counts = run.forecasts.groupby("series")["origin"].nunique()
        say(f"{run.name}: backtest of {len(counts):,} targets, {span}")
        _show(*targets_table(run.metrics, run.name, counts))
    else:
        say(f"{run.name}: backtest on {len(origins):,} origins, {span}")
        _show_steps(run)
    if not run.contract_metrics.empty:
        _show(*contracts_table(run.contract_metrics, run.name), "The contracts' averages")
        _show(*quotes_table(run.contract_metrics, run.name), "The same against the market's quotes")
    if not run.next.empty:
        show_next(run.next, run.averages)
    say("U is the error over the naive forecast's: below 1 is better.")
    each = tuple(f"{name}: " for name in run.metrics.get("series", pd.Series()).unique())
    for sentence in (sentence for sentence in run.verdict if not sentence.startswith(each)):
        say(sentence)
    if each:
        say("The verdict on each target is in the report and in run.json.")
    say(f"Saved in {run.folder}. Open {run.folder / 'report.html'}")


def _show_steps(run: "Run") -> None:
    ours, naive, ar = (run.metrics[run.metrics["model"] == model] for model in (run.name, "naive", "ar"))
    decimals, levels = decimals_for(naive["rmse"].max()), levels_of(run.forecasts)
    show_table(
        ["step", "RMSE", "naive RMSE", "ar RMSE", "U", "ar U", *(f"in {level}%" for level in levels)],
        zip(
            map(str, ours["step"]),
            *([number(rmse, decimals) for rmse in model["rmse"]] for model in (ours, naive, ar)),
            *(map(number, model["u"]) for model in (ours, ar)),
            *([f"{share:.0%}" for share in ours[f"coverage_{level}"]] for level in levels),
            strict=True,
        ),
    )


def show_next(rows: pd.DataFrame, averages: pd.DataFrame) -> None:
    """Of several targets, only each one's last step."""
    say(f"Forecast from {rows['origin'].max():%Y-%m-%d}")
    _show(*next_table(rows.groupby("series", sort=False).tail(1) if "series" in rows else rows))
    if not averages.empty:
        _show(*averages_table(averages))


def _show(header: list[str], rows: list[list[str]], title: str = "") -> None:
    if rows and title:
        say(title)
    if rows:
        show_table(header, rows, text_columns=1 + (header[0] == "series" and header[1] != "origins"))
