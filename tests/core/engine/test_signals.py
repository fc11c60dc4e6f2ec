from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, walk, write_prices


def counts(news, target=None, source=None):
    Path("news.csv").write_text("published,text\n" + "".join(f"{time},news\n" for time in [*news, "2040-01-01"]))
    data = {"target": {"path": "prices.csv", **(target or {})}, "news": {"path": "news.csv", **(source or {})}}
    series = run_spec({"aggregators": "count", "forecaster": "ar"}, data).series
    return {f"{day:%Y-%m-%d}": count for day, count in zip(series["date"], series["count"], strict=True) if count}


def test_weekend_news_reaches_the_next_published_day():
    write_prices(walk(100))
    news = ["2020-01-03T23:59Z", "2020-01-04T00:00Z", "2020-01-05", "2020-01-06T12:00Z"]
    assert counts(news) == {"2020-01-03": 1, "2020-01-06": 3}


def test_the_day_ends_in_the_time_zone_of_the_series():
    write_prices(walk(100))
    shanghai = {"timezone": "Asia/Shanghai"}
    expected = {"2020-01-07": 1, "2020-01-08": 1}
    assert counts(["2020-01-07T15:59Z", "2020-01-07T16:01Z"], shanghai) == expected
    assert counts(["2020-01-07 10:59", "2020-01-07 11:01"], shanghai, {"timezone": "America/New_York"}) == expected


def test_a_month_stamped_on_its_first_day_has_the_news_of_that_month():
    write_prices(walk(60), frequency="MS")
    assert counts(["2019-12-31", "2020-01-01", "2020-02-29", "2020-03-01"]) == dict.fromkeys(
        ["2020-01-01", "2020-02-01", "2020-03-01"], 1
    )


def test_a_monthly_covariate_without_delay_is_known_once_its_month_has_ended():
    write_prices(walk(200))
    write_prices(np.arange(1.0, 13), "steel.csv", frequency="MS")
    steel = run_spec(data={"covariates": {"steel": {"path": "steel.csv", "delay": 0}}}).series.set_index("date")[
        "steel"
    ]
    assert pd.isna(steel["2020-01-30"])
    assert list(steel[["2020-01-31", "2020-02-28", "2020-03-02"]]) == [1, 1, 2]


@pytest.mark.parametrize(("day", "morning"), [("2020-01-14", "2020-01-15T07:30Z"), ("2020-07-14", "2020-07-15T06:30Z")])
def test_a_headline_one_minute_past_the_next_mornings_cut_off_waits_a_day_in_winter_and_summer(day, morning):
    write_prices(walk(300))
    instants = pd.Timestamp(morning) + pd.to_timedelta([0, 1], unit="min")
    for written in (instants, instants.tz_convert("Asia/Shanghai")):
        found = counts(written, {"timezone": "Europe/London"}, {"cutoff": "07:30 next day"})
        assert found == {day: 1, morning[:10]: 1}


def test_a_bare_date_is_not_known_before_its_own_day_ends():
    write_prices(walk(100))
    assert counts(["2020-01-07"], source={"cutoff": "18:00"}) == {"2020-01-08": 1}
    assert counts(["2020-01-07"], {"timezone": "Asia/Shanghai"}, {"timezone": "America/New_York"}) == {"2020-01-08": 1}


@pytest.mark.parametrize(
    ("clock", "settings"),
    [("", {"timezone": "America/New_York"}), ("T16:00-05:00", {}), ("T00:00-05:00", {}), ("", {"delay": 1})],
)
def test_a_covariate_published_after_the_cut_off_counts_a_day_later(clock, settings):
    dates = write_prices(walk(100), frequency="D")
    pd.DataFrame({"date": dates.strftime(f"%Y-%m-%d{clock}"), "value": dates.day}).to_csv("wti.csv", index=False)
    data = {
        "target": {"path": "prices.csv", "timezone": "Asia/Shanghai"},
        "covariates": {"wti": {"path": "wti.csv", **settings}},
    }
    assert run_spec(data=data).series.set_index("date")["wti"]["2020-01-15"] == 14


def test_month_start_and_month_end_stamps_give_the_same_forecasts():
    season, found = 100 + 9 * np.sin(np.arange(120) * np.pi / 6) + walk(120), []
    for stamp in ("MS", "ME"):
        write_prices(season, frequency=stamp)
        found.append(list(run_spec().forecasts["forecast"]))
    assert found[0] == found[1]
