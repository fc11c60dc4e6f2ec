"""Variational mode decomposition in the cosine domain.

VMD mirrors its input. The Fourier transform of a mirrored signal is its DCT-II, up to a phase that the
real Wiener filter never touches, so the iteration needs only n real numbers for each mode.
"""

from contextlib import suppress
from functools import cache

import numpy as np
from numba import njit
from pydantic import Field, PositiveInt
from scipy.fft import dct, idct

from freight.core import Floats
from freight.plugins.decomposers.variational import Variational


class Vmd(Variational):
    """Equations 9 to 11 of the BDI paper, from evenly spread frequencies and with no dual ascent."""

    threadsafe = True

    iterations: PositiveInt = Field(500, description="The largest number of iterations.")

    def solve(self, values: Floats, count: int) -> tuple[Floats, Floats]:
        n = len(values)
        # The kernel is handed all its arrays, since the code to make them would double its time to compile.
        spectra, centres, powers = np.zeros((count, n)), np.arange(count) * 0.5 / count, np.zeros(count)
        settings = float(self.alpha), self.tolerance, self.iterations
        _iterate(spectra, centres, powers, dct(values), _frequencies(n), *settings)
        return idct(spectra) + spectra[:, -1:] * _nyquist_wave(n), centres


@cache
def _frequencies(n: int) -> Floats:
    return np.arange(n) / (2 * n)


@cache
def _nyquist_wave(n: int) -> Floats:
    """VMD's reference code copies the last bin into the empty Nyquist bin. Doing so too keeps the modes equal."""
    return np.resize(np.array([-1, 1]) * np.cos(np.pi / (2 * n)) / (2 * n), n)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _filter(
    spectrum: Floats, residual: Floats, frequencies: Floats, centre: float, alpha: float, measure: bool
) -> tuple[float, float, float]:
    """Updates one mode and the residual in one pass. Returns its power, its first moment and how far it moved."""
    power = moment = moved = 0.0
    for i in range(len(residual)):
        old, distance = spectrum[i], frequencies[i] - centre
        rest = residual[i] + old
        new = rest / (1 + alpha * distance * distance)
        spectrum[i], residual[i] = new, rest - new
        power += new * new
        moment += frequencies[i] * (new * new)
        if measure:
            moved += (new - old) ** 2
    return power, moment, moved


@njit(nogil=True, fastmath=True, error_model="numpy")  # type: ignore[untyped-decorator]
def _iterate(
    spectra: Floats,
    centres: Floats,
    powers: Floats,
    residual: Floats,
    frequencies: Floats,
    alpha: float,
    tolerance: float,
    iterations: int,
) -> None:
    """Updates the modes' spectra, centres and powers, and the residual."""
    for _ in range(iterations):
        change = 0.0
        for k in range(len(spectra)):
            # Once the change is past the tolerance, the other modes' need not be measured.
            if change > tolerance:
                power, moment, moved = _filter(spectra[k], residual, frequencies, centres[k], alpha, False)
            else:
                power, moment, moved = _filter(spectra[k], residual, frequencies, centres[k], alpha, True)
            if power > 0:
                centres[k] = moment / power
            change += moved / (powers[k] + 1e-30)
            powers[k] = power
        if change < tolerance:
            break


with suppress(RuntimeError):  # With nowhere to keep the compiled kernel, each process compiles it.
    _iterate.enable_caching()
