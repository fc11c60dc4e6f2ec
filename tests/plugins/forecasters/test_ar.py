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
