import numpy as np
import pandas as pd
import pytest
from markets import run_desk, run_spec, walk, write_prices
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats
from scipy.signal import lfilter

from freight.core import Frequency, Prediction, usual_distances
from freight.core.engine.paths.calibration import calibrated
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.paths.shape import stated_shape
from freight.core.history.series import Series
from freight.plugins.calibrators.adaptive import Adaptive

BOUNDS = ["lower_95", "lower_80", "forecast", "upper_80", "upper_95"]


def distribution_of(values, horizon=5, start=300, predict=None, seed=0, name=""):
    """Of the naive forecast, or of `predict(origin)`."""
    target = Series.of("", Frequency.DAILY, np.datetime64("2000-01-01") + np.arange(len(values)), values)
    results = [predict(row) if predict else np.full(horizon, value) for row, value in enumerate(values)]
    past = PastForecasts.of(
        0, [np.asarray(result) for result in results], [stated_shape(result, horizon) for result in results]
    )
    return calibrated(Adaptive(), PastForecasts(0, start, horizon, past.forecasts, past.shapes), target, seed, name)


def misses(values, distribution, level, start=300):
    """The shares of outcomes below the interval and above it."""
    actual = sliding_window_view(values[start + 1 :], distribution.points.shape[1])
    columns = distribution.at(slice(len(actual))).columns([level])
    return (actual < columns[f"lower_{level}"]).mean(), (actual > columns[f"upper_{level}"]).mean()


def gaussian_walk(periods, seed=0):
    return np.random.default_rng(seed).normal(size=periods).cumsum() - 1


def test_the_usual_distances_are_those_of_students_t():
    tails = np.array([0.4, 0.25, 0.1, 0.025, 0.0005])
    np.testing.assert_allclose(usual_distances(tails), stats.t(4).isf(tails) / stats.t(4).isf(0.1), rtol=1e-4)


def test_on_a_gaussian_walk_the_bounds_are_the_normal_quantiles():
    columns = distribution_of(gaussian_walk(6000)).columns([50, 80, 95])
    for level in (50, 80, 95):
        widths = (columns[f"upper_{level}"] - columns[f"lower_{level}"]).mean(axis=0)
        np.testing.assert_allclose(widths / 2, stats.norm.ppf(0.5 + level / 200) * np.sqrt([1, 2, 3, 4, 5]), rtol=0.08)


def test_coverage_holds_with_heavy_tails_and_changing_volatility():
    missed = []
    for random in map(np.random.default_rng, range(6)):
        values = (random.standard_t(3, 1800) * np.exp(random.normal(0, 0.8, 18)).repeat(100)).cumsum()
        distribution = distribution_of(values)
        missed.append([sum(misses(values, distribution, level)) for level in (80, 95)])
    assert list(np.mean(missed, axis=0)) == pytest.approx([0.2, 0.05], abs=0.02)


@pytest.mark.parametrize("side", [1, -1])
def test_each_tail_finds_its_own_length(side):
    values = side * (np.random.default_rng(0).exponential(size=4000) - 1).cumsum() - 1000
    distribution = distribution_of(values, horizon=1, start=1000)
    columns = distribution.at(slice(1000, None)).columns([95])
    reaches = [abs(columns[name] - columns["forecast"]).mean() for name in ("lower_95", "upper_95")][::side]
    np.testing.assert_allclose(reaches, abs(stats.expon.ppf([0.025, 0.975]) - 1), rtol=0.13)


@pytest.mark.parametrize("origin", [300, 301, 417])
def test_paths_use_only_errors_already_seen(origin):
    values = walk(500)
    np.testing.assert_array_equal(
        distribution_of(values).paths(origin - 300), distribution_of(values[: origin + 1]).paths(-1)
    )


def test_the_bounds_are_the_quantiles_of_the_paths_whatever_the_seed():
    first, again, other = (distribution_of(walk(400), 9, seed=seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.paths(-1), again.paths(-1))
    assert (first.paths(-1) != other.paths(-1)).mean() > 0.9
    for level in (1, 50, 95, 99):
        columns = first.columns([level])
        read = np.quantile(other.paths(-1), [0.5 - level / 200, 0.5 + level / 200], axis=1, method="hazen")
        np.testing.assert_allclose([columns[f"lower_{level}"][-1], columns[f"upper_{level}"][-1]], read)


# The paths lean towards a random walk's, whose average would vary four times as much as that of pure noise.
@pytest.mark.parametrize(("persistence", "tolerance"), [(1, 0.1), (0.7, 0.25), (0, 0.6)])
def test_an_average_of_the_paths_varies_as_the_process_says(persistence, tolerance):
    noise, values = np.random.default_rng(0).normal(size=5000), np.zeros(5000)
    for row in range(1, 5000):
        values[row] = persistence * values[row - 1] + noise[row]
    steps = np.arange(1, 33)
    distribution = distribution_of(values, 32, 2000, lambda origin: values[origin] * persistence**steps)
    # How much of each step's shock is left in the mean of steps 13 to 32.
    weights = np.tril(float(persistence) ** (steps[:, None] - steps).clip(min=0))[12:].mean(axis=0)
    widths = [np.ptp(np.quantile(distribution.paths(row)[12:].mean(axis=0), [0.1, 0.9])) for row in range(0, 3000, 100)]
    assert np.mean(widths) == pytest.approx(2 * 1.2816 * np.linalg.norm(weights), rel=tolerance)


def test_on_random_walks_stated_chances_are_the_true_ones():
    stated = []
    for seed in range(4):
        values = gaussian_walk(1300, seed)
        distribution = distribution_of(values, 10)
        for origin in range(300, 1290, 10):
            levels = values[origin] + np.array([-3.5, -1.5, 0, 1.5, 3.5])
            stated.append((distribution.paths(origin - 300)[4:].mean(axis=0)[:, None] > levels).mean(axis=0))
    # The mean of steps 5 to 10 holds five whole shocks, and ever less of the next five.
    spread = np.sqrt(5 + np.sum((np.arange(1, 6) / 6) ** 2))
    np.testing.assert_allclose(
        np.mean(stated, axis=0), stats.norm.sf([-3.5, -1.5, 0, 1.5, 3.5], scale=spread), atol=0.02
    )


@pytest.mark.parametrize("values", [walk(1100) ** 5, gaussian_walk(1100), np.full(1100, 7.0), np.zeros(1100)])
@pytest.mark.parametrize("trend", [0, -0.002])
def test_far_beyond_the_errors_seen_bands_nest_and_never_shrink(values, trend):
    falling = np.exp(trend * np.arange(1000))
    columns = distribution_of(values, 1000, 1090, lambda origin: values[origin] * falling).columns([80, 95])
    for level in (80, 95):
        widths = columns[f"upper_{level}"] - columns[f"lower_{level}"]
        assert (widths > 0).all()
        # A positive series that is forecast to fall has ever less room.
        assert (trend and values.min() > 0) or (np.diff(widths) >= -1e-9 * widths[:, 1:]).all()
    if values.any():
        assert (np.diff([columns[name] for name in BOUNDS], axis=0) > 0).all()
    if values.min() > 0:
        assert (columns["lower_95"] > 0.01 * values.min()).all()


def test_after_a_flat_stretch_the_intervals_hold_and_the_run_says_what_they_lean_on():
    moves = np.random.default_rng(0).normal(0, 0.02, 900) * ((np.arange(900) < 430) | (np.arange(900) >= 700))
    values = 1000 * np.exp(moves.cumsum())
    assert sum(misses(values, distribution_of(values, start=700), 80, 700)) == pytest.approx(0.2, abs=0.06)
    write_prices(values[:705])
    assert any("stood still" in note for note in run_spec({"forecaster": "naive"}).notices)


@pytest.mark.parametrize(("periods", "frequency", "leans"), [(300, "B", False), (26, "MS", True)])
def test_every_model_has_ordered_bounds_from_the_first_origin_and_live(periods, frequency, leans):
    write_prices(walk(periods), frequency=frequency)
    result = run_spec({"forecaster": "ar"})
    for table in (result.forecasts, result.next):
        assert (np.diff(table[BOUNDS]) > 0).all()
    assert any("lean on nearer steps" in note for note in result.notices) == leans


@pytest.mark.parametrize("kind", ["quantiles", "paths"])
@pytest.mark.parametrize("honesty", [1, 0.2])
def test_a_forecasters_own_spread_is_followed_and_calibrated(kind, honesty):
    # Only the forecaster knows which days will be wild.
    random = np.random.default_rng(0)
    sizes = random.choice([1, 5], 2001)
    values, draws = (sizes * random.normal(size=2001))[:-1].cumsum() - 1000, stats.norm.ppf(np.arange(1, 100) / 100)

    def predict(origin):
        paths = values[origin] + honesty * sizes[origin + 1] * draws[:, None]
        spread = {"paths": paths} if kind == "paths" else {"quantiles": {0.1: paths[9], 0.9: paths[89]}}
        return Prediction([values[origin]], **spread)

    columns = distribution_of(values, 1, predict=predict).columns([80])
    widths = pd.Series((columns["upper_80"] - columns["lower_80"])[:, 0]).groupby(sizes[301:]).mean()
    np.testing.assert_allclose(widths, 2 * 1.2816 * np.array([1, 5]), rtol=0.1)


def test_a_forecasters_own_paths_say_how_the_steps_hang_together():
    values, noise = gaussian_walk(310), np.random.default_rng(1).normal(size=(4000, 8))
    for offsets, expected in ((noise, 0), (noise[:, :1].repeat(8, axis=1), 1)):
        result = Prediction(np.zeros(8), paths=offsets)
        paths = distribution_of(values, 8, predict=lambda _, result=result: result).paths(-1)
        assert stats.spearmanr(paths[5], paths[6]).statistic == pytest.approx(expected, abs=0.12)


@pytest.mark.parametrize(
    ("spread", "message"),
    [
        ({}, "either quantiles or paths"),
        ({"quantiles": {10: [0], 90: [2]}}, "between 0 and 1"),
        ({"quantiles": {0.1: [0], 0.9: [np.nan]}}, "NaN"),
        ({"quantiles": {0.1: [-0.1], 0.9: [0.1]}}, "not distances"),
        ({"quantiles": {0.1: [2], 0.9: [0]}}, "above the highest"),
        ({"paths": np.ones((30, 2))}, "shape"),
        ({"paths": np.ones((1, 30))}, "one in each row"),
    ],
)
def test_a_malformed_prediction_says_what_is_wrong(spread, message):
    with pytest.raises(ValueError, match=message):
        Prediction([1], **spread)


@pytest.mark.parametrize("lower", [0, 0.3])
def test_a_side_without_width_gets_the_engines_own(lower):
    values = gaussian_walk(2000)
    distribution = distribution_of(
        values,
        1,
        predict=lambda row: Prediction([values[row]], {0.1: [values[row] + lower], 0.9: [values[row] + 1.28]}),
    )
    assert misses(values, distribution, 80) == pytest.approx((0.1, 0.1), abs=0.02)


@pytest.mark.parametrize(
    "values",
    [walk(700) ** 8, gaussian_walk(700), np.exp(gaussian_walk(700) / 5) - 1.5, np.append(0, abs(gaussian_walk(699)))],
    ids=["positive", "negative", "skewed", "touched zero"],
)
@pytest.mark.parametrize("own", [False, True])
@pytest.mark.sampled(every=3)
def test_the_forecast_is_the_mean_of_the_paths(values, own):
    def predict(origin):
        points, size = values[origin] * np.linspace(1, 0.6, 130), values[: origin + 1].std()
        return (
            Prediction(points, {0.1: points - size / 9, 0.5: points - size / 20, 0.9: points + size}) if own else points
        )

    distribution = distribution_of(values, 130, 690, predict)
    np.testing.assert_allclose(distribution.paths(-1).mean(axis=1), predict(699), rtol=1e-9)
    assert np.sign(distribution.paths(-1).min()) >= np.sign(values.min())


@pytest.mark.parametrize("persistence", [1, 0.95])
def test_far_ranges_stop_growing_where_the_market_returns_to_its_mean(persistence):
    steps, widths = np.arange(1, 513), []
    for seed in range(4):
        values = lfilter([1], [1, -persistence], np.random.default_rng(seed).normal(size=1500))
        distribution = distribution_of(values, 512, 1499, lambda row, values=values: values[row] * persistence**steps)
        widths.append(np.ptp(np.quantile(distribution.paths(0)[-1], [0.1, 0.9])))
    expected = 2 * 1.2816 * np.linalg.norm(float(persistence) ** (steps - 1))
    assert np.mean(widths) == pytest.approx(expected, rel=0.25)


def test_targets_move_together_as_their_errors_at_that_distance_have():
    # They share a slow walk, under noise of their own and a wave that both forecasts know.
    random, rows = np.random.default_rng(0), np.arange(1400)
    common, wave = random.normal(0, 0.3, 1400).cumsum(), 30 * np.sin(rows / 3)

    def paths(name, shared):
        values = (wave + shared + random.normal(size=1400))[:1300]
        return distribution_of(values, 100, 1299, lambda row: shared[row] + wave[row + 1 : row + 101], name=name).paths(
            0
        )

    one, other, apart = paths("one", common), paths("other", common), paths("apart", 0 * common)
    for step in (1, 100):
        expected = 0.09 * step / (0.09 * step + 1)
        assert np.corrcoef(one[step - 1], other[step - 1])[0, 1] == pytest.approx(expected, abs=0.2)
        assert abs(np.corrcoef(one[step - 1], apart[step - 1])[0, 1]) < 0.2


def test_far_steps_move_together_where_the_targets_share_a_slow_trend_and_hardly_any_first_step():
    # As ships do: each has momentum of its own, which soon fades, on top of a trend that both follow.
    periods, steps, own_move, correlations = 1400, 64, [1, -1.6, 0.64], []
    trend_move = np.poly([1, 0.95])
    responses = [lfilter([1], move, np.eye(1, periods + steps)[0]) for move in (own_move, trend_move)]

    def expected(shocks, response):
        """(origins, steps from 0): what remains of the shocks so far."""
        return np.array([np.convolve(shocks, response[step:])[:periods] for step in range(steps + 1)]).T

    for random in map(np.random.default_rng, range(4)):
        trend, paths = expected(random.normal(0, 0.25, periods), responses[1]) - 1e4, []
        for name in "ab":
            known = trend + expected(random.normal(size=periods), responses[0])
            paths.append(distribution_of(known[:, 0], steps, periods - 1, known[:, 1:].__getitem__, name=name).paths(0))
        correlations.append([np.corrcoef(paths[0][step], paths[1][step])[0, 1] for step in (0, -1)])
    apart, shared = (np.cumsum(response**2)[[0, steps - 1]] for response in (responses[0], 0.25 * responses[1]))
    np.testing.assert_allclose(np.mean(correlations, axis=0), shared / (shared + apart), atol=0.04)


def test_targets_whose_backtests_begin_apart_move_together_all_the_same():
    values = gaussian_walk(800)
    early, late = (distribution_of(values, start=start, name=str(start)).paths(-1) for start in (300, 620))
    assert np.corrcoef(early[-1], late[-1])[0, 1] > 0.97


def test_an_index_with_a_short_history_follows_its_parts_paths_in_the_run_and_in_the_morning():
    a, b = walk(900), 3 * walk(900, seed=1)
    dates = write_prices(a, "a.csv")
    write_prices(b, "b.csv")
    write_prices((0.4 * a - 0.1 * b)[-200:], "index.csv", start=dates[-200])
    targets = {"a": "a.csv", "b": "b.csv", "index": {"path": "index.csv", "tracks": {"a": 0.4, "b": -0.1}}}
    backtest = {"horizon": 3, "start": str(dates[-130].date()), "contracts": ["M+1"], "baselines": []}
    run = run_desk(targets, {"forecaster": "naive"}, backtest=backtest)
    a, b, index = (run.paths.loc[name] for name in targets)
    assert index.corrwith(0.4 * a - 0.1 * b, axis=1).min() > 0.95
    np.testing.assert_allclose(run.forecast(dry_run=True).paths, run.paths, rtol=1e-6)


def test_a_years_average_in_a_market_that_returns_to_its_mean_is_surer_than_a_naive_forecast_of_it():
    write_prices(500 + lfilter([1], [1, -0.95], np.random.default_rng(0).normal(size=2000)))
    run = run_spec({"forecaster": "auto"}, backtest={"test": 0.01, "contracts": ["Y+1"], "baselines": []})
    year, days = run.averages.iloc[-1], np.arange(260)
    of_a_day = 1 / (1 - 0.95**2)
    of_the_year = of_a_day * (0.95 ** abs(days - days[:, None])).mean()
    # The best forecast errs by what the year's average varies, and the naive one by today's value as well.
    assert of_the_year < ((year["upper_80"] - year["lower_80"]) / (2 * 1.2816)) ** 2 < of_the_year + of_a_day
    assert abs(run.paths.iloc[127].corr(run.paths.iloc[255])) < 0.2
