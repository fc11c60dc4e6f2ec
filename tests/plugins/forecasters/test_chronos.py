import chronos
import numpy as np
import pytest
import torch
from markets import examples_of, walk, window_of
from tiny import tiny_chronos
from transformers import T5Config

from freight.core import InputError
from freight.plugins.forecasters.chronos import Chronos


def test_it_gives_the_pipelines_median_and_passes_signals_as_covariates():
    model, prices = Chronos(model=tiny_chronos()), walk(40)
    state = model.fit(examples_of(prices))
    plain = model.predict(state, window_of(prices, 3))
    pipeline = chronos.BaseChronosPipeline.from_pretrained(model.model)
    quantiles, _ = pipeline.predict_quantiles([torch.tensor(prices)], 3, [0.5])
    np.testing.assert_allclose(plain, quantiles[0].ravel())
    upper, _ = pipeline.predict_quantiles([torch.tensor(prices)], 3, [0.9])
    np.testing.assert_allclose(plain + plain.quantile_offsets[0.9], np.maximum(upper[0].numpy().ravel(), plain))
    assert (model.predict(state, window_of(prices, 3, mood=walk(40, seed=1))) != plain).all()


def test_weights_that_changed_since_the_fit_are_refused():
    model = Chronos(model=tiny_chronos())
    state = model.fit(examples_of(walk(40)))
    tiny_chronos(seed=1)
    with pytest.raises(InputError, match="has changed"):
        model.bind(state)


@pytest.mark.skipif(not hasattr(chronos, "Chronos3Model"), reason="this chronos-forecasting has no Chronos-3")
def test_chronos_3_reads_signals_too():
    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 8)
    settings = {"context_length": 64, "quantiles": [n / 10 for n in range(1, 10)], "max_output_patches": 4, **patches}
    torch.manual_seed(0)
    network = chronos.Chronos3Model(
        chronos.Chronos3Config(d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2, chronos_config=settings)
    )
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    network.save_pretrained("third")
    model, prices, mood = Chronos(model="./third"), walk(40), walk(40, seed=1)
    task = {"target": torch.tensor(prices), "past_covariates": {"mood": torch.tensor(mood)}}
    quantiles, _ = chronos.Chronos3Pipeline.from_pretrained("third").predict_quantiles([task], 3, [0.5])
    predict = model.bind(model.fit(examples_of(prices)))
    np.testing.assert_allclose(predict(window_of(prices, 3, mood=mood)), quantiles[0].ravel())
    assert (predict(window_of(prices, 3)) != quantiles[0].numpy().ravel()).all()


def test_chronos_bolt_refuses_signals():
    config = T5Config(d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2, decoder_start_token_id=0)
    patches = {"input_patch_size": 8, "input_patch_stride": 8}
    config.chronos_config = {"context_length": 64, "prediction_length": 8, "quantiles": [0.1, 0.5, 0.9], **patches}
    config.chronos_pipeline_class = "ChronosBoltPipeline"
    chronos.chronos_bolt.ChronosBoltModelForForecasting(config).save_pretrained("bolt")
    model, prices = Chronos(model="./bolt"), walk(40)
    with pytest.raises(InputError, match="reads no signals"):
        model.predict(model.fit(examples_of(prices)), window_of(prices, 3, mood=walk(40, seed=1)))


def test_it_asks_for_no_more_periods_than_its_context():
    assert Chronos(context=32).reach == 32
