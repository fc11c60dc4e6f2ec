import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import made_once, run_spec, walk, write_prices

from freight import InputError, load
from freight.core.runs.ledger_file import NUMBERS, read_ledger_file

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


@pytest.mark.slow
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
        {"date_format": "%d/%m/%Y", "sep": "\t", "encoding": "utf-16"},
    ],
)
@pytest.mark.sampled(every=2)
def test_a_ledger_that_a_spreadsheet_has_saved_again_is_read_and_continued(saving):
    first_morning()
    run = load("out")
    ledger = pd.read_csv(LEDGER, parse_dates=["origin", "date", "fitted"]).assign(model="café")
    ledger.to_csv(LEDGER, index=False, float_format="%.10g", lineterminator="\r\n", **saving)
    saved = LEDGER.read_bytes().rstrip(b"\r\n\0")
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


def write_ledger(size, dates, number="{:,.0f}", marks=",.", form="%Y-%m-%d", encoding="utf-8", **saving):
    """One entry as a spreadsheet shows it, beside the run's own forecast. Returns the rows that it stands for."""
    fitted, origin, *coming = dates
    shares = dict(zip(NUMBERS[1:], (1.01, 0.99, 1.03, 0.98, 1.04, 1), strict=True))
    rows = pd.DataFrame({"model": "m", "origin": origin, "step": [1, 2], "date": coming})
    rows = rows.assign(**{name: round(size * share, 3) for name, share in shares.items()}, fitted=fitted, made="")
    rows.to_csv("next.csv", index=False)
    shown = {name: rows[name].map(number.format).str.translate(str.maketrans(",.", marks)) for name in shares}
    rows.assign(**shown).to_csv("ledger.csv", index=False, date_format=form, encoding=encoding, **saving)
    return rows


AUTUMN = pd.bdate_range("2024-11-05", periods=4)


@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize("marks", [",.", ".,", " ,", "\xa0,", "’."])
@pytest.mark.parametrize(("size", "number"), [(15400, "{:,.0f}"), (15400, "${:,.2f}"), (15.4, "{:.3f}")])
def test_numbers_in_any_locale_keep_their_values(sep, marks, size, number):
    rows = write_ledger(size, AUTUMN, number, marks, encoding="cp1252", sep=sep)
    np.testing.assert_allclose(read_ledger_file(Path("ledger.csv"))[NUMBERS], rows[NUMBERS])


@pytest.mark.parametrize(
    ("form", "dates"),
    [
        *((form, AUTUMN) for form in ("%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%y/%m/%d", "%d-%b-%y", "%Y年%m月%d日")),
        *((form, pd.date_range("2024-01-01", periods=4, freq="MS")) for form in ("%d.%m.%Y", "%m/%d/%Y")),
    ],
)
def test_dates_in_any_order_keep_their_days(form, dates):
    rows, columns = write_ledger(15400, dates, form=form), ["origin", "date", "fitted"]
    np.testing.assert_array_equal(read_ledger_file(Path("ledger.csv"))[columns], rows[columns])


@pytest.mark.parametrize(
    ("saving", "doubt"),
    [({"marks": ".,"}, "decimals or for thousands"), ({"number": "{}", "form": "%d/%m/%Y"}, "two orders")],
)
def test_away_from_its_run_an_ambiguous_ledger_is_refused(saving, doubt):
    write_ledger(15400, AUTUMN, **saving)
    Path("next.csv").unlink()
    with pytest.raises(InputError, match=f"ledger.csv cannot be read.*{doubt}"):
        read_ledger_file(Path("ledger.csv"))


def test_a_ledger_that_was_rounded_and_sorted_withdraws_and_rewrites_nothing():
    first_morning()
    run = load("out")
    run.forecast(DATES[201])
    pd.read_csv(LEDGER).round(1)[::-1].to_csv(LEDGER, index=False)
    assert run.forecast(DATES[201]).entry == "The ledger already has this forecast from this origin."
    today = run.forecast(DATES[204])
    assert (today.alarms, today.json["remarks"], len(today.scored)) == ([], [], 6)


def test_a_ledger_that_is_a_link_stays_one():
    first_morning()
    shutil.move(LEDGER, "shared.csv")
    LEDGER.symlink_to("../shared.csv")
    load("out").forecast(DATES[201])
    assert (LEDGER.is_symlink(), len(pd.read_csv("shared.csv"))) == (True, 6)
