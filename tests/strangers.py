"""Plugins as third parties might write them, well and badly."""

import os
import time
from pathlib import Path
from typing import ClassVar

import numpy as np

from freight.core import Aggregator, Decomposer, Forecaster, Scorer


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
