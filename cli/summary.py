"""A run's closing tables."""

from typing import TYPE_CHECKING

import pandas as pd

from freight.cli.terminal import say, show_table
from freight.core.api import averages_table, contracts_table, decimals_for, levels_of, next_table, number

if TYPE_CHECKING:
    from freight.core.api import Run


def show_run(run: "Run") -> None:
    origins = run.forecasts["origin"].drop_duplicates()
    say(f"{run.name}: backtest on {len(origins):,} origins, {origins.min():%Y-%m-%d} to {origins.max():%Y-%m-%d}")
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
    if not run.contract_metrics.empty:
        show_table(*contracts_table(run.contract_metrics, run.name))
    if not run.next.empty:
        show_next(run.next, run.averages)
    say("U is the error over the naive forecast's: below 1 is better.")
    for sentence in run.verdict:
        say(sentence)
    say(f"Saved in {run.folder}. Open {run.folder / 'report.html'}")


def show_next(rows: pd.DataFrame, averages: pd.DataFrame) -> None:
    say(f"Forecast from {rows['origin'].iloc[0]:%Y-%m-%d}")
    show_table(*next_table(rows))
    if not averages.empty:
        show_table(*averages_table(averages))
