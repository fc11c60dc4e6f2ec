"""Replays the desk's mornings on the real files, cut day by day, and counts the alarms of the check of values.

The desk gains a spread and a simulated view. Its replay leaves every morning's numbers in mornings.csv.
"""

import shutil
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from common import EXAMPLES, OUT, data, show

import freight
from freight.core.history.history import History
from freight.core.history.leaps import LONE_JUMP, find_jumps
from freight.core.sources.checks import findings_in, freezes_in
from freight.core.sources.curves.faults import quote_moves
from freight.core.sources.read import read_histories
from freight.core.sources.simulated_desk import simulate_view
from freight.core.spec.keys import Spec

FIT, LAST = "2023-11-30", "2024-02-29"
FOLDER = (OUT / "mornings").resolve()
NUMBERS = ("forecast", "lower_80", "upper_80", "lower_95", "upper_95")
CLASSES = ("capesize", "panamax", "supramax")
FILES = {f"{name}.path": f"prices/{name}_rate.csv" for name in CLASSES} | {"bdi.path": "prices/bdi.csv"}
FILES |= {f"{name}.curve": f"curves/{name}.csv" for name in CLASSES}
CURVES = {f"{name}_rate": name for name in (*CLASSES, "handysize")} | {"iron_ore_index": "iron_ore"}
TYPOS = {"×10": 10, "÷10": 0.1, "0": 0, "×1.5": 1.5, "×1.25": 1.25}
PLANTED = ("capesize_rate", "panamax_rate", "supramax_rate", "bdi", "dirty_tanker_index", "suezmax_earnings", "wti")
PLANTED += ("iron_ore_daily", "scfi_weekly", "grain_freight_weekly", "iron_ore_monthly")
TODAY = np.datetime64("today")


def cut_files(day: str) -> dict[str, str]:
    """Writes the files as they stood on that day, and returns the changes that point the spec at them."""
    for key, name in FILES.items():
        header, *rows = data(name).read_text().splitlines(keepends=True)
        (FOLDER / f"{key}.csv").write_text("".join([header, *(row for row in rows if row[:10] <= day)]))
    return {f"data.targets.{key}": str(FOLDER / f"{key}.csv") for key in FILES}


def spread_and_view() -> dict[str, object]:
    """The changes that add them. The view's file is whole from the start, so each morning must cut it."""
    simulate_view(pd.read_csv(data("curves/capesize.csv"))).to_csv(FOLDER / "view.csv", index=False)
    spread = {"label": "Capesize less Panamax", "unit": "$/day", "tracks": {"capesize": 1, "panamax": -1}}
    return {"data.targets.spread": spread, "data.targets.capesize.view": str(FOLDER / "view.csv")}


def replay() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    days = pd.read_csv(data("prices/bdi.csv"))["date"]
    backtest = {"backtest.start": days[days <= FIT].iloc[-251]}  # so that its second fit is the live model's
    added = backtest | spread_and_view()
    run = freight.run(EXAMPLES / "desk.yaml", FOLDER / "run", cut_files(FIT) | added)
    whole = freight.run(EXAMPLES / "desk.yaml", FOLDER / "whole", added)
    mornings, alarms, steps, contracts, unexplained = days[days.between(FIT, LAST)], 0, [], [], []
    for day in mornings:
        cut_files(day)
        today = run.forecast(day)
        alarms += len(today.alarms)
        steps.append(today.next.assign(exit_code=today.exit_code))
        contracts.append(today.averages.query("remaining > 0").assign(origin=pd.Timestamp(day)))
        if day > FIT:
            changes = today.averages.set_index(["series", "contract"])["change"].dropna()
            unexplained.append(
                (changes - today.causes.groupby(["series", "contract"])["change"].sum()).abs().max(skipna=False)
            )
    pd.concat([*steps, *contracts]).to_csv(FOLDER / "mornings.csv", index=False)

    def largest_difference(live: pd.DataFrame, tested: pd.DataFrame, key: str, names: Sequence[str] = NUMBERS) -> float:
        """As a share of the series' mean size, since a spread crosses zero."""
        both = live.merge(tested, "left", ["series", "origin", key])
        size = both["forecast_y"].abs().groupby(both["series"]).transform("mean")
        return float(np.max([(both[f"{name}_x"] - both[f"{name}_y"]).abs() / size for name in names]))

    averages = pd.concat(contracts)
    views = averages.assign(forecast=averages["view"]).query("series == 'capesize'")
    differences = (
        largest_difference(pd.concat(steps), whole.forecasts.query("model == 'desk'"), "step"),
        largest_difference(averages, whole.contracts.query("model == 'desk'"), "tenor"),
        largest_difference(views, whole.contracts.query("model == 'view'"), "tenor", ["forecast"]),
    )
    header = ["mornings", "alarms", "steps against the backtest", "contracts", "views", "change that no cause explains"]
    show(
        "The replay",
        header,
        [[len(mornings), alarms, *(f"{difference:.1e}" for difference in (*differences, np.max(unexplained)))]],
    )


def read(name: str, curve: str | None = None) -> tuple[Spec, History]:
    source = {"path": data(f"prices/{name}.csv"), "curve": curve and data(f"curves/{curve}.csv")}
    spec = Spec(name=name, data={"target": source | ({"released": "realtime_start"} if "revisions" in name else {})})
    return spec, read_histories(spec, TODAY, {})["target"]


def named(spec: Spec, history: History) -> set[object]:
    return {suspect.date for finding in findings_in(spec, history, TODAY) for suspect in finding.suspects}


def rows_at_risk(history: History) -> list[int]:
    """Those at which an alarm can begin: a jump, and with a curve a repeat or a month's end. Nothing looks ahead."""
    target, curve = history.target, history.curve
    days = [
        target.dates[jump.row] for jump in find_jumps(target.dates, target.first_release, target.frequency, LONE_JUMP)
    ]
    if curve:
        for rows in pd.Series(curve.values).groupby([curve.first_months, curve.months]).indices.values():
            jumps = find_jumps(curve.dates[rows], curve.values[rows], target.frequency)
            days += [curve.dates[rows[jump.row]] for jump in jumps] + [curve.dates[rows[-1]]]
        still = quote_moves(curve, target).eq(0).groupby(level=0).all()
        repeats = [*target.dates[1:][np.diff(target.first_release) == 0], *still.index[still].to_numpy("datetime64[D]")]
        days += [day + wait for day in repeats for wait in (0, 4)]
        days = [day for day in days if day >= curve.dates[0]]
    return [row for row in np.unique(target.dates.searchsorted(days)).tolist() if 12 < row < len(target)]


def false_alarms() -> None:
    """An alarm counts once, on the first morning that names its date."""
    table = []
    for name, curve in [*((path.stem, None) for path in sorted(data("prices").glob("*.csv"))), *CURVES.items()]:
        spec, history = read(name, curve)
        told, mornings = set(), 0
        for row in rows_at_risk(history):
            days = named(spec, history.at(row)) | {freeze.since for freeze in freezes_in(spec, history.at(row))}
            mornings, told = mornings + bool(days - told), told | days
        first = max(history.target.dates[0], history.curve.dates[0]) if curve else history.target.dates[0]
        years = (history.target.dates[-1] - first).astype(int) / 365.25
        label = f"{name} with its curve" if curve else name
        table.append([label, f"{years:.0f}", mornings, f"{mornings / years:.1f}", len(named(spec, history))])
    show("Real values that would need `accept`", ["series", "years", "as the newest", "a year", "as history"], table)


def planted_rows(history: History) -> list[int]:
    """Forty from the later half, each with thirty more after it."""
    return np.linspace(len(history.target) // 2, len(history.target) - 31, 40).astype(int).tolist()


def planted_typos() -> None:
    """A typo is caught if its own date is named."""
    caught = {place: {typo: [] for typo in TYPOS} for place in ("the newest value", "30 periods back", "a new quote")}
    for name in PLANTED:
        spec, history = read(name)
        for row in planted_rows(history):
            for typo, factor in TYPOS.items():
                values = history.target.first_release * np.where(np.arange(len(history.target)) == row, factor, 1)
                wrong = replace(history, target=replace(history.target, first_release=values))
                for place, later in (("the newest value", 0), ("30 periods back", 30)):
                    caught[place][typo].append(history.target.dates[row].item() in named(spec, wrong.at(row + later)))
    for name in CLASSES:
        spec, history = read(f"{name}_rate", name)
        for known in (history.at(row) for row in planted_rows(history)[::2]):
            curve = known.curve
            next_month = (curve.months == 1) & (curve.first_months == curve.dates[-1].astype("datetime64[M]") + 1)
            for typo, factor in TYPOS.items():
                values = curve.values * np.where(next_month & (curve.dates == curve.dates[-1]), factor, 1)
                days = named(spec, replace(known, curve=replace(curve, values=values)))
                caught["a new quote"][typo].append(curve.dates[-1].item() in days)
    table = [[place, *(f"{np.mean(hits):.0%}" for hits in typos.values())] for place, typos in caught.items()]
    show("Planted typos that are caught", ["in", *TYPOS], table)


if __name__ == "__main__":
    warnings.simplefilter("ignore", freight.Notice)
    for part in (replay, false_alarms, planted_typos):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
