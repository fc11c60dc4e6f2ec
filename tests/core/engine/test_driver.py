"""The driver gives the same results and failures, whichever way the work is done."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from markets import walk, write_prices, write_spec
from strangers import Spy

import freight
from freight.core.clock import today
from freight.core.engine.backtest_cache import BacktestCache
from freight.core.engine.driver import forecast_desk, only_points
from freight.core.engine.jobs import Failure, Workers
from freight.core.engine.models import with_models
from freight.core.runs.opening import open_desk
from freight.core.sources.read import reading_once
from freight.core.spec.file import read_spec

WAYS = {
    "no jobs": {},
    "jobs": {"workers": Workers()},
    "stretches": {"workers": Workers(), "pieces": 3},
    "cached stretches": {"workers": Workers(), "pieces": 3, "cache": BacktestCache(with_fits=True)},
    "cached": {"workers": Workers(), "cache": BacktestCache(), "in_order": False},
}


class RisesByOne(Spy):
    """But it fails on b, from its second refit on."""

    def predict(self, state, window):
        fails = window.series == "b" and window.dates[-1] > np.datetime64("2020-06-10")
        return window.target[-1] + np.arange(1, len(window.future) + 1) * (np.nan if fails else 1)


def desk_with_two_indices(forecaster, **backtest):
    prices = {name: walk(140, seed) for seed, name in enumerate("abc")}
    prices |= {"ab": prices["a"] + prices["b"], "ac": 2 * prices["a"] + 3 * prices["c"]}
    for name, values in prices.items():
        write_prices(values, f"{name}.csv")
    targets = {
        "ab": {"path": "ab.csv", "tracks": {"a": 1, "b": 1}},
        "ac": {"path": "ac.csv", "tracks": {"a": 2, "c": 3}},
    } | {name: f"{name}.csv" for name in "abc"}
    data, backtest = {"target": None, "targets": targets}, {"horizon": 2, **backtest}
    return open_desk(read_spec(write_spec({"forecaster": forecaster}, data, backtest=backtest)), reading_once(today()))


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_a_failure_costs_only_its_target_and_the_sums_of_it(offer, way):
    offer("rises", RisesByOne)
    desk = desk_with_two_indices("rises", refit=5)
    outcomes = list(forecast_desk(with_models(desk, desk.histories), only_points, **way))
    assert [target.name for target, _ in outcomes] == ["a", "b", "c", "ab", "ac"]
    assert [target.name for target, outcome in outcomes if isinstance(outcome, Failure)] == ["b", "ab"]
    index, past = outcomes[-1]
    latest = index.series.first_release[past.first : past.stop, np.newaxis]
    np.testing.assert_allclose(past.forecasts - latest, np.tile([5, 10], (len(latest), 1)))


class Explains(Spy):
    """It is interrupted in its fit on c, for as long as `armed` has an item."""

    armed: ClassVar[list] = []

    def fit(self, examples):
        if self.armed and examples.span.series == "c":
            raise KeyboardInterrupt
        return super().fit(examples) | {"drift": (examples.targets - examples.latest).mean(axis=0)}

    def predict(self, state, window):
        return window.target[-1] + state["drift"]

    def explain(self, state, window):
        return {"drift": state["drift"]} | ({"nothing": 0 * state["drift"]} if int(window.target[-1]) % 2 else {})


def test_an_interrupted_run_goes_on_to_the_same_folder_and_a_finished_one_is_trained_again(offer, monkeypatch):
    offer("explains", Explains)
    desk_with_two_indices("explains", refit=10)

    def fitted_in(out):
        Spy.fits.clear()
        freight.run("spec.yaml", out)
        return {examples.span.series for examples in Spy.fits}

    with monkeypatch.context() as interrupting, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        interrupting.setattr(Explains, "armed", [True])
        fitted_in("resumed")
    assert (fitted_in("resumed"), fitted_in("whole")) == ({"c"}, {"a", "b", "c"})
    for name in ("forecasts.csv", "parts.csv", "next.csv", "paths.safetensors", "model/model.safetensors"):
        assert Path("resumed", name).read_bytes() == Path("whole", name).read_bytes()
