"""Makes the folders in format-2, on simulated data. It was run once, with freight at aa6176c, in an empty folder.

Each run has its files, its spec, the folder `run` after two mornings, and expected.json with that release's own later
forecasts. `studies` has an ablation and a comparison.
"""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from scipy.signal import lfilter

import freight

DAYS = pd.bdate_range("2022-01-03", periods=345)
FITTED = 320  # days that a run sees
PERSISTENCE = 0.97
VMD = {"use": "vmd", "modes": 3, "window": 32}
TARGETS = {
    "large": {"path": "spot.csv", "value": "large", "curve": "curve.csv"},
    "small": {"path": "spot.csv", "value": "small"},
    "basket": {"path": "spot.csv", "value": "basket", "tracks": {"large": 0.04, "small": 0.03}},
}
LARGE = {"path": "spot.csv", "value": "large"}
SHORT = {"horizon": 3, "test": 0.05}
CASES = {
    "desk": {"data": {"targets": TARGETS}, "backtest": {"horizon": 3, "test": 0.16, "contracts": ["M+0", "M+1"]}},
    "quarters": {
        "data": {"target": LARGE | {"curve": "quarters.csv"}},
        "backtest": {"horizon": 3, "test": 0.2, "contracts": ["Q+0"]},
    },
    "ensemble": {
        "data": {"target": LARGE},
        "model": {"forecaster": {"use": "ensemble", "members": ["auto", "ar"], "weights": "errors"}},
        "backtest": SHORT,
    },
    "per-component": {
        "data": {"target": LARGE},
        "model": {"decomposer": VMD, "forecaster": "per-component"},
        "backtest": SHORT,
    },
    "sklearn": {"data": {"target": LARGE}, "model": {"forecaster": "sklearn"}, "backtest": SHORT},
}


def simulated_files():
    """Two rates that return to their means, an index of them, and quotes that are the larger one's expectations."""
    shocks = np.random.default_rng(0).normal(size=(3, len(DAYS)))
    distance = lfilter([1], np.poly([0.5, PERSISTENCE]), 0.7 * shocks[0] + 0.7 * shocks[1:])
    spot = pd.DataFrame({"date": DAYS, "large": 20_000 + 150 * distance[0], "small": 11_000 + 60 * distance[1]})
    spot = spot.round({"large": 0, "small": 0}).eval("basket = 0.04 * large + 0.03 * small").round({"basket": 1})
    days = pd.bdate_range(DAYS[0], periods=len(DAYS) + 140)

    def quotes(*tenors):
        rows = []
        for row, day in enumerate(DAYS):
            ahead = 20_000 + (spot["large"][row] - 20_000) * PERSISTENCE ** np.arange(1, len(days) - row)
            months = pd.Series(np.append(spot["large"][: row + 1], ahead), days).resample("MS").mean()
            for period in (day.to_period(length) + count for length, count in tenors):
                name = str(period).replace("Q", "-Q")
                rows.append((day, name, round(months[period.start_time : period.end_time].mean())))
        return pd.DataFrame(rows, columns=["date", "contract", "price"])

    return {
        "spot.csv": spot,
        "curve.csv": quotes(("M", 0), ("M", 1), ("M", 2)),
        "quarters.csv": quotes(("M", 0), ("Q", 0), ("Q", 1)),
    }


def write_files(spec, last=DAYS[-1]):
    for name, table in simulated_files().items():
        if f'"{name}"' in json.dumps(spec):
            table[table["date"] <= last].to_csv(name, index=False)
    YAML().dump(spec, Path("spec.yaml"))


def make_run(spec):
    write_files(spec, DAYS[FITTED - 1])
    run = freight.run("spec.yaml", "run")
    write_files(spec)
    for day in DAYS[[FITTED, FITTED + 2]]:
        today = run.forecast(day)
        assert today.entry == "Added to the ledger."
    series = "large" if "targets" in spec["data"] else None
    expected = {"chance": run.chance("D+1", above="latest", series=series), "forecasts": {}}
    shutil.copytree("run", "trial")
    for day in DAYS[[FITTED + 2, FITTED + 4, -1]]:
        today = freight.load("trial").forecast(day)
        tables = {"next": today.next, "averages": today.averages}
        expected["forecasts"][str(day.date())] = {name: list(rows.get("forecast", ())) for name, rows in tables.items()}
    Path("expected.json").write_text(json.dumps(expected, indent=2) + "\n")
    shutil.rmtree("trial")


def make_studies():
    spec = CASES["sklearn"] | {"backtest": {"horizon": 2, "test": 0.1}}
    write_files(spec | {"ablation": {"variants": {"ridge": {"model.forecaster": "ar"}}}})
    freight.ablate("spec.yaml", "ablation")
    run = freight.run("spec.yaml", "run")
    naive = run.forecasts.query("model == 'naive'")
    naive[["origin", "date"]].assign(forecast=(0.995 * naive["forecast"]).round()).to_csv("broker.csv", index=False)
    freight.compare("run", "broker.csv", out="comparison")


if __name__ == "__main__":
    home = Path.cwd()
    for case in (*CASES, "studies"):
        (home / case).mkdir()
        os.chdir(home / case)
        make_run(CASES[case]) if case in CASES else make_studies()
    for path in (*home.rglob("*.lock"), *home.rglob("*.pdf"), *home.glob("*/run/live/2*/report.html")):
        path.unlink()
