import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, walk, write_prices

import freight
from freight.core import api
from freight.core.history.contracts import Contract

PRICES = walk(700)
DATES = pd.bdate_range("2020-01-01", periods=700)  # They end on Tuesday 6 September 2022.
SERIES = pd.Series(PRICES, DATES)
TENORS = ["M+0", "M+1", "Q+1"]


def mean_of_months(values):
    return values.resample("MS").mean().mean()


def desk(periods=700, forecaster="ar", **backtest):
    write_prices(PRICES[:periods])
    return run_spec(
        {"forecaster": forecaster}, backtest={"horizon": 3, "start": "2022-02-01", "contracts": TENORS} | backtest
    )


@pytest.mark.parametrize(
    ("tenor", "origin", "name"),
    [
        ("M+0", "2026-01-31", "2026-01"),
        ("M+2", "2026-11-01", "2027-01"),
        ("Q+0", "2026-06-30", "2026-Q2"),
        ("Q+1", "2026-10-01", "2027-Q1"),
        ("Y+1", "1968-12-31", "1969"),
    ],
)
def test_a_tenor_names_its_contract(tenor, origin, name):
    contract = Contract.at(tenor, np.datetime64(origin))
    assert (str(contract), contract) == (name, Contract.named(name))


def test_the_backtest_of_the_naive_forecast_by_hand():
    run = desk()
    rows = run.contracts.query("model == 'naive'")
    for row in rows[::7].itertuples():
        period = pd.Period(row.contract.replace("-Q", "Q"))
        values = SERIES[period.start_time : period.end_time]
        assert row.actual == pytest.approx(mean_of_months(values))
        held = values.where(values.index <= row.origin, SERIES[row.origin])
        assert row.forecast == pytest.approx(mean_of_months(held))
    # Each tenor has all of its own settled origins, but for those at which it had settled already.
    last = {"M+0": "2022-08-30", "M+1": "2022-07-29", "Q+1": "2022-03-31"}
    assert rows.groupby("tenor")["origin"].max().to_dict() == {key: pd.Timestamp(day) for key, day in last.items()}
    assert pd.Timestamp("2022-05-31") not in set(rows.query("tenor == 'M+0'")["origin"])
    squares = ((run.contracts["forecast"] - run.contracts["actual"]) ** 2).groupby(
        [run.contracts["model"], run.contracts["tenor"]]
    )
    rmse, metrics = squares.mean() ** 0.5, run.contract_metrics.set_index(["model", "tenor"])
    assert metrics.loc[("spec", "M+1"), "u"] == pytest.approx(rmse["spec", "M+1"] / rmse["naive", "M+1"])
    assert 0 < metrics.loc[("spec", "M+0"), "p_naive"] <= 1
    assert "Contracts" in run.report.html


def test_the_averages_are_read_off_the_paths():
    run = desk(levels=[50, 90])
    paths, averages = run.paths, run.averages.set_index("tenor")
    assert list(averages["contract"]) == ["2022-09", "2022-10", "2022-Q4"]
    september = (SERIES["2022-09"].sum() + paths.loc["2022-09"].sum()) / 22
    for tenor, outcomes in (("M+0", september), ("Q+1", mean_of_months(paths.loc["2022-10":"2022-12"]))):
        expected = np.quantile(outcomes, [0.05, 0.25, 0.75, 0.95], method="hazen")
        assert list(averages.loc[tenor, ["lower_90", "lower_50", "upper_50", "upper_90"]]) == pytest.approx(expected)
        assert run.chance(tenor, above=averages.loc[tenor, "upper_90"]) == 0.05


def test_the_live_forecast_equals_the_backtests_bounds_and_all():
    # The backtest's refit is at the origin at which the shorter run ends.
    tested = desk(start=str(DATES[300].date()), refit=150, end=str(DATES[460].date())).contracts
    early = desk(451, start=str(DATES[300].date()), end=str(DATES[301].date()))
    write_prices(PRICES)
    live = early.forecast(DATES[460]).averages
    tested = tested[(tested["model"] == "spec") & (tested["origin"] == DATES[460])]
    columns = ["forecast", "lower_80", "upper_80", "lower_95", "upper_95"]
    np.testing.assert_allclose(live[columns], tested[columns], rtol=1e-12)


def test_contracts_join_an_older_ledger_and_are_scored_once_settled():
    span = {"start": "2021-06-01", "end": "2021-06-30"}
    desk(600, **span, contracts=[]).forecast(DATES[599])
    ledger = Path("out/ledger.csv")
    pd.read_csv(ledger).to_csv(ledger, sep=";", index=False)
    rows = ledger.read_text().partition("\n")[2]
    run = desk(600, **span, levels=50)
    write_prices(PRICES)
    first = run.forecast("2022-04-29")  # April's last day
    assert first.entry == "Added to the ledger."
    assert ledger.read_text().partition("\n")[2].startswith(rows)
    assert list(pd.read_csv(ledger, sep=";")["contract"].dropna()) == ["2022-05", "2022-Q3"]
    assert (
        api.forecast(run.folder, dt.date(2022, 4, 29), report=False).entry
        == "The ledger already has this forecast from this origin."
    )
    assert api.forecast(run.folder, dt.date(2022, 5, 30), report=False).settled.empty
    today = run.forecast("2022-05-31")
    settled = today.settled.set_index(["origin", "tenor"]).loc[("2022-04-29", "M+1")]
    assert settled["forecast"] == pytest.approx(first.averages["forecast"][1])
    assert [settled["actual"], settled["naive"]] == pytest.approx([SERIES["2022-05"].mean(), SERIES["2022-04-29"]])
    assert list(today.scored["step"]) == [1, 2, 3, 1, 2, 3, 1]
    assert "May 2022: settled at" in today.text


@pytest.mark.parametrize(("frequency", "remaining"), [("MS", [1, 3, 12]), ("W-FRI", [4, 13, 52]), ("D", [31, 90, 365])])
def test_contracts_are_reached_at_any_frequency(frequency, remaining):
    dates = pd.date_range(end="2022-12-31", periods=1800 if frequency == "D" else 400, freq=frequency)
    write_prices(walk(len(dates)), start=dates[0], frequency=frequency)
    backtest = {
        "horizon": 1,
        "contracts": ["M+1", "Q+1", "Y+1"],
        "start": str(dates[-800 if frequency == "D" else -120].date()),
    }
    run = run_spec(
        {"forecaster": "naive"}, backtest=backtest | {"end": str(dates[-795 if frequency == "D" else -115].date())}
    )
    assert list(run.averages["remaining"]) == remaining
    assert list(run.averages["contract"]) == ["2023-01", "2023-Q1", "2023"]
    assert list(run.contract_metrics["origins"]) == [6] * 9


@pytest.mark.parametrize(("contracts", "message"), [(["Y+9"], r"Y\+9 .* limit"), (["Jun-26"], "no tenor")])
def test_a_contract_that_cannot_be_forecast_is_refused_by_name(contracts, message):
    with pytest.raises(freight.InputError, match=message):
        desk(contracts=contracts)


def test_a_tenor_too_far_out_to_backtest_is_forecast_and_marked_as_untested():
    run = desk(contracts=["M+1", "Y+1"], start="2022-07-25")
    assert list(run.contract_metrics["tenor"].unique()) == ["M+1"]
    for averages in (run.averages, run.forecast(DATES[-1], dry_run=True).averages):
        assert averages.set_index("contract")["untested"].to_dict() == {"2022-10": False, "2023": True}
        assert (np.diff(averages[["lower_80", "forecast", "upper_80"]]) > 0).all()
    assert "2023 (0 of 260 in, untested)" in run.report.html
    assert any("beyond step 262. From there the forecast stays level" in notice for notice in run.notices)


def test_revisions_move_neither_the_published_part_of_an_average_nor_its_outcome():
    first = pd.DataFrame({"date": DATES, "value": PRICES, "released": DATES})
    revised = first.assign(value=1.01 * PRICES, released=DATES + pd.Timedelta(days=1))
    pd.concat([first, revised]).to_csv("prices.csv", index=False)
    data = {"target": {"path": "prices.csv", "released": "released"}}
    run = run_spec({"forecaster": "naive"}, data, backtest={"horizon": 25, "test": 0.07, "contracts": "M+0"})
    row = run.contracts[run.contracts["origin"] == "2022-08-30"].iloc[0]
    assert row["actual"] - row["forecast"] == pytest.approx((SERIES["2022-08-31"] - SERIES["2022-08-30"]) / 23)


@pytest.mark.parametrize(("end", "alarms"), [("2022-10-31", []), ("2022-10-28", ["Extend it to 2022-10-31 at least"])])
def test_values_known_ahead_need_reach_only_the_last_contracts_end(end, alarms):
    write_prices(PRICES)
    write_prices(np.arange(len(pd.bdate_range("2020-01-01", end))) % 7 == 0, "plan.csv")
    pd.read_csv("plan.csv").astype({"value": int}).to_csv("plan.csv", index=False)
    data = {"covariates": {"plan": {"path": "plan.csv", "ahead": True}}}
    run = run_spec({"forecaster": "ar"}, data, backtest={"horizon": 3, "test": 0.08, "contracts": "M+1"})
    today = api.forecast(run.folder, DATES[-1].date(), report=False)
    assert [alarm.remedy.partition(",")[0] for alarm in today.alarms] == alarms
    assert any("is not known for" in notice for notice in run.notices) == bool(alarms)


def test_a_hole_that_empties_a_later_fit_or_a_tenors_backtest_is_named():
    def run_without(days, **backtest):
        SERIES.drop(SERIES[days].index).rename_axis("date").rename("value").to_csv("prices.csv")
        return run_spec({"forecaster": "ar"}, backtest={"horizon": 45, "contracts": "M+1"} | backtest)

    with pytest.raises(freight.InputError, match=r"backtest.window: the fit at .* too few examples of 45 steps"):
        run_without(slice("2022-05-20", "2022-07-10"), window=90, start="2022-01-03", end="2022-01-05")
    run = run_without(slice("2022-02-01", "2022-03-10"), start="2022-01-03", end="2022-01-05", horizon=2)
    assert any("M+1 is untested" in note for note in run.notices)


def write_without(days, series=SERIES):
    series.drop(days).rename_axis("date").rename("value").to_csv("prices.csv")


def test_a_real_quarter_settles_where_its_last_quotes_were(real_data):
    backtest = {"horizon": 1, "contracts": "Q+0", "start": "2023-10-02", "end": "2023-10-04"}
    target = {"path": str(real_data / "prices/capesize_rate.csv"), "start": "2022-01-01", "end": "2024-01-31"}
    run = run_spec({"forecaster": "naive"}, {"target": target}, backtest=backtest)
    assert set(run.contracts["actual"].round()) == {28_965}


def test_a_dropped_day_is_unknown_without_a_named_calendar_too():
    write_prices(PRICES)
    data = {"target": {"path": "prices.csv", "drop": ["2022-09-02", "2022-09-03"]}}  # a Friday and a Saturday
    run = run_spec({"forecaster": "naive"}, data, backtest={"horizon": 18})
    assert list(run.averages.loc[0, ["published", "remaining"]]) == [3, 19]


def test_a_month_that_ends_with_a_moving_holiday_is_scored_and_has_settled_the_day_before():
    days = pd.bdate_range("2022-01-03", "2024-04-30")
    prices = pd.Series(walk(len(days)), days).drop(pd.to_datetime(["2022-04-15", "2023-04-07", "2024-03-29"]))
    write_without([], prices)
    run = run_spec({"forecaster": "naive"}, backtest={"horizon": 1, "contracts": "M+0", "start": "2024-03-20"})
    march = run.contracts.query("contract == '2024-03'")
    assert march["origin"].max() == pd.Timestamp("2024-03-27")
    np.testing.assert_allclose(march["actual"], prices["2024-03"].mean())


@pytest.mark.parametrize(("calendar", "first", "last"), [("ECB", "08-09", "08-09"), (None, "08-08", "08-19")])
@pytest.mark.sampled(every=2)
def test_days_that_the_file_lacks_stay_in_their_month_and_are_named(calendar, first, last):
    lacking = SERIES[f"2022-{first}" : f"2022-{last}"].index
    ramp = pd.Series(100.0 + np.arange(len(DATES)) + np.where(DATES < "2022-08", PRICES - PRICES[672], 0), DATES)
    write_without(lacking, ramp[:"2022-08-30"])
    data = {"target": {"path": "prices.csv", "calendar": calendar}}
    run = run_spec({"forecaster": "naive"}, data, backtest={"horizon": 1, "contracts": "M+0", "start": "2022-05-02"})
    (august,) = run.averages.itertuples()
    assert (august.published, august.remaining) == (22 - len(lacking), 1 + len(lacking))
    assert august.forecast == pytest.approx(ramp["2022-08"].mean() - 1 / 23)  # The 31st is taken for the 30th.
    assert any(f"2022-{first}" in notice and "unknown" in notice for notice in run.notices)
    assert run.chance("M+0", above=august.upper_80) == 0.1

    write_without(lacking, ramp[:"2022-08-31"])
    today = run.forecast("2022-08-31")
    assert today.averages["lower_80"].item() < ramp["2022-08"].mean() < today.averages["upper_80"].item()
    assert today.entry == "Added to the ledger."
    assert "settled" not in today.text

    write_without(lacking, ramp)
    run = run_spec({"forecaster": "naive"}, data, backtest={"horizon": 1, "contracts": "M+0", "start": "2022-05-02"})
    assert set(run.contracts["contract"]) == {"2022-05", "2022-06", "2022-07"}
    assert any(f"2022-{first}" in notice and "not scored" in notice for notice in run.notices)
