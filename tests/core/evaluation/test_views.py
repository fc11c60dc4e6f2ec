"""The desk's own view: shown and scored beside the model's, and read by none."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import made_once, run_desk, run_spec, write_market, write_spec

import freight
from freight import InputError

BACKTEST = {"horizon": 3, "start": "2015-10-01", "contracts": ["M+0", "M+1"]}
MARKET = {"path": "a.csv", "curve": "a-curve.csv"}
MODEL = {"forecaster": "curve"}
# Wrong by a factor of five, repeated for days, weeks apart, and with a rolling code on a month's last day.
VIEWS = """date,contract,view
2015-10-20,Nov-15,5000
2015-10-21,Nov-15,5000
2015-10-22,Nov-15,5000
2015-11-16,Nov-15,900
2015-11-30,M+1,950
2016-01-04,Feb-16,1010
"""


def write_views(rows, name="view.csv"):
    Path(name).write_text("\n".join(["date,contract,view", *rows]))


def write_up_to(day):
    for file in MARKET.values():
        whole = pd.read_csv(f"whole-{file}")
        whole[whole["date"] <= day].to_csv(file, index=False)


@made_once
def run_without_a_view():
    write_market("whole-a", 330, 0, "slow")
    write_up_to("2016-01-27")
    run_spec(MODEL, {"target": MARKET}, backtest=BACKTEST)


def with_the_key():
    return write_spec(MODEL, {"target": MARKET | {"view": "view.csv"}}, backtest=BACKTEST)


def morning(day, **keys):
    write_up_to(day)
    return freight.load("out").forecast(day, **keys)


def test_a_view_stands_from_its_date_until_the_next_and_changes_no_forecast():
    run_without_a_view()
    Path("view.csv").write_text(VIEWS)
    plain, run = freight.load("out"), freight.load(freight.run(with_the_key(), "viewed").folder)
    views = run.contracts.query("model == 'view'")
    spans = views.groupby(["contract", "forecast"], sort=False)["origin"].agg(["min", "max"]).astype(str)
    assert spans.reset_index().to_numpy().tolist() == [
        ["2015-11", 5000, "2015-10-20", "2015-11-13"],
        ["2015-11", 900, "2015-11-16", "2015-11-27"],
        ["2015-12", 950, "2015-11-30", "2015-12-30"],
    ]
    assert views[["lower_80", "fresh"]].isna().all(axis=None)
    assert run.forecasts.equals(plain.forecasts)
    assert run.contracts.query("model != 'view'").equals(plain.contracts)
    assert run.averages.drop(columns=["view", "viewed"]).equals(plain.averages)
    assert run.averages[["view", "viewed"]].dropna().to_numpy().tolist() == [[1010, pd.Timestamp("2016-01-04")]]

    rows = run.contracts.query("tenor == 'M+1'")
    errors = rows.assign(error=rows["forecast"] - rows["actual"]).pivot(index="origin", columns="model", values="error")
    rmse, scores = (errors.dropna() ** 2).mean() ** 0.5, run.contract_metrics.query("tenor == 'M+1'").set_index("model")
    assert scores.loc["view", "origins"] == len(errors.dropna()) == 10
    assert scores.loc["view", "rmse"] == pytest.approx(rmse["view"])
    assert scores.loc["view", "u_curve"] == pytest.approx(rmse["view"] / rmse["curve"])
    assert scores.loc["spec", "u_view"] == pytest.approx(rmse["spec"] / rmse["view"])
    assert "origins with a view" in run.report.html
    assert freight.compare({"one": run, "other": plain}).table["rmse"].notna().all()


@pytest.mark.parametrize(
    "content", ["", "date,contract,view\n", "date,Feb-16,Q2 16\n2016-01-04,,\n", "date,Cal 18\n2016-01-04,7\n"]
)
@pytest.mark.sampled(every=3)
def test_a_view_that_is_empty_so_far_or_of_other_contracts_is_normal(content):
    run_without_a_view()
    Path("view.csv").write_text(content)
    run = freight.run(with_the_key(), "out")
    assert "view" not in set(run.contracts["model"])
    assert morning("2016-01-28").exit_code == 0


@pytest.mark.slow
def test_the_ledger_keeps_the_view_of_each_morning_though_its_file_is_rewritten():
    run_without_a_view()
    with_the_key()  # The model is not fitted again.
    write_views(["2016-01-25,Jan-16,1000", "2016-01-29,Jan-16,1111"])
    first = morning("2016-01-28")
    assert first.averages["view"].tolist()[0] == 1000  # The later one does not count yet.
    write_views(["2016-01-28,Jan-16,1020"])
    assert "correction" in morning("2016-01-28").entry
    assert "already has this" in morning("2016-01-28").entry
    write_up_to("2016-02-01")
    actual = pd.read_csv("a.csv", index_col="date", parse_dates=True).loc["2016-01", "value"].mean()
    write_views([f"2016-01-28,Jan-16,{actual}"])
    assert "too late" in freight.load("out").forecast("2016-01-28").entry
    settled = morning("2016-02-01").settled
    assert settled[["view", "view_error"]].to_numpy().tolist() == [[1020, pytest.approx(1020 - actual)]]
    assert settled["quote"].tolist() == pytest.approx([first.averages["quote"][0]])


def test_the_ledger_s_views_survive_a_spreadsheet():
    run_without_a_view()
    with_the_key()
    write_views(["2016-01-25,Jan-16,1000.5"])
    morning("2016-01-28")
    pd.read_csv("out/ledger.csv").to_csv("out/ledger.csv", sep=";", decimal=",", float_format="%.2f", index=False)
    assert "already has this" in morning("2016-01-28").entry
    assert morning("2016-02-01").settled["view"].tolist() == [1000.5]


def test_a_view_that_cannot_be_read_stops_a_run_but_no_morning():
    run_without_a_view()
    write_views(["2016-01-25,Jan-16,1000", "2016-01-25,Jan-16,1100"])
    with pytest.raises(InputError, match=r"data.target.view: .*view.csv"):
        freight.run(with_the_key(), "other")
    live = morning("2016-01-28")
    assert (live.exit_code, live.entry) == (0, "Added to the ledger.")
    assert "The view in view.csv is left out" in live.report.html
    assert str(Path.cwd()) not in live.report.html


def test_a_view_of_this_morning_is_shown_before_a_cut_off_but_scored_only_from_the_next_origin():
    target = write_market("a", 281) | {"view": "view.csv"}
    write_views(["2015-12-15,Dec-15,1000", "2016-01-29,Feb-16,1010", "2099-01-01,Feb-99,1"])
    run = run_spec(MODEL, {"target": target}, backtest=BACKTEST | {"cutoff": "18:00"})
    assert run.contracts.query("model == 'view'")["origin"].min() == pd.Timestamp("2015-12-16")
    assert run.forecast("2016-01-29").averages["view"].tolist()[1] == 1010
    assert any("still to come, from 2099-01-01" in notice for notice in run.notices)


def test_a_frame_gives_the_view_in_the_morning():
    run_without_a_view()
    frame = pd.DataFrame({"date": ["2016-01-26"], "Feb-16": [990]})
    assert morning("2016-01-28", data={"target.view": frame}).averages["view"].tolist()[1] == 990


def test_a_spread_has_its_parts_newest_views_unless_it_names_its_own():
    targets = {name: write_market(name, 280, seed) for seed, name in enumerate("ab")}
    rows = ["a,2015-12-01,Feb-16,1000", "b,2016-01-05,Feb-16,900", "a,2016-01-12,Feb-16,1050", "a,2016-01-12,Jan-16,9"]
    rows += ["own,2016-01-04,Feb-16,-20", "own,2016-01-06,Feb-16,0", "a,2016-01-13,Feb-16,0"]  # A spread can be 0.
    Path("view.csv").write_text("\n".join(["ship,date,contract,view", *rows]))
    view, tracks = {"view": {"path": "view.csv", "series": "ship"}}, {"tracks": {"a": 1, "b": -1}}
    targets = {name: target | view for name, target in targets.items()} | {"spread": tracks, "own": tracks | view}
    shown = run_desk(targets, MODEL, backtest=BACKTEST).averages.dropna(subset="view").set_index("series")
    assert shown.loc[["spread", "own"], "view"].tolist() == [150, 0]
    assert shown.loc["spread", "viewed"] == pd.Timestamp("2016-01-05")


@pytest.mark.parametrize("fitted_with_it", [True, False])
def test_a_received_run_asks_before_it_reads_a_view_outside_its_project(fitted_with_it, tmp_path_factory, monkeypatch):
    run_without_a_view()
    write_views(["2016-01-25,Jan-16,1000"], private := tmp_path_factory.mktemp("private") / "view.csv")
    spec = write_spec(MODEL, {"target": MARKET | {"view": str(private)}}, backtest=BACKTEST)
    if fitted_with_it:
        freight.run(spec, "out")
        spec.unlink()
    monkeypatch.setenv("FREIGHT_STATE", str(tmp_path_factory.mktemp("receiver")))
    with pytest.raises(InputError, match=f"read {private}"):
        morning("2016-01-28")
    shutil.copy(private, "mine.csv")
    assert np.nanmax(morning("2016-01-28", data={"target.view": "mine.csv"}).averages["view"]) == 1000


def test_an_ablation_scores_the_view_as_a_run_does():
    run_without_a_view()
    Path("view.csv").write_text(VIEWS)
    expected = freight.run(with_the_key(), "run").contract_metrics.rename(columns={"model": "variant"})
    found = freight.ablate("spec.yaml", changes={"ablation.variants.other": {"model.forecaster": "auto"}}).by_contract
    assert {"u_view", "p_view"} <= set(expected)
    found = found.query("variant != 'other'").replace({"base": "spec"}).reset_index(drop=True)
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False)


def test_beside_contracts_no_spec_or_variant_may_take_the_views_name():
    run_without_a_view()
    with pytest.raises(InputError, match="a desk's view"):
        freight.run("spec.yaml", changes={"name": "view"})
    with pytest.raises(InputError, match='the name "view" is taken'):
        freight.ablate("spec.yaml", changes={"ablation.variants.view": {"model.forecaster": "naive"}})
    assert "view" in set(freight.run("spec.yaml", changes={"name": "view", "backtest.contracts": []}).metrics["model"])
