"""A simulated freight market with a trend, a season, and headlines that truly lead the price."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from freight.core.contract.errors import InputError
from freight.core.store.csv_files import csv_text

LEAD = 14  # periods between the pressure that headlines report and the price's answer

SUBJECTS = ("Capesize rates", "Panamax rates", "Freight rates", "Charter rates", "Dry bulk earnings")
ROUTES = ("in the Atlantic", "in the Pacific", "on Brazil routes", "out of Australia", "in the US Gulf")
MOVES = (
    ("set to fall", "seen sliding", "expected to weaken", "unlikely to recover"),
    ("under review", "discussed at forum", "in focus"),
    ("set to rise", "seen climbing", "expected to strengthen", "poised to rally"),
)
CHINESE = ("干散货运价预计下跌", "航运论坛讨论干散货运价", "干散货运价有望上涨")

SPEC = """\
# A simulated market. Its headlines lead its price by design, so its results say nothing about a real one.
name: demo
data:
  target: prices.csv
  news: headlines.csv
model:
  scorer: lexicon
  aggregators: [{use: csi, window: 3, decay: 0.3}]
  decomposer: {use: vmd, modes: 6, window: 128}
  regrouper: {use: fcm, clusters: 4}
  splitter: sample-entropy
  fusion: gate
  forecaster:                  # smaller than the paper's, to be done within a minute
    use: dual-gated
    relative: true
    units: 24
    decoder_units: 32
    epochs: 15
    batch_size: 64
    learning_rate: 0.01
backtest:
  horizon: 14
  test: 0.4
seed: 0
ablation:                      # for `freight ablate`
  seeds: [0, 1, 2]
  placebo: true
  variants:
    no-news: {model.scorer: null, model.aggregators: [], model.fusion: null}
"""


def simulate(periods: int = 2400, headlines_a_day: float = 8, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Prices on weekdays, and headlines."""
    random = np.random.default_rng(seed)
    days = pd.bdate_range(end="2024-12-20", periods=periods)
    pressure = lfilter([np.sqrt(1 - 0.8**2)], [1, -0.8], random.normal(size=periods + LEAD))
    shocks = 0.0035 * pressure[:-LEAD] + random.normal(0, 0.0025, periods)
    trend, season = np.linspace(0, 0.3, periods), 0.03 * np.sin(2 * np.pi * days.day_of_year / 365.25)
    price = 1500 * np.exp(trend + season + lfilter([1], [1, -0.995], shocks))

    day = np.repeat(np.arange(periods), random.poisson(headlines_a_day, periods))
    mood = np.digitize(pressure[LEAD:][day] + random.normal(0, 0.8, len(day)), [-0.4, 0.4])
    published = days[day] + pd.to_timedelta(random.integers(0, 24 * 60, len(day)), unit="min")
    texts = [
        CHINESE[way]
        if pick < 20
        else f"{SUBJECTS[pick % 5]} {MOVES[way][pick % len(MOVES[way])]} {ROUTES[pick // 5 % 5]}"
        for way, pick in zip(mood, random.integers(0, 300, len(day)), strict=True)
    ]
    news = pd.DataFrame({"published": published.strftime("%Y-%m-%dT%H:%MZ"), "text": texts})
    return pd.DataFrame({"date": days, "value": np.round(price, 1)}), news.sort_values("published", kind="stable")


def write_demo(folder: Path) -> Path:
    """Write the market and its spec, and return the spec's path."""
    prices, news = simulate()
    files = {"prices.csv": csv_text(prices), "headlines.csv": csv_text(news), "spec.yaml": SPEC}
    try:
        for name, text in files.items():
            if (folder / name).exists() and (folder / name).read_bytes() != text.encode():
                raise InputError(f"{folder / name} is not the demo's own file. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"Could not write the demo in {folder}: {error.strerror}.") from error
    return folder / "spec.yaml"
