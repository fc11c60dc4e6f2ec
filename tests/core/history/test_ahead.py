"""Covariates whose values are known before their periods."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, walk, window_of, write_prices, write_spec
from strangers import FarSighted

from freight import InputError
from freight.core import Stack, api
from freight.plugins.forecasters.ahead import AheadTerms

DATES = pd.bdate_range("2020-01-01", periods=440)
ROWS = np.arange(440)
HOLIDAYS = 1.0 * (np.random.default_rng(1).random(440) < 0.08)
AHEAD = {"covariates": {"plan": {"path": "plan.csv", "ahead": True}}}


def unknown_changes(past):
    """The changes that are assumed for three unknown steps after these values."""
    windows = [replace(window_of([1], 3, plan=[value]), ahead={"plan": np.full(3, np.nan)}) for value in past]
    return AheadTerms.of(Stack.of(windows)).by_step(windows[-1])[:, 0]


def test_in_unknown_steps_a_lasting_level_stays_and_a_holiday_ends():
    assert unknown_changes(np.repeat([5.0, 10, 15, 25], 200)) == pytest.approx([0, 0, 0], abs=0.05)
    assert unknown_changes(np.tile([0.0] * 9 + [1], 50)) == pytest.approx([-0.9, 0, 0])


@pytest.mark.parametrize("fusion", [None, "direct", "lagged", "granger"])
@pytest.mark.sampled(every=2)
def test_a_holiday_tomorrow_keeps_its_effect_under_every_fusion(fusion):
    holidays = np.where(ROWS >= 395, ROWS == 400, HOLIDAYS)
    write_prices(holidays, "plan.csv")
    write_prices(prices := walk(400) * (1 - 0.1 * holidays[:400]))
    forecasts = run_spec({"fusion": fusion}, AHEAD).next["forecast"]
    assert list(forecasts / prices[-1]) == pytest.approx([0.9, 1, 1], abs=0.035)  # auto shrinks every effect.


@pytest.mark.parametrize("forecaster", ["auto", "sklearn"])
def test_a_tariff_that_has_never_changed_has_no_known_effect(forecaster):
    """In floating point, the mean of many 12.1s is not quite 12.1."""
    write_prices(walk(400) + ROWS[:400])
    forecasts = []
    for announced in (12.1, 14):
        write_prices(np.where(ROWS > 400, announced, 12.1), "plan.csv")
        forecasts.append(list(run_spec({"forecaster": forecaster}, AHEAD).next["forecast"]))
    assert forecasts[0] == pytest.approx(forecasts[1], rel=1e-9)


@pytest.fixture
def last_window(offer):
    """Runs a spec, and returns the window of the live forecast."""
    offer("far", FarSighted)

    def run(**source):
        FarSighted.windows.clear()
        run_spec({"forecaster": "far"}, {"covariates": {"plan": {"path": "plan.csv", "ahead": True, **source}}})
        return max(FarSighted.windows, key=lambda window: window.dates[-1])

    return run


def test_an_accepted_jump_reaches_the_forecaster_as_it_is(last_window):
    write_prices(walk(400))
    write_prices(np.where(ROWS > 400, 25, 2), "plan.csv")
    window = last_window(accept=DATES[401].date())
    assert (window.signals["plan"][-1], list(window.ahead["plan"])) == (2, [2, 25, 25])


@pytest.mark.parametrize(
    ("days_before", "expected"), [((30, 300), [0, 1, 0]), ((300, 30), [0, 1, 0]), ((300, 0), [np.nan, 1, np.nan])]
)
@pytest.mark.sampled(every=2)
def test_closures_may_be_announced_out_of_order(last_window, days_before, expected):
    write_prices(walk(400))
    closed = 1.0 * np.isin(ROWS, [100, 350, 380, 401, 405])
    out = DATES - pd.to_timedelta(np.where(closed, *days_before), "D")
    pd.DataFrame({"date": DATES, "value": closed, "out": out}).to_csv("plan.csv", index=False)
    window = last_window(released="out")
    np.testing.assert_array_equal(window.ahead["plan"], expected)
    assert list(window.signals["plan"]) == list(closed[370:400])
    spec = write_spec({}, {"covariates": {"plan": {"path": "plan.csv", "ahead": True, "released": "out"}}})
    assert {finding.stage for finding in api.audit(spec, origins=2)} == {None}


def test_a_closure_is_not_seen_before_it_is_announced(last_window):
    write_prices(walk(400))
    out = DATES - pd.to_timedelta(np.where(ROWS == 401, 0, 30), "D")
    pd.DataFrame({"date": DATES, "value": 1.0 * (ROWS == 401), "out": out}).to_csv("plan.csv", index=False)
    np.testing.assert_array_equal(last_window(released="out").ahead["plan"], [0, np.nan, 0])


def test_a_typo_among_the_future_values_stops_the_morning(freight):
    write_prices(walk(400))
    write_prices(tariff := np.where(ROWS > 410, 50, 25), "plan.csv")
    run_spec({}, AHEAD)
    morning = ["forecast", "out", "--as-of", DATES[399].date(), "--no-report"]
    assert freight(*morning).exit_code == 0
    write_prices(np.where(ROWS == 401, 250, tariff), "plan.csv")
    assert freight(*morning).exit_code == 6


@pytest.mark.parametrize(("end", "code"), [("2021-01-04", 3), ("2021-01-29", 0)])  # 31 January was a Sunday.
def test_a_daily_file_must_reach_the_end_of_a_monthly_targets_last_step(end, code):
    write_prices(walk(70), start="2015-01-01", frequency="MS")
    write_prices(np.resize(HOLIDAYS, len(pd.bdate_range("2015-01-01", end))), "plan.csv", start="2015-01-01")
    run = run_spec({}, AHEAD)
    assert any("not known for 1 of the 3 steps" in notice for notice in run.notices) == bool(code)
    assert run.forecast("2020-11-02").exit_code == code


def test_a_file_of_the_holidays_alone_is_told_what_it_lacks():
    write_prices(walk(400))
    pd.DataFrame({"date": DATES[HOLIDAYS == 1], "value": 1}).to_csv("plan.csv", index=False)
    with pytest.raises(InputError, match="Give every period a row, with 0 on ordinary days"):
        run_spec({}, AHEAD)


@pytest.mark.parametrize("stamped", [None, "start"])
def test_a_target_dated_monday_is_asked_which_week_it_means(stamped):
    write_prices(walk(80), frequency="W-MON")
    write_prices(HOLIDAYS, "plan.csv")
    run = run_spec({}, {"target": {"path": "prices.csv", "stamped": stamped}, **AHEAD})
    assert any("set `stamped: start`" in notice for notice in run.notices) == (not stamped)
