import numpy as np
import pytest
import statsmodels.api as sm
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

from freight.core.evaluation.significance import clark_west, confidence_set, diebold_mariano, friedman, holm


def overlapping_errors(random, origins, horizon):
    return sliding_window_view(random.normal(size=origins + horizon - 1), horizon).cumsum(axis=1)


def test_at_one_step_diebold_mariano_is_the_paired_t_test():
    first, second = np.random.default_rng(0).chisquare(1, (2, 30))
    assert diebold_mariano(first, second, 1) == pytest.approx(stats.ttest_rel(first, second).pvalue)


def test_with_overlap_it_is_statsmodels_truncated_variance_with_the_small_sample_factor():
    random = np.random.default_rng(1)
    first, second = ((overlapping_errors(random, 100, 4) ** 2).mean(axis=1) for _ in range(2))
    options = {"maxlags": 3, "kernel": "uniform", "use_correction": False}
    t = sm.OLS(first - second, np.ones(100)).fit(cov_type="HAC", cov_kwds=options).tvalues[0]
    expected = 2 * stats.t.sf(abs(t) * np.sqrt((101 - 8 + 12 / 100) / 100), 99 / 7)
    assert diebold_mariano(first, second, 4) == pytest.approx(expected)


@pytest.mark.parametrize("origins", [120, 250, 470])
def test_under_the_null_with_14_overlapping_steps_it_rejects_about_one_time_in_twenty(origins):
    random = np.random.default_rng(0)
    losses = ([(overlapping_errors(random, origins, 14) ** 2).mean(axis=1) for _ in range(2)] for _ in range(3000))
    assert 0.03 <= np.mean([diebold_mariano(*pair, 14) < 0.05 for pair in losses]) <= 0.08


def test_equal_losses_do_not_differ_and_a_few_origins_give_no_test():
    assert diebold_mariano(np.arange(50.0), np.arange(50.0), 3) == 1
    assert np.isnan(diebold_mariano(np.arange(9.0), np.ones(9), 3))


def test_clark_west_is_a_t_test_on_the_product_of_the_small_models_error_and_the_forecasts_gap():
    small, large, actual = np.random.default_rng(0).normal(size=(3, 60, 1))
    expected = stats.ttest_1samp(((actual - small) * (large - small))[:, 0], 0, alternative="greater").pvalue
    assert clark_west(small, large, actual) == pytest.approx(expected)


def test_holms_adjustment_by_hand():
    np.testing.assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_the_confidence_set_drops_a_bad_model_and_keeps_twins():
    good, alike, bad = np.random.default_rng(0).chisquare(1, (3, 400)) * [[1], [1], [3]]
    p_values = confidence_set(np.column_stack([bad, good, alike, good]), 1)
    assert list(p_values > 0.1) == [False, True, True, True]


def test_friedman_by_hand():
    ranks, p_value = friedman(np.tile([1.0, 2, 3], (5, 1)))
    assert (list(ranks), p_value) == ([1, 2, 3], pytest.approx(np.exp(-10 / 2)))


def test_with_14_overlapping_steps_the_confidence_set_keeps_equal_models_about_nine_times_in_ten():
    random = np.random.default_rng(0)
    losses = (
        np.column_stack([(overlapping_errors(random, 220, 14) ** 2).mean(axis=1) for _ in range(5)]) for _ in range(60)
    )
    assert np.mean([confidence_set(own, 14).min() <= 0.1 for own in losses]) <= 0.2
