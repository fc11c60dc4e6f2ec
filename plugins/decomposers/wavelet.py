"""Multiresolution analysis by the discrete wavelet transform, by PyWavelets."""

import warnings

import numpy as np
import pywt
from pydantic import Field, field_validator

from freight.core import Decomposer, Floats, Layout, suggest


class Wavelet(Decomposer):
    """A smooth and its details, each of which is twice as fast as the one before."""

    modes: int = Field(4, ge=2, le=16, description="The smooth, and one detail for each level of the transform.")
    wavelet: str = Field("db4", description="One of PyWavelets' discrete wavelets, such as haar, db4 or sym8.")

    @field_validator("wavelet")
    @classmethod
    def _known(cls, name: str) -> str:
        # The discrete Meyer wavelet is an approximation, whose modes do not add up.
        if name not in (known := set(pywt.wavelist(kind="discrete")) - {"dmey"}):
            raise ValueError(f'there is no exact discrete wavelet "{name}". {suggest(name, known)}')
        return name

    @property
    def count(self) -> int:
        return self.modes

    def check(self, layout: Layout) -> None:
        if self.window < 2 ** (self.modes - 1):
            raise ValueError(f"{self.modes} modes need a window of {2 ** (self.modes - 1)} periods. Set fewer modes.")

    def decompose(self, values: Floats) -> Floats:
        # It warns when the ends reach every coefficient. A forecast reads the modes at the end in any case.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            # The window is mirrored. The default would wrap it round, and mix the oldest values into the newest.
            return np.array(pywt.mra(np.array(values), self.wavelet, self.modes - 1, transform="dwt", mode="symmetric"))
