import numpy as np
import pytest
from markets import run_spec, walk, write_prices

from freight.core import Frequency
from freight.core.engine.paths.past import PastForecasts
from freight.core.evaluation.metrics import interval_metrics
from freight.core.history.series import Series

BOUNDS = ["lower_95", "lower_80", "forecast", "upper_80", "upper_95"]


def naive_bounds(values, horizon=5, start=300):
    target = Series.of("", Frequency.DAILY, np.datetime64("2000-01-01") + np.arange(len(values)), values)
    return PastForecasts(0, start, np.tile(values[:, np.newaxis], horizon)).columns(target)


def test_on_a_gaussian_walk_the_half_widths_are_the_normal_quantiles():
    columns = naive_bounds(np.random.default_rng(0).normal(size=6000).cumsum())
    for level, quantile in ((80, 1.2816), (95, 1.96)):
        widths = (columns[f"upper_{level}"] - columns["forecast"]).mean(axis=0)
        np.testing.assert_allclose(widths, quantile * np.sqrt([1, 2, 3, 4, 5]), rtol=0.08)


@pytest.mark.parametrize("seed", range(3))
def test_coverage_holds_with_heavy_tails_and_changing_volatility(seed):
    random = np.random.default_rng(seed)
    values = (random.standard_t(3, 1800) * np.exp(random.normal(0, 0.8, 18)).repeat(100)).cumsum()
    columns = {name: column[:-5] for name, column in naive_bounds(values).items()}
    mean = interval_metrics(columns, np.lib.stride_tricks.sliding_window_view(values[301:], 5)).loc["mean"]
    assert list(mean[["coverage_80", "coverage_95"]]) == pytest.approx([0.8, 0.95], abs=0.02)


@pytest.mark.parametrize("origin", [300, 301, 417])
def test_bounds_use_only_errors_already_seen(origin):
    values = walk(500)
    whole, cut = naive_bounds(values), naive_bounds(values[: origin + 1])
    for name in BOUNDS:
        np.testing.assert_array_equal(whole[name][: origin - 299], cut[name])


@pytest.mark.parametrize(("periods", "frequency"), [(300, "B"), (26, "MS")])
def test_every_model_has_ordered_bounds_from_the_first_origin_and_live(periods, frequency):
    write_prices(walk(periods), frequency=frequency)
    result = run_spec({"forecaster": "ar"})
    for table in (result.forecasts, result.next):
        steps = np.diff(table[BOUNDS])
        assert (steps >= 0).all()
        assert (steps[:, 1:3] > 0).all()


def test_the_interval_score_by_hand():
    bounds = {"lower_80": 1, "upper_80": 3, "lower_95": 0, "upper_95": 4}
    mean = interval_metrics({name: np.full((2, 1), at) for name, at in bounds.items()}, np.array([[2.0], [5]])).loc[
        "mean"
    ]
    assert list(mean) == [0.5, 2 + 10 * 2 / 2, 0.5, 4 + 40 * 1 / 2]
