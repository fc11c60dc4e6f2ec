"""A run's closing tables."""

from typing import TYPE_CHECKING

import pandas as pd

from freight.cli.terminal import say, show_table
from freight.core.api import BANDS, averages_table, decimals_for, next_table, number

if TYPE_CHECKING:
    from freight.core.api import Run


def show_run(run: "Run") -> None:
    origins = run.forecasts["origin"].drop_duplicates()
    say(f"{run.name}: backtest on {len(origins):,} origins, {origins.min():%Y-%m-%d} to {origins.max():%Y-%m-%d}")
    ours, naive, ar = (run.metrics[run.metrics["model"] == model] for model in (run.name, "naive", "ar"))
    decimals = decimals_for(naive["rmse"].max())
    show_table(
        ["step", "RMSE", "naive RMSE", "ar RMSE", "U", "ar U", "in 80%", "in 95%"],
        zip(
            map(str, ours["step"]),
            *([number(rmse, decimals) for rmse in model["rmse"]] for model in (ours, naive, ar)),
            *(map(number, model["u"]) for model in (ours, ar)),
            *([f"{share:.0%}" for share in ours[column]] for column in ("coverage_80", "coverage_95")),
            strict=True,
        ),
    )
    if not run.next.empty:
        show_next(run.next, run.averages)
    say("U is the error over the naive forecast's: below 1 is better.")
    for sentence in run.verdict:
        say(sentence)
    say(f"Saved in {run.folder}. Open {run.folder / 'report.html'}")


def show_next(rows: pd.DataFrame, averages: pd.DataFrame) -> None:
    say(f"Forecast from {rows['origin'].iloc[0]:%Y-%m-%d}")
    show_table(["date", *BANDS], next_table(rows))
    if not averages.empty:
        show_table(["average of", *BANDS], averages_table(averages))
