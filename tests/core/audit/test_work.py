"""Every kind of plugin that has a hand in a forecast is compared, and named where its work differs."""

from pathlib import Path

import numpy as np
import pytest
from markets import walk, write_news, write_prices

from freight.core import Aggregator, Calibrator, Decomposer, Forecaster, Fusion, Regrouper, Scorer, Splitter
from freight.core.audit.alteration import audit
from freight.core.contract.stages import KINDS
from freight.core.runs.opening import open_desk
from freight.core.sources.read import reading_once
from freight.core.spec.file import SpecFile

LEAKING = set()  # Those that are in it know that the later data has been altered.


class Scoring(Scorer):
    def score(self, state, texts):
        return np.full(len(texts), float("scorer" in LEAKING))


class Aggregating(Aggregator):
    def aggregate(self, news):
        return float("aggregator" in LEAKING)


class Decomposing(Decomposer):
    def decompose(self, values):
        return np.array([values / 2, values / (3 + ("decomposer" in LEAKING))])


class Regrouping(Regrouper):
    def regroup(self, modes):
        others = range(2, modes.shape[1])
        return [[1], [0, *others]] if "regrouper" in LEAKING else [[0], [1, *others]]


class Splitting(Splitter):
    def split(self, components):
        return ["high", "low"] if "splitter" in LEAKING else ["low", "high"]


class Fusing(Fusion):
    def fit(self, examples):
        return {"leak": "fusion" in LEAKING}

    def fuse(self, state, window):
        return window


class Forecasting(Forecaster):
    role: str = "forecaster"

    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] + (self.role in LEAKING))


class Calibrating(Calibrator):
    def quantiles(self, record, step, shares):
        return (shares - 0.5) * (1 + ("calibrator" in LEAKING))


PLUGINS = [Scoring, Aggregating, Decomposing, Regrouping, Splitting, Fusing, Forecasting, Calibrating]
NAMES = {plugin.kind: plugin.__name__ for plugin in PLUGINS} | {"baseline": "Forecasting"}


@pytest.mark.parametrize("kind", [*(kind for kind in KINDS if kind != "metric"), "baseline"])
def test_the_stage_and_the_plugin_that_leak_are_named(kind):
    write_news(write_prices(walk(60)))
    model = {plugin.kind: plugin() for plugin in PLUGINS} | {"decomposer": Decomposing(window=8)}
    model["aggregators"] = [model.pop("aggregator")]
    backtest = {"horizon": 1, "test": 0.1, "baselines": [Forecasting(role="baseline")]}
    spec = {"data": {"target": "prices.csv", "news": "news.csv"}, "model": model, "backtest": backtest}
    file, read = SpecFile(Path("spec"), spec), reading_once(np.datetime64("2021-01-01"))

    def reopen(alter):
        LEAKING.add(kind)
        return open_desk(file, lambda spec: alter(read(spec)))

    LEAKING.clear()
    desk = open_desk(file, read)
    (found,) = audit(desk, desk.histories, reopen, count=1)
    assert (found.stage.split()[0], found.plugins) == (kind, (NAMES[kind],))
    assert ("`record.at`" in found.problem) == (kind == "calibrator")
