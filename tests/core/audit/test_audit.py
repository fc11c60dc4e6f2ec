import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markets import BDI_SYSTEM, IRON_ORE_SYSTEM, ROOT, walk, write_curve, write_news, write_prices, write_spec
from strangers import Centring, Hoarding, Oracle, Peeking
from tiny import labelled, tiny_bert

from freight.core import Forecaster
from freight.core.api import audit
from freight.core.history.market import Market
from freight.core.history.series import Series

DECOMPOSED = {"decomposer": {"use": "vmd", "window": 32}, "forecaster": "ar"}


@pytest.fixture(autouse=True)
def market(scratch):
    write_news(write_prices(walk()))


def stages(*arguments, origins=2, **keys):
    return [finding.stage for finding in audit(write_spec(*arguments, **keys), origins=origins)]


@pytest.mark.parametrize("model", [BDI_SYSTEM, IRON_ORE_SYSTEM, {}], ids=["bdi", "iron-ore", "default"])
def test_an_honest_spec_passes(model):
    write_prices(walk(seed=1), "fuel.csv", frequency="W")
    data, backtest = {"covariates": {"fuel": "fuel.csv"}}, {"horizon": 3, "refit": 20}
    assert stages(model, data, origins=4, backtest=backtest) == [None] * 4


def test_workers_pass_an_honest_spec_and_find_hindsight():
    spec, variants = (
        write_spec(DECOMPOSED, backtest={"horizon": 3, "refit": 20}),
        {"cheat": {"backtest.hindsight": ["decompose"]}},
    )
    findings = audit(spec, {"ablation.variants": variants}, origins=2, jobs=2)
    assert [(found.variant, bool(found.stage)) for found in findings] == [("base", False)] * 2 + [("cheat", True)] * 2


@pytest.mark.parametrize("dated", [True, False])
def test_a_trained_scorer_and_tuning_pass(dated):
    labels = labelled(dated=dated)
    with open("news.csv", "a") as news:  # noqa: PTH123
        news.write(f"2020-09-30,{labels['text'][0]}\n")
    model, tuning = (
        {"scorer": "tfidf", "aggregators": "csi", "forecaster": "ar"},
        {"grid": {"model.forecaster.lags": [1, 2]}},
    )
    assert (
        stages(model, {"labels": "labels.csv"}, backtest={"horizon": 3, "start": "2020-05-01"}, tuning=tuning)
        == [None] * 2
    )


def test_the_last_bits_that_batching_moves_are_no_leak():
    scorer = {"use": "transformer", "model": tiny_bert(labels=["negative", "positive"])}
    assert stages({"scorer": scorer, "aggregators": "csi", "forecaster": "ar"}) == [None] * 2


@pytest.mark.parametrize(("kind", "stage"), [("interpolate", "prices"), ("decompose", "decomposer")])
def test_each_kind_of_hindsight_is_caught(freight, kind, stage):
    result = freight("audit", write_spec(DECOMPOSED, backtest={"horizon": 3, "hindsight": [kind]}), "--origins", 2)
    assert result.exit_code == 1
    assert f"the first stage that differs is: {stage}." in result.stdout


def test_a_scorer_that_looks_at_other_texts_is_caught(offer):
    offer("centring", Centring)
    assert stages({"scorer": "centring", "aggregators": "csi", "forecaster": "ar"}) == ["scorer"] * 2


def test_plugins_that_smuggle_the_future_past_the_engine_are_caught(offer):
    offer("hoarding", Hoarding)
    offer("peeking", Peeking)
    assert stages({"scorer": "lexicon", "aggregators": "hoarding", "forecaster": "peeking"}) == ["forecaster"] * 2


def test_a_baseline_is_audited_like_the_model(offer):
    offer("oracle", Oracle)
    (found,) = audit(write_spec({"forecaster": "naive"}, backtest={"horizon": 3, "baselines": ["oracle"]}))
    assert (found.stage, found.plugins) == ("a plugin that opens prices.csv", ("oracle",))


def test_a_finding_names_its_variant_and_its_plugin():
    variants = {"fair": {"model.forecaster.lags": 2}, "paper": {"backtest.hindsight": ["decompose"]}}
    result = audit(write_spec(DECOMPOSED, ablation={"variants": variants}), origins=2)
    assert not result
    assert {(finding.variant, finding.plugins) for finding in result} == {
        ("base", ()),
        ("fair", ()),
        ("paper", ("vmd",)),
    }
    assert 'Look-ahead found in the variant "paper"' in repr(result)
    assert 'the decomposer "vmd"' in repr(result)


def test_the_iron_ore_example_passes(real_data, freight):
    assert freight("audit", ROOT / "examples/iron-ore-wmvfts.yaml", "--origins", 2).exit_code == 0


@pytest.fixture
def revised(market):
    """A weekly covariate that comes out three days after its week, and is revised three weeks later."""
    weeks = pd.date_range("2019-12-06", periods=46, freq="W-FRI")
    rows = [
        pd.DataFrame({"date": weeks, "out": weeks + pd.Timedelta(days=days), "value": walk(46, days)})
        for days in (3, 24)
    ]
    pd.concat(rows).to_csv("stocks.csv", index=False)
    return {"covariates": {"stocks": {"path": "stocks.csv", "released": "out"}}}


def test_revisions_and_releases_pass(revised):
    findings = audit(write_spec({}, revised))
    assert [finding.stage for finding in findings] == [None] * 4
    assert "the eve of a revision" in [finding.reason for finding in findings]


def test_a_cut_that_lets_later_revisions_through_is_caught(revised, monkeypatch):
    def leaky(series, instant):
        known = as_of(series, instant)
        later = series.revisions and series.revisions._make(
            column[series.revisions.dates <= known.dates[-1]] for column in series.revisions
        )
        return replace(known, revisions=later)

    as_of = Series.as_of
    monkeypatch.setattr(Series, "as_of", leaky)
    assert stages({}, revised) == ["covariate stocks"] * 2


def test_a_value_that_counts_before_its_release_is_caught(revised, monkeypatch):
    def leaky(series, instant):
        early = replace(series, known_at=series.known_at - np.timedelta64(7 * (series.name == "stocks.csv"), "D"))
        return as_of(early, instant)

    as_of = Series.as_of
    monkeypatch.setattr(Series, "as_of", leaky)
    assert stages({}, revised) == ["covariate stocks"] * 2


def desk_stages():
    prices = walk(seed=1)
    write_curve(write_prices(prices, "b.csv"), lambda row, _: prices[row] + 1)
    write_prices(walk() + prices, "index.csv")
    targets = {"a": "prices.csv", "b": {"path": "b.csv", "curve": "curve.csv"}}
    targets["index"] = {"path": "index.csv", "tracks": {"a": 1, "b": 1}}
    return [finding.stage for finding in audit(write_spec(None, {"target": None, "targets": targets}), origins=2)]


def test_an_honest_desk_passes():
    assert desk_stages() == [None] * 2


def test_a_quote_from_the_next_day_is_caught(monkeypatch):
    standing = Market._standing
    monkeypatch.setattr(Market, "_standing", lambda self, row, *_: standing(self, min(row + 1, len(self.target) - 1)))
    assert desk_stages() == ["curve of b"] * 2


@pytest.mark.parametrize(("module", "stage"), [("other_targets", "other target b of a"), ("pipeline", "forecaster of")])
def test_another_targets_later_values_are_caught_as_a_signal_and_as_examples(monkeypatch, module, stage):
    early = np.timedelta64(5, "D")
    monkeypatch.setattr(f"freight.core.engine.{module}.known_to_others", lambda target: target.known_at - early)
    assert desk_stages()[0].startswith(stage)


def test_an_audit_that_cannot_make_all_its_checks_does_not_pass_and_goes_on_to_the_next_variant():
    lock = threading.Lock()

    class Locked(Forecaster):
        def predict(self, state, window):
            with lock:
                return np.full(len(window.future), window.target[-1])

    variants = {"long": {"model.forecaster.lags": 190}, "locked": {"model.forecaster": Locked()}}
    spec = {"data": {"target": "prices.csv"}, "model": {"forecaster": "ar"}, "ablation": {"variants": variants}}
    result = audit(spec, origins=2)
    assert not result
    assert [line.split('"')[1] for line in result.verdict if "incomplete" in line] == ["long", "locked"]


def test_the_paths_of_a_weekly_spread_pass():
    for seed, name in enumerate("ab"):
        write_prices(walk(340, seed), f"{name}.csv", start="2018-01-05", frequency="W-FRI")
    targets = {"a": "a.csv", "b": "b.csv", "gap": {"tracks": {"a": 1, "b": -1}}}
    backtest = {"horizon": 4, "contracts": ["M+0", "M+1", "Q+1"]}
    data = {"target": None, "targets": targets, "news": None}
    assert stages({"forecaster": "ar"}, data, origins=4, backtest=backtest) == [None] * 4
