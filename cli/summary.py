"""A run's closing tables."""

import pandas as pd

from freight.cli.terminal import decimals_for, number, say, show_table
from freight.core.run import Run


def show_run(run: Run) -> None:
    origins = run.forecasts["origin"].drop_duplicates()
    say(f"{run.name}: backtest on {len(origins):,} origins, {origins.min():%Y-%m-%d} to {origins.max():%Y-%m-%d}")
    ours, naive, ar = (run.metrics[run.metrics["model"] == model] for model in (run.name, "naive", "ar"))
    decimals = decimals_for(naive["rmse"].max())
    show_table(
        ["step", "RMSE", "naive RMSE", "ar RMSE", "U", "ar U"],
        zip(
            map(str, ours["step"]),
            *([number(rmse, decimals) for rmse in model["rmse"]] for model in (ours, naive, ar)),
            *(map(number, model["u"]) for model in (ours, ar)),
            strict=True,
        ),
    )
    show_next(run.next)
    first_steps = run.parts[run.parts["step"] == 1].iloc[:-1, 2:]
    for name, share in (first_steps != 0).mean().items():
        if share < 1:
            say(f"At {share:.0%} of the origins, step 1 has a part from {name}.")
    say("U is the error over the naive forecast's: below 1 is better.")
    for sentence in run.verdict:
        say(sentence)
    say(f"Saved in {run.folder}")


def show_next(rows: pd.DataFrame) -> None:
    say(f"Forecast from {rows['origin'].iloc[0]:%Y-%m-%d}")
    decimals = decimals_for(rows["forecast"].abs().max())
    show_table(
        ["date", "step", "forecast"],
        (
            [f"{row['date']:%Y-%m-%d}", str(row["step"]), number(row["forecast"], decimals)]
            for _, row in rows.iterrows()
        ),
    )
