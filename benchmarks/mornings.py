"""Replays the desk's mornings on the real files, cut day by day, and counts how often real moves look like typos."""

import shutil
import warnings

import numpy as np
import pandas as pd
from common import EXAMPLES, OUT, data, show

import freight
from freight.core.commands.forecast.jumps import is_jump, quote_jumps
from freight.core.sources.read import read_histories
from freight.core.spec.keys import Spec

FIT, LAST = "2023-11-30", "2024-02-29"
FOLDER = (OUT / "mornings").resolve()
NUMBERS = ("forecast", "lower_80", "upper_80", "lower_95", "upper_95")
CLASSES = ("capesize", "panamax", "supramax")
FILES = {f"{name}.path": f"prices/{name}_rate.csv" for name in CLASSES} | {"bdi.path": "prices/bdi.csv"}
FILES |= {f"{name}.curve": f"curves/{name}.csv" for name in CLASSES}
FIRST_YEARS = {"capesize_rate": 2016, "panamax_rate": 2016, "supramax_rate": 2016, "bdi": 2010}
FIRST_YEARS |= {"dirty_tanker_index": 2012, "suezmax_earnings": 2012, "wti": 2012, "iron_ore_daily": 2012}
FIRST_YEARS |= {"scfi_weekly": 2013, "grain_freight_weekly": 2008, "iron_ore_monthly": 2008}


def cut_files(day: str) -> dict[str, str]:
    """Writes the files as they stood on that day, and returns the changes that point the spec at them."""
    for key, name in FILES.items():
        header, *rows = data(name).read_text().splitlines(keepends=True)
        (FOLDER / f"{key}.csv").write_text("".join([header, *(row for row in rows if row[:10] <= day)]))
    return {f"data.targets.{key}": str(FOLDER / f"{key}.csv") for key in FILES}


def replay() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    days = pd.read_csv(data("prices/bdi.csv"))["date"]
    backtest = {"backtest.start": days[days <= FIT].iloc[-251]}  # so that its second fit is the live model's
    run = freight.run(EXAMPLES / "desk.yaml", FOLDER / "run", cut_files(FIT) | backtest)
    whole = freight.run(EXAMPLES / "desk.yaml", FOLDER / "whole", backtest)
    mornings, alarms, steps, contracts, unexplained = days[days.between(FIT, LAST)], 0, [], [], []
    for day in mornings:
        cut_files(day)
        today = run.forecast(day)
        alarms += len(today.alarms)
        steps.append(today.next)
        contracts.append(today.averages.query("remaining > 0").assign(origin=pd.Timestamp(day)))
        if day > FIT:
            changes = today.averages.set_index(["series", "contract"])["change"].dropna()
            unexplained.append(
                (changes - today.causes.groupby(["series", "contract"])["change"].sum()).abs().max(skipna=False)
            )

    def largest_difference(live: list[pd.DataFrame], tested: pd.DataFrame, key: str) -> float:
        both = pd.concat(live).merge(tested.query("model == 'desk'"), "left", ["series", "origin", key])
        return float(np.max([(both[f"{name}_x"] / both[f"{name}_y"] - 1).abs() for name in NUMBERS]))

    differences = (
        largest_difference(steps, whole.forecasts, "step"),
        largest_difference(contracts, whole.contracts, "tenor"),
    )
    header = ["mornings", "alarms", "steps against the backtest", "contracts", "change that no cause explains"]
    show(
        "The replay", header, [[len(mornings), alarms, *(f"{own:.1e}" for own in (*differences, np.max(unexplained)))]]
    )


def false_alarms() -> None:
    rows = []
    for name, year in FIRST_YEARS.items():
        spec = {
            "data": {"target": data(f"prices/{name}.csv")},
            "backtest": {"start": f"{year}-01-01", "horizon": 1, "refit": 250},
        }
        run = freight.run(spec, FOLDER / "jumps")
        made = run.forecasts.query("model == 'spec'")
        before = run.series.set_index("date")["target"][made["origin"]].to_numpy()
        count = int(is_jump(made["actual"].to_numpy(), before, made).sum())
        years = (made["origin"].max() - made["origin"].min()).days / 365.25
        rows.append([name, f"{years:.0f}", count, f"{count / years:.1f}"])
    for name in CLASSES:
        source = {"path": data(f"prices/{name}_rate.csv"), "curve": data(f"curves/{name}.csv")}
        (history,) = read_histories(Spec(name=name, data={"target": source}), np.datetime64("today"), {}).values()
        curve, since = history.curve, history.target.dates[0]
        count = len({jump.date for jump in quote_jumps(curve, history.target, since, ())})
        years = (curve.dates[-1] - max(curve.dates[0], history.target.dates[0])).astype(int) / 365.25
        rows.append([f"{name} quotes", f"{years:.0f}", count, f"{count / years:.1f}"])
    show("Real moves that would need `accept`", ["series", "years", "alarms", "a year"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", freight.Notice)
    replay()
    false_alarms()
