import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import BDI_SYSTEM, forecasts_of, made_once, run_spec, walk, write_curve, write_news, write_prices
from scipy.signal import lfilter
from strangers import Counting
from tiny import QUICK, tiny_chronos

from freight.core import Forecaster
from freight.core.api import forecast, load
from freight.core.contract.registry import create, entries
from freight.plugins.decomposers.vmd import Vmd

PRICES = 200 + lfilter([1], [1, -0.6], np.random.default_rng(0).normal(size=330)).cumsum()
DATES = pd.bdate_range("2020-01-01", periods=330)
NEWS = {"scorer": "lexicon", "aggregators": ["csi"]}
FIT = 299


def fitted(model=NEWS, **keys):
    """A run on the data up to row FIT. The files then go on."""
    write_prices(PRICES[: FIT + 1])
    write_news(DATES)
    result = run_spec(model, **keys)
    write_prices(PRICES)
    return result


usual_run = made_once(fitted)


def as_of(row):
    return "--as-of", DATES[row].date()


@pytest.mark.parametrize("name", [entry.name for entry in entries() if entry.kind == "forecaster"])
@pytest.mark.sampled(every=4)
def test_the_live_forecast_equals_the_backtests_row(name):
    tiny_chronos()
    forecaster = {"use": name, **QUICK.get(name, {})}
    reads = create(Forecaster, forecaster).reads
    model = {**(NEWS if "signals" in reads else {}), "forecaster": forecaster}
    if "groups" in reads:
        model = {**BDI_SYSTEM, **model, "fusion": "gate" if "gates" in reads else "lagged"}
    write_curve(DATES, lambda row, _: PRICES[row] + 2)
    curve = {"curve": "curve.csv"} if "curve" in reads else {}
    data = {"target": {"path": "prices.csv", "start": DATES[150].date(), **curve}}
    saved = fitted(model, data=data, backtest={"horizon": 3, "test": 0.05})
    live = [saved.forecast(DATES[row]).next["forecast"] for row in (FIT, FIT + 9)]
    write_prices(PRICES[: FIT + 13])
    backtest = forecasts_of(run_spec(model, data, backtest={"horizon": 3, "start": DATES[FIT].date()}))
    np.testing.assert_array_equal(live, backtest.iloc[[0, 9]])
    assert (np.array(live) == PRICES[[FIT, FIT + 9], np.newaxis]).all() == (name == "naive")


def test_at_the_fits_own_origin_it_repeats_next_csv_intervals_and_all():
    saved = fitted()
    pd.testing.assert_frame_equal(saved.forecast(DATES[FIT]).next, saved.next)


@pytest.mark.parametrize(("model", "loads_torch"), [(NEWS, False), (BDI_SYSTEM, True)], ids=["auto", "network"])
@pytest.mark.slow
def test_a_moved_model_gives_the_same_forecast_in_a_new_process(model, loads_torch):
    expected = fitted(model).forecast(DATES[310]).next
    Path("moved").mkdir()
    for name in ("out", "prices.csv", "news.csv"):
        shutil.move(name, "moved")
    shutil.rmtree("cache")
    command = [
        sys.executable,
        "-X",
        "importtime",
        Path(sys.executable).with_name("freight"),
        "forecast",
        "moved/out",
        "--json",
    ]
    result = subprocess.run(
        [*command, *map(str, as_of(310))],
        capture_output=True,
        text=True,
        check=True,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert json.loads(result.stdout) == expected.astype({"origin": str, "date": str}).to_dict("records")
    assert any(line.endswith(" torch") for line in result.stderr.splitlines()) == loads_torch


def test_only_new_headlines_are_scored(offer):
    offer("counting", Counting)
    saved = fitted({**NEWS, "scorer": "counting"})
    with Path("news.csv").open("a") as news:
        news.write(f"{DATES[301].date()},Fresh\n{DATES[305].date()},Not yet\n")
    Counting.seen.clear()
    saved.forecast(DATES[302])
    assert Counting.seen == ["Fresh"]


def test_the_ledger_takes_each_origin_once_never_changes_and_outlives_a_new_run(freight):
    usual_run()
    ledger = Path("out/ledger.csv")
    freight("forecast", "out", *as_of(301))
    first = ledger.read_bytes()
    assert "already has this forecast" in freight("forecast", "out", *as_of(301)).stdout
    assert "later forecasts" in freight("forecast", "out", *as_of(300)).stdout
    assert ledger.read_bytes() == first

    said = freight("forecast", "out", *as_of(303)).stdout
    assert f"went from {PRICES[301]:.1f} to {PRICES[303]:.1f}" in said
    assert list(pd.read_csv(f"out/live/{DATES[303].date()}/scored.csv")["actual"]) == pytest.approx(PRICES[302:304])
    run_spec(NEWS)
    assert ledger.read_bytes().startswith(first)
    assert len(pd.read_csv(ledger)) == 6


def test_entries_in_former_units_are_not_scored():
    usual_run()
    load("out").forecast(DATES[301])
    write_prices(100 * PRICES[:303])
    saved = run_spec(NEWS)
    write_prices(100 * PRICES)
    result = saved.forecast(DATES[303])
    assert (result.exit_code, len(result.scored), result.changes) == (0, 0, [])


def test_a_second_call_takes_nothing_from_the_first(freight):
    usual_run()
    freight("forecast", "out", *as_of(301))
    before = {path: path.read_bytes() for path in Path("out/live").glob("2*/[!.]*") if path.suffix != ".json"}
    freight("forecast", "out", "--no-report", *as_of(301))
    write_prices(PRICES + (np.arange(330) == 298))
    assert freight("forecast", "out", *as_of(301)).exit_code == 5
    assert {path: path.read_bytes() for path in before} == before


def test_a_delayed_covariate_is_not_stale():
    write_prices(walk(330), "fuel.csv")
    saved = fitted({}, data={"covariates": {"fuel": {"path": "fuel.csv", "delay": 9}}})
    assert saved.forecast(DATES[320]).alarms == []


def test_a_file_with_only_the_latest_prices_is_enough():
    saved = fitted()
    expected = saved.forecast(DATES[310]).next
    write_prices(PRICES[290:], start=DATES[290])
    pd.testing.assert_frame_equal(saved.forecast(DATES[310]).next, expected)


@pytest.mark.parametrize(
    ("spoil", "code", "message", "entered"),
    [
        (lambda: None, 0, "", True),
        (lambda: write_prices(PRICES[:310]), 3, "Stale prices", True),
        (
            lambda: write_news(DATES).query("date < '2021-03-02'").to_csv("news.csv", index=False),
            4,
            "Dead news feed",
            False,
        ),
        (lambda: write_prices(PRICES + (np.arange(330) == 50)), 5, "changed on 1 earlier date; 2020-03-11", False),
        (lambda: write_news(DATES[295:]), 5, 'the signal "csi" has changed', False),
        (lambda: write_prices(PRICES * np.where(np.arange(330) > 315, 100, 1)), 6, "change of units", False),
        (lambda: write_prices(PRICES * (np.arange(330) != 320)), 6, "has the value 0,", False),
        (lambda: write_prices(np.where(abs(np.arange(330) - 308) < 5, np.nan, PRICES)), 5, "Missing history", False),
        (lambda: write_prices(PRICES / 7), 6, "0.1429 times as large", False),
        (lambda: write_prices(PRICES[:290]), 2, "has seen everything", False),
    ],
    ids=["sound", "stale", "dead", "rewritten", "lost news", "jump", "zero", "hole", "rescaled", "before the fit"],
)
def test_trouble_has_an_exit_code_of_its_own(freight, spoil, code, message, entered):
    usual_run()
    spoil()
    result = freight("forecast", "out", "--no-report", *as_of(320))
    assert (result.exit_code, Path("out/ledger.csv").exists()) == (code, entered)
    assert message in result.stderr
    assert ("Forecast from" in result.stdout) == (code not in (2, 6))


def test_a_months_average_is_its_published_values_and_the_forecasts_for_the_rest():
    write_prices(walk(300))  # It ends on Tuesday 23 February 2021.
    result = run_spec({"forecaster": "ar"}, backtest={"horizon": 26})
    values = pd.concat([result.series.set_index("date")["target"], result.next.set_index("date")["forecast"]])
    assert list(result.averages["forecast"]) == pytest.approx(
        [values[month].mean() for month in ("2021-02", "2021-03")]
    )
    assert list(result.averages["remaining"]) == [3, 23]
    # On a random walk, the sum of the first three steps' errors has the deviation √14.
    width = result.averages["upper_80"][0] - result.averages["forecast"][0]
    assert width == pytest.approx(1.28 * 0.01 * walk(300)[-1] * np.sqrt(14) / 20, rel=0.3)
    assert list(run_spec(backtest={"horizon": 25}).averages["month"]) == ["2021-02"]


def test_after_a_months_last_published_day_its_average_is_the_realised_mean_with_no_width():
    write_prices(walk(303))  # It ends on Friday 26 February 2021.
    (average,) = run_spec().averages.to_dict("records")
    assert [average[name] for name in ("lower_95", "forecast", "upper_95")] == [
        pytest.approx(walk(303)[-20:].mean())
    ] * 3


def test_covariates_in_another_order_give_the_same_forecast():
    write_prices(np.roll(PRICES, -1), "lead.csv")
    write_prices(walk(330), "noise.csv")
    saved = fitted({"forecaster": "ar"}, data={"covariates": {"lead": "lead.csv", "noise": "noise.csv"}})
    expected = saved.forecast(DATES[310]).next
    other_order = {"data.covariates": {"noise": "noise.csv", "lead": "lead.csv"}}
    pd.testing.assert_frame_equal(forecast(saved.folder, DATES[310].date(), other_order).next, expected)


def test_the_cut_off_of_unused_news_still_holds_for_the_covariates():
    write_prices(PRICES[::-1] + 9 * (-1) ** np.arange(330), "fuel.csv")
    data = {"news": {"path": "news.csv", "cutoff": "18:00"}, "covariates": {"fuel": "fuel.csv"}}
    saved = fitted({"forecaster": "ar"}, data=data)
    today = saved.forecast(DATES[FIT])
    assert today.alarms == []
    pd.testing.assert_frame_equal(today.next, saved.next)


def test_a_short_file_is_read_as_the_run_read_its_own():
    def write(rows):
        pd.DataFrame({"date": DATES[rows].strftime("%m/%d/%Y"), "value": PRICES[rows]}).to_csv(
            "prices.csv", index=False
        )

    write(slice(306))  # up to 3 March 2021
    saved = run_spec()
    write(slice(305, 308))
    assert saved.forecast(DATES[307]).next["origin"][0] == pd.Timestamp("2021-03-05")


@pytest.mark.parametrize("old", [0, 10])
@pytest.mark.sampled(every=2)
def test_an_accepted_old_typo_does_not_disarm_the_mornings_check(freight, old):
    prices = PRICES * np.where(np.arange(330) == 100, old, 1)
    write_prices(prices[: FIT + 1])
    run_spec(data={"target": {"path": "prices.csv", "accept": [DATES[100].date()]}})
    write_prices(prices * np.where(np.arange(330) == 302, 10, 1))
    assert freight("forecast", "out", *as_of(301)).exit_code == 0
    refused = freight("forecast", "out", *as_of(302))
    assert (refused.exit_code, len(pd.read_csv("out/ledger.csv"))) == (6, 3)
    assert f"--set 'data.target.accept=[{DATES[302].date()}]'" in refused.stderr
    for key in ("drop", "accept"):
        assert (
            freight("forecast", "out", *as_of(302), "--set", f"data.target.{key}=[{DATES[302].date()}]").exit_code == 0
        )


@pytest.mark.parametrize(("row", "message"), [("2120-03-02,200", "still to come"), ("2021-02-24,-90", "far beyond")])
def test_a_date_to_come_and_a_first_plunge_below_zero_stop_the_morning(freight, row, message):
    fitted({})
    write_prices(PRICES[: FIT + 1])
    with Path("prices.csv").open("a") as file:
        file.write(f"{row}\n")
    result = freight("forecast", "out", *as_of(300))
    assert result.exit_code == 6
    assert message in result.stderr


@pytest.mark.parametrize(("first", "factor", "code"), [(280, 1, 5), (0, 10, 6)], ids=["lost rows", "typo"])
def test_a_covariate_that_lost_its_past_or_has_a_typo_in_it_stays_out_of_the_ledger(freight, first, factor, code):
    write_prices(walk(330), "fuel.csv")
    fitted({}, data={"covariates": {"fuel": "fuel.csv"}})
    write_prices((walk(330) * np.where(np.arange(330) == FIT, factor, 1))[first:], "fuel.csv", start=DATES[first])
    assert freight("forecast", "out", *as_of(302)).exit_code == code
    assert not Path("out/ledger.csv").exists()


def test_one_more_price_costs_one_decomposition_and_saying_why_the_forecast_moved_one_more(monkeypatch):
    model, windows = {"decomposer": {"use": "vmd", "modes": 3, "window": 32}, "forecaster": "ar"}, []
    saved, decompose = fitted(model), Vmd.decompose
    monkeypatch.setattr(Vmd, "decompose", lambda self, window: windows.append(window[-1]) or decompose(self, window))
    expected = saved.forecast(DATES[FIT + 1]).next["forecast"][0]
    assert windows == pytest.approx([PRICES[FIT + 1]])
    windows.clear()
    saved.forecast(DATES[FIT + 2])  # The spot's surprise is measured from the price that the last note expected.
    assert windows == pytest.approx([PRICES[FIT + 2], expected])
    windows.clear()
    write_prices(PRICES[: FIT + 4])
    run_spec(model)
    assert windows == pytest.approx([PRICES[FIT + 3]])


def test_a_runs_end_is_named_with_the_command_that_lifts_it_and_a_day_before_the_fit_is_refused(freight):
    write_prices(PRICES)
    ended = {"path": "prices.csv", "end": DATES[FIT].date()}
    run_spec({"forecaster": "ar"}, {"target": ended, "covariates": {"same": dict(ended)}})
    ask = ["forecast", "out", "--no-report"]
    assert "set to end" not in freight(*ask, *as_of(FIT)).stderr
    advice = freight(*ask, *as_of(FIT + 1)).stderr.partition("To use them, run: freight ")[2].splitlines()[0]
    lifted = freight(*advice.split(), "--no-report")
    assert f"Forecast from {DATES[FIT + 1].date()}" in lifted.stdout
    assert "set to end" not in lifted.stderr
    assert f"cannot forecast as of {DATES[FIT - 1].date()}" in freight(*ask, *as_of(FIT - 1)).stderr


@made_once
def run_with_a_curve_and_a_covariate():
    write_curve(DATES, lambda row, _: PRICES[row] + 2)
    write_prices(walk(330), "fuel.csv")
    data = {"target": {"path": "prices.csv", "curve": "curve.csv"}, "covariates": {"fuel": "fuel.csv"}}
    fitted({"forecaster": "ar"}, data=data)


@pytest.mark.parametrize("file", ["prices.csv", "curve.csv", "fuel.csv"])
@pytest.mark.parametrize(("row", "factor"), [(329, 1.3), (325, 0.75), (305, 2)])
def test_what_the_morning_refuses_a_run_refuses(freight, file, row, factor):
    run_with_a_curve_and_a_covariate()
    table = pd.read_csv(file, parse_dates=["date"])
    table.iloc[:, -1] *= np.where(table["date"] == DATES[row], factor, 1)
    table.to_csv(file, index=False)
    morning, run = freight("forecast", "out", *as_of(329)), freight("run", "spec.yaml", "--out", "out")
    assert (morning.exit_code, run.exit_code) == (6, 2)
    assert all(f"{file}: {DATES[row].date()} has the value" in result.stderr for result in (morning, run))


@pytest.mark.parametrize("file", ["prices.csv", "curve.csv"])
def test_a_spot_or_a_curve_that_stands_still_while_the_other_moves_is_stale(freight, file):
    run_with_a_curve_and_a_covariate()
    frozen = PRICES[np.arange(330).clip(max=305)]
    write_prices(frozen) if file == "prices.csv" else write_curve(DATES, lambda row, _: frozen[row] + 2)
    assert freight("forecast", "out", "--dry-run", *as_of(307)).exit_code == 0
    stale = freight("forecast", "out", "--no-report", *as_of(308))
    assert (stale.exit_code, Path("out/ledger.csv").exists()) == (3, False)
    assert f"{file} only repeats itself from {DATES[306].date()} on" in stale.stderr
    accept = shlex.split(stale.stderr.partition("If it is real, run: freight ")[2].partition("\n")[0])
    assert freight(*accept, "--no-report").exit_code == 0
