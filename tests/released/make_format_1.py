"""Makes the folders in format-1, on simulated data. It was run once, with freight at 8f325a4, in an empty folder.

Each case has its files, its spec, the folder `run`, and expected.json with that release's own later forecasts.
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

DAYS = pd.bdate_range("2022-01-03", periods=330)
FITTED = 320  # periods that the run sees
MOVES = {-1: "fall", 0: "are reviewed", 1: "rise"}
NETWORK = {"use": "dual-gated", "units": 3, "decoder_units": 3, "epochs": 2, "lookback": 6, "batch_size": 64}
NEWS = {"scorer": "lexicon", "aggregators": [{"use": "csi", "window": 2}]}
CASES = {
    "auto": ({"news": "news.csv", "covariates": {"ore": "ore.csv", "fuel": "fuel.csv"}}, NEWS),
    "network": (
        {"news": "news.csv", "labels": "labels.csv"},
        {
            "scorer": "tfidf",
            "aggregators": ["csi"],
            "decomposer": {"use": "vmd", "modes": 4, "window": 32},
            "regrouper": {"use": "fcm", "clusters": 3},
            "splitter": "sample-entropy",
            "fusion": "gate",
            "forecaster": NETWORK,
        },
    ),
    "wmvfts": (
        {"news": "news.csv"},
        {
            "scorer": "lexicon",
            "aggregators": ["hfwa", "count"],
            "forecaster": {"use": "wmvfts", "partitions": {"target": 12, "hfwa": 3, "count": 3}},
        },
    ),
    "short-window": ({}, {"decomposer": {"use": "vmd", "modes": 3, "window": 32}}),
    "weekly-covariate": ({"covariates": {"weekly": "weekly.csv"}}, {}),
    "guessed-encoding": ({"news": "news-gbk.csv"}, NEWS),
}


def simulated_files():
    """A price with momentum and mean reversion, which the headlines and the covariate `fuel` lead by a day."""
    random = np.random.default_rng(0)
    mood, fuel, ore, noise = random.integers(-1, 2, len(DAYS)), *random.normal(size=(3, len(DAYS)))
    shocks = 0.008 * np.roll(mood, 1) + 0.006 * np.roll(fuel, 1) + 0.004 * noise
    prices = pd.DataFrame({"date": DAYS, "value": 1500 * np.exp(lfilter([1], [1, -1.4, 0.45], shocks))}).round(1)
    weekly = prices.resample("W-FRI", on="date").last().rename(lambda friday: friday - pd.Timedelta(days=4))
    labels = [
        (f"{ship} rates {move} {when}", label)
        for ship in ("Capesize", "Panamax", "Tanker", "Grain")
        for when in ("today", "again")
        for label, move in MOVES.items()
    ]
    chinese = [f"干散货运价{['下跌', '讨论', '上涨'][way + 1]}" for way in mood]
    return {
        "prices.csv": prices,
        "fuel.csv": pd.DataFrame({"date": DAYS, "value": 500 + 4 * fuel.cumsum()}).round(1),
        "ore.csv": pd.DataFrame({"date": DAYS, "value": 100 + ore.cumsum()}).round(1),
        "weekly.csv": weekly.reset_index(),
        "news.csv": pd.DataFrame({"date": DAYS, "text": [f"Rates {MOVES[way]}" for way in mood]}),
        "news-gbk.csv": pd.DataFrame({"日期": DAYS, "标题": chinese}),
        "labels.csv": pd.DataFrame(labels, columns=["text", "label"]).assign(date=DAYS[: len(labels)]),
    }


def make(data, model):
    files = simulated_files()
    data = {"target": "prices.csv", **data}
    for name, table in files.items():
        if f'"{name}"' in json.dumps(data):
            table.to_csv(name, index=False, encoding="gbk" if "gbk" in name else "utf-8")
    YAML().dump({"data": data, "model": model, "backtest": {"horizon": 3, "test": 0.05}}, Path("spec.yaml"))
    files["prices.csv"][:FITTED].to_csv("prices.csv", index=False)
    run = freight.run("spec.yaml", "run")
    files["prices.csv"].to_csv("prices.csv", index=False)
    for day in DAYS[[FITTED, FITTED + 2]]:
        assert run.forecast(day).entry == "Added to the ledger."
    shutil.copytree("run", "trial")
    trial = freight.load("trial")
    expected = {
        str(day.date()): list(trial.forecast(day).next["forecast"]) for day in DAYS[[FITTED - 1, FITTED + 4, -1]]
    }
    Path("expected.json").write_text(json.dumps(expected, indent=2) + "\n")
    shutil.rmtree("trial")
    shutil.rmtree(min(path for path in Path("run/live").iterdir() if path.is_dir()))
    for path in (*Path().rglob("*.lock"), *Path("run/live").rglob("report.html")):
        path.unlink()


if __name__ == "__main__":
    home = Path.cwd()
    for case, (data, model) in CASES.items():
        (home / case).mkdir()
        os.chdir(home / case)
        make(data, model)
