"""What a morning says of the quotes, and what it says only once."""

import re
from html import unescape
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from markets import made_once, run_desk, run_spec, walk, write_curve, write_market, write_prices

import freight
from freight.core.api import forecast

PRICES = (150 * walk(140)).round()
DATES = pd.bdate_range("2020-01-01", periods=140)
JUNE, FIT, JULY = 108, 119, 130  # the rows of 1 June, 16 June and 1 July 2020
QUOTED = {"target": {"path": "prices.csv", "curve": "curve.csv"}}


def quote(row, month):
    """The month's average if the price stays where it is, and 1 for each month of the year."""
    rows = np.flatnonzero(pd.bdate_range("2020-01-01", "2020-12-31").month == month.month)
    return PRICES[rows.clip(max=row)].mean() + month.month


@made_once
def quoted_run():
    write_prices(PRICES[: FIT + 1])
    write_curve(DATES, quote, months=(0, 1, 2))
    run_spec({"forecaster": "naive"}, QUOTED, backtest={"horizon": 3, "contracts": ["M+0", "M+1", "Q+0"]})
    write_prices(PRICES)


def morning(row, **options):
    today = forecast("out", DATES[row].date(), **options)
    return today, today.averages.set_index("tenor")


def test_a_quote_is_the_days_so_far_and_what_it_implies_for_the_rest():
    quoted_run()
    today, rows = morning(121)
    june, implied = PRICES[JUNE:122], PRICES[121] + 6 * 22 / 8
    expected = [june.mean(), implied, PRICES[121]]
    assert list(rows.loc["M+0", ["so_far", "rest_quote", "rest_forecast"]]) == pytest.approx(expected)
    assert f"Jun 2020 so far: {june.mean():,.0f} over 14 of 22 days. For the rest, the quote implies" in today.text
    assert rows.loc["M+1", ["so_far", "rest_quote"]].isna().all()
    # A quarter is the mean of its months' means.
    months = pd.Series(PRICES[:122], DATES[:122].month).groupby(level=0).mean()
    assert rows.loc["Q+0", "so_far"] == pytest.approx(np.average(months[[4, 5, 6]], weights=[1, 1, 14 / 22]))
    header, first, *_ = openpyxl.load_workbook("out/live/latest/forecast.xlsx")["Contracts"].values
    assert first[header.index("rest_quote")] == pytest.approx(implied)


def test_the_note_spreads_no_quote_over_a_months_last_day_and_a_settled_month_has_no_rest():
    quoted_run()
    today, rows = morning(JULY - 2)
    assert rows.loc["M+0", "rest_quote"] == pytest.approx(PRICES[JULY - 2] + 6 * 22)
    assert "over 21 of 22 days.\n" in today.text
    today, rows = morning(JULY - 1)
    assert rows.loc["M+0", ["rest_quote", "rest_forecast", "quote_change"]].isna().all()
    assert "so far" not in today.text


def test_a_quotes_change_is_its_own_contracts_since_the_last_note_or_else_the_day_before():
    quoted_run()
    assert morning(127)[1].loc["M+1", "quote_change"] == pytest.approx(PRICES[127] - PRICES[126])
    today, rows = morning(JULY)  # August was M+2 in the last note, and is quoted 1 above July.
    change = PRICES[JULY] - PRICES[127]
    assert list(rows.loc[["M+0", "M+1"], "quote_change"]) == pytest.approx([change, change])
    assert f"quote {PRICES[JULY] + 8:,.0f} ({change:+,.0f})" in today.text
    assert morning(JULY, shocks={"curve": "+300"})[1].loc["M+1", "quote_change"] == pytest.approx(300)


def test_a_late_quote_has_no_change_and_implies_nothing_and_is_named_every_morning():
    quoted_run()
    write_curve(DATES[:121], quote, months=(0, 1, 2))
    for row in (121, 122):
        today, rows = morning(row)
        assert rows.loc["M+0", ["quote_change", "rest_quote"]].isna().all()
        assert f"quote {PRICES[120] + 7:,.0f} (17 Jun)\n" in today.text
        assert "curve.csv is late" in today.text


def test_a_day_that_the_file_lacks_is_among_the_rest_and_is_told_of_once():
    quoted_run()
    write_prices(np.where(np.arange(140) == 121, np.nan, PRICES))
    changes = {"data.target.calendar": "ecb"}
    mornings = [morning(row, changes=changes) for row in (122, 122, 123, 124)]
    known, rows = np.delete(PRICES[JUNE:123], 121 - JUNE), mornings[0][1]
    assert rows.loc["M+0", "so_far"] == pytest.approx(known.mean())
    assert rows.loc["M+0", "rest_quote"] == pytest.approx((22 * rows.loc["M+0", "quote"] - known.sum()) / 8)
    told = ["lacks 2020-06-18" in " ".join(today.notices) for today, _ in mornings]
    assert told == ["lacks 2020-06-18" in today.report.html for today, _ in mornings] == [True, True, False, False]
    assert "lacks 2020-06-18" in " ".join(mornings[-1][0].json["repeated"])


def test_a_weekly_month_so_far_is_in_weeks():
    dates = write_prices(PRICES, frequency="W-FRI")  # It ends on 2 September 2022.
    write_curve(dates[-1:], lambda *_: PRICES[-1] + 90, months=(0, 1))
    today = run_spec({"forecaster": "naive"}, QUOTED, backtest={"contracts": ["M+0"]}).forecast(dates[-1])
    implied = (5 * (PRICES[-1] + 90) - PRICES[-1]) / 4
    assert f"over 1 of 5 weeks. For the rest, the quote implies {implied:,.0f}" in today.text


def test_a_few_outcomes_are_counted_and_never_given_as_a_share():
    quoted_run()
    today = [morning(row)[0] for row in (120, 121, 122)][-1]
    inside = today.scored["actual"].between(today.scored["lower_80"], today.scored["upper_80"]).sum()
    assert f"{inside} of 3 inside the 80% interval" in today.changes[-1]
    page = today.report.html.partition("Track record")[2]
    assert set(re.findall(r"\d+% (?!chance|interval|range|less|more)\w+", page)) == set()


CALLS = {"horizon": 3, "contracts": ["M+0", "M+2"], "start": "2015-06-01"}
DAYS = pd.bdate_range("2015-01-01", periods=420).date


def desk(until):
    """Two ships whose quotes are mere noise, and an index of them with quotes of its own."""
    targets = {name: write_market(name, 420, seed, "noise") for seed, name in enumerate(("a", "b"))}
    targets["index"] = targets["a"] | {"tracks": {"a": 1}}
    ended = {name: target | {"end": DAYS[until]} for name, target in targets.items()}
    run_desk(ended, {"forecaster": "naive"}, backtest=CALLS | {"baselines": []})
    return {f"data.targets.{name}.end": None for name in targets}


def test_only_proven_tenors_get_calls_and_the_record_is_of_all_that_had_settled_by_that_morning_once():
    desk(400)
    expected = forecast("out", DAYS[400], dry_run=True).json["calls"]
    today = forecast("out", DAYS[400], desk(330), dry_run=True)
    record = pd.DataFrame(today.json["calls"]).set_index("tenor")
    pd.testing.assert_frame_equal(record, pd.DataFrame(expected).set_index("tenor"))
    assert (list(record["proven"]), record["targets"]["M+0"]) == ([True, False], ["a", "b"])
    called = today.averages.query("call != ''")
    assert list(zip(called["series"], called["tenor"], strict=True)) == [("a", "M+0"), ("b", "M+0")]
    assert list(called["call"]) == ["low" if gap > 0 else "high" for gap in called["gap"]]
    assert today.text.count(" looks ") == 2
    assert "beaten chance: for this month, and not for index." in today.report.html


def test_a_run_without_a_record_gives_the_chance_alone():
    target = write_market("a", 401, quotes="noise")
    run_spec({"forecaster": "naive"}, {"target": target}, backtest=CALLS)
    assert " looks " in freight.load("out").forecast(DAYS[400], dry_run=True).text
    Path("out/calls.csv").unlink()
    today = freight.load("out").forecast(DAYS[400], dry_run=True)
    assert (" looks " in today.text, today.text.count("chance to settle")) == (False, 2)
    assert "No quote is called high or low" in today.report.html


def test_the_desks_view_stands_beside_the_forecast_and_gets_a_record_once_its_contract_settles():
    quoted_run()
    Path("view.csv").write_text("date,contract,price\n2020-06-15,2020-06,17000\n")
    changes = {"data.target.view": "view.csv"}
    first, rows = morning(121, changes=changes)
    assert "; desk's view 17,000 (15 Jun)\n" in first.text
    assert ("17,000 <small>15 Jun" in first.report.html, "typically missed" in first.report.html) == (True, False)
    june = PRICES[JUNE:JULY].mean()
    view, ours, theirs = (f"{abs(said - june):,.0f}" for said in (17000, *rows.loc["M+0", ["forecast", "quote"]]))
    page = unescape(morning(JULY, changes=changes)[0].report.html)
    assert f"view typically missed by {view}, against the model's {ours} and the quote's {theirs}." in page
