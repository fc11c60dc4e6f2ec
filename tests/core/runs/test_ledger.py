from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import made_once, run_spec, walk, write_prices

from freight import InputError, load

DATES = pd.bdate_range("2020-01-01", periods=230)
LEDGER = Path("out/ledger.csv")


def run_and_forecast(prices, *rows):
    write_prices(prices[:200])
    run = run_spec({"forecaster": "ar"})
    write_prices(prices)
    return run, [run.forecast(DATES[row]) for row in rows]


@made_once
def first_morning():
    run_and_forecast(walk(230), 200)  # 7 October, which reads as 10 July too


def test_entries_for_another_series_are_kept_not_scored_and_block_nothing():
    run_and_forecast(walk(230), 199, 201, 206)
    before = LEDGER.read_bytes()
    _, (first, later) = run_and_forecast(walk(230) + walk(230, seed=1) / 100, 201, 204)
    assert (first.alarms, first.entry, len(first.scored)) == ([], "Added to the ledger.", 0)
    assert list(later.scored["origin"]) == [DATES[201]] * 3
    assert LEDGER.read_bytes().startswith(before)


def test_entries_count_again_when_their_series_returns():
    run_and_forecast(walk(230), 199, 201)
    run_and_forecast(walk(230, seed=1), 199)
    _, (today,) = run_and_forecast(walk(230), 204)
    assert list(today.scored["latest"]) == pytest.approx(walk(230)[[199, 201]].repeat(3))


def test_entries_of_a_daily_series_are_not_scored_against_its_weekly_sample():
    run_and_forecast(walk(230), 202)  # a Friday
    write_prices(walk(230)[2::5], start="2020-01-03", frequency="W-FRI")
    assert run_spec(backtest={"horizon": 1}).forecast(DATES[227]).scored.empty


def test_a_correction_to_its_origins_value_does_not_hide_an_entry():
    run_and_forecast(walk(230), 199)
    _, (today,) = run_and_forecast(walk(230) + (np.arange(230) == 199), 204)
    assert len(today.scored) == 3


@pytest.mark.parametrize(
    "saving",
    [
        {"date_format": "%m/%d/%Y", "encoding": "utf-8-sig"},
        {"date_format": "%d/%m/%Y"},
        {"date_format": "%d.%m.%Y", "sep": ";", "decimal": ",", "encoding": "cp1252"},
        {"date_format": "%Y/%m/%d", "encoding": "gbk"},
    ],
)
def test_a_ledger_that_a_spreadsheet_has_saved_again_is_read_and_continued(saving):
    first_morning()
    run = load("out")
    ledger = pd.read_csv(LEDGER, parse_dates=["origin", "date", "fitted"]).assign(model="café")
    ledger.to_csv(LEDGER, index=False, float_format="%.10g", lineterminator="\r\n", **saving)
    saved = LEDGER.read_bytes().rstrip()
    assert run.forecast(DATES[200]).entry == "The ledger already has this forecast from this origin."
    run.forecast(DATES[203])
    today = run.forecast(DATES[206])
    assert today.alarms == []
    assert list(today.scored["actual"]) == pytest.approx(walk(230)[201:207])
    assert LEDGER.read_bytes().startswith(saved)


def test_a_ledger_that_cannot_be_read_is_left_alone_and_the_message_says_how_to_mend_it():
    first_morning()
    run = load("out")
    pd.read_csv(LEDGER).assign(remark="good").to_csv(LEDGER, index=False)
    with pytest.raises(InputError, match="leave only the columns model, origin"):
        run.forecast(DATES[201])
