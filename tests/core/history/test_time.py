"""When each fact counts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import SMALL_NETWORK, forecasts_of, run_spec, series_in, walk, write_news, write_prices, write_spec
from strangers import FarSighted

from freight import InputError, ablate
from freight.core import Frequency


@pytest.fixture
def seen(offer):
    """Runs a spec, and returns the windows that its forecaster was handed, by origin."""
    offer("far", FarSighted)

    def run(data, **keys):
        FarSighted.windows.clear()
        FarSighted.fits.clear()
        run_spec({"forecaster": "far"}, data, **keys)
        return {str(window.dates[-1]): window for window in FarSighted.windows}

    return run


def signal(**source):
    run = run_spec({"forecaster": "ar"}, {"covariates": {"other": {"path": "other.csv", **source}}})
    return run.series.set_index("date")["other"]


def test_a_weekly_bar_dated_monday_gives_no_edge_on_a_random_walk():
    prices = pd.Series(walk(500), write_prices(walk(500), start="2020-01-06"))
    write_prices(prices[4::5].to_numpy(), "weekly.csv", start="2020-01-06", frequency="W-MON")
    honest, leaky = (
        run_spec({}, {"covariates": {"weekly": {"path": "weekly.csv", "stamped": stamped}}}).metrics["u"][3]
        for stamped in (None, "end")
    )
    assert leaky < 0.9 < 0.99 < honest


@pytest.mark.parametrize(
    ("frequency", "source", "first_counted"),
    [
        ("W-MON", {}, "2020-01-13"),
        ("W-SUN", {}, "2020-01-13"),
        ("W-MON", {"stamped": "end"}, "2020-01-06"),
        ("W-WED", {}, "2020-01-01"),
        ("W-WED", {"stamped": "start"}, "2020-01-07"),
        ("MS", {"stamped": "end"}, "2020-01-01"),
        ("QS", {"delay": 0}, "2020-03-31"),
        ("QE", {}, "2020-06-30"),
        ("QS", {"delay": 30}, "2020-04-30"),
        ("QS-FEB", {"delay": 0}, "2020-04-30"),
    ],
)
def test_a_covariate_counts_from_the_end_of_its_period(frequency, source, first_counted):
    write_prices(walk())
    write_prices(walk(45 if "W" in frequency else 12), "other.csv", start="2020-01-01", frequency=frequency)
    assert signal(**source).first_valid_index() == pd.Timestamp(first_counted)


@pytest.mark.parametrize("form", ["{year}Q{quarter}", "{year}-Q{quarter}", "Q{quarter} {year}"])
def test_quarters_by_name(form):
    names = [form.format(year=year, quarter=quarter) for year in (2020, 2021) for quarter in (1, 2, 3, 4)]
    series = series_in(pd.DataFrame({"quarter": names, "value": walk(8)}))
    assert list(series.period_ends) == list(pd.date_range("2020-01-01", periods=8, freq="QE"))


def test_a_quarterly_target_is_forecast_by_quarters(seen):
    write_prices(walk(80), start="2000-01-01", frequency="QS")
    assert list(run_spec(backtest={}).next["date"].astype(str)) == ["2020-01-01", "2020-04-01"]
    window = seen({})["2019-12-31"]
    assert (window.frequency, window.series, str(window.future[0])) == (Frequency.QUARTERLY, "target", "2020-03-31")


def test_each_origin_sees_the_version_of_its_day(seen):
    dates = write_prices(walk())
    rows = pd.DataFrame({"date": dates, "released": dates + pd.Timedelta(days=1), "value": 500.0 + np.arange(200)})
    rows.loc[200], rows.loc[201] = [dates[170], dates[180], 600], [dates[170], dates[185], 610]
    rows.sample(frac=1, random_state=0).to_csv("other.csv", index=False)
    windows = seen({"covariates": {"other": {"path": "other.csv", "released": "released"}}})
    for origin, version in ((179, 670), (180, 600), (184, 600), (185, 610)):
        expected = np.where(np.arange(200) == 170, version, rows["value"][:200])
        assert list(windows[str(dates[origin].date())].signals["other"]) == list(expected[origin - 30 : origin])


def test_real_gdp_is_seen_as_it_stood_on_each_day(seen, real_data):
    rows = pd.read_csv(path := real_data / "prices/us_gdp_revisions.csv")
    write_prices(walk(120), start="2011-01-01", frequency="ME")
    as_covariate = seen(
        {"covariates": {"gdp": {"path": str(path), "released": "realtime_start"}}}, backtest={"test": 0.8}
    )
    for day, window in as_covariate.items():
        version = rows[rows["realtime_start"] <= day].groupby("observation_date")["value"].last()
        assert window.signals["gdp"][-1] == version.iloc[-1]
        assert set(window.signals["gdp"]) <= set(version)
    as_target = seen(
        {"target": {"path": str(path), "released": "realtime_start"}}, backtest={"horizon": 1, "test": 0.5}
    )
    released = rows.groupby("observation_date")["realtime_start"].min()
    for day, window in as_target.items():
        known = rows[rows["realtime_start"] <= released[released.index <= day].iloc[-1]]
        assert list(window.target) == list(known.groupby("observation_date")["value"].last()[-30:])


def test_periods_released_together_are_not_scored_as_forecasts():
    dates = pd.date_range("2010-01-01", periods=60, freq="MS")
    released = (dates + pd.DateOffset(months=1, days=9)).where(np.arange(60) != 52, "2014-07-10")
    pd.DataFrame({"date": dates, "out": released, "value": walk(60)}).to_csv("prices.csv", index=False)
    run = run_spec({}, {"target": {"path": "prices.csv", "released": "out"}}, backtest={"horizon": 1})
    assert list(forecasts_of(run).index) == list(dates[47:59].drop(dates[52]))
    assert list(run.forecast("2015-02-01").next["forecast"]) == list(run.next["forecast"])


def test_where_picks_one_series_of_a_long_table():
    dates = pd.bdate_range("2020-01-01", periods=9)
    table = pd.concat(
        pd.DataFrame({"Route": route, "lot": lot, "date": dates, "rate": 10.0 * lot})
        for route in ("C3", "C5")
        for lot in (1, 2)
    )
    assert list(series_in(table, where={"route": "c5", "lot": 2}).first_release) == [20] * 9
    with pytest.raises(InputError, match=r'no row whose "route" is "C7"\. Choose from: C3, C5'):
        series_in(table.iloc[np.arange(36).repeat(3)], where={"route": "C7"})


def test_a_covariates_calendar_keeps_its_holidays_from_being_late():
    write_prices(walk())
    write_prices(walk(196), "other.csv")  # It ends on 30 September, before China's Golden Week.
    for calendar, code in ((None, 3), ("CN", 0)):
        run = run_spec({}, {"covariates": {"other": {"path": "other.csv", "calendar": calendar}}})
        assert run.forecast("2020-10-06").exit_code == code


@pytest.fixture
def holidays():
    """A random walk that stands 3% higher on a holiday, and a file of holidays that goes on for longer."""
    flags = 1.0 * (np.random.default_rng(1).random(620) < 0.06)
    write_prices(flags, "holidays.csv")
    write_prices(walk(600) * (1 + 0.03 * flags[:600]))
    return flags


@pytest.mark.parametrize("forecaster", ["auto", SMALL_NETWORK], ids=["auto", "network"])
@pytest.mark.sampled(every=2)
def test_a_planted_holiday_effect_is_found_only_if_the_holidays_are_known_ahead(holidays, forecaster):
    lifts = []
    for ahead in (True, False):
        run = run_spec(
            {"forecaster": forecaster}, {"covariates": {"holiday": {"path": "holidays.csv", "ahead": ahead}}}
        )
        flags = pd.Series(holidays[:600], run.series["date"])
        rows = run.forecasts.query("model == 'spec' and step == 2")
        gains = rows["forecast"].to_numpy() / run.series.set_index("date")["target"][rows["origin"]].to_numpy() - 1
        coming, now = flags[rows["date"]].to_numpy() == 1, flags[rows["origin"]].to_numpy() == 1
        lifts.append(gains[coming & ~now].mean() - gains[~coming & ~now].mean())
    assert lifts == pytest.approx([0.03, 0], abs=0.01)


def test_values_known_ahead_reach_the_window_and_the_morning(holidays, seen):
    data = {"covariates": {"holiday": {"path": "holidays.csv", "ahead": True}}}
    window = seen(data)["2022-04-19"]  # row 599
    assert (list(window.ahead["holiday"]), list(window.signals["holiday"])) == (
        list(holidays[600:603]),
        list(holidays[570:600]),
    )
    run = run_spec({}, data)
    pd.testing.assert_frame_equal(run.forecast("2022-04-19").next, run.next, check_dtype=False)
    write_prices(holidays[:601], "holidays.csv")
    assert "Extend it to 2022-04-22" in run.forecast("2022-04-19").alarms[0].message


def test_daily_values_known_ahead_reach_a_weekly_target_as_each_weeks_mean(holidays, seen):
    write_prices(walk(100), start="2020-01-10", frequency="W-FRI")
    window = seen({"covariates": {"holiday": {"path": "holidays.csv", "ahead": True}}})["2021-12-03"]
    assert list(window.ahead["holiday"]) == pytest.approx(holidays[503:518].reshape(3, 5).mean(axis=1))


@pytest.mark.parametrize(
    "grid",
    [
        {"data.covariates.other.delay": [0, 5]},
        {"data.covariates.other": [{"path": "other.csv"}]},
        {"data.covariates": [{"renamed": {"path": "other.csv"}}]},
        {"data.covariates.other.stamped": ["start", "end"]},
        {"data.news.delay": [0, 1]},
        {"data.news.cutoff": ["18:00", "09:00 next day"]},
    ],
)
def test_a_publication_lag_cannot_be_tuned(grid):
    write_news(write_prices(walk()))
    write_prices(walk(), "other.csv")
    with pytest.raises(InputError, match="cannot be tuned"):
        run_spec({}, {"covariates": {"other": {"path": "other.csv", "delay": 5}}}, tuning={"grid": grid})


def test_the_cut_off_holds_without_news_and_outlasts_their_removal():
    write_news(write_prices(walk(400)))
    write_prices(100 + 100 * np.diff(np.log(walk(401))), "other.csv")  # Each evening it tells the next day's move.
    data = {"news": {"path": "news.csv", "cutoff": "18:00"}, "covariates": {"other": "other.csv"}}
    variants = {"no news": {"data.news": None}, "midnight": {"backtest.cutoff": None}}
    u = ablate(write_spec({"forecaster": "ar"}, data, ablation={"variants": variants})).table["u"]
    assert u[0] == u[1] > 0.97 > 0.85 > u[2]
    Path("news.csv").unlink()
    run = run_spec({"forecaster": "ar"}, {"covariates": data["covariates"]}, backtest={"horizon": 3, "cutoff": "18:00"})
    assert run.metrics["u"][3] == pytest.approx(u[0])


def test_end_is_the_last_origin_and_leaves_the_live_forecast_alone():
    dates = write_prices(walk())
    whole, cut = (
        run_spec({"forecaster": "ar"}, backtest={"start": "2020-07-01", "refit": 10, **end})
        for end in ({}, {"end": "2020-08-02"})
    )
    assert forecasts_of(cut).equals(forecasts_of(whole)[:"2020-07-31"])
    assert cut.next.equals(whole.next)
    assert cut.next["origin"][0] == dates[-1]


@pytest.mark.parametrize("forecaster", ["ar", "arima"])
def test_a_fit_on_a_window_equals_a_fit_on_a_file_that_begins_there(forecaster):
    dates = write_prices(walk(400))
    windowed = run_spec({"forecaster": forecaster}, backtest={"horizon": 3, "window": 150})
    short = run_spec({"forecaster": forecaster}, {"target": {"path": "prices.csv", "start": dates[250].date()}})
    assert list(windowed.next["forecast"]) == list(short.next["forecast"])
    with pytest.raises(InputError, match=r"Lengthen backtest\.window"):
        run_spec({"forecaster": forecaster}, backtest={"horizon": 3, "window": 12})


def test_a_dataframe_whose_dates_changed_their_meaning_gets_advice_that_python_can_follow():
    write_prices(walk())
    write_prices(walk(40), "other.csv", frequency="W-FRI")
    mondays = pd.DataFrame({"date": pd.date_range("2019-12-30", periods=40, freq="W-MON"), "value": walk(40)})
    run = run_spec({}, {"covariates": {"other": "other.csv"}})
    with pytest.raises(InputError, match=r"run it with `stamped: end` in data\.covariates\.other"):
        run.forecast("2020-10-06", {"covariates": {"other": mondays}})
