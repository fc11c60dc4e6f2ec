import numpy as np
from freight_eemd import Eemd

from freight.core.kit.check import check_plugin


def test_it_passes_freights_checks():
    check_plugin("eemd", window=32, trials=2)


def test_a_wave_comes_apart_from_a_slope():
    slope, wave = np.linspace(0, 4, 128), np.sin(np.arange(128))
    modes = Eemd(modes=2, noise=0.01, trials=2).decompose(slope + wave)
    np.testing.assert_allclose(modes[:, 16:-16], np.array([slope, wave])[:, 16:-16], atol=0.1)
