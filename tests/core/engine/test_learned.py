from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, walk, write_news, write_prices

from freight.core import Decomposer, Forecaster


class Level(Decomposer):
    """The window's mean, and half of the rest."""

    share: float | None = None

    def fit(self, windows):
        return {"share": 0.5}

    def decompose(self, values):
        return np.array([np.full(len(values), values.mean()), self.share * (values - values.mean())])


def test_every_stage_says_what_it_learned_in_the_order_in_which_they_work(offer):
    offer("level", Level)
    write_prices(walk(200))
    write_news(pd.bdate_range("2020-01-01", periods=200))
    model = {
        "scorer": {"use": "topics", "count": 2},
        "aggregators": ["csi"],
        "decomposer": {"use": "secondary", "window": 16, "first": "level", "then": "level"},
        "regrouper": {"use": "fcm", "clusters": 2},
        "splitter": "sample-entropy",
        "fusion": {"use": "granger", "max_lag": 2},
        "forecaster": {"use": "ensemble", "members": ["auto", "naive"]},
    }
    html, text = run_spec(model).report.html, Path("out/learned.txt").read_text()
    said = ["first: level chose share: 0.5", "then: level chose", "component 1 = mode 1"]
    said += ["low entropy: component 1", "on the high group", "-- forecaster ensemble", "naive, weighted 0.50"]
    said += ["-- scorer topics"]  # All targets share the scorers, so those come last.
    for shown in (text, html):
        places = list(map(shown.index, said))
        assert places == sorted(places)


def test_a_stage_that_cannot_describe_itself_costs_the_run_only_its_words(offer, monkeypatch):
    offer("level", Level)
    monkeypatch.setattr(Level, "describe", lambda self: "", raising=False)
    write_prices(walk(120))
    result = run_spec({"decomposer": {"use": "level", "window": 16}, "forecaster": "ar"})
    assert any(said.startswith("learned.txt lacks a stage") for said in result.notices)


@pytest.mark.charts("svg")
@pytest.mark.parametrize("hindsight", [[], ["decompose"]])
def test_the_whole_samples_modes_are_as_the_model_saw_them_and_stamped_if_that_was_hindsight(offer, hindsight):
    offer("level", Level)
    write_prices(walk(120))
    model = {"decomposer": {"use": "level", "window": 16}, "forecaster": "ar"}
    result = run_spec(model, backtest={"horizon": 1, "hindsight": hindsight})
    table, prices = pd.read_csv("out/decomposition.csv"), result.series["target"]
    np.testing.assert_allclose(table["mode 1"], prices.mean() if hindsight else prices.rolling(16).mean().bfill())
    np.testing.assert_allclose(table["residual"], (prices - table["mode 1"]) / 2, atol=1e-6)
    np.testing.assert_allclose(table["component 1"] + table["component 2"], prices)
    drawn = result.report.html.split("The modes over the whole sample", 1)[1].split("</figure>")[0]
    assert ("used the future" in drawn) == bool(hindsight)


class Reaching(Forecaster):
    reach: ClassVar[int] = 5

    def predict(self, state, window):
        return np.full(len(window.future), len(window.target), float)


def test_a_saved_fit_gets_no_longer_windows_than_it_had_when_its_plugin_has_since_grown(offer, monkeypatch):
    offer("reaching", Reaching)
    dates = write_prices(walk(120))
    run = run_spec({"forecaster": "reaching"})
    monkeypatch.setattr(Reaching, "reach", 9)
    write_prices(walk(121))
    assert set(run.forecast(dates[-1] + pd.offsets.BDay(), dry_run=True).next["forecast"]) == {5}
