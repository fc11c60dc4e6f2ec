"""Complete ensemble empirical mode decomposition with adaptive noise, by PyEMD."""

from functools import lru_cache

import numpy as np
from pydantic import Field, PositiveFloat
from PyEMD import CEEMDAN, EMD

from freight.core import Decomposer, Floats


class Ceemdan(Decomposer):
    """Sifts out the fastest wave again and again, each as the mean over copies of the window with noise added."""

    modes: int = Field(5, ge=2, le=16, description="The slowest is what is left. Each other is one sifted wave.")
    trials: int = Field(20, ge=1, le=1000, description="Noisy copies in each mean. The time grows with them.")
    noise: PositiveFloat = Field(0.05, description="Its deviation, as a share of that of what is being sifted.")

    @property
    def count(self) -> int:
        return self.modes

    def decompose(self, values: Floats) -> Floats:
        modes, mean = np.zeros((self.modes, len(values))), values.mean()
        if values.std() > 1e-12 * abs(mean):
            # Every window gets the same noise, so that a live forecast equals the backtest's. In parallel, PyEMD
            # would start processes for each window, and add up the trials in whichever order they finish.
            sifter = CEEMDAN(self.trials, self.noise, _Sifting(), parallel=False, seed=0)
            with np.errstate(divide="ignore", invalid="ignore"):  # Its test of convergence divides by the wave.
                waves = sifter.ceemdan(values - mean, max_imf=self.modes - 1)[:-1]
            modes[self.modes - len(waves) :] = waves[::-1]
        modes[0] = values - modes[1:].sum(axis=0)
        return modes


class _Sifting:
    """The plain decomposition that CEEMDAN calls: of the noise in full, and of all else for one wave."""

    def emd(self, values: Floats, time: Floats | None = None, max_imf: int = -1) -> Floats:
        if max_imf < 0:
            return _modes_of_noise(values.tobytes())
        # Of values with no wave, PyEMD returns the trend alone, which CEEMDAN would take for the fastest mode.
        (plain := EMD()).emd(values, time, max_imf)
        waves, rest = plain.get_imfs_and_residue()
        return np.array([waves.sum(axis=0), rest])


@lru_cache(maxsize=1000)
def _modes_of_noise(noise: bytes) -> Floats:
    """They are the same for every window, and a third of the work."""
    return np.asarray(EMD().emd(np.frombuffer(noise).copy()))
