"""A forecaster inside another is treated as one on top."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import examples_of, forecasts_of, run_desk, run_spec, walk, window_of, write_prices
from scipy.stats import norm
from strangers import Careless, Faulty, Spy

import freight
from freight.core import Forecaster, InputError, Prediction
from freight.core.contract.errors import PluginError
from freight.core.kit.check import check_plugin
from freight.plugins.forecasters.composite import Answer, Composite
from freight.plugins.forecasters.ensemble import Ensemble


class Same(Composite):
    forecaster: Forecaster = "ar"

    def combine(self, state, window, answers):
        return answers[0]


class Wide(Forecaster):
    width: float = 1

    def predict(self, state, window):
        points = np.full(len(window.future), window.target[-1])
        return Prediction(points, {0.1: points - self.width, 0.9: points + 2 * self.width})


class Omnivore(Spy):
    """Its forecast tells how many values of signals it has learned from and is shown."""

    tolerates_gaps = True

    @property
    def reads(self):
        return frozenset({"signals", "targets"})

    def fit(self, examples):
        return {"count": len(examples.windows)}

    def predict(self, state, window):
        return np.full(len(window.future), state["count"] + sum(map(np.nansum, window.signals.values())))


@pytest.fixture(autouse=True)
def offered(scratch, offer):
    for name, plugin in {"same": Same, "wide": Wide, "omnivore": Omnivore, "faulty": Faulty}.items():
        offer(name, plugin)


def test_each_member_gets_the_gaps_and_the_other_targets_that_it_would_get_alone():
    dates = write_prices(walk(120))
    write_prices(walk(120, 1), "other.csv")
    write_prices(walk(80, 2), "late.csv", start=dates[40])

    def points(forecaster):
        targets, data = {"a": "prices.csv", "b": "other.csv"}, {"covariates": {"late": "late.csv"}}
        return run_desk(targets, {"forecaster": forecaster}, data).forecasts.query("model == 'spec'")["forecast"]

    members = ["omnivore", {"use": "ar", "lags": 4}]
    np.testing.assert_allclose(points({"use": "ensemble", "members": members}), sum(map(points, members)) / 2)


def test_a_member_that_takes_no_gaps_is_named_when_one_reaches_its_window():
    model, prices = Ensemble(members=["omnivore", "ar"]), walk(60)
    state = model.fit(examples_of(prices, 11, fuel=walk(60, 1)))
    with pytest.raises(InputError, match='inner forecaster "ar" cannot forecast'):
        model.predict(state, window_of(prices, fuel=np.append(prices[1:], np.nan)))


def test_a_covariate_that_stops_is_refused_before_training_and_is_stale_in_the_morning():
    model, data = {"forecaster": {"use": "ensemble", "members": ["omnivore", "ar"]}}, {"covariates": {"b": "b.csv"}}
    write_prices(walk(120)[:90])
    write_prices(walk(90, 1), "b.csv")
    run = run_spec(model, data)
    dates = write_prices(walk(120))
    with pytest.raises(InputError, match='"b" has had no value for too long') as stale:
        run.forecast(dates[-1])
    assert stale.value.exit_code == 3
    with pytest.raises(InputError, match=r"data.covariates.b: it has no recent value"):
        run_spec(model, data)


def test_the_morning_hands_over_only_the_targets_that_the_fit_read(monkeypatch):
    dates = write_prices(walk(120))
    write_prices(walk(120, 1), "other.csv")
    with monkeypatch.context() as as_it_was:
        as_it_was.setattr(Omnivore, "tolerates_gaps", False)
        run = run_desk({"a": "prices.csv", "b": "other.csv"}, {"forecaster": "omnivore"})
    np.testing.assert_allclose(run.forecast(dates[-1]).next["forecast"], run.next["forecast"])


def test_a_mistake_in_one_member_is_the_only_one_named():
    with pytest.raises(InputError, match="nope") as mistake:
        run_spec({"forecaster": {"use": "ensemble", "members": ["ar", "nope"]}})
    assert "at least" not in str(mistake.value)


@pytest.mark.parametrize("inner", ["wide", "wmvfts"])
def test_a_wrapper_that_changes_nothing_keeps_the_bounds_the_parts_and_the_words(inner):
    write_prices(walk(120))

    def outputs(forecaster):
        result = run_spec({"forecaster": forecaster})
        texts = (path.read_text() for path in Path("out").glob("learned.txt"))
        parts = pd.read_csv("out/parts.csv").filter(like="learned rules") if inner == "wmvfts" else 0
        return [forecasts_of(result, column="lower_80"), parts], "".join(texts), str(result.summary).count("rule fired")

    (alone, *words), (wrapped, *wrapped_words) = outputs(inner), outputs({"use": "same", "forecaster": inner})
    for one, other in zip(alone, wrapped, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-9)
    assert words == wrapped_words


def test_an_ensembles_quantiles_are_the_mean_of_those_that_are_stated():
    model = Ensemble(members=["wide", {"use": "wide", "width": 3}, "naive"])
    forecast = model.predict(model.fit(examples_of(walk(20))), window_of([100]))
    assert [forecast.quantile_offsets[share][0] for share in (0.1, 0.9)] == pytest.approx([-2, 4])


def test_combined_quantiles_keep_their_distances_from_a_stated_median():
    skewed = Answer(np.zeros(1), quantiles={0.1: np.array([-3.0]), 0.5: np.array([-2.0]), 0.9: np.array([4.0])})
    mean, total = Answer.mean([skewed, skewed]), Answer.total([skewed, skewed])
    assert [mean.quantiles[share][0] for share in (0.1, 0.9)] == pytest.approx([-1, 6])
    assert [total.quantiles[share][0] for share in (0.1, 0.9)] == pytest.approx([-(2**0.5), 6 * 2**0.5])


def test_the_quantiles_of_a_total_are_those_of_a_sum_of_independent_errors():
    draws = norm.ppf(np.linspace(0.0005, 0.9995, 1000))[:, None]
    three, four = Answer(np.ones(1), paths=3 * draws), Answer(np.ones(1), quantiles={0.1: [-5.126], 0.9: [5.126]})
    assert Answer.total([three, four]).quantiles[0.9] == pytest.approx(norm.ppf(0.9, scale=5), rel=0.01)
    assert not Answer.total([three, Answer(np.ones(1))]).states_uncertainty


def test_a_members_fault_is_laid_at_its_own_door():
    write_prices(walk(60))
    with pytest.raises(PluginError, match=r'"faulty" failed at the origin 2020.*NaN'):
        run_spec({"forecaster": {"use": "ensemble", "members": ["ar", {"use": "faulty", "fault": "nan"}]}})
    with pytest.raises(AssertionError, match=r'in "[cC]areless.*" inside it, it changes its input.*strangers.py'):
        check_plugin(Same(forecaster=Careless(fault="write")))


def test_a_saved_wrapper_forecasts_what_its_run_did():
    write_prices(walk(120))
    result = run_spec({"forecaster": {"use": "same", "forecaster": {"use": "same", "forecaster": "wide"}}})
    morning = freight.load(result.folder).forecast("2020-06-16", dry_run=True)
    np.testing.assert_allclose(morning.next[["forecast", "upper_80"]], result.next[["forecast", "upper_80"]])


class Mistaken(Same):
    def combine(self, state, window, answers):
        return state["oops"]


class Misspelt(Same):
    @property
    def history(self):
        return self.windw


@pytest.mark.parametrize(("plugin", "error"), [(Mistaken, "KeyError"), (Misspelt, "AttributeError")])
def test_the_check_names_the_authors_line_and_not_that_of_the_base_class(offer, plugin, error):
    offer("mistaken", plugin)
    with pytest.raises(AssertionError, match=rf"test_composite.py:\d+ raised {error}"):
        check_plugin("mistaken")
