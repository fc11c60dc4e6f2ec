"""Ensemble empirical mode decomposition as a freight plugin."""

import numpy as np
from pydantic import Field
from PyEMD import EMD

from freight.core import Decomposer, Floats


class Eemd(Decomposer):
    """The mean of many decompositions of the window, each with its own noise added."""

    modes: int = Field(4, ge=2, description="The slowest is the trend; a mode that a window lacks is zero.")
    trials: int = Field(20, ge=1, description="Decompositions in the mean.")
    noise: float = Field(0.2, ge=0, description="Its deviation, as a share of the window's.")

    @property
    def count(self) -> int:
        return self.modes

    def decompose(self, values: Floats) -> Floats:
        total, deviation = np.zeros((self.modes, len(values))), values.std()
        # The same noise for every window, so that a live forecast equals the backtest's. PyEMD's own EEMD
        # averages by position, which mixes one trial's trend with another's wave where their counts differ.
        for noise in np.random.default_rng(0).normal(0, self.noise, (self.trials if deviation else 0, len(values))):
            sifter = EMD()
            sifter.emd((values - values.mean()) / deviation + noise, max_imf=self.modes - 1)
            waves, trend = sifter.get_imfs_and_residue()
            total[: len(waves)] += waves
            total[-1] += trend
        modes = total[::-1] * deviation / self.trials
        modes[0] += values.mean()
        return modes
