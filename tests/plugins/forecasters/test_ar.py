from dataclasses import replace

import numpy as np
from markets import examples_of, walk, window_of
from sklearn.linear_model import Ridge

from freight.plugins.forecasters.ar import Autoregression


def test_it_is_scikit_learns_ridge_on_scaled_log_returns():
    prices, model = walk(300), Autoregression(lags=4)
    examples = examples_of(prices, history=5, horizon=2)
    returns = np.array([np.diff(np.log(window.target)) for window in examples.windows])
    scale = np.sqrt((returns**2).mean(axis=0))
    ridge = Ridge(0.3 * len(returns), fit_intercept=False).fit(
        returns / scale, np.log(examples.targets / examples.latest)
    )
    expected = prices[-1] * np.exp(ridge.predict([np.diff(np.log(prices[-5:])) / scale])[0])
    np.testing.assert_allclose(model.predict(model.fit(examples), window_of(prices[-5:], 2)), expected)


def test_it_takes_no_logs_where_a_window_is_negative_and_the_span_is_not():
    examples = examples_of(np.arange(1.0, 40), history=2)
    revised = replace(examples, windows=[window_of([-1, 2]), *examples.windows[1:]])
    assert "logs" in Autoregression(lags=1).fit(examples).keys() - Autoregression(lags=1).fit(revised).keys()
