from pathlib import Path

import numpy as np
import pytest
import torch
from markets import examples_of, walk, window_of

from freight.plugins.forecasters.dual_gated import DualGated
from freight.plugins.forecasters.neural import NeuralForecaster, Shape
from freight.plugins.forecasters.recurrent import Recurrent

SMALL = {"units": 8, "decoder_units": 8, "lookback": 2, "batch_size": 64, "learning_rate": 0.03}


class Constant(NeuralForecaster):
    """Learns one change, whatever it is shown."""

    def network(self, shape):
        return _Constant()


class _Constant(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.change = torch.nn.Parameter(torch.zeros(1))

    def forward(self, channels, signals):
        return self.change.expand(len(channels), 1)


def test_the_default_network_has_the_papers_sizes():
    network = DualGated().network(Shape(14, [2, 2], 1, 14))
    bigru, bilstm = (2 * gates * 64 * (2 + 64 + 2) for gates in (3, 4))
    expected = bigru + bilstm + 2 * (64 + 64) + 3 * 128 * (256 + 128 + 2) + 129
    assert sum(weight.numel() for weight in network.parameters()) == expected


@pytest.mark.parametrize("groups", [[0, 3], [3, 0], [3]])
def test_an_empty_or_a_single_group_works(groups):
    network = DualGated(**SMALL).network(Shape(2, groups, 0, 5))
    assert network(torch.ones(4, 2, 3), torch.ones(4, 2, 0)).shape == (4, 5)


def test_the_gate_learns_a_signal_that_leads_the_price():
    mood = np.random.default_rng(0).choice([-1.0, 1.0], 60).repeat(10)
    prices, model = (
        100 + np.append(0, (mood + np.random.default_rng(1).normal(0, 2, 600))[:-1]).cumsum(),
        DualGated(**SMALL, epochs=30, patience=30, relative=True),
    )
    state = model.fit(examples_of(prices, history=2, mood=mood))
    up, down = (model.predict(state, window_of([100, 100], mood=[way, way]))[0] for way in (1, -1))
    assert up > 100.3 > 99.7 > down


def test_training_stops_early_keeps_the_best_epoch_and_leaves_no_trace(capfd):
    examples, generator = examples_of(walk(), history=2), torch.get_rng_state()
    model = DualGated(**SMALL, patience=2)
    state = model.fit(examples)
    curve = state["curves"]["validation"]
    assert len(curve) == np.argmin(curve) + 1 + 2

    held = round(0.15 * len(examples.windows))
    errors = [model.predict(state, window) for window in examples.windows[-held:]] - examples.targets[-held:]
    assert np.mean((errors / state["scales"]["differences"]) ** 2) == pytest.approx(min(curve), rel=1e-4)
    assert torch.equal(torch.get_rng_state(), generator)
    assert (capfd.readouterr(), list(Path().iterdir())) == (("", ""), [])


@pytest.mark.parametrize(
    ("examples", "settings", "slow"),
    [
        (1600, {}, True),
        (250, {}, False),
        (250, {"seeds": 5}, True),
        (1600, {"epochs": 2}, False),
        (1600, {"threads": 2}, False),
    ],
)
def test_only_a_long_training_on_one_core_is_worth_other_processes(monkeypatch, examples, settings, slow):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert DualGated(**settings).fits_slowly(examples) == slow


def test_a_diverged_training_is_an_error():
    with pytest.raises(FloatingPointError, match="diverged"):
        DualGated(**SMALL | {"learning_rate": 1e30}).fit(examples_of(walk(), history=2))


def test_relative_inputs_make_the_forecast_scale_with_the_price():
    model = DualGated(**SMALL, epochs=1, relative=True, season=2)
    state = model.fit(examples_of(walk(), history=2))
    small, large = (model.predict(state, window_of([100 * size, 103 * size])) for size in (1, 50))
    assert large == pytest.approx(50 * small)


def test_averaged_seeds_are_the_mean_of_their_networks():
    def forecast(seed, **settings):
        model = DualGated(**SMALL, epochs=1, **settings)
        return model.predict(model.fit(examples_of(walk(), history=2, seed=seed)), window_of([100, 103]))

    assert forecast(0, seeds=2) == pytest.approx((forecast(0) + forecast(1)) / 2)


@pytest.mark.slow
def test_the_quantile_loss_learns_when_the_price_will_be_wild():
    random = np.random.default_rng(0)
    wild = random.choice([-1.0, 1.0], 100).repeat(10)
    prices = 1000 + np.append(0, ((2 + wild) * random.normal(size=1000))[:-1]).cumsum()
    model = DualGated(**SMALL, epochs=15, relative=True, loss="quantile")
    state = model.fit(examples_of(prices, history=2, mood=wild))
    offsets = [model.predict(state, window_of([1000, 1000], mood=[way, way])).quantile_offsets for way in (-1, 1)]
    np.testing.assert_allclose(
        [offset[0.9] - offset[0.1] for offset in offsets], [[2 * 1.2816], [6 * 1.2816]], rtol=0.25
    )


@pytest.mark.parametrize(("loss", "expected"), [("squared", 2), ("absolute", 0), ("huber", 20**0.5 / 4)])
def test_each_loss_forecasts_the_change_that_minimises_it(loss, expected):
    """One change in five is 10 and the others 0. Huber's loss bends at √20, where 4 × x balances 1 × √20."""
    prices = 100 + np.tile([0.0, 0, 0, 0, 10], 40).cumsum()
    model = Constant(lookback=1, loss=loss, epochs=20, patience=20, learning_rate=0.01, batch_size=32)
    forecast = model.predict(model.fit(examples_of(prices, history=1)), window_of([100]))
    assert forecast - 100 == pytest.approx([expected], abs=0.2)


def test_only_a_retrained_network_learns_from_the_examples_that_validated():
    """The price rises by 1 in the first half and by 3 in the second, which validates."""
    examples = examples_of(100 + np.repeat([1.0, 3.0], 100).cumsum(), history=1)
    settings = {"lookback": 1, "validation": 0.5, "epochs": 6, "learning_rate": 0.05, "schedule": "linear"}
    models = [Constant(**settings, batch_size=8, retrain=retrain) for retrain in (False, True)]
    changes = [model.predict(model.fit(examples), window_of([100]))[0] - 100 for model in models]
    assert changes == pytest.approx([1, 2], abs=0.2)


@pytest.mark.parametrize("setting", [{"weight_decay": 1}, {"loss_decay": 3}, {"encoder": "rnn"}], ids=str)
def test_a_setting_changes_what_the_network_learns(setting):
    def forecast(**settings):
        model = Recurrent(**SMALL, epochs=1, **settings)
        return list(model.predict(model.fit(examples_of(walk(60), 2, 3)), window_of(walk(60), 3).last(2)))

    assert forecast(**setting) != forecast() == forecast()
