"""Corrections, `live/latest` and refits."""

import datetime as dt
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from markets import run_spec, walk, write_news, write_prices
from usual_morning import (
    DATES,
    FIT,
    LEDGER,
    NEXT_MONTH,
    PRICES,
    files,
    fitted,
    morning,
    usual_run,
    with_change,
)

from freight.core.api import forecast


def test_a_correction_is_appended_and_scored_in_place_of_the_first_until_an_outcome_is_known(freight):
    fitted({"forecaster": "naive"})
    morning(freight, 120, prices=with_change(120, 300))
    first = LEDGER.read_bytes()
    corrected = morning(freight, 120)
    assert (corrected.exit_code, "as a correction" in corrected.stdout) == (0, True)
    assert LEDGER.read_bytes().startswith(first)
    assert "already has this forecast" in morning(freight, 120).stdout

    write_prices(with_change(120, 100))  # The file now holds the next day.
    assert "too late to correct it" in freight("forecast", "out", "--as-of", DATES[120].date()).stdout
    assert morning(freight, 121).exit_code == 0
    assert list(pd.read_csv("out/live/latest/scored.csv")["forecast"]) == [PRICES[120]]
    assert len(pd.read_csv(LEDGER)) == 9


def test_a_failed_morning_marks_the_latest_note_once_and_the_next_sound_one_clears_it(freight):
    def marks():
        return [Path("out/live/latest", name).read_text().count("NOT UPDATED") for name in ("report.html", "note.txt")]

    usual_run()
    morning(freight, 121)
    assert morning(freight, 122, "--set", "data.nothing=1").exit_code == 2
    assert marks() == [1, 1]
    write_prices(PRICES[:121])  # The file has lost its last row.
    assert freight("forecast", "out", "--as-of", DATES[122].date()).exit_code == 3
    assert marks() == [1, 1]
    warning = json.loads(Path("out/live/latest/forecast.json").read_text())["warning"]
    assert Path("out/live/latest/note.txt").read_text().startswith(f"{warning}\n")
    assert "nothing" not in warning + Path("out/live/latest/report.html").read_text().partition("<h1>")[0]
    assert pd.read_csv("out/live/latest/next.csv")["origin"][0] == "2020-06-18"
    morning(freight, 122)
    assert marks() == [0, 0]


def test_a_forecast_that_was_entered_after_its_outcome_is_marked_as_replayed(freight):
    usual_run()
    morning(freight, 120)
    morning(freight, 121)
    pd.read_csv(LEDGER).replace({"made": {".*": "2020-06-18T07:30Z"}}, regex=True).to_csv(LEDGER, index=False)
    morning(freight, 122)
    assert "One of these was entered after" in morning(freight, 123).stdout
    scored = pd.read_csv("out/live/latest/scored.csv")
    assert scored.groupby("origin")["replayed"].all().to_list() == [False, False, True]


def test_a_monthly_note_names_months_and_is_due_when_the_next_one_ends():
    write_prices(PRICES, start="2010-01-01", frequency="MS")
    today = run_spec().forecast(dt.date(2020, 11, 5))
    assert today.json["series"][0]["next_due"] == "2020-11-30"
    assert today.text.startswith("Freight forecast, Oct 2020")


def test_latest_is_the_newest_sound_forecast_and_says_when_it_is_no_longer_new(freight):
    def contract():
        header, row = openpyxl.load_workbook("out/live/latest/forecast.xlsx")["Contracts"].values
        return dict(zip(header, row, strict=True))

    fitted({"forecaster": "naive"}, backtest=NEXT_MONTH)
    morning(freight, 121)
    row = contract()
    june = (PRICES[108:122].sum() + 8 * PRICES[121]) / 22
    assert [row[name] for name in ("contract", "origin", "status")] == ["2020-06", dt.datetime(2020, 6, 18), "ok"]
    assert row["forecast"] == pytest.approx(june)
    morning(freight, 120)  # A replay of an earlier day
    assert contract() == row
    for prices in (with_change(122, 10000), with_change(50, 2000)):
        assert morning(freight, 122, prices=prices).exit_code > 4
        assert (contract()["forecast"], contract()["status"][:11]) == (pytest.approx(june), "NOT UPDATED")
    morning(freight, 122, "--no-report")
    assert (contract()["origin"], contract()["status"]) == (dt.datetime(2020, 6, 19), "ok")
    assert not Path("out/live/latest/report.html").exists()


def test_a_run_says_that_its_prices_ended_long_ago_unless_the_spec_ends_them():
    assert "ended long ago, on 2020-06-16" in fitted().notices[-1]
    assert not fitted(data={"target": {"path": "prices.csv", "end": "2020-06-16"}}).notices
    write_prices(PRICES, start=pd.bdate_range(end=pd.Timestamp.now().date(), periods=130)[0])
    assert not run_spec().notices


def test_a_note_whose_prices_are_months_old_lists_the_last_days_headlines():
    write_news(DATES[: FIT + 1])
    run = fitted({"scorer": "lexicon", "aggregators": "csi", "forecaster": "ar"})
    with Path("news.csv").open("a") as news:
        news.write("2020-06-18,Coal rates fall\n2020-09-29,Ore rates rise\n2020-09-30,Canal reopens\n")
    today = run.forecast("2020-09-30")
    waiting = today.report.html.partition("Headlines since the prices, which do not count yet")[2]
    assert [text in waiting for text in ("Coal rates fall", "Ore rates rise", "Canal reopens")] == [False, True, True]
    pd.testing.assert_frame_equal(today.next, run.next)


def test_a_morning_that_is_still_to_come_is_refused_and_writes_nothing(freight):
    fitted()
    morning(freight, FIT + 1)
    before, result = files(), freight("forecast", "out", "--as-of", "2199-01-01")
    assert (result.exit_code, files()) == (2, before)
    assert "still to come" in result.stderr


def test_a_mean_whose_days_are_all_dropped_is_withdrawn():
    write_prices(walk(603)[:598])
    run = run_spec({"forecaster": "naive"}, {"target": {"path": "prices.csv", "average": "weekly"}})
    week = write_prices(walk(603))[-5:].date
    run.forecast(week[-1])
    forecast("out", week[-1], {"data.target.drop": list(week)})
    assert run.chance("D+7")["origin"] == str(week[-1] - dt.timedelta(days=7))


@pytest.mark.parametrize(("refit", "due"), [(20, 20), ("never", 251)])
def test_a_notice_says_when_a_refit_is_due(refit, due):
    write_prices(walk(400)[:120])
    run = run_spec({"forecaster": "naive"}, backtest={"horizon": 1, "refit": refit})
    dates = write_prices(walk(400))
    told = (run.forecast(dates[119 + age], dry_run=True).notices for age in (due - 1, due))
    assert [any("To refit it" in notice for notice in notices) for notices in told] == [False, True]
