"""Where a series' power lies."""

import numpy as np
from scipy.fft import dct

from freight.core import Floats


def centre_frequency(series: Floats) -> Floats:
    """The power-weighted mean frequency along the last axis, in cycles a period, without the mean."""
    power = dct(series - series.mean(axis=-1, keepdims=True)) ** 2
    frequencies = np.arange(series.shape[-1]) / (2 * series.shape[-1])
    centres: Floats = power @ frequencies / np.maximum(power.sum(axis=-1), 1e-300)
    return centres
