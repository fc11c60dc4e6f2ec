import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal, stats

from freight.core.evaluation.ranks import critical_difference, friedman, over_time
from freight.core.evaluation.significance import (
    clark_west,
    confidence_set,
    diebold_mariano,
    holm,
)


def equal_losses(random, kind, origins, models):
    """Losses, (origins, models), of models that are equally good. `kind` names them, or is their autocorrelation."""
    noise = random.normal(size=(models, origins + 100))
    if kind == "overlapping":
        losses = (sliding_window_view(noise, 14, axis=1).cumsum(axis=2) ** 2).mean(axis=2)
    elif kind == "hidden":  # A slow swing, under as much noise.
        losses = 20 + signal.lfilter([0.44], [1, -0.9], noise) + random.normal(size=noise.shape)
    else:
        losses = 20 + signal.lfilter([1], [1, -kind], noise)
    return losses[:, -origins:].T


def wave(origins, half_cycles):
    """A cosine of length 1."""
    return np.sqrt(2 / origins) * np.cos(np.pi * half_cycles * (np.arange(origins) + 0.5) / origins)


# The kind of loss, the horizon and the number of origins.
NULLS = [(0, 1, 60), (0.5, 1, 120), (0.9, 1, 250), (0.9, 14, 500), ("overlapping", 14, 120), ("hidden", 1, 500)]


def test_diebold_mariano_by_hand_on_a_few_waves():
    # 32 origins have 0.4 × 32^(2/3) = 4 slow waves. The fast one leaves no persistence, and does not count as error.
    difference = 1 + 3 * wave(32, 1) + 4 * wave(32, 3) + 50 * wave(32, 14)
    t = np.sqrt(32) / np.sqrt((3**2 + 4**2) / 4)
    assert diebold_mariano(difference, np.zeros(32), 1) == (pytest.approx(2 * stats.t.sf(t, 4)), 4)


@pytest.mark.parametrize(("kind", "horizon", "origins"), NULLS)
def test_equally_good_models_are_told_apart_about_one_time_in_twenty(kind, horizon, origins):
    pairs = equal_losses(np.random.default_rng(0), kind, origins, 1000).T.reshape(500, 2, origins)
    assert 0.02 <= np.mean([diebold_mariano(*pair, horizon).p_value < 0.05 for pair in pairs]) <= 0.08


@pytest.mark.parametrize(("correlation", "horizon"), [(0, 1), (0.5, 1), (0.9, 14)])
def test_a_gain_of_four_standard_errors_is_nearly_always_found(correlation, horizon):
    pairs = equal_losses(np.random.default_rng(0), correlation, 500, 200).T.reshape(100, 2, 500)
    gain = 4 * np.sqrt(2 / 500) / (1 - correlation)
    assert np.mean([diebold_mariano(first - gain, second, horizon).p_value < 0.05 for first, second in pairs]) >= 0.85


def test_a_constant_gain_is_certain():
    losses = np.column_stack([np.ones(50), np.full(50, 4.0)])
    assert diebold_mariano(*losses.T, 5).p_value < 1e-6
    assert list(confidence_set(losses, 5)) == pytest.approx([1, 0], abs=1e-6)


def test_equal_losses_do_not_differ_and_a_few_origins_give_no_test():
    assert diebold_mariano(np.arange(50.0), np.arange(50.0), 3).p_value == 1
    assert np.isnan(diebold_mariano(np.arange(9.0), np.ones(9), 3).p_value)


def test_clark_west_tests_the_product_of_the_small_models_error_and_the_forecasts_gap_on_one_side():
    small, large, actual = np.random.default_rng(0).normal(size=(3, 60, 1))
    two_sided = diebold_mariano(((actual - small) * (large - small))[:, 0], np.zeros(60), 1).p_value
    assert clark_west(small, large, actual).p_value == pytest.approx(two_sided / 2)


def test_holms_adjustment_by_hand():
    np.testing.assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_the_confidence_set_drops_a_bad_model_and_keeps_twins():
    good, alike, bad = np.random.default_rng(0).chisquare(1, (3, 400)) * [[1], [1], [3]]
    p_values = confidence_set(np.column_stack([bad, good, alike, good]), 1)
    assert list(p_values > 0.1) == [False, True, True, True]


def test_friedman_by_hand():
    ranks, p_value = friedman(np.tile([1.0, 2, 3], (5, 1)))
    assert (list(ranks), p_value) == ([1, 2, 3], pytest.approx(np.exp(-10 / 2)))


@pytest.mark.parametrize(("kind", "horizon", "origins"), NULLS)
def test_the_confidence_set_keeps_four_equal_models_about_nine_times_in_ten(kind, horizon, origins):
    tables = np.split(equal_losses(np.random.default_rng(0), kind, origins, 600), 150, axis=1)
    assert np.mean([confidence_set(losses, horizon).min() <= 0.1 for losses in tables]) <= 0.12


def walk_losses(seed, origins, horizon, rivals):
    """On a random walk, of two good models and then the `rivals`, which get its values and the origins' rows."""
    random, rows = np.random.default_rng(seed), 50 + np.arange(origins)
    values = random.normal(size=50 + origins + horizon).cumsum()
    forecasts = [*(values[rows] + random.normal(0, 0.1, (2, origins))), *rivals(values, rows)]
    actual = sliding_window_view(values[1:], horizon)[rows]
    return np.column_stack([((forecast[:, np.newaxis] - actual) ** 2).mean(axis=1) for forecast in forecasts])


@pytest.mark.parametrize(
    ("origins", "rivals"),
    [
        (80, lambda values, rows: [values[rows] - 4, values[rows] + 4]),
        (80, lambda values, rows: [values[rows] + 4, values[rows] + 200 * (rows % 40 == 0)]),
        (80, lambda values, rows: [values[rows] + 4, np.full(len(rows), values[50])]),
        (250, lambda values, rows: [values[rows - 16]]),
    ],
    ids=["beside its mirror image", "beside an erratic one", "beside a frozen one", "a stale one"],
)
def test_a_rival_with_three_times_the_error_leaves_the_confidence_set(origins, rivals):
    assert np.mean([confidence_set(walk_losses(seed, origins, 3, rivals), 3)[2] <= 0.1 for seed in range(40)]) >= 0.9


def test_a_mildly_worse_model_among_many_leaves_the_confidence_set():
    tables = np.split(equal_losses(np.random.default_rng(0), 0, 250, 400), 40, axis=1)
    worse = 4.5 / np.sqrt(250) * (np.arange(10) == 0)  # by that many standard errors of its own mean
    assert np.mean([confidence_set(losses + worse, 1)[0] <= 0.1 for losses in tables]) >= 0.7


def test_a_model_without_error_is_alone_in_the_confidence_set():
    losses = np.random.default_rng(0).chisquare(1, (100, 3)) * [1, 0, 1]
    assert list(confidence_set(losses, 1) > 0.1) == [False, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_for_two_close_models_the_confidence_set_is_the_diebold_mariano_test(seed):
    losses = equal_losses(np.random.default_rng(seed), 0.5, 200, 2)
    assert confidence_set(losses, 1).min() == pytest.approx(diebold_mariano(*losses.T, 1).p_value, abs=0.015)


def test_friedmans_test_holds_its_size_when_advantages_last():
    tables = np.split(equal_losses(np.random.default_rng(0), 0.9, 250, 600), 150, axis=1)
    assert (
        np.mean([over_time([(pd.DataFrame(100 + table, columns=list("abcd")), 1)]).p_value < 0.05 for table in tables])
        <= 0.08
    )


@pytest.mark.parametrize(("models", "tabled"), [(3, 2.344), (4, 2.569), (6, 2.850)])
def test_the_critical_difference_follows_the_published_table_of_nemenyis_values(models, tabled):
    assert critical_difference(models, 14) == pytest.approx(
        tabled * (models * (models + 1) / (6 * 14)) ** 0.5, abs=1e-3
    )
