from dataclasses import replace

import numpy as np
import pytest
from markets import examples_of, run_spec, walk, window_of, write_prices
from scipy.signal import lfilter

from freight.plugins.forecasters.arima import Arima


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_momentum_fades_at_its_planted_rate(unit):
    prices = unit * lfilter([1], [1, -0.6], np.random.default_rng(0).normal(size=3000)).cumsum()
    model = Arima(order=(1, 1, 0))
    forecast = model.predict(model.fit(examples_of(prices)), window_of(unit * np.array([5, 5, 5, 15]), 3))
    np.testing.assert_allclose(forecast / unit, [21, 24.6, 26.76], atol=0.7)


def test_its_filter_runs_over_no_more_periods_than_its_context(monkeypatch):
    lengths, predict = set(), Arima.predict
    monkeypatch.setattr(Arima, "predict", lambda *given: lengths.add(len(given[-1].target)) or predict(*given))
    write_prices(walk(80))
    run_spec({"forecaster": {"use": "arima", "order": [1, 1, 0], "context": 70}}, backtest={"horizon": 1})
    assert max(lengths) == 70


@pytest.mark.parametrize(("lasting", "expected"), [(True, [6, 6]), (False, [6, 0])])
def test_a_signal_adds_to_the_next_change_or_moves_the_next_value_by_its_planted_effect(lasting, expected):
    mood, noise = np.random.default_rng(0).normal(size=(2, 400))
    mood[-2:] = 0, 3
    effect = 2 * np.append(0, mood[:-1])
    prices, model = 100 + 0.1 * noise.cumsum() + (effect.cumsum() if lasting else effect), Arima(order=(0, 1, 0))
    forecast = model.predict(model.fit(examples_of(prices, mood=mood)), window_of(prices, 2, mood=mood).last(64))
    np.testing.assert_allclose(forecast - prices[-1], expected, atol=0.5)


def test_a_holiday_that_is_known_ahead_acts_on_its_own_day():
    holiday = 1.0 * (np.arange(300) % 30 == 7)
    prices, model = walk(300) - 20 * holiday, Arima(order=(0, 1, 0))
    window = replace(window_of(prices, 3, holiday=holiday), ahead={"holiday": np.array([0, 1, 0.0])})
    state = model.fit(replace(examples_of(prices), span=window))
    np.testing.assert_allclose(model.predict(state, window.last(20)) - prices[-1], [0, -20, 0], atol=1.5)


@pytest.mark.parametrize("slope", [0, 2, 0.1])
def test_after_a_straight_training_span_one_move_is_no_trend(slope):
    line, model = 100.0 + slope * np.arange(60), Arima()
    forecast = model.predict(model.fit(examples_of(line)), window_of(np.append(line, line[-1] + 30), 2))
    np.testing.assert_allclose(forecast, line[-1] + 30 + slope * np.array([1, 2]))
