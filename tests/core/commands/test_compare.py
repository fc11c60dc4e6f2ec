from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import run_desk, run_spec, walk, write_market, write_prices, write_spec
from sklearn.metrics import root_mean_squared_error

from freight import InputError, ablate, compare, run

AR = {"forecaster": {"use": "ar", "lags": 1}}
PRICES = walk(220)


@pytest.fixture
def ours():
    write_prices(PRICES[:200])
    return run_spec(AR)


def rival_of(result, model="spec", shift=0.5):
    rows = result.forecasts.query("model == @model")
    return rows[[*({"series"} & set(rows)), "origin", "date"]].assign(forecast=rows["forecast"] + shift)


def test_two_runs_get_the_table_of_their_ablation(ours):
    other = {"forecaster": {"use": "ar", "lags": 3}}
    theirs = run(write_spec(other, name="other.yaml"))
    table = compare(ours, theirs, out="both").table
    wanted = ablate(write_spec(AR, ablation={"variants": {"other": {"model": other}}})).table
    assert list(table["model"]) == ["spec", "other"]
    pd.testing.assert_frame_equal(table.drop(columns="model"), wanted.drop(columns=["variant", "mase"]))


def test_a_file_is_scored_on_what_is_shared_and_the_rest_is_named(ours, freight):
    rival = rival_of(ours).query("origin.dt.day_of_week == 0")
    strays = {"origin": ["2020-09-12", "2020-10-06", "2020-02-03"], "date": ["2020-09-14", "2020-10-07", "2020-02-04"]}
    pd.concat([rival, pd.DataFrame(strays, dtype="M8[s]").assign(forecast=1e6)]).to_csv("broker.csv", index=False)
    result = freight("compare", "out", "broker.csv", "--out", "both")
    shared = ours.forecasts.query("model == 'spec' and origin.dt.day_of_week == 0")
    actual, forecast = (shared[column].to_numpy().reshape(-1, 3) for column in ("actual", "forecast"))
    assert pd.read_csv("both/comparison.csv").set_index("model")["rmse"].to_dict() == pytest.approx(
        {"spec": root_mean_squared_error(actual, forecast), "broker": root_mean_squared_error(actual, forecast + 0.5)}
    )
    assert f"spec: {38 * 3 - len(rival)} of its 114 forecasts were left out" in result.stderr
    for reason in ("1 from a day on which no value", "1 without an outcome so far", "1 not shared"):
        assert reason in result.stderr


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_table(ours):
    rival = rival_of(ours)
    saved = rival.rename(columns=str.upper)[::-1].to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    Path("rival.csv").write_text(f"Weekly view\n\n{saved};;\n")
    pd.testing.assert_frame_equal(compare(ours, "rival.csv").table, compare(ours, {"rival": rival}).table)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.assign(date=rows["origin"]), "rival.csv:2: the date is not after the origin"),
        (lambda rows: pd.concat([rows, rows[:1].assign(forecast=1)]), "rival.csv:116: this row and line 2 give two"),
        (lambda rows: rows.assign(lower_80=2, upper_80=1), '"lower_80" lies above its upper bound, as in most'),
        (lambda rows: rows.drop(columns="origin"), "which column holds the origin"),
        (lambda rows: rows.drop(columns="date"), 'needs a column "date" or "contract"'),
        (lambda rows: rows.assign(series=["a", "b"] * 57), "names several series, but the run has one"),
        (lambda rows: rows.assign(contract="2020-01"), "had ended before the origin"),
        (lambda rows: rows.assign(origin="2020-02-03", date="2020-02-04")[:1], "nothing to compare"),
    ],
)
@pytest.mark.sampled(every=2)
def test_a_file_that_cannot_be_scored_is_refused_with_the_cause(ours, spoil, message):
    spoil(rival_of(ours)).to_csv("rival.csv", index=False)
    with pytest.raises(InputError, match=message):
        compare(ours, "rival.csv")


def test_runs_of_different_series_are_refused_and_so_are_files_without_a_run(ours):
    write_prices(walk(seed=1), "other.csv")
    with pytest.raises(InputError, match="do not forecast the same series"):
        compare(ours, run(write_spec(AR, {"target": "other.csv"}, name="other.yaml")))
    with pytest.raises(InputError, match="outcomes come from a run folder"):
        compare({"a": rival_of(ours), "b": rival_of(ours)})


@pytest.mark.parametrize(("count", "doubted"), [(1000, True), (9, False)])
def test_a_file_that_knows_the_outcomes_is_doubted_unless_they_are_a_handful(ours, count, doubted):
    rows = ours.forecasts.query("model == 'spec'").head(count)
    result = compare(ours, {"seer": rows[["origin", "date"]].assign(forecast=rows["actual"] + 0.01)})
    assert any(notice.startswith("seer has less than half the error") for notice in result.notices) == doubted


@pytest.mark.parametrize("folder", [[], ["out"]], ids=["the ledger's own run", "a run for the outcomes alone"])
@pytest.mark.sampled(every=2)
def test_a_view_beside_the_ledger_is_scored_on_the_values_since_the_run(ours, folder):
    dates = write_prices(PRICES)
    for row in (200, 201, 210):
        ours.forecast(dates[row])
    view = pd.DataFrame({"origin": dates[[200, 201, 210]], "date": dates[[202, 203, 212]], "forecast": 100.0})
    result = compare(*folder, "out/ledger.csv", {"view": view})
    entered = pd.read_csv("out/ledger.csv").query("step == 2")["forecast"][:2]
    assert result.table.set_index("model")["mae"].to_dict() == pytest.approx(
        {"ledger": np.abs(entered - PRICES[202:204]).mean(), "view": np.abs(100 - PRICES[202:204]).mean()}
    )
    assert any("Those are no live record" in notice for notice in result.notices)


def test_a_brokers_contracts_are_scored_by_series_and_tenor_on_their_true_averages():
    targets = {name: write_market(name, 420, seed) for seed, name in enumerate(("cape", "panamax"))}
    desk = run_desk(targets, {"forecaster": "ar"}, backtest={"horizon": 2, "contracts": ["M+0", "M+1"]})
    quotes = pd.read_csv("cape-curve.csv", parse_dates=["date"]).set_axis(["origin", "contract", "forecast"], axis=1)
    result = compare(desk, {"broker": quotes.assign(series="CAPE")})
    table, wanted = (
        result.table.set_index(["series", "tenor", "model"]),
        desk.contract_metrics.query("series == 'cape'"),
    )
    assert list(table.index) == [("cape", tenor, model) for tenor in ("M+0", "M+1") for model in ("spec", "broker")]
    np.testing.assert_allclose(table[["rmse", "u"]], wanted[wanted["model"].isin(["spec", "curve"])][["rmse", "u"]])
    assert "and nothing for panamax and dates" in result.notices[0]


def test_one_lucky_forecast_at_a_rare_step_counts_as_one(ours):
    rows = ours.forecasts.query("model == 'spec'")
    first, lucky = rows.query("step == 1"), rows.query("step == 3")[:1]
    view = pd.concat([first.assign(forecast=first["actual"] + 1), lucky.assign(forecast=lucky["actual"])])
    result = compare({"view": view[["origin", "date", "forecast"]]}, ours)
    assert result.table["rmse"][0] == pytest.approx(38 / 39)
    assert result.table["r2"].notna().all()
    assert list(result.by_step["origins"][:2]) == [38, 1]


def test_a_librarys_table_gives_a_model_for_each_column_with_its_bounds(ours):
    rows = ours.forecasts.query("model == 'spec'")
    actual, crossed = rows["actual"], np.arange(len(rows)) == 0
    table = pd.DataFrame({"unique_id": "bdi", "ds": rows["date"], "cutoff": rows["origin"]})
    models = {"ETS": actual + 2, "ETS-lo-80": 0, "ETS-hi-80": 999, "ETS-q-5": 0, "ARIMA": actual - 3}
    models |= {"NHITS-median": actual + 1, "NHITS-lo-80.0": 999 * crossed, "NHITS-hi-80.0": 1 - crossed}
    result = compare(ours, table.assign(**models, y=actual, note="text"))
    assert list(result.table["model"]) == ["spec", "ETS", "ARIMA", "NHITS"]
    np.testing.assert_allclose(result.table[["mae", "coverage_80"]][1:], [[2, 1], [3, np.nan], [1, 1 / len(rows)]])
    assert any(notice.endswith("play no part: ETS-q-5.") for notice in result.notices)
    alone = compare(ours, table.assign(y=actual, **{"ETS": actual + 2, "ETS-lo-97.5": 0, "ETS-hi-97.5": 999})).table
    assert alone.set_index("model")["coverage_97.5"].dropna().to_dict() == {"ETS": 1}


@pytest.mark.parametrize(("origin", "date"), [("2010-02-05", "2010-03-31"), ("2010-02-01", "2010-02-28")])
def test_a_monthly_forecast_that_is_dated_when_it_was_made_is_refused(origin, date):
    write_prices(walk(130), frequency="MS")
    with pytest.raises(InputError, match="the origin must name the last month whose value the forecast knew"):
        compare(run_spec(AR), pd.DataFrame({"origin": [origin], "date": date, "forecast": 100}))


def test_a_models_name_is_one_name_in_any_case(ours):
    rival = rival_of(ours)
    rival["model"] = np.resize(["Broker", "broker", "BROKER"], len(rival))
    assert list(compare(ours, {"theirs": rival}).table["model"]) == ["spec", "theirs"]


def test_a_files_tenors_may_be_spelled_as_brokers_do_but_the_baltics_codes_not_where_they_roll():
    write_prices(PRICES[:200])
    ours = run_spec(AR, backtest={"horizon": 2, "contracts": ["+1MON"], "start": "2020-06-22", "end": "2020-07-03"})
    rows = ours.contracts.query("model == 'spec'")[["origin", "forecast"]]
    spelled = ["Jul-20", "JUL20", "jul 20", "m+1", "2020-07", "+1MON", "+1MON", "+1MON", "Aug-20", "M + 1"]
    result = compare(ours, {"view": rows.assign(contract=spelled)})
    assert list(result.forecasts["origin"].unique()) == [day for day in rows["origin"] if f"{day:%F}" != "2020-06-30"]
    assert any("1 under one of the Baltic's codes" in notice for notice in result.notices)
