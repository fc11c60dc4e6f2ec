import numpy as np
import pandas as pd
import pytest
from markets import walk
from PyEMD import CEEMDAN
from vmdpy import VMD

from freight.plugins.decomposers.ceemdan import Ceemdan
from freight.plugins.decomposers.reference import Vmdpy
from freight.plugins.decomposers.secondary import Secondary
from freight.plugins.decomposers.stl import Stl
from freight.plugins.decomposers.vmd import Vmd
from freight.plugins.decomposers.wavelet import Wavelet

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


def test_our_alpha_is_twice_that_of_the_papers_equation_10():
    """Equations 9 and 10 as printed, on the Fourier transform of the mirrored values, with no dual ascent."""
    steps = np.arange(200)
    values = np.sin(steps / 9) + 0.5 * np.sin(steps) + np.random.default_rng(0).normal(0, 0.1, 200)
    spectrum = np.fft.rfft(np.append(values, values[::-1]))[:-1]
    frequencies, modes, centres, alpha = steps / 400, np.zeros((2, 200), complex), [0, 0.25], 500
    for k in 50 * [0, 1]:
        modes[k] = (spectrum - modes[1 - k]) / (1 + 2 * alpha * (frequencies - centres[k]) ** 2)
        centres[k] = np.average(frequencies, weights=np.abs(modes[k]) ** 2)
    printed = np.fft.irfft(modes, 400)[:, :200]
    twice, same = (Vmd(alpha=penalty, tolerance=0, iterations=50).solve(values, 2)[0] for penalty in (2 * alpha, alpha))
    assert np.abs(twice - printed).max() < 1e-4 < 1e-2 < np.abs(same - printed).max()


def test_the_modes_of_the_standardised_bdi_have_the_energy_of_the_papers_table_2(real_data):
    prices = pd.read_csv(real_data / "prices/bdi.csv", index_col=0, parse_dates=True)["value"]
    values = prices["2019-11-04":"2025-01-03"].asfreq("D").interpolate().to_numpy()
    energies = [(Vmd().solve((values - values.mean()) / values.std(), count)[0] ** 2).sum() for count in range(2, 10)]
    np.testing.assert_allclose(energies, [1780, 1770, 1750, 1710, 1680, 1670, 1670, 1670], rtol=0.006)


@pytest.mark.parametrize(("spacing", "modes"), [(2, 3), (4, 2)])
def test_auto_keeps_only_the_modes_that_lie_as_far_apart_as_its_spacing(spacing, modes):
    waves = sum(np.sin(2 * np.pi * frequency * np.arange(200)) for frequency in (0.02, 0.12, 0.36))
    assert Vmd(modes="auto", spacing=spacing).fit(waves[None]) == {"modes": modes}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "decomposer",
    [Ceemdan(trials=2), Stl(period=5), Wavelet(), Secondary(first=Wavelet(modes=3))],
    ids=lambda decomposer: type(decomposer).__name__,
)
def test_the_modes_add_up_keep_their_number_and_depend_on_neither_the_units_nor_the_last_call(decomposer, seed):
    values = walk(33 + 7 * seed, seed)
    modes = decomposer.decompose(values)
    for odd in (np.full(len(values), 7.0), np.arange(len(values)) - 9.0, values):
        found = decomposer.decompose(odd)
        assert found.shape == (decomposer.count, len(values))
        np.testing.assert_allclose(found.sum(axis=0), odd, atol=1e-8)
    np.testing.assert_array_equal(found, modes)
    np.testing.assert_allclose(decomposer.decompose(1e6 * values) / 1e6, modes, atol=1e-6)


def test_ceemdan_equals_pyemds_own_but_never_takes_a_trend_for_the_fastest_mode():
    values = walk(128)
    theirs = CEEMDAN(3, 0.05, parallel=False, seed=0).ceemdan(values - values.mean(), max_imf=2)
    np.testing.assert_allclose(Ceemdan(modes=3, trials=3).decompose(values)[1:], theirs[-2::-1], atol=1e-9)
    ramp = np.arange(32.0)
    np.testing.assert_allclose(Ceemdan(trials=2, noise=0.001).decompose(ramp)[0], ramp, atol=0.1)


def test_haars_modes_are_the_means_of_fours_and_the_half_differences_within_them():
    modes = Wavelet(modes=3, wavelet="haar").decompose(np.array([1.0, 3, 5, 11, 0, 0, 4, 0]))
    by_hand = [[5, 5, 5, 5, 1, 1, 1, 1], [-3, -3, 3, 3, -1, -1, 1, 1], [-1, 1, -3, 3, 0, 0, 2, -2]]
    np.testing.assert_allclose(modes, by_hand, atol=1e-12)


def test_a_wavelet_keeps_the_oldest_value_out_of_the_newest_modes():
    values = walk(256)
    moved = Wavelet().decompose(np.append(500, values[1:]))
    np.testing.assert_allclose(moved[:, -20:], Wavelet().decompose(values)[:, -20:], atol=1e-9)


@pytest.mark.parametrize("period", [5, 12])
def test_stl_finds_a_planted_season_and_its_length(period):
    slope, season = 0.1 * np.arange(96), np.sin(2 * np.pi * np.arange(96) / period)
    assert Stl().fit(slope + season + np.random.default_rng(0).normal(0, 0.1, (20, 96))) == {"period": period}
    np.testing.assert_allclose(Stl(period=period).decompose(slope + season), [slope, season, 0 * slope], atol=0.02)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("period", "size"), [(5, 1), (52, 8)])
def test_stl_finds_a_season_on_a_random_walk_and_no_multiple_of_it(period, size, seed):
    values = np.random.default_rng(seed).normal(size=900).cumsum() + size * np.sin(2 * np.pi * np.arange(900) / period)
    windows = np.lib.stride_tricks.sliding_window_view(values, 256)[::20]
    assert Stl().fit(windows)["period"] == pytest.approx(period, rel=0.02)


def test_secondary_splits_the_two_tones_in_the_fastest_mode_and_chooses_their_number():
    tones = np.cos(2 * np.pi * np.outer([0.005, 0.2, 0.42], np.arange(200) + 0.5)) * [[10], [1], [1]]
    decomposer = Secondary(first={"use": "vmd", "modes": 1}, then={"use": "vmd", "modes": "auto"}, window=200)
    assert decomposer.fit(tones.sum(axis=0)[None])["then"]["modes"] == 3
    modes = Secondary(first={"use": "stl", "period": 2}, then={"use": "vmd", "modes": 2}).decompose(tones.sum(axis=0))
    np.testing.assert_array_equal(modes[:2], Stl(period=2).decompose(tones.sum(axis=0))[:2])
    assert np.abs(np.fft.rfft(modes[2:])).argmax(axis=1).tolist() == [40, 84]


def test_secondarys_own_decomposers_take_its_window_and_no_other():
    assert Secondary(window=64).then.window == 64
    with pytest.raises(ValueError, match="takes the window of the decomposer around it"):
        Secondary(first={"use": "vmd", "window": 64})
