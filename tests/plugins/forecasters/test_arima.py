import numpy as np
import pytest
from markets import examples_of, window_of
from scipy.signal import lfilter

from freight.plugins.forecasters.arima import Arima


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_momentum_fades_at_its_planted_rate(unit):
    prices = unit * lfilter([1], [1, -0.6], np.random.default_rng(0).normal(size=3000)).cumsum()
    model = Arima(order=(1, 1, 0))
    forecast = model.predict(model.fit(examples_of(prices)), window_of(unit * np.array([5, 5, 5, 15]), 3))
    np.testing.assert_allclose(forecast / unit, [21, 24.6, 26.76], atol=0.7)
