import itertools
import math

import numpy as np
import pytest
from markets import walk

from freight.plugins.regroupers.fcm import FuzzyCMeans
from freight.plugins.splitters.sample_entropy import SampleEntropy, threshold


def test_the_threshold_is_that_of_table_5_of_the_bdi_paper():
    assert threshold(np.array([0.0135, 0.0667, 0.3155, 0.4868])) == pytest.approx(0.2366, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_sample_entropy_equals_a_count_of_every_pair(seed):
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
