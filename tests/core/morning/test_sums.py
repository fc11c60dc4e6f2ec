"""A spread in the morning."""

import html
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import made_once, run_desk, write_market

import freight
from freight import InputError

TARGETS = {"spread": {"tracks": {"a": 1, "b": -1}}} | {
    name: {"path": f"{name}.csv", "curve": f"{name}-curve.csv"} for name in "ab"
}
DATES = pd.bdate_range("2015-01-01", periods=330)
FIT = 270
BACKTEST = {"horizon": 3, "start": DATES[200].date(), "refit": 70, "contracts": ["M+0", "M+1"]}


def write_up_to(row, **rows):
    for name in "ab":
        for file in (f"{name}.csv", f"{name}-curve.csv"):
            whole = pd.read_csv(f"whole-{file}", parse_dates=["date"])
            whole[whole["date"] <= DATES[rows.get(name, row)]].to_csv(file, index=False)


@made_once
def first_morning():
    for seed, name in enumerate("ab"):
        write_market(f"whole-{name}", 330, seed, "slow")
    write_up_to(FIT)
    run = run_desk(TARGETS, backtest=BACKTEST)
    write_up_to(FIT + 1)
    run.forecast(DATES[FIT + 1])


def morning(row, **keys):
    return freight.load("out").forecast(DATES[row], **keys)


def by_series(table, column):
    return (table.loc[table["series"] == name, column].to_numpy() for name in ("a", "b", "spread"))


def entered(row):
    ledger = pd.read_csv("out/ledger.csv", parse_dates=["origin"])
    return set(ledger["series"][ledger["origin"] == DATES[row]])


def test_the_morning_equals_the_backtest_and_its_paths_and_causes_are_the_parts_sums():
    first_morning()
    write_up_to(FIT + 2)
    live = morning(FIT + 2)
    assert (live.exit_code, entered(FIT + 2)) == (0, {"a", "b", "spread"})
    np.testing.assert_allclose(live.paths.loc["spread"], live.paths.loc["a"] - live.paths.loc["b"], atol=1e-9)
    a, b, spread = by_series(live.causes, "change")
    np.testing.assert_allclose(spread, a - b, atol=1e-8)
    write_up_to(329)
    whole, columns = run_desk(TARGETS, backtest=BACKTEST), ["forecast", "lower_80", "upper_95"]
    for ours, theirs in ((live.next, whole.forecasts), (live.averages, whole.contracts)):
        rows = theirs[(theirs["origin"] == DATES[FIT + 2]) & (theirs["model"] == "spec")]
        np.testing.assert_allclose(ours[columns], rows[columns], rtol=1e-9)


def test_a_wrong_part_leaves_the_spread_without_a_forecast():
    first_morning()
    write_up_to(FIT + 2)
    prices = pd.read_csv("a.csv")
    prices.assign(value=prices["value"] * np.where(prices.index == FIT + 2, 10, 1)).to_csv("a.csv", index=False)
    live = morning(FIT + 2)
    assert (live.exit_code, entered(FIT + 2)) == (6, {"b"})
    assert live.alarms[-1].problem == "There is no forecast for spread. It follows from a, which has none."


def test_an_unreadable_part_costs_only_itself_and_the_spread():
    first_morning()
    write_up_to(FIT + 2)
    Path("a.csv").unlink()
    assert set(morning(FIT + 2).next["series"]) == {"b"}


def test_a_part_s_alarm_keeps_the_spread_out_of_the_ledger_without_one_of_its_own():
    first_morning()
    write_up_to(FIT + 2)
    prices = pd.read_csv("a.csv")
    prices.assign(value=prices["value"] + 40 * (prices.index == 100)).to_csv("a.csv", index=False)
    live = morning(FIT + 2)
    assert ([alarm.series for alarm in live.alarms], entered(FIT + 2)) == (["a"], {"b"})


def test_the_spread_waits_for_a_late_part_at_the_last_day_that_both_have():
    first_morning()
    before = morning(FIT + 1, dry_run=True)
    write_up_to(FIT + 2, b=FIT + 1)
    live = morning(FIT + 2)
    assert [alarm.series for alarm in live.alarms] == ["b"]
    np.testing.assert_allclose(live.paths.loc["spread"], before.paths.loc["spread"], atol=1e-9)


def test_files_with_only_the_latest_days_give_the_same_spread():
    first_morning()
    write_up_to(FIT + 2)
    whole = morning(FIT + 2, dry_run=True)
    for name, first in (("a", FIT - 3), ("b", FIT - 9)):
        pd.read_csv(f"{name}.csv")[first:].to_csv(f"{name}.csv", index=False)
    np.testing.assert_allclose(morning(FIT + 2).paths.loc["spread"], whole.paths.loc["spread"], atol=1e-8)


def test_a_shock_to_a_part_or_its_curve_moves_the_spread_which_takes_none_itself():
    first_morning()
    plain, shocked = (morning(FIT + 1, dry_run=True, shocks=shocks) for shocks in ({}, {"b": "+30", "a.curve": "+50"}))
    a, b, spread = by_series(shocked.averages, "forecast")
    np.testing.assert_allclose(spread, a - b, atol=1e-8)
    np.testing.assert_allclose(
        list(by_series(shocked.averages, "quote"))[2] - list(by_series(plain.averages, "quote"))[2], 50
    )
    for name in ("spread", "spread.curve"):
        with pytest.raises(InputError, match="Shock a or b instead"):
            morning(FIT + 1, shocks={name: "+5"})


@pytest.mark.parametrize(
    ("pooled", "words"),
    [
        (None, "10% less than the market's own quotes, a lead that could still be luck"),
        (0.8, "20% less than the market's own quotes, a lead that is unlikely"),
    ],
)
def test_the_note_claims_the_pooled_lead_and_takes_no_clear_loss_for_one(pooled, words):
    first_morning()
    scores = pd.read_csv("out/contract_metrics.csv").query("model == 'spec' and tenor == 'M+1'")
    scores.assign(u_curve=[0.75, 0.81, 1.2], p_curve=[0.3, 0.4, 0.001]).to_csv("out/contract_metrics.csv", index=False)
    Path("out/pooled.csv").unlink()
    if pooled:
        Path("out/pooled.csv").write_text(f"model,tenor,u_curve,p_curve\nspec,M+1,{pooled},0.01\n")
    assert words in html.unescape(morning(FIT + 1).report.html)
