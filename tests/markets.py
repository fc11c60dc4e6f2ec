"""Simulated inputs for the tests, written in the working folder."""

import os
import shutil
import subprocess
import time
from contextlib import chdir
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from scipy.signal import lfilter

from freight import run
from freight.core import Examples, Window
from freight.core.history.cutoff import Cutoff
from freight.core.sources.prices import price_table, read_prices, wanted_rows
from freight.core.sources.series import read_series
from freight.core.spec.sources import SeriesSource

ROOT = Path(__file__).parents[1]
# Lines for a program in a new process, which the fixture `blank_charts` cannot reach.
BLANK_CHARTS = "from freight.core.report import charts\ncharts._drawn = lambda *_: b'<svg></svg>'\n"

SMALL_NETWORK = {"use": "dual-gated", "units": 4, "decoder_units": 4, "epochs": 2, "lookback": 6, "batch_size": 64}
BDI_SYSTEM = {
    "scorer": "lexicon",
    "aggregators": ["csi"],
    "decomposer": {"use": "vmd", "modes": 4, "window": 32},
    "regrouper": {"use": "fcm", "clusters": 3},
    "splitter": "sample-entropy",
    "fusion": "gate",
    "forecaster": SMALL_NETWORK,
}
IRON_ORE_SYSTEM = {
    "scorer": "lexicon",
    "aggregators": ["hfwa", "count"],
    "forecaster": {"use": "wmvfts", "partitions": {"target": 12, "hfwa": 3, "count": 3}},
}


def walk(periods=200, seed=0):
    return 100 * np.exp(np.random.default_rng(seed).normal(0, 0.01, periods).cumsum())


def call(*command, **environment):
    """Runs a program that must succeed, and returns what it printed."""
    result = subprocess.run(list(map(str, command)), env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def made_once(write):
    """For set-up that fills an empty working folder. It runs once for its arguments, and each test gets a copy."""

    @cache
    def kept(*arguments):
        store = TemporaryDirectory()
        # The original goes, so that no saved path leads a test to any file but its own copy.
        with TemporaryDirectory() as home, chdir(home):
            Path(store.name, "state").mkdir()
            with patch.dict(os.environ, FREIGHT_CACHE=f"{home}/cache", FREIGHT_STATE=f"{store.name}/state"):
                write(*arguments)
            shutil.copytree(home, Path(store.name, "work"))
        return store

    def copy(*arguments):
        store = Path(kept(*arguments).name)
        shutil.copytree(store / "work", Path.cwd(), dirs_exist_ok=True)
        shutil.copytree(store / "state", os.environ["FREIGHT_STATE"], dirs_exist_ok=True)

    return copy


def write_prices(values, name="prices.csv", start=None, frequency="B"):
    """From 2020 on, or from 2000 on where that would run past 2025."""
    if start is None:
        start = (
            "2020-01-01"
            if pd.date_range("2020-01-01", periods=len(values), freq=frequency)[-1].year < 2026
            else "2000-01-01"
        )
    dates = pd.date_range(start, periods=len(values), freq=frequency)
    pd.DataFrame({"date": dates, "value": values}).to_csv(name, index=False)
    return dates


def write_curve(dates, quote, name="curve.csv", months=(1, 2)):
    """`quote(row, month)` is the quote on that row's date for a month, which is a pandas Period."""
    rows = [
        (date, str(month), quote(row, month))
        for row, (date, now) in enumerate(zip(dates, dates.to_period("M"), strict=True))
        for month in (now + ahead for ahead in months)
    ]
    quotes = pd.DataFrame(rows, columns=["date", "contract", "price"])
    quotes.to_csv(name, index=False)
    return quotes


def write_news(dates, name="news.csv", seed=0):
    random = np.random.default_rng(seed)
    days = pd.date_range(dates[0], dates[-1]).repeat(2)
    texts = random.choice(["Freight rates rise", "Freight rates fall", "Port names new chief"], len(days))
    news = pd.DataFrame({"date": days, "text": texts})[random.random(len(days)) < 0.7]
    news.to_csv(name, index=False)
    return news


def write_spec(model=None, data=None, name="spec.yaml", **keys):
    data = {"target": "prices.csv", **({"news": "news.csv"} if Path("news.csv").exists() else {}), **(data or {})}
    YAML().dump({"data": data, "model": model, "backtest": {"horizon": 3}, **keys}, Path(name))
    return Path(name)


def run_spec(model=None, data=None, **keys):
    return run(write_spec(model, data, **keys), Path("out"))


def forecasts_of(result, model="spec", column="forecast"):
    """Origins by steps."""
    return result.forecasts[result.forecasts["model"] == model].pivot(index="origin", columns="step", values=column)


def window_of(target, horizon=1, groups=None, **signals):
    target = np.array(target, dtype=float)
    days = np.datetime64("2020-01-01") + np.arange(len(target) + horizon)
    signals = {name: np.array(values, dtype=float) for name, values in signals.items()}
    return Window(days[: len(target)], target, groups or {"all": target[:, None]}, signals, days[len(target) :])


def examples_of(target, history=1, horizon=1, seed=0, **signals):
    stops = range(history, len(target) - horizon + 1)
    windows = [
        window_of(target[:stop], horizon, **{name: values[:stop] for name, values in signals.items()}).last(history)
        for stop in stops
    ]
    targets = np.array([target[stop : stop + horizon] for stop in stops], dtype=float)
    ends = np.array([window.future[-1] for window in windows])
    return Examples(windows, targets, window_of(target, horizon, **signals), seed, ends)


def series_in(path, **keys):
    source = SeriesSource(path=path, **keys)
    return read_series(wanted_rows(price_table(source), source), source, Cutoff(), source.path.name)[0]


def prices_in(source, habits=None):
    return read_prices(replace(wanted_rows(price_table(source), source), earlier_habits=habits or {}), source)


def write_market(name, periods=900, seed=0, quotes="true"):
    """A simulated market that returns to a yearly wave, as NAME.csv, with quotes for three months as NAME-curve.csv.

    The quotes are "true" expectations, "slow" ones that take in a fifth of what is new each day, or "noise".
    """
    random, days = np.random.default_rng(seed), pd.bdate_range("2015-01-01", periods=periods + 70)
    usual = 1000 + 150 * np.sin(2 * np.pi * days.day_of_year.to_numpy() / 365)
    distance = lfilter([1], [1, -0.98], random.normal(0, 15, len(days)))
    believed = lfilter([0.2], [1, -0.8], distance) if quotes == "slow" else distance
    rows_of = pd.Series(range(len(days))).groupby(days.to_period("M")).indices

    def quote(row, month):
        rows = rows_of[month]
        if quotes == "noise":
            return (usual + distance)[row] * np.exp(random.normal(0, 0.15))
        return np.mean(usual[rows] + np.where(rows <= row, distance[rows], believed[row] * 0.98 ** (rows - row)))

    dates = write_prices((usual + distance)[:periods], f"{name}.csv", start=days[0])
    write_curve(dates, quote, f"{name}-curve.csv", months=(0, 1, 2))
    return {"path": f"{name}.csv", "curve": f"{name}-curve.csv"}


def run_desk(targets, model=None, data=None, **keys):
    return run_spec(model, {"target": None, "targets": targets, **(data or {})}, **keys)


def mean_u(result, model="spec"):
    """By target, if there are several."""
    means = result.metrics[(result.metrics["model"] == model) & (result.metrics["step"] == "mean")]
    return means.set_index("series")["u"] if "series" in means else means["u"].item()


def waited(find, seconds=120):
    for _ in range(10 * seconds):
        if found := find():
            return found
        time.sleep(0.1)
    raise TimeoutError
