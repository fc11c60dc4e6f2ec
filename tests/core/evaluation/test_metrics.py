import numpy as np
import pytest
from sklearn import metrics

from freight.core.evaluation.metrics import model_metrics
from freight.core.evaluation.verdict import verdict


def test_metrics_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    actual, forecast, latest = (
        random.uniform(5, 9, (40, 3)),
        random.uniform(5, 9, (40, 3)),
        random.uniform(5, 9, (40, 1)),
    )
    mean = model_metrics(forecast, actual, latest).loc["mean"]
    rmse = metrics.root_mean_squared_error(actual, forecast)
    assert mean["rmse"] == pytest.approx(rmse)
    assert mean["mae"] == pytest.approx(metrics.mean_absolute_error(actual, forecast))
    assert mean["mape"] == pytest.approx(100 * metrics.mean_absolute_percentage_error(actual, forecast))
    assert mean["r2"] == pytest.approx(metrics.r2_score(actual, forecast))
    assert mean["u"] == pytest.approx(rmse / metrics.root_mean_squared_error(actual, latest.repeat(3, axis=1)))


def test_direction_is_judged_from_the_origin_and_rounding_is_no_move():
    actual, forecast = np.array([[11.0, 9, 11, 11]]).T, np.array([[15.0, 8, 9, 10 + 1e-15]]).T
    assert model_metrics(forecast, actual, np.full((4, 1), 10.0)).loc[1, "mda"] == 0.5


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
    sentence = verdict("m", {"m": error * scales, "naive": error, "ar": error}, np.zeros_like(error))[0]
    assert all(part in sentence for part in words), sentence
