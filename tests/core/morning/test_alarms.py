"""What stops a morning or is pointed out, and how it is settled."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from markets import run_spec, walk, write_curve, write_prices
from usual_morning import (
    DATES,
    FIT,
    LEDGER,
    PRICES,
    fitted,
    morning,
    offered,
    usual_run,
    with_change,
)


def test_a_small_correction_of_an_old_value_is_noted_and_a_large_one_can_be_accepted(freight):
    usual_run()
    small = morning(freight, 120, prices=with_change(80, 5))
    assert (small.exit_code, "A small correction" in small.stderr, "Added to the ledger" in small.stdout) == (
        0,
        True,
        True,
    )
    large = morning(freight, 121, prices=with_change(80, 700))
    assert large.exit_code == 5
    assert freight(*offered(large, "To accept that")).exit_code == 0
    assert freight(*offered(large, "To refit on it")).exit_code == 0
    assert morning(freight, 122, prices=with_change(80, 700)).exit_code == 0


def test_a_small_correction_is_told_in_one_note_only(freight):
    usual_run()
    told = [
        "A small correction" in morning(freight, row, prices=with_change(80, 5)).stderr for row in (120, 120, 121, 121)
    ]
    assert told == [True, True, False, False]


def test_a_quote_that_jumps_alone_stops_the_morning_until_it_is_accepted(freight):
    def quotes(typo):
        write_curve(DATES, lambda row, month: PRICES[row] + typo * (row >= 121 and month.month == 7))

    quotes(0)
    fitted({}, {"target": {"path": "prices.csv", "curve": "curve.csv"}})
    assert morning(freight, 120).exit_code == 0
    quotes(10000)
    refused = morning(freight, 121)
    assert (refused.exit_code, "for 2020-07" in refused.stderr) == (6, True)
    assert freight(*offered(refused, "If it is real")).exit_code == 0
    assert morning(freight, 122).exit_code == 0


@pytest.mark.parametrize(("rows", "wrong"), [(122, [121]), (123, [121]), (123, [121, 122])])
@pytest.mark.sampled(every=3)
def test_a_mistyped_quote_that_comes_a_day_late_is_named_until_it_is_accepted(freight, rows, wrong):
    def quotes(count):
        write_curve(DATES[:count], lambda row, month: PRICES[row] + 10000 * (row in wrong and month.month == 7))

    quotes(121)
    fitted({}, {"target": {"path": "prices.csv", "curve": "curve.csv"}})
    assert morning(freight, 121).exit_code == 0
    quotes(rows)
    refused = morning(freight, 122)
    assert (refused.exit_code, "2020-06-18 has the value" in refused.stderr) == (6, True)
    assert morning(freight, 122, "--set", "data.target.curve.accept=[2020-06-18, 2020-06-19]").exit_code == 0
    assert morning(freight, 123).exit_code == 0


def test_a_curve_of_only_the_present_quarter_has_nothing_to_check(freight):
    quotes = pd.DataFrame({"date": DATES[70:123], "contract": "2020-Q2", "price": PRICES[70:123]})
    quotes.to_csv("curve.csv", index=False)
    fitted({}, {"target": {"path": "prices.csv", "curve": "curve.csv"}})
    assert morning(freight, 121).exit_code == 0


def test_a_spec_that_has_been_spoiled_since_the_run_is_named(freight):
    usual_run()
    Path("spec.yaml").write_text(Path("spec.yaml").read_text().replace("prices.csv", "{path: prices.csv, acept: []}"))
    assert "acept" in morning(freight, 120).stderr


def test_a_mistyped_digit_stops_the_morning_until_it_is_accepted_once(freight):
    usual_run()
    prices = PRICES + 10000 * (np.arange(130) >= 120)
    refused = morning(freight, 120, prices=prices)
    assert (refused.exit_code, "far beyond its usual moves" in refused.stderr, LEDGER.exists()) == (6, True, False)
    assert freight(*offered(refused, "If it is real")).exit_code == 0
    assert morning(freight, 121, prices=prices).exit_code == 0


def test_the_specs_file_can_accept_a_date_and_retitle_the_note_without_a_new_run(freight):
    usual_run()
    Path("note.md").write_text("**Firm** <script>x</script>")
    accept = f"target: {{path: prices.csv, accept: [{DATES[120].date()}], unit: $/day}}"
    text = Path("spec.yaml").read_text().replace("target: prices.csv", accept)
    Path("spec.yaml").write_text(text + "report: {title: '=1+1', commentary: note.md}\n")
    assert morning(freight, 120, prices=with_change(120, 10000)).exit_code == 0
    note = Path("out/live/latest/report.html").read_text()
    assert all(text in note for text in ("<h1>=1+1</h1>", "$/day", "<strong>Firm</strong> &lt;script&gt;"))
    title = openpyxl.load_workbook("out/live/latest/forecast.xlsx")["Status"]["F2"]
    assert (title.value, title.data_type) == ("=1+1", "s")


def test_a_covariate_or_a_curve_that_is_one_day_late_is_named():
    write_prices(walk(121), "fuel.csv")
    write_curve(DATES[:121], lambda row, _: PRICES[row] + 1)
    run = fitted({}, {"target": {"path": "prices.csv", "curve": "curve.csv"}, "covariates": {"fuel": "fuel.csv"}})
    write_prices(PRICES)
    assert "late" not in run.forecast(DATES[120]).text
    text = run.forecast(DATES[121]).text
    assert "fuel (fuel.csv) is late: it has no value for 2020-06-18" in text
    assert "curve.csv is late: it has no quotes for 2020-06-18" in text


def test_a_slipped_decimal_mark_in_a_quote_is_a_wrong_value_and_can_be_accepted(freight):
    def quotes(count):
        write_curve(DATES[:count], lambda row, month: PRICES[row] * (10 if (row, month.month) == (121, 7) else 1))

    quotes(121)
    fitted({}, {"target": {"path": "prices.csv", "curve": "curve.csv"}})
    quotes(122)
    refused = morning(freight, 121)
    assert (refused.exit_code, "a slipped decimal mark" in refused.stderr) == (6, True)
    assert freight(*offered(refused, "If it is real")).exit_code == 0


@pytest.mark.parametrize(("average", "day"), [("monthly", "2023-06-30"), ("weekly", "2023-06-16")])
def test_a_dropped_day_that_ends_its_period_rewrites_no_mean(average, day):
    write_prices(walk(1173))  # up to 28 June 2024
    target = {"path": "prices.csv", "average": average, "drop": [day]}
    assert run_spec({"forecaster": "naive"}, {"target": target}).forecast("2024-07-01").alarms == []


@pytest.mark.parametrize(("spacing", "stamped"), [("W-MON", "start"), ("MS", None), ("QS-FEB", "start")])
def test_a_rewritten_period_is_named_by_the_files_date_which_accepts_it(freight, spacing, stamped):
    dates = pd.date_range("1990-01-01", periods=130, freq=spacing)
    pd.DataFrame({"date": dates, "value": PRICES}).to_csv("prices.csv", index=False)
    run_spec({"forecaster": "naive"}, {"target": {"path": "prices.csv", "stamped": stamped}})
    pd.DataFrame({"date": dates, "value": with_change(120, 500)}).to_csv("prices.csv", index=False)
    result = freight("forecast", "out", "--as-of", (dates[-1] + dates.freq).date(), "--no-report")
    assert f"{dates[120]:%F} had" in result.stderr
    assert freight(*offered(result, "To accept that")).exit_code == 0


def test_the_refit_that_an_alarm_offers_says_that_it_does_not_read_this_mornings_file(freight):
    fitted()
    write_prices(with_change(100, 500)[: FIT + 2], "today.csv")
    result = freight("forecast", "out", "--as-of", DATES[FIT + 1].date(), "--set", "data.target.path=today.csv")
    assert offered(result, "To refit on it") == ["run", "spec.yaml", "--out", "out"]
    assert "the spec's own files" in result.stderr


@pytest.mark.parametrize(("last_month", "late"), [("2020-07-01", False), ("2020-05-01", True)])
def test_a_monthly_covariate_that_waits_for_a_longer_month_to_end_is_not_late(last_month, late):
    """June's value counts from 31 July, which is 31 days after May's did."""
    months = pd.date_range("2019-01-01", last_month, freq="MS")
    write_prices(walk(len(months)), "steel.csv", start=months[0], frequency="MS")
    run = fitted({"forecaster": "ar"}, {"covariates": {"steel": "steel.csv"}})
    write_prices(np.append(PRICES, np.full(23, PRICES[-1]) + np.arange(23) % 3))
    assert not any("is late" in notice for notice in run.forecast("2020-07-30", dry_run=True).notices)
    assert any("is late" in notice for notice in run.forecast("2020-07-31", dry_run=True).notices) == late
