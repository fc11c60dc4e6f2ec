import numpy as np

from freight.core.engine.components import statistics


def test_two_waves_have_their_periods_and_share_the_variance_as_their_squared_amplitudes():
    waves = np.array([[4], [3]]) * np.sin(2 * np.pi * np.arange(200) / np.array([[50], [8]]))
    np.testing.assert_allclose(statistics(waves[np.newaxis] + 7), [[50, 0.64, 0.8], [8, 0.36, 0.6]])
