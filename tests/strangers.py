"""Plugins as third parties might write them, well and badly."""

import ctypes
import os
import time
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from freight.core import Aggregator, Decomposer, Forecaster, Scorer, notice


class Spy(Forecaster):
    """Keeps whatever it is handed."""

    fits: ClassVar[list] = []
    windows: ClassVar[list] = []

    @property
    def history(self):
        return 5

    def fit(self, examples):
        self.fits.append(examples)
        return {}

    def predict(self, state, window):
        self.windows.append(window)
        return np.full(len(window.future), window.target[-1])


class FarSighted(Spy):
    @property
    def reach(self):
        return 30


class Faulty(Forecaster):
    fault: str

    def fit(self, examples):
        return {"model": object()} if self.fault == "state" else {}

    def predict(self, state, window):
        if self.fault == "write":
            window.target[-1] = 0
        return {"nan": np.full(len(window.future), np.nan), "shape": np.zeros(99)}[self.fault]


class Halves(Decomposer):
    """Its modes do not add up."""

    def decompose(self, values):
        return np.array([values / 2, values / 4])


class Counting(Scorer):
    """Notes each text that it scores, and fails at the text "boom" while `armed` has an item."""

    seen: ClassVar[list] = []
    armed: ClassVar[list] = []
    scale: float = 0.01

    def score(self, state, texts):
        if self.armed and any("boom" in text for text in texts):
            raise KeyboardInterrupt
        self.seen.extend(texts)
        return np.array([self.scale * len(text) for text in texts])


class Centring(Scorer):
    """Leaks: a text's score depends on the texts beside it."""

    def score(self, state, texts):
        lengths = np.array([len(text) for text in texts])
        return (lengths - lengths.mean()) / lengths.max()


class Hoarding(Aggregator):
    """Leaves the last period that it met where `Peeking` can find it."""

    hoard: ClassVar[list] = []

    def aggregate(self, news):
        self.hoard[:] = [news.score.sum()]
        return 0.0


class Peeking(Forecaster):
    """Leaks, with the help of `Hoarding`."""

    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] + Hoarding.hoard[0])


class Slow(Forecaster):
    """Leaves a file named after its process, so that a test can end it at work."""

    folder: str
    shift: float = 0

    def fit(self, examples):
        Path(self.folder, f"{os.getpid()}.pid").touch()
        time.sleep(0.5)
        return {}

    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] + self.shift)


class Talkative(Forecaster):
    """Says what it fits, fails from a day on, and leaves a file named after its process."""

    fails_from: str = "2100-01-01"
    exits: bool = False
    slow: bool = False

    def fits_slowly(self, examples):
        return self.slow

    def fit(self, examples):
        day = examples.span.dates[-1]
        notice(f"Fitting {examples.span.series} up to {day}.")
        Path(f"{os.getpid()}.pid").touch()
        if day >= np.datetime64(self.fails_from):
            if self.exits:
                os._exit(1)
            raise ValueError("too late")
        return {}

    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1])


class Chatty(Decomposer):
    """Gives a notice while its target's job is being made."""

    def fit(self, windows):
        notice(f"Choosing from windows that end with {windows[-1, -1]:.2f}.")
        return {}

    def decompose(self, values):
        return np.array([values / 2, values / 2])


class Oracle(Forecaster):
    """Leaks: it reads the answers from the file."""

    def predict(self, state, window):
        prices = pd.read_csv("prices.csv", index_col="date", parse_dates=True)["value"]
        return prices.reindex(window.future, method="ffill").to_numpy()


class Careless(Forecaster):
    """Breaks one rule of the kit."""

    calls: ClassVar[list] = []
    fault: str

    def fit(self, examples):
        if self.fault == "global seed":
            np.random.seed(0)  # noqa: NPY002
        if self.fault == "outside the state":
            self.calls[:] = [examples.targets.mean()]
        return {
            "chance": np.random.default_rng().random() if self.fault == "no seed" else 0,
            "set": {1} if self.fault == "pickle" else 0,
        }

    def predict(self, state, window):
        last, steps = window.target[-1] + state["chance"], len(window.future)
        if self.fault == "write":
            window.target[-1] = 0
        if self.fault == "buffer":
            ctypes.c_double.from_buffer(window.target)
        if self.fault == "write through a buffer":
            ctypes.c_double.from_buffer(window.target).value = 0
        if self.fault == "pop":
            window.signals.clear()
        if self.fault == "memory":
            self.calls.append(last)
        if self.fault in ("memory", "outside the state"):
            last += sum(self.calls)
        return np.full(
            steps + (self.fault == "shape"), np.exp(np.log(window.target.min() - 10)) if self.fault == "log" else last
        )


class Up(Forecaster):
    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] + 1)


class Down(Forecaster):
    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] - 1)
