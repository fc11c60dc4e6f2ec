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
