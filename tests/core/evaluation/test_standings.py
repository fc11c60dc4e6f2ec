from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.ranks import over_series, over_time
from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.findings import findings, overall_findings


def contest(errors, first="2020-12-29", nested=None, actual=None, **labels):
    """The outcomes are 0 and the naive forecast is 2, so each model's forecasts are its errors (origins, steps)."""
    shape = np.shape(next(iter(errors.values())))
    actual = np.zeros(shape) if actual is None else actual
    origins, steps = shared = np.nonzero(~np.isnan(actual))
    place = pd.DataFrame({"origin": np.datetime64(first) + origins, "step": steps + 1, "actual": actual[shared]})

    def entry(points):
        return Contestant([place.assign(forecast=np.array(points, float)[shared], naive=2.0)])

    models = {name: entry(misses) for name, misses in errors.items()}
    return Contest(labels, shape[1], models, {"naive": entry(np.full(shape, 2))}, nested or {})


def test_errors_by_step_and_by_year_are_those_summed_by_hand():
    tables = Standings.of([contest({"a": [[1, 2], [1, 2], [1, 2], [3, 6]]})]).tables("model")
    assert list(tables["by_step"].query("model == 'a'")["rmse"]) == pytest.approx([3**0.5, 12**0.5])
    assert tables["models"]["u"].item() == pytest.approx((3**0.5 + 12**0.5) / 4)
    years = tables["by_year"].query("model == 'a'")[["year", "origins", "rmse", "u"]]
    assert years.to_numpy().tolist() == [[2020, 3, 1.5, 0.75], [2021, 1, 4.5, 2.25]]


def test_an_outcome_that_is_not_shared_counts_for_nobody():
    actual = np.array([[0, np.nan], [0, 0]])
    table = Standings.of([contest({"a": [[1, 1000], [1, 3]]}, actual=actual)]).tables("model")["models"]
    assert list(table[["rmse", "mae", "u"]].iloc[0]) == pytest.approx([5 / 3, 5 / 3, 5 / 6])


def test_ranks_over_series_are_scipys_and_a_second_horizon_adds_no_evidence():
    errors = pd.DataFrame(np.random.default_rng(0).random((8, 4)) + np.array([0, 0.2, 0.4, 0.6]), columns=list("abcd"))
    once, twice = (over_series(list(errors.iterrows()) * times) for times in (1, 2))
    assert once.p_value == twice.p_value == pytest.approx(stats.friedmanchisquare(*errors.T.to_numpy()).pvalue)
    assert list(once.ranks) == list(errors.rank(axis=1).mean())


def test_equally_good_models_on_series_that_move_together_are_seldom_told_apart_over_time():
    random, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=400)

    def losses():
        shared = lfilter([1], [1, -0.9], random.normal(size=(400, 4)), axis=0)
        return [(pd.DataFrame(100 + shared + random.normal(size=(400, 4)), days, list("abcd")), 5) for _ in range(3)]

    assert np.mean([over_time(losses()).p_value < 0.05 for _ in range(60)]) <= 0.1


def test_pooled_ranks_find_the_best_model_whatever_the_units():
    random = np.random.default_rng(0)
    sizes = {"small": (1, 2, 3), "large": (1e6, 2e6, 3e6), "odd": (1.5, 1, 3)}
    contests = [
        contest(
            {name: random.normal(0, size, (300, 1)) for name, size in zip("abc", spreads, strict=True)}, series=series
        )
        for series, spreads in sizes.items()
    ]
    rankings = Standings.of(contests).rankings
    assert rankings["time"].ranks.idxmin() == rankings["series"].ranks.idxmin() == "a"
    assert rankings["time"].p_value < 0.001


def test_for_nested_arms_the_verdict_tells_information_from_accuracy():
    """The larger model knows the signal, and adds as much noise. Its error is then the smaller one's."""
    signal, noise, rest = np.random.default_rng(1).normal(size=(3, 500, 1))
    both = contest(
        {"base": signal + noise, "small": 0 * signal}, nested={"small": ("small", "base")}, actual=signal + rest
    )
    sentence = findings(Standings.of([both]).scores[0])[-1]
    assert sentence.startswith("base adds to small. What it adds holds information (Clark-West, p < 0.001), but its")
    assert "not clearly more or less accurate (Diebold-Mariano" in sentence


def test_an_index_of_the_other_series_is_no_block_of_its_own():
    contests = [contest({"a": [[1]], "b": [[3]]}, series=name) for name in "wxyz"]
    assert Standings.of([*contests[:3], replace(contests[3], follows_others=True)]).rankings["series"].blocks == 3


def test_forecasts_that_differ_by_rounding_alone_are_the_same():
    errors = np.random.default_rng(0).normal(size=(300, 1))
    scores = Standings.of([contest({"a": errors, "b": errors * (1 - 1e-13)}, nested={"b": ("a", "b")})]).scores[0]
    assert scores.table["p_value"]["b"] == 1
    assert scores.table["mean_rank"]["a"] == scores.table["mean_rank"]["b"]
    assert findings(scores)[1:] == ["b is a copy of a: it made the same forecasts, so they count once."]


def test_a_copy_in_single_precision_is_a_copy_and_a_model_that_is_a_little_different_is_not():
    errors = np.random.default_rng(0).normal(size=(60, 1))
    assert contest({"a": errors, "b": errors.astype("float32"), "c": errors + 0.01}).copies == {"b": "a"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sampled(every=3)
def test_copies_change_no_figure_and_no_finding_of_the_others(seed):
    random = np.random.default_rng(seed)
    errors = [
        {name: random.normal(0, size, (120, 2)) for name, size in zip("abcd", (1, 1.1, 1.3, 2), strict=True)}
        for _ in range(3)
    ]
    copies = {"x": "a", "y": "c", "z": str(random.choice(list("abcd")))}

    def standings(copies):
        nested = {name: (name, "a") for name in [*"bcd", *copies]}
        tables = [table | {copy: table[original] for copy, original in copies.items()} for table in errors]
        return Standings.of([contest(table, nested=nested, series=str(place)) for place, table in enumerate(tables)])

    plain, repeated = standings({}), standings(copies)
    for name in ("models", "baselines", "by_step", "by_year", "ranks"):
        table = repeated.tables("model")[name]
        others = table[~table["model"].isin(list(copies))].reset_index(drop=True)
        pd.testing.assert_frame_equal(others, plain.tables("model")[name])
    assert overall_findings(repeated) == overall_findings(plain)
    assert findings(repeated.scores[0])[:-3] == findings(plain.scores[0])
    table = repeated.scores[0].table
    assert table["copy_of"][list(copies)].to_dict() == copies
    assert table.loc["y"].drop("copy_of").equals(table.loc["c"].drop("copy_of"))


def test_a_copy_on_one_series_alone_keeps_its_pooled_rank():
    one, other = np.random.default_rng(0).normal(size=(2, 60, 1))
    contests = [contest({"a": one, "b": b, "c": b}, series=series) for series, b in (("x", one), ("y", other))]
    assert list(Standings.of(contests).rankings["time"].ranks.index) == ["a", "b", "naive"]


def test_errors_that_differ_only_by_rounding_tie_even_beside_zero():
    errors = [("a", pd.Series({"exact": 0, "all but exact": 1e-26, "wrong": 4, "as wrong": 4 + 1e-14}))]
    assert list(over_series(errors).ranks) == [1.5, 1.5, 3.5, 3.5]
