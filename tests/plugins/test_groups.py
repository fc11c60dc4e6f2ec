import itertools
import math

import numpy as np
import pytest
from markets import walk

from freight.plugins.decomposers.vmd import Vmd
from freight.plugins.forecasters.dual_gated import DualGated
from freight.plugins.forecasters.neural import Shape
from freight.plugins.regroupers.fcm import FuzzyCMeans
from freight.plugins.splitters.sample_entropy import SampleEntropy, threshold


def test_the_threshold_is_that_of_table_5_of_the_bdi_paper():
    assert threshold(np.array([0.0135, 0.0667, 0.3155, 0.4868])) == pytest.approx(0.2366, abs=1e-4)


@pytest.mark.parametrize("by_tree", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_sample_entropy_equals_a_count_of_every_pair(monkeypatch, seed, by_tree):
    if by_tree:
        monkeypatch.setattr("freight.plugins.splitters.sample_entropy.MOST_COMPARED", 0)
    series = walk(80, seed)

    def matches(length):
        pairs = itertools.combinations(range(len(series) - 2), 2)
        return sum(max(abs(series[i : i + length] - series[j : j + length])) <= 0.2 * series.std() for i, j in pairs)

    assert SampleEntropy().entropy(series) == pytest.approx(-math.log(matches(3) / matches(2)))


def test_a_series_with_no_match_has_the_largest_entropy_that_its_length_can_show():
    assert SampleEntropy().entropy(np.array([0.0, 9, 1, 5, 3, 7])) == pytest.approx(math.log(6))


def test_a_wave_is_low_and_noise_is_high():
    noise = np.random.default_rng(0).normal(size=(2, 200))
    assert SampleEntropy().split(np.array([[np.sin(np.arange(200) / 20), noise[0]]])) == ["low", "high"]
    assert SampleEntropy().split(noise[np.newaxis]) == ["high", "high"]


def test_fcm_joins_like_modes_and_leaves_the_global_generator_alone():
    waves = np.sin(np.outer([0.02, 0.1, 0.2, 0.5, 0.9, 1.5], np.arange(256)))
    modes = waves * np.array([[900], [300], [100], [12], [10], [8]])
    before = np.random.get_state()  # noqa: NPY002
    assert FuzzyCMeans().regroup(modes[np.newaxis]) == [[0], [1], [2], [3, 4, 5]]
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


def structure(prices):
    """The modes of a few windows, the modes in each component, and the components' entropies."""
    modes = np.array([Vmd().decompose(window) for window in prices.reshape(-1, 128)])
    members = FuzzyCMeans().regroup(modes)
    components = np.stack([modes[:, component].sum(axis=1) for component in members], axis=1)
    return modes, members, SampleEntropy().complexity(components)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("factor", [1e-6, 1e-3, 1e3])
def test_other_units_give_the_same_modes_components_and_entropies(seed, factor):
    prices = 1000 + 20 * np.random.default_rng(seed).normal(size=512).cumsum()
    modes, members, entropies = structure(prices)
    other_modes, other_members, other_entropies = structure(factor * prices)
    np.testing.assert_allclose(other_modes / factor, modes, atol=1e-6)
    assert other_members == members
    np.testing.assert_allclose(other_entropies, entropies)


def test_fcm_gives_the_bdi_papers_grouping_on_most_random_walks():
    found = [structure(walk(2048, seed))[1] for seed in range(4)]
    assert found.count([[0], [1], [2], [3, 4, 5]]) >= 3


@pytest.mark.parametrize(("length", "short", "long"), [(1, 4, 2), (2, 2, 1)])
def test_sample_entropy_compares_patterns_of_its_length(length, short, long):
    # The pairs that match, by hand: of 0 1 0 1 0, then of 01 10 01 10 02, and of 01 10 01 10, then of 010 101 010 102.
    assert SampleEntropy(length=length).entropy(np.array([0.0, 1, 0, 1, 0, 2])) == pytest.approx(math.log(short / long))


def test_the_fuzziness_can_change_the_components():
    draws = np.random.default_rng(0).normal(size=(10, 1, 8, 16)) * np.linspace(1, 3, 8)[:, None]
    sharp, blurred = (FuzzyCMeans(clusters=3, fuzziness=fuzziness) for fuzziness in (1.2, 6))
    assert any(sharp.regroup(modes) != blurred.regroup(modes) for modes in draws)


def test_of_three_groups_a_slow_wave_is_low_a_noisy_one_mid_and_noise_high():
    wave, noise = np.sin(np.arange(400) / 20), np.random.default_rng(0).normal(size=400)
    assert SampleEntropy(groups=3).split(np.array([[wave, wave + 0.2 * noise, noise]])) == ["low", "mid", "high"]


@pytest.mark.parametrize(
    ("groups", "cells"),
    [([1, 2, 3], ["GRU 1", "LSTM 2", "RNN 3"]), ([1, 0, 3], ["GRU 1", "RNN 3"]), ([2], ["GRU 2", "RNN 2"])],
)
def test_each_group_that_has_channels_has_its_own_plain_encoder(groups, cells):
    network = DualGated(low="gru", mid="lstm", high="rnn").network(Shape(4, groups, 0, 1))
    encoders = [encoder.recurrent for encoder in network.encoders]
    assert [f"{type(cell).__name__} {cell.input_size}" for cell in encoders] == cells
    assert not any(cell.bidirectional for cell in encoders)
