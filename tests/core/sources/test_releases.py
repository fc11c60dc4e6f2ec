"""Files that say when each value and each revision came out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, series_in, walk, write_curve, write_prices

from freight import InputError
from freight.core.api import compare, forecast
from freight.core.commands.inspect import inspect_file

DATES = pd.bdate_range("2020-01-01", periods=200)


def released(dates=DATES, days_later=0):
    return pd.DataFrame({"date": dates, "value": walk(len(dates), 1), "out": dates + pd.Timedelta(days=days_later)})


@pytest.mark.parametrize(
    ("out", "cause"),
    [("2002-06-17", "before its day begins"), ("2020-06-16", "before its day begins"), ("2021-06-17", "half a year")],
)
def test_a_wrong_release_date_is_refused_with_its_line(out, cause):
    write_prices(walk())
    rows = released()
    rows.loc[120, "out"] = pd.Timestamp(out)
    rows.to_csv("other.csv", index=False)
    with pytest.raises(InputError, match=f"other.csv:122: the value for 2020-06-17 .*{cause}"):
        run_spec({}, {"covariates": {"other": {"path": "other.csv", "released": "out"}}})


def test_a_flash_estimate_and_history_that_was_added_later_are_no_mistakes():
    rows = released(pd.date_range("2010-01-01", periods=40, freq="ME"), days_later=-20)
    rows.loc[:9, "out"] = pd.Timestamp("2015-01-01")
    assert list(series_in(rows, released="out").dates) == list(rows["date"][10:])


def revised(rows, places, factor):
    """With these rows published again on the last day."""
    return pd.concat([rows, rows.iloc[places].assign(value=lambda table: table["value"] * factor, out=DATES[-1])])


@pytest.mark.parametrize("key", ["target", "covariates.other"])
@pytest.mark.parametrize("factor", [100, 0.01, 0])
@pytest.mark.sampled(every=3)
def test_a_mistyped_revision_is_refused_in_a_run_and_in_the_morning(freight, key, factor):
    write_prices(walk())
    released().to_csv("other.csv", index=False)
    source = {"path": "other.csv", "released": "out"}
    data = {"target": source} if key == "target" else {"covariates": {"other": source}}
    run_spec({"forecaster": "ar"}, data)
    revised(released(), [198], factor).to_csv("other.csv", index=False)
    morning = ["forecast", "out", "--as-of", "2020-10-06", "--no-report"]
    assert freight(*morning).exit_code == 6
    assert freight(*morning, "--set", f"data.{key}.accept=2020-10-05").exit_code != 6
    with pytest.raises(InputError, match=r"2020-10-05 has the value .* as a revision of"):
        run_spec({"forecaster": "ar"}, data)


def test_ordinary_revisions_pass_and_a_large_rebasing_is_named_once():
    def suspect_dates(rows):
        return [suspect["date"] for suspect in inspect_file({"path": rows, "released": "out"})["suspects"]]

    noise = released().assign(value=np.random.default_rng(0).normal(size=200))
    closures = released().assign(value=0.0)
    assert suspect_dates(revised(released(), slice(199), 1.2)) == []
    assert suspect_dates(revised(noise, slice(199), -0.2)) == []
    assert suspect_dates(pd.concat([closures, closures[50:52].assign(value=1.0, out=DATES[-1])])) == []
    assert suspect_dates(revised(released(), slice(199), 3)) == ["2020-10-05"]


def test_a_weekly_covariate_with_releases_is_not_said_to_count_from_its_weeks_end():
    write_prices(walk())
    released(pd.date_range("2019-12-02", periods=45, freq="W-MON"), days_later=9).to_csv("other.csv", index=False)
    (notice,) = run_spec({}, {"covariates": {"other": {"path": "other.csv", "released": "out"}}}).notices
    assert "ended long ago" in notice


@pytest.mark.parametrize(
    ("pace", "keys", "first_seen"),
    [
        ("MS", {}, "2020-04-30"),  # March's value, at the end of April
        ("MS", {"delay": 0}, "2020-03-31"),
        ("MS", {"delay": 9}, "2020-04-09"),
        ("ME", {"stamped": "end"}, "2020-03-31"),
        ("QS", {}, "2020-06-30"),
        ("QS", {"delay": 0}, "2020-03-31"),
    ],
)
def test_a_slow_covariate_counts_a_period_late_unless_the_spec_says_when_it_comes_out(pace, keys, first_seen):
    write_prices(walk())
    dates = pd.date_range("2017-01-01", "2021-12-01", freq=pace)
    values = 50 + np.random.default_rng(0).random(len(dates))
    pd.DataFrame({"date": dates, "value": values}).to_csv("other.csv", index=False)
    run = run_spec({"forecaster": "ar"}, {"covariates": {"other": {"path": "other.csv", **keys}}})
    seen = run.series["date"][np.isclose(run.series["other"], values[dates < "2020-04-01"][-1])].min()
    assert seen == pd.Timestamp(first_seen)
    assert ("come out late" in " ".join(run.notices)) == (not keys)


@pytest.mark.parametrize(("keys", "first_seen"), [({}, "2020-04-30"), ({"stamped": "end"}, "2020-03-31")])
def test_a_daily_target_sees_a_monthly_one_a_month_late_in_the_run_and_in_the_morning(keys, first_seen):
    write_prices(walk())
    months = pd.date_range("2012-01-01", "2020-10-01", freq="ME")
    pd.DataFrame({"date": months, "value": (values := walk(len(months), 1))}).to_csv("ore.csv", index=False)
    run = run_spec({}, {"target": None, "targets": {"ship": "prices.csv", "ore": {"path": "ore.csv", **keys}}})
    ship = run.series.query("series == 'ship'")
    assert ship["date"][np.isclose(ship["ore"], values[months == "2020-03-31"])].min() == pd.Timestamp(first_seen)
    assert ("read ore a month late" in " ".join(run.notices)) == (not keys)
    np.testing.assert_array_equal(run.forecast(DATES[-1], dry_run=True).next["forecast"], run.next["forecast"])
    Path("ore.csv").unlink()
    without = forecast(run.folder, DATES[-1].date(), dry_run=True).next
    np.testing.assert_array_equal(without["forecast"], run.next.query("series == 'ship'")["forecast"])


def test_a_weekly_target_on_mondays_must_say_which_end_they_are_before_it_meets_its_quotes():
    mondays = write_prices(prices := walk(), start="2018-01-01", frequency="W-MON")
    write_curve(mondays, lambda row, _: prices[row])
    target = {"path": "prices.csv", "curve": "curve.csv"}
    with pytest.raises(InputError, match=r"unclear which quotes.*date it by that Friday, or set `stamped: start`"):
        run_spec({}, {"target": target})
    assert "curve" in set(run_spec({}, {"target": target | {"stamped": "end"}}).metrics["model"])


@pytest.mark.parametrize("days_before", [4, 5])
def test_weeks_dated_by_their_start_meet_the_contracts_as_their_fridays_do(days_before):
    """The last Friday is 2021-01-01, so the last date lies in another month, quarter and year."""
    fridays = write_prices(prices := walk(157), start="2018-01-05", frequency="W-FRI")
    write_curve(fridays, lambda row, month: prices[row] + month.month, months=(0, 1, 2))

    def results(**keys):
        target = {"path": "prices.csv", "curve": "curve.csv", **keys}
        run = run_spec({"forecaster": "ar"}, {"target": target}, backtest={"horizon": 3, "contracts": ["M+0", "M+1"]})
        run.contracts.query("model == 'ar'")[["origin", "contract", "forecast"]].to_csv("theirs.csv", index=False)
        compared = compare(run, "theirs.csv", out="compared").table
        tables = run.contracts, run.contract_metrics, run.averages.drop(columns="quoted"), compared
        return [table.select_dtypes(exclude="datetime") for table in tables], run.chance("M+1", above="quote")

    expected, chance = results()
    pd.DataFrame({"date": fridays - pd.Timedelta(days=days_before), "value": prices}).to_csv("prices.csv", index=False)
    found, same_chance = results(stamped="start")
    assert list(found[2]["contract"]) == ["2021-01", "2021-02"]
    for table, twin in zip(found, expected, strict=True):
        assert len(table)
        pd.testing.assert_frame_equal(table, twin)
    assert same_chance == chance


def test_a_comparison_counts_the_weeks_of_a_sum_as_its_run_did():
    for seed, name in enumerate("ab"):
        write_prices(walk(157, seed), f"{name}.csv", start="2018-01-01", frequency="W-MON")
    targets = {name: {"path": f"{name}.csv", "stamped": "start"} for name in "ab"}
    data = {"target": None, "targets": targets | {"gap": {"tracks": {"a": 1, "b": -1}}}}
    run = run_spec({"forecaster": "naive"}, data, backtest={"horizon": 3, "contracts": ["M+1"]})
    ours = (
        table.query("series == 'gap' and model == 'spec' and tenor == 'M+1'")
        for table in (run.contract_metrics, compare(run, out="compared").table)
    )
    assert next(ours)["rmse"].item() == pytest.approx(next(ours)["rmse"].item())
