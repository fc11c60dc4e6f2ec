"""Several targets in one spec."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import (
    BDI_SYSTEM,
    IRON_ORE_SYSTEM,
    SMALL_NETWORK,
    mean_u,
    run_desk,
    run_spec,
    walk,
    write_news,
    write_prices,
    write_spec,
)
from scipy.signal import lfilter

import freight
from freight.core import Forecaster, InputError

TWO = {"a": "a.csv", "b": "b.csv"}
INDEX = TWO | {"index": {"path": "index.csv", "tracks": {"a": 0.4, "b": 0.1}}}


def with_momentum(periods, seed):
    return 100 * np.exp(lfilter([1], [1, -0.7], np.random.default_rng(seed).normal(0, 0.005, periods)).cumsum())


def write_long_table(series):
    rows = [pd.read_csv(f"{file}.csv").assign(ship=name) for name, file in series.items()]
    pd.concat(rows).sort_values("date", kind="stable").to_csv("long.csv", index=False)
    return {"target": {"path": "long.csv", "series": "ship"}}


@pytest.mark.charts("svg")
@pytest.mark.parametrize("model", [BDI_SYSTEM, IRON_ORE_SYSTEM], ids=["bdi", "iron ore"])
@pytest.mark.sampled(every=2)
def test_each_target_keeps_its_own_calendar_and_is_forecast_as_it_would_be_alone(model):
    write_news(write_prices(walk(120), "a.csv"))
    write_prices(5 * walk(110, seed=1), "b.csv", start="2020-01-20", frequency="D")
    desk = run_desk(TWO, model)
    for table in (desk.forecasts, desk.next, desk.metrics, desk.series):
        assert table.columns[0] == "series"
    assert "b: forecast" in desk.report.html
    alone = run_spec(model, {"target": "b.csv"})
    pd.testing.assert_frame_equal(
        desk.next.query("series == 'b'").drop(columns="series").reset_index(drop=True), alone.next
    )
    assert mean_u(desk)["b"] == mean_u(alone)


def test_a_long_table_gives_what_its_series_give_as_files():
    write_prices(walk(80), "a.csv")
    write_prices(walk(70, seed=1), "b.csv")
    files = run_desk({"007": "a.csv", "NA": "b.csv"})
    long = run_spec(None, write_long_table({"007": "a", "NA": "b"}))
    pd.testing.assert_frame_equal(long.forecasts, files.forecasts)
    assert list(long.next["series"].unique()) == ["007", "NA"]


def test_targets_of_two_frequencies_each_get_their_own_horizon():
    write_prices(walk(120), "a.csv")
    write_prices(walk(60, seed=1), "b.csv", frequency="MS")
    assert run_desk(TWO, backtest={}).next.groupby("series").size().to_dict() == {"a": 14, "b": 3}


def test_a_target_leads_another_and_its_level_does_not_matter():
    leader = walk(403)
    write_prices(leader[3:], "a.csv")
    write_prices(50 * leader[:-3], "b.csv")
    errors = mean_u(run_desk(TWO))
    assert errors["b"] < 0.3
    assert errors["a"] > 0.97
    assert mean_u(run_desk(TWO, {"forecaster": {"use": "auto", "other_targets": False}}))["b"] > 0.97


def test_many_targets_reach_each_other_as_one_index_without_their_own():
    series = {f"s{seed}": walk(40, seed) for seed in range(7)}
    for name, values in series.items():
        write_prices(values, f"{name}.csv")
    rows = run_spec(None, write_long_table({name: name for name in series})).series.query("series == 's0'")
    assert list(rows.columns) == ["series", "date", "target", "other_targets"]
    others = np.log([values for name, values in series.items() if name != "s0"])
    np.testing.assert_allclose(np.diff(np.log(rows["other_targets"])), np.diff(others).mean(axis=0), atol=1e-5)


def test_a_weekly_bar_dated_monday_reaches_no_other_target_before_its_week_is_over():
    daily = pd.Series(walk(400), write_prices(walk(400), "a.csv", start="2020-01-06"))
    write_prices(daily[4::5].to_numpy(), "b.csv", start="2020-01-06", frequency="W-MON")
    assert mean_u(run_desk(TWO))["a"] > 0.95


def test_a_target_that_closes_after_the_cut_off_reaches_the_others_the_next_day():
    prices = walk(401)
    write_prices(prices[:-1], "a.csv")
    write_prices(prices[1:], "b.csv")  # Each evening it shows a's next move.
    assert mean_u(run_desk(TWO, backtest={"horizon": 1, "cutoff": "14:00"}))["a"] > 0.95


def test_a_short_series_begins_its_backtest_later_and_borrows_from_long_ones():
    dates = write_prices(with_momentum(600, 0), "a.csv")
    write_prices(with_momentum(100, 1), "b.csv", start=dates[500])
    backtest = {"horizon": 10, "start": str(dates[480].date())}
    result = run_desk(TWO, backtest=backtest)
    assert result.forecasts.groupby("series")["origin"].min().to_dict() == {"a": dates[480], "b": dates[550]}
    alone = run_desk(TWO, {"forecaster": {"use": "auto", "learn_across": False}}, backtest=backtest)
    first_step = [
        run.metrics.query("series == 'b' and model == 'spec' and step == 1")["u"].item() for run in (result, alone)
    ]
    assert first_step[0] < 0.93
    assert first_step[1] == 1


def test_a_contract_that_one_target_cannot_carry_is_left_out_for_that_one_and_refused_if_none_can():
    dates = write_prices(walk(320), "a.csv")
    write_prices(walk(90, seed=1), "b.csv", start=dates[230])
    write_prices(walk(60, seed=2), "c.csv", start="2016-04-01", frequency="MS")
    targets, backtest = TWO | {"c": "c.csv"}, {"horizon": 2, "start": "2020-09-01", "contracts": ["M+0", "M+2"]}
    result = run_desk(targets, {"forecaster": "naive"}, backtest=backtest)
    assert result.averages.groupby("series")["tenor"].agg(list).to_dict() == {
        "a": ["M+0", "M+2"],
        "b": ["M+0", "M+2"],
        "c": ["M+2"],
    }
    assert any(notice.startswith("M+0 is left out for c,") for notice in result.notices)
    with pytest.raises(InputError, match=r"Y\+9 needs forecasts up to"):
        run_desk(TWO, backtest=backtest | {"contracts": ["Y+9"]})


def test_a_short_random_walk_borrows_no_momentum():
    dates = write_prices(with_momentum(600, 0), "a.csv")
    write_prices(walk(150, 1), "b.csv", start=dates[450])
    assert mean_u(run_desk(TWO, backtest={"horizon": 3, "test": 0.5}))["b"] < 1.02


@pytest.mark.slow
def test_a_network_learns_across_series_in_other_units():
    dates = write_prices(1000 * with_momentum(700, 0), "a.csv")
    write_prices(with_momentum(100, 1), "b.csv", start=dates[600])
    network = SMALL_NETWORK | {"relative": True, "lookback": 2, "learning_rate": 0.03, "epochs": 4}
    backtest = {"horizon": 1, "start": str(dates[630].date())}
    across, alone = (
        mean_u(run_desk(TWO, {"forecaster": network | {"learn_across": borrows}}, backtest=backtest))["b"]
        for borrows in (True, False)
    )
    assert across < min(0.85, alone)


class Borrower(Forecaster):
    def borrows(self, examples):
        return True

    def fit(self, examples):
        (other,) = examples.others
        (fold,) = examples.walk_forward(30, folds=1)
        (earlier,) = examples.known_at(fold).others
        days = examples.span.dates[-1] - other.ends[-1], examples.origins[30] - earlier.ends[-1]
        return {"days": [day.astype(int) for day in days], "same": other.span.series == examples.span.series}

    def predict(self, state, window):
        return np.array([*state["days"], state["same"]], dtype=float)


def test_borrowed_examples_are_split_by_date_and_time_zone(offer):
    offer("borrower", Borrower)
    write_prices(walk(100), "a.csv", frequency="D")
    write_prices(walk(120, seed=1), "b.csv", start="2019-12-20", frequency="D")
    result = run_desk({"a": {"path": "a.csv", "timezone": "Asia/Shanghai"}, "b": "b.csv"}, {"forecaster": "borrower"})
    assert list(result.next.query("series == 'a'")["forecast"]) == [1, 0, 0]  # That day was not yet over in UTC.


def write_index(periods=260):
    common = np.log(with_momentum(periods, 2) / 100)
    a, b = with_momentum(periods, 0) * np.exp(common), 3 * with_momentum(periods, 1) * np.exp(common)
    write_prices(a, "a.csv")
    write_prices(b, "b.csv")
    return write_prices(0.4 * a + 0.1 * b + 7 * (np.arange(periods) > 100), "index.csv")  # Its offset jumps once.


def changes(result, table, name):
    rows = table.query("series == @name and model == 'spec'").set_index(["origin", "step"])["forecast"]
    latest = result.series.query("series == @name").set_index("date")["target"]
    return rows - latest[rows.index.get_level_values("origin")].to_numpy()


def test_an_index_changes_as_its_parts_do_and_so_do_its_paths():
    write_index()
    result = run_desk(INDEX, backtest={"horizon": 5})
    for table in (result.forecasts, result.next):
        a, b, index = (changes(result, table, name) for name in INDEX)
        assert index.abs().max() > 0.02
        np.testing.assert_allclose(index, 0.4 * a + 0.1 * b, atol=1e-9)
    a, b, index = (result.paths.loc[name].iloc[-1] for name in INDEX)
    assert np.corrcoef(index, 0.4 * a + 0.1 * b)[0, 1] > 0.8
    assert 0.3 < np.corrcoef(a, b)[0, 1] < 0.7  # They share half of their variance.


def test_a_spread_follows_its_parts_below_zero_though_it_has_never_been_there():
    noise = np.random.default_rng(0).normal(0, 0.05, (2, 200))
    falling, level = 300.5 - np.arange(200) + noise[0], 100 + noise[1]
    for name, values in {"falling": falling, "level": level, "spread": falling - level}.items():
        write_prices(values, f"{name}.csv")
    spread = {"path": "spread.csv", "tracks": {"falling": 1, "level": -1}}
    run = run_desk({"falling": "falling.csv", "level": "level.csv", "spread": spread}, {"forecaster": "ar"})
    points = run.next.pivot(index="step", columns="series", values="forecast")
    np.testing.assert_allclose(points["spread"], points["falling"] - points["level"])
    last = run.next.iloc[-1]
    assert last["lower_95"] < last["lower_80"] < last["forecast"] < 0
    assert run.paths.loc["spread"].iloc[-1].mean() == pytest.approx(last["forecast"], abs=0.01)


def test_where_a_part_misses_a_day_its_forecast_for_that_day_stands_in():
    dates = write_index()
    pd.read_csv("a.csv").drop(240).to_csv("a.csv", index=False)
    result = run_desk(INDEX, backtest={"horizon": 5, "start": str(dates[230].date())})
    a, b, index = (changes(result, result.forecasts, name) for name in INDEX)
    assert index[dates[240], 2] == pytest.approx(0.4 * (a[dates[239], 3] - a[dates[239], 1]) + 0.1 * b[dates[240], 2])


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (TWO | {"index": {"path": "index.csv", "tracks": {"a": 4, "b": 1}}}, r"suggest \{a: 0.4, b: 0.1\}"),
        (
            TWO | {"index": {"path": "index.csv", "tracks": {"aa": 1}}},
            'index.tracks: "aa" is no target. Did you mean "a"',
        ),
        (INDEX | {"a": {"path": "a.csv", "tracks": {"index": 1}}}, "is an index itself"),
        (INDEX | {"a": {"path": "a.csv", "end": "2020-03-01"}}, "ends on 2020-02-28, long before index"),
        ({"a": "a.csv", "date": "b.csv"}, 'the name "date" is taken'),
        ({"a": "a.csv", "b": {"path": "b.csv", "end": "2020-01-10"}}, r"too little data.*b \(b.csv\)"),
    ],
)
def test_a_desk_that_cannot_work_is_refused_with_the_cause(targets, message):
    write_index(90)
    with pytest.raises(InputError, match=message):
        run_desk(targets)


def test_tuning_makes_one_choice_and_an_ablation_compares_each_target():
    write_index(150)
    data, ablation = {"target": None, "targets": INDEX}, {"variants": {"still": {"model.forecaster": "naive"}}}
    tuning = {"grid": {"model.forecaster.penalty": [0.1, 1000]}}
    spec = write_spec({"forecaster": "ar"}, data, tuning=tuning, ablation=ablation)
    result, table = freight.run(spec, Path("out")), freight.ablate(spec).table.set_index(["variant", "series"])["u"]
    assert result.tuning.query("chosen")[["series", "candidate"]].to_numpy().tolist() == [
        [name, "model.forecaster.penalty=0.1"] for name in TWO
    ]
    assert table["base"].to_dict() == pytest.approx(mean_u(result).to_dict())
    assert list(table["still"]) == pytest.approx([1, 1, 1])
