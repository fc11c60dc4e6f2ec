"""A target that has no file, and is the weighted sum of others."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import made_once, run_desk, walk, write_market, write_prices, write_spec

import freight
from freight import InputError
from freight.core.sources.read import reading_once
from freight.core.spec.keys import Spec

SPREAD = {"spread": {"tracks": {"a": 1, "b": -1}}}
SHIPS = {name: {"path": f"{name}.csv", "curve": f"{name}-curve.csv"} for name in "ab"}
TWO = {"a": "a.csv", "b": "b.csv"}
BACKTEST = {"horizon": 3, "contracts": ["M+1"], "test": 0.3}


@made_once
def desk_with_a_spread():
    for seed, name in enumerate(SHIPS):
        write_market(name, 330, seed, "slow")
    run_desk(SPREAD | SHIPS, backtest=BACKTEST)


def of(table, name, model="spec"):
    rows = table[(table["series"] == name) & (table.get("model", model) == model)]
    return rows.drop(columns="series").reset_index(drop=True)


def history_of(targets, name="spread"):
    return reading_once(np.datetime64("2025-01-01"))(Spec(data={"targets": targets}))[name]


def test_its_values_forecasts_quotes_and_every_path_are_its_parts_sums():
    desk_with_a_spread()
    run = freight.load("out")
    assert (of(run.series, "spread")["target"] < 0).mean() > 0.1 < (of(run.series, "spread")["target"] > 0).mean()
    for table, model, columns in (
        (run.series, "", ["target"]),
        (run.forecasts, "spec", ["forecast", "actual"]),
        (run.forecasts, "curve", ["forecast"]),
        (run.contracts, "spec", ["forecast", "actual"]),
        (run.contracts, "curve", ["forecast"]),
        (run.averages, "", ["forecast", "quote"]),
    ):
        a, b, spread = (of(table, name, model)[columns] for name in ("a", "b", "spread"))
        np.testing.assert_allclose(spread, a - b, rtol=0, atol=1e-8)
    paths = run.paths.loc["a"] - run.paths.loc["b"]
    pd.testing.assert_frame_equal(run.paths.loc["spread"], paths, rtol=0, atol=1e-9)
    np.testing.assert_allclose(of(run.next, "spread")["upper_80"], np.sort(paths[:3])[:, 899:901].mean(axis=1))
    assert of(run.metrics, "spread")["mape"].isna().all()
    assert set(run.pooled["targets"]) == {2}


def test_a_spread_changes_nothing_else():
    desk_with_a_spread()
    with_it, without = freight.load("out"), run_desk(SHIPS, backtest=BACKTEST)
    without = freight.load(without.folder)
    for table in ("forecasts", "contracts", "next", "averages", "metrics"):
        kept = getattr(with_it, table).query("series != 'spread'").select_dtypes("number")
        np.testing.assert_allclose(kept, getattr(without, table).select_dtypes("number"), rtol=1e-12)
    assert with_it.pooled.equals(without.pooled)


def test_a_spread_s_ranges_and_chances_come_true_as_often_as_they_say():
    # The ships share 90% of their variance, so ranges that ignored that would be three times too wide.
    random = np.random.default_rng(0)
    common = 3 * random.normal(size=1500)
    for name in TWO:
        write_prices(1000 + (common + random.normal(size=1500)).cumsum(), f"{name}.csv")
    backtest = {"horizon": 2, "test": 0.7, "levels": [20, 50, 80, 95], "baselines": []}
    rows = of(run_desk(TWO | SPREAD, {"forecaster": "naive"}, backtest=backtest).forecasts, "spread")
    for level in backtest["levels"]:
        beyond = [(rows["actual"] < rows[f"lower_{level}"]).mean(), (rows["actual"] > rows[f"upper_{level}"]).mean()]
        # The noise in each part's width adds a little to the range of so close a spread.
        assert beyond == pytest.approx([(100 - level) / 200] * 2, abs=0.04 if level < 95 else 0.02)


def test_on_other_calendars_it_has_the_shared_days_and_sums_the_paths_by_date():
    dates = pd.bdate_range("2021-01-04", "2021-11-22")  # Thanksgiving comes on the 25th.
    for seed, name in enumerate(TWO):
        prices = pd.DataFrame({"date": dates, "value": walk(len(dates), seed)})
        prices.drop(index=range(20 + seed, len(dates) - 2, 50)).to_csv(f"{name}.csv", index=False)
    targets = {"a": {"path": "a.csv", "closed": "2021-11-25"}, "b": "b.csv"} | SPREAD
    run = run_desk(targets, {"forecaster": "ar"}, backtest={"horizon": 3, "contracts": ["M+1"]})
    assert len(of(run.series, "spread")) == len(dates) - 10
    gaps = (run.paths.loc["spread"] - (run.paths.loc["a"] - run.paths.loc["b"])).dropna().abs().max(axis=1)
    # Its last step within the horizon lies beyond that of `b`, whose own last stands in.
    assert list(gaps.index[gaps > 1e-9].day) == [26]
    assert len(gaps) > 25


def test_a_sum_is_known_with_its_last_part_and_revised_with_any():
    def write(name, rows):
        earlier = [(f"2023-{month:02}-01", f"2023-{month + 1:02}-05", 100 + month) for month in range(1, 12)]
        pd.DataFrame(earlier + rows, columns=["date", "released", "value"]).to_csv(name, index=False)
        return {"path": name, "released": "released"}

    december = "2023-12-01"
    a = write("a.csv", [(december, "2024-01-05", 110), (december, "2024-01-08", 111), (december, "2024-02-20", 115)])
    b = write("b.csv", [(december, "2024-01-10", 100), (december, "2024-02-10", 102)])
    spread = history_of({"a": a, "b": b, "spread": {"tracks": {"a": 2, "b": -1}}}).target
    then = {day: spread.as_of(np.datetime64(f"2024-{day}T00:00")) for day in ("01-09", "01-12", "02-12", "02-22")}
    assert len(then.pop("01-09")) == 11
    assert [known.latest_release[-1] for known in then.values()] == [222 - 100, 222 - 102, 230 - 102]
    assert spread.first_release[-1] == 222 - 100


def test_it_has_a_quote_only_where_all_parts_have_one_of_that_day():
    for name, rows in {
        "a": "2020-03-02,Apr-20,101\n2020-03-02,May-20,102\n2020-03-03,Apr-20,103\n2020-03-04,Apr-20,104",
        "b": "2020-03-02,Apr-20,99\n2020-03-04,Apr-20,107\n2020-03-04,May-20,100",
    }.items():
        write_prices(walk(60), f"{name}.csv")
        Path(f"{name}-curve.csv").write_text(f"date,contract,price\n{rows}")
    curve = history_of(SHIPS | SPREAD).curve
    assert (list(map(str, curve.dates)), list(curve.values)) == (["2020-03-02", "2020-03-04"], [2, -3])


def test_a_spread_that_jumps_from_near_zero_is_neither_suspect_nor_a_leap():
    a = 100 * walk(120)
    write_prices(a, "a.csv")
    write_prices(a - np.where(np.arange(120) < 100, 0.01, -0.8) * walk(120, 1), "b.csv")
    assert not history_of(TWO | SPREAD).target.leaps
    assert not [notice for notice in run_desk(TWO | SPREAD, {"forecaster": "ar"}).notices if "spread" in notice]


@pytest.mark.slow
def test_it_is_ablated_audited_and_compared_like_any_target():
    for seed, name in enumerate(TWO):
        write_prices(walk(120, seed), f"{name}.csv")
    data, ablation = {"target": None, "targets": TWO | SPREAD}, {"variants": {"flat": {"model.forecaster": "naive"}}}
    spec = write_spec({"forecaster": "ar"}, data, ablation=ablation | {"seeds": [0]})
    run, flat = freight.run(spec, "out"), freight.run(spec, "flat", {"model.forecaster": "naive", "name": "flat"})
    expected = of(run.metrics, "spread").set_index("step").loc["mean", ["rmse", "crps"]].to_numpy(float)
    for result in (freight.ablate(spec), freight.compare([run, flat])):
        np.testing.assert_allclose(
            result.table.query("series == 'spread'").iloc[0][["rmse", "crps"]].to_numpy(float), expected
        )
    assert freight.audit(spec, origins=2).passed
    with pytest.raises(InputError, match="variant"):
        freight.ablate(spec, changes={"ablation.variants": {"other": {"data.targets.spread.tracks.a": 2}}})


@pytest.mark.parametrize(
    ("spread", "message"),
    [
        ({"label": "Spread"}, "`path` is missing. Add it, or `tracks`"),
        ({"tracks": {"a": 1}, "value": "C5TC"}, "follows their `value`. Remove that, or add a `path`"),
        ({"tracks": {"a": 1, "bb": -1}}, 'spread.tracks: "bb" is no target. Did you mean "b"'),
        ({"tracks": {"a": 1, "spread": -1}}, '"spread" is an index itself'),
        (
            {"tracks": {"a": 1, "weekly": -1}},
            r"spread.tracks: a \(a.csv\) is daily, but weekly \(weekly.csv\) is weekly",
        ),
        ({"tracks": {"a": 1, "old": -1}}, "have no date in common"),
    ],
)
def test_a_sum_that_cannot_be_made_is_refused_with_the_cause(spread, message):
    for name, keys in {"a": {}, "b": {}, "weekly": {"frequency": "W-FRI"}, "old": {"start": "2010-01-01"}}.items():
        write_prices(walk(100), f"{name}.csv", **keys)
    with pytest.raises(InputError, match=message):
        run_desk(TWO | {"weekly": "weekly.csv", "old": "old.csv", "spread": spread})
