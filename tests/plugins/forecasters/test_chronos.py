import numpy as np
import pytest
import torch
from chronos import BaseChronosPipeline
from markets import examples_of, walk, window_of
from tiny import tiny_chronos

from freight.core import InputError
from freight.plugins.forecasters.chronos import Chronos


def test_it_gives_the_pipelines_median_and_passes_signals_as_covariates():
    model, prices = Chronos(model=tiny_chronos()), walk(40)
    state = model.fit(examples_of(prices))
    plain = model.predict(state, window_of(prices, 3))
    quantiles, _ = BaseChronosPipeline.from_pretrained(model.model).predict_quantiles([torch.tensor(prices)], 3, [0.5])
    np.testing.assert_allclose(plain, quantiles[0].ravel())
    assert (model.predict(state, window_of(prices, 3, mood=walk(40, seed=1))) != plain).all()


def test_weights_that_changed_since_the_fit_are_refused():
    model = Chronos(model=tiny_chronos())
    state = model.fit(examples_of(walk(40)))
    tiny_chronos(seed=1)
    with pytest.raises(InputError, match="has changed"):
        model.bind(state)
