import sys
from dataclasses import replace

import numpy as np
import pytest
from markets import examples_of, walk, window_of, write_prices, write_spec

from freight.core import InputError
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import read_spec
from freight.core.store.cache import digest
from freight.core.store.state import as_saved
from freight.plugins.forecasters.regressor import Regressor

FOREST = {"estimator": "RandomForestRegressor", "params": {"n_estimators": 5}, "lags": 2}


def forecast(model, values, horizon=3, seed=0):
    state = model.fit(examples_of(values, model.reach, horizon, seed))
    return model.predict(state, window_of(values, horizon).last(model.reach))


@pytest.mark.parametrize("estimator", ["DecisionTreeRegressor", "BayesianRidge", "MultiTaskLasso"])
@pytest.mark.parametrize("horizon", [1, 3])
def test_it_continues_a_ramp_beyond_every_level_that_it_has_seen(estimator, horizon):
    found = forecast(Regressor(estimator=estimator), np.arange(-50.0, 50), horizon)
    np.testing.assert_allclose(found, [50, 51, 52][:horizon])


def test_the_units_and_the_zero_of_a_series_do_not_matter():
    model, prices = Regressor(estimator="SVR"), walk(120)
    np.testing.assert_allclose(forecast(model, 1000 * (prices - 100)), 1000 * (forecast(model, prices) - 100), 1e-3)


def test_it_finds_the_signal_that_moves_the_price_two_periods_later():
    signal = np.random.default_rng(0).normal(size=400)
    prices, model = 100 + np.append([0, 0], signal[:-2]).cumsum(), Regressor(lags=2)
    state = model.fit(examples_of(prices, model.reach, 2, mood=signal))
    window = window_of(prices, 2, mood=np.append(signal[:-2], [1, -2])).last(model.reach)
    np.testing.assert_allclose(model.predict(state, window) - prices[-1], [1, -1], atol=0.2)


@pytest.mark.parametrize(("estimator", "count"), [("Ridge", 1), ("SVR", 3)])
def test_steps_share_an_estimator_where_it_has_several_outputs(estimator, count):
    assert len(Regressor(estimator=estimator).fit(examples_of(walk(60), 11, 3))["estimators"]) == count


def test_the_seed_decides_a_forest_and_the_number_of_jobs_does_not():
    def fit(seed, **params):
        model = Regressor(**FOREST | {"params": FOREST["params"] | params})
        return digest(model.fit(examples_of(walk(60), 3, 2, seed)))

    assert fit(0) == fit(0, n_jobs=2) == fit(1, random_state=0) != fit(1)


def test_a_fit_that_did_not_converge_gives_a_notice(notices):
    forecast(Regressor(estimator="MLPRegressor", params={"max_iter": 1}), walk(100), 1)
    assert "MLPRegressor did not converge" in notices[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": "svr"}, 'Did you mean "SVR"'),
        ({"estimator": "sklearn.linear_model.Ridge"}, 'Did you mean "Ridge"'),
        ({"estimator": "os.system"}, 'no regressor "os.system"'),
        ({"estimator": "RandomForestClassifier"}, 'Did you mean "RandomForestRegressor"'),
        ({"estimator": "PoissonRegressor"}, "a change may be negative"),
        ({"estimator": "Ridge", "params": {"alpah": 1}}, 'Ridge has no parameter "alpah". Did you mean "alpha"'),
        ({"estimator": "Ridge", "params": {"alpha": -1}}, "'alpha' parameter of Ridge must be"),
        ({"estimator": "DecisionTreeRegressor", "params": {"criterion": "poisson"}}, "a change may be negative"),
    ],
)
def test_a_wrong_estimator_or_parameter_is_refused_when_the_spec_is_read(settings, message):
    write_prices(walk())
    with pytest.raises(InputError, match=message):
        checked_spec(read_spec(write_spec({"forecaster": {"use": "sklearn", **settings}})))


def test_it_reads_the_forward_curve_and_the_values_known_ahead():
    random = np.random.default_rng(0)
    expected, holiday = random.normal(size=301), 1.0 * (random.random(301) < 0.2)
    prices, model = 100 + expected.cumsum() - 3 * holiday, Regressor(lags=1)

    def informed(window):
        row = int((window.future[0] - np.datetime64("2020-01-01")).astype(int))
        return replace(window, ahead={"curve": window.target[-1:] + expected[row], "holiday": holiday[row : row + 1]})

    examples = examples_of(prices, model.reach, holiday=holiday)
    examples = replace(examples, windows=list(map(informed, examples.windows)))
    predict = model.bind(model.fit(examples))
    errors = [predict(window) for window in examples.windows] - examples.targets
    assert errors.std() < 0.25 * np.diff(prices).std()  # Either alone would leave over half.


@pytest.mark.parametrize(("estimator", "package"), [("LGBMRegressor", "lightgbm"), ("XGBRegressor", "xgboost")])
def test_a_saved_booster_knows_a_planted_threshold_and_a_missing_one_says_what_to_install(
    estimator, package, monkeypatch
):
    pytest.importorskip(package)
    signal = np.random.default_rng(0).normal(size=300)
    prices = 100 + np.append(0, np.sign(signal[:-1])).cumsum()
    model = Regressor(estimator=estimator, lags=1, params={"n_estimators": 30, "learning_rate": 0.3})
    state, again = (model.fit(examples_of(prices, model.reach, 2, mood=signal)) for _ in range(2))
    assert digest(state) == digest(again)
    windows = (window_of(prices, 2, mood=np.append(signal[:-1], last)).last(model.reach) for last in (-1, 1))
    assert [model.predict(as_saved(state), window)[0] - prices[-1] for window in windows] == pytest.approx(
        [-1, 1], abs=0.1
    )
    with pytest.raises(ValueError, match='Did you mean "max_depth"'):
        Regressor(estimator=estimator, params={"max_dept": 3})
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ValueError, match=f"pip install {package}"):
        Regressor(estimator=estimator)
