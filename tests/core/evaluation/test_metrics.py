from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, walk, write_prices
from scipy import stats
from sklearn import metrics

from freight.core.evaluation.metrics import calibration_table, score
from freight.core.evaluation.rows import crps
from freight.core.evaluation.verdict import verdict_of
from freight.core.report.verdict import target_verdict


def rows_of(forecast, actual, naive, **bounds):
    """From arrays by origin and step."""
    origins, steps = np.indices(np.shape(actual))
    columns = {"origin": origins, "step": steps + 1, "forecast": forecast, "actual": actual, "naive": naive, **bounds}
    return pd.DataFrame({name: np.broadcast_to(column, origins.shape).ravel() for name, column in columns.items()})


def verdict(errors):
    """Of the model "m", where every outcome is zero."""
    rows = {name: rows_of(error, np.zeros_like(error), errors["naive"]) for name, error in errors.items()}
    found = verdict_of(rows.pop("m"), rows)
    return found.beaten, target_verdict("m", found, pd.DataFrame())


def test_metrics_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    actual, forecast, latest = (
        random.uniform(5, 9, (40, 3)),
        random.uniform(5, 9, (40, 3)),
        random.uniform(5, 9, (40, 1)),
    )
    mean = score(rows_of(forecast, actual, latest)).loc["mean"]
    rmse = metrics.root_mean_squared_error(actual, forecast)
    assert mean["rmse"] == pytest.approx(rmse)
    assert mean["mae"] == pytest.approx(metrics.mean_absolute_error(actual, forecast))
    assert mean["mape"] == pytest.approx(100 * metrics.mean_absolute_percentage_error(actual, forecast))
    assert mean["r2"] == pytest.approx(metrics.r2_score(actual, forecast))
    assert mean["u"] == pytest.approx(rmse / metrics.root_mean_squared_error(actual, latest.repeat(3, axis=1)))


def test_direction_is_judged_from_the_origin_and_rounding_is_no_move():
    actual, forecast = np.array([[11.0, 9, 11, 11]]).T, np.array([[15.0, 8, 9, 10 + 1e-15]]).T
    assert score(rows_of(forecast, actual, 10.0)).loc[1, "mda"] == 0.5


@pytest.mark.parametrize(
    ("origins", "scales", "words"),
    [
        (300, [0.5, 0.5, 0.5, 1.1], ["m beats naive", "ahead at steps 1 to 3."]),
        (300, [2, 0.9, 2, 2], ["m does not beat naive", "higher", "ahead at step 2."]),
        (5, [0.5] * 4, ["m does not clearly beat naive", "50.0% lower", "too few", "every step"]),
    ],
)
def test_the_verdict_says_whether_and_where_the_model_wins(origins, scales, words):
    error = np.random.default_rng(0).normal(size=(origins, 4))
    beaten, (sentence,) = verdict({"m": error * scales, "naive": error})
    assert beaten == (["naive"] if words[0] == "m beats naive" else [])
    assert all(part in sentence for part in words), sentence


def test_the_interval_score_by_hand():
    bounds = {"lower_80": 1, "upper_80": 3, "lower_95": 0, "upper_95": 4}
    table = score(rows_of(2, np.array([[2.0], [5]]), 2, **bounds)).filter(regex="coverage|interval")
    assert list(table.loc["mean"]) == [0.5, 2 + 10 * 2 / 2, 0.5, 4 + 40 * 1 / 2]


def test_crps_and_calibration_of_a_standard_normal_forecast():
    actual = np.random.default_rng(0).normal(0.5, 1, (4000, 1))
    quantiles = [(share, stats.norm.ppf(share)) for share in np.arange(0.01, 1, 0.02)]
    normal = SimpleNamespace(points=0, quantiles=lambda: quantiles)
    exact = actual * (2 * stats.norm.cdf(actual) - 1) + 2 * stats.norm.pdf(actual) - np.pi**-0.5  # Gneiting, 2005
    assert crps(normal, actual).mean() == pytest.approx(exact.mean(), rel=0.005)
    table = calibration_table(normal, actual)
    np.testing.assert_allclose(
        table["first_step"], stats.norm.cdf(stats.norm.ppf(table["probability"]) - 0.5), atol=0.02
    )


def test_a_runs_crps_is_that_of_its_paths_and_its_mase_is_scaled_by_the_training_span():
    prices = walk(303)
    dates = write_prices(prices)
    tested = run_spec({"forecaster": "naive"}, backtest={"horizon": 1, "start": str(dates[301].date())})
    first = tested.metrics.iloc[0]
    assert first["mase"] == pytest.approx(abs(prices[302] - prices[301]) / abs(np.diff(prices[:302])).mean())
    write_prices(prices[:302])
    paths = run_spec(
        {"forecaster": "naive"}, backtest={"horizon": 1, "start": str(dates[300].date())}
    ).paths.to_numpy()[0]
    assert first["crps"] == pytest.approx(
        abs(paths - prices[302]).mean() - abs(paths - paths[:, None]).mean() / 2, rel=0.02
    )


def test_the_curve_is_beaten_only_where_it_had_quotes_and_by_a_hundredth_at_least():
    misses = np.random.default_rng(0).normal(size=(400, 1))
    quoted = np.arange(400)[:, np.newaxis] >= 200
    forecasts = {"m": 0.499 * misses, "naive": misses, "ar": misses, "curve": np.where(quoted, 0.5, 1) * misses}
    beaten, sentences = verdict(forecasts)
    assert beaten == ["naive", "ar"]
    assert sentences[2] == (
        "m does not beat curve: their errors are about the same. That is at the 200 of 400 origins that had quotes."
    )
