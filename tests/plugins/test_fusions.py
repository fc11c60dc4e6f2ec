import re
from pathlib import Path

import numpy as np
import pytest
from markets import examples_of, run_spec, window_of, write_market
from scipy.signal import lfilter

from freight.plugins.fusions.granger import Granger
from freight.plugins.fusions.lagged import Direct, Lagged


@pytest.mark.parametrize(("fusion", "expected"), [(Direct(), [30, 40]), (Lagged(lag=2), [10, 20])])
def test_the_signal_becomes_a_channel_of_each_group_that_has_components(fusion, expected):
    groups = {"low": np.zeros((4, 0)), "high": np.ones((4, 1))}
    fused = fusion.fuse({}, window_of([1, 2, 3, 4], groups=groups, csi=[10, 20, 30, 40])).last(2)
    assert (fused.signals, fused.groups["low"].shape) == ({}, (2, 0))
    assert list(fused.groups["high"][:, 1]) == expected


def test_granger_finds_a_planted_lag_and_hands_over_the_value_that_moves_the_next_period():
    signal, noise = np.random.default_rng(0).normal(size=(2, 600))
    prices = (np.roll(signal, 7) + noise).cumsum()
    fusion = Granger(level=0.001)
    state = fusion.fit(examples_of(prices, mood=signal))
    assert [list(np.flatnonzero(channel["weights"]) + 1) for channel in state["channels"]] == [[7]]
    assert fusion.fuse(state, window_of(prices[:100], mood=signal[:100])).groups["all"][-1, 1] == signal[100 - 7]
    assert re.search(r"mood on component 1:\n  lag 7 \(p = \S+e-\d+, weight 1.00\)$", fusion.describe(state))
    assert fusion.describe({"channels": state["channels"]}) == ""  # as earlier releases saved it


def test_grangers_test_rejects_a_useless_signal_at_its_level():
    random = np.random.default_rng(0)
    p_values = [Granger().p_values(random.normal(size=400).cumsum(), random.normal(size=400)) for _ in range(30)]
    assert 0.025 < np.mean(np.array(p_values) < 0.05) < 0.08


def test_a_signal_that_only_echoes_an_old_change_counts_unless_the_own_lags_reach_that_change():
    shocks, noise = np.random.default_rng(0).normal(size=(2, 600))
    changes = lfilter([1], [1, 0, 0, -0.7], shocks)
    few, enough = (Granger(own_lags=lags).p_values(changes.cumsum(), changes + noise)[2] for lags in (2, 3))
    assert few < 1e-6 < 0.05 < enough


def test_a_fusion_does_not_cost_the_default_forecaster_its_curve():
    target = write_market("a", 400)
    run = run_spec({"fusion": "direct"}, {"target": target})
    assert run.parts["curve"].abs().mean() > 0
    assert "the curve's path" in Path("out/learned.txt").read_text()
