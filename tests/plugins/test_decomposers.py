import numpy as np
import pytest
from markets import walk
from vmdpy import VMD

from freight.plugins.decomposers.reference import Vmdpy
from freight.plugins.decomposers.vmd import Vmd

BOTH = pytest.mark.parametrize("decomposer", [Vmd(modes=3), Vmdpy(modes=3)], ids=["vmd", "vmdpy"])


@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_agrees_with_vmdpy_at_equal_iterations(seed):
    values = walk(256, seed)
    modes, _, centres = VMD(values - values.mean(), 1000, 0, 6, False, 1, 1e-7)
    expected = modes[centres[-1].argsort()]
    expected[0] += values.mean()
    ours = Vmd(tolerance=0, iterations=len(centres) - 1).decompose(values)  # vmdpy returns its last but one.
    assert np.abs(ours - expected).max() < 1e-9 * values.std()


@BOTH
def test_pure_tones_come_apart_slowest_first(decomposer):
    tones = np.cos(2 * np.pi * np.outer([0.02, 0.15, 0.35], np.arange(200) + 0.5))
    np.testing.assert_allclose(decomposer.decompose(tones.sum(axis=0)), tones, atol=0.02)


@BOTH
def test_the_newest_point_of_an_odd_length_is_kept(decomposer):
    values = walk(65)
    modes, jumped = (decomposer.decompose(values), decomposer.decompose(np.append(values[:-1], values[-1] + 10)))
    assert modes.shape == (3, 65)
    assert (jumped - modes).sum(axis=0).argmax() == 64


@BOTH
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (-2, 5000)])
def test_the_modes_are_the_same_in_any_units(decomposer, scale, shift):
    values = walk(64)
    modes = decomposer.decompose(scale * values + shift)
    modes[0] -= shift
    np.testing.assert_allclose(modes / scale, decomposer.decompose(values), atol=1e-7)


@pytest.mark.parametrize("frequencies", [[0.01, 0.08, 0.3], [0.01, 0.05, 0.16, 0.4]])
def test_auto_finds_as_many_modes_as_there_are_tones(frequencies):
    noise = np.random.default_rng(0).normal(0, 0.05, (5, 256))
    windows = np.cos(2 * np.pi * np.outer(frequencies, np.arange(256))).sum(axis=0) + noise
    assert Vmd(modes="auto").fit(windows) == {"modes": len(frequencies)}
