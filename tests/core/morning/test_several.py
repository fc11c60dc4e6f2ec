"""The morning forecast of several targets."""

import json
import shlex
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from markets import made_once, run_desk, run_spec, walk, write_curve, write_market, write_prices

from freight.core import Calibrator, Forecaster, api

TWO = {"a": "a.csv", "b": "b.csv"}
DATES = pd.bdate_range("2020-01-01", periods=100)
LEDGER = Path("out/ledger.csv")


def write_two(periods):
    for seed, name in enumerate(TWO):
        write_prices(walk(100, seed)[:periods], f"{name}.csv")


def with_an_index(periods):
    write_two(periods)
    write_prices(walk(100)[:periods] + walk(100, 1)[:periods], "index.csv")
    return TWO | {"index": {"path": "index.csv", "tracks": {"a": 1, "b": 1}}}


@made_once
def first_morning():
    run_desk(with_an_index(91)).forecast(DATES[90])


@made_once
def run_of_two():
    write_two(90)
    run_desk(TWO)


def test_each_live_forecast_and_contract_equals_the_backtests():
    targets = {name: write_market(name, 330, seed, "slow") for seed, name in enumerate(("a", "b"))}
    a, b = (pd.read_csv(f"{name}.csv", parse_dates=["date"]) for name in targets)
    a.assign(value=(a["value"] + b["value"]) / 10).to_csv("index.csv", index=False)
    targets["index"] = {"path": "index.csv", "tracks": {"a": 0.1, "b": 0.1}}
    start, fit, today = (a["date"][row].date() for row in (200, 270, 274))
    backtest = {"horizon": 3, "start": start, "refit": 70, "contracts": ["M+0"]}
    live = run_desk({name: target | {"end": fit} for name, target in targets.items()}, backtest=backtest)
    live = api.forecast(live.folder, today, {f"data.targets.{name}.end": None for name in targets})
    whole = run_desk(targets, backtest=backtest)
    columns = ["forecast", "lower_80", "upper_95"]
    for ours, theirs in ((live.next, whole.forecasts), (live.averages, whole.contracts)):
        rows = theirs[(theirs["origin"].dt.date == today) & (theirs["model"] == "spec")]
        assert list(ours["series"]) == list(rows["series"])
        np.testing.assert_allclose(ours[columns], rows[columns], rtol=1e-9)
    assert live.exit_code == 0


def test_one_ledger_scores_each_target_against_its_own_series(freight):
    run_of_two()
    run = api.load("out")
    write_two(100)
    assert run.forecast(DATES[91]).entry == "Added to the ledger."
    assert run.forecast(DATES[91]).entry == "The ledger already has this forecast from this origin."
    today = run.forecast(DATES[92])
    assert today.scored[["series", "actual"]].to_numpy().tolist() == [
        [name, pytest.approx(walk(100, seed)[92])] for seed, name in enumerate(TWO)
    ]
    assert LEDGER.read_text().startswith("series,model,origin,")

    asked = ("chance", "out", "--of", "D+3", "--above", "latest", "--json")
    assert json.loads(freight(*asked, "--series", "b").stdout)["chance"] == today.chance("D+3", "latest", series="b")
    assert "name the series with --series. Choose from: a, b." in freight(*asked).stderr


def test_a_late_target_is_named_and_the_others_go_on():
    run_of_two()
    run = api.load("out")
    run.forecast(DATES[89])
    write_prices(walk(100), "a.csv")
    today = run.forecast(DATES[99])
    assert today.exit_code == 3
    assert [alarm.message[:36] for alarm in today.alarms] == ["Stale prices: b (b.csv) ends on 2020"]
    assert today.entry == "a: Added to the ledger. b: The ledger already has this forecast from this origin."


def test_a_ledger_of_one_target_goes_on_when_it_is_joined_by_another():
    write_two(90)
    run_spec(None, {"target": "b.csv"}).forecast(DATES[89])
    earlier = LEDGER.read_text().partition("\n")[2]
    run = run_desk(TWO)
    write_two(100)
    run.forecast(DATES[90])
    assert LEDGER.read_text().partition("\n")[2].startswith(earlier)
    assert run.forecast(DATES[91]).scored.groupby("series").size().to_dict() == {"a": 1, "b": 3}


def test_a_long_table_may_gain_a_series_but_not_lose_one():
    def table(*names):
        frames = (pd.DataFrame({"date": DATES, "ship": name, "value": walk(100, ord(name))}) for name in names)
        return pd.concat(frames, ignore_index=True)

    table("a", "b").to_csv("long.csv", index=False)
    run = run_spec(None, {"target": {"path": "long.csv", "series": "ship"}})
    today = run.forecast(DATES[-1], {"target": table("c", "b", "a")})
    pd.testing.assert_frame_equal(today.next, run.next, check_dtype=False)
    assert "has not been fitted on c" in today.notices[0]
    assert "freight run" not in today.report.html
    (alarm,) = run.forecast(DATES[-1], {"target": table("a")}).alarms
    assert (alarm.series, alarm.trouble, 'no rows for "b"' in alarm.message) == ("b", 2, True)


def test_a_target_that_is_one_day_behind_those_of_its_calendar_is_named():
    run_of_two()
    run = api.load("out")
    write_prices(walk(91), "a.csv")
    today = run.forecast(DATES[90])
    assert (today.exit_code, [alarm.series for alarm in today.alarms]) == (3, ["b"])
    assert "b (b.csv) ends on 2020-05-05, but a (a.csv) reaches 2020-05-06" in today.report.html


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda: Path("a.csv").unlink(), 2),
        (lambda: write_prices(walk(92) * np.where(np.arange(92) == 91, 10, 1), "a.csv"), 6),
        (lambda: write_prices(walk(92) * np.where(np.arange(92) == 91, 1.3, 1), "a.csv"), 6),
    ],
    ids=["missing", "slipped decimal", "mistyped digit"],
)
def test_a_broken_target_costs_only_itself_and_its_index_their_forecasts(freight, spoil, code):
    first_morning()
    with_an_index(92)
    spoil()
    result = freight("forecast", "out", "--as-of", DATES[91].date(), "--full-json")
    said = json.loads(result.stdout)
    assert (result.exit_code, [alarm["series"] for alarm in said["alarms"]]) == (code, ["a", "index"])
    assert {row["series"] for row in said["forecasts"]} == {"b"}
    newest = {"a": "2020-05-06", "b": "2020-05-07", "index": "2020-05-06"}
    assert pd.read_csv(LEDGER).groupby("series")["origin"].max().to_dict() == newest
    note = Path("out/live/latest/report.html").read_text()
    assert "There is no forecast for a." in note
    assert str(Path.cwd()) not in note
    assert "The other targets' forecasts know a only up to 2020-05-06." in said["notices"]
    rows = pd.read_excel("out/live/latest/forecast.xlsx", "Dates", engine="openpyxl").groupby("series").first()
    assert rows["origin"].astype(str).to_dict() == newest
    assert list(rows["status"].str[:11]) == ["NOT UPDATED", "ok", "NOT UPDATED"]


@pytest.mark.slow
def test_an_index_that_is_late_with_one_of_its_parts_has_causes_once_and_then_no_change():
    run = run_desk(with_an_index(90), {"forecaster": "ar"})
    run.forecast(DATES[89])
    with_an_index(91)
    write_prices(walk(100, 1)[:92], "b.csv")
    causes = run.forecast(DATES[91]).causes.pivot(index="series", columns="cause", values="change")
    assert causes.loc["index"].notna().all()
    assert set(run.forecast(DATES[91]).causes["series"]) == {"a", "b", "index"}
    write_prices(walk(100, 1)[:93], "b.csv")
    assert set(run.forecast(DATES[92]).causes["series"]) == {"b"}


@pytest.mark.parametrize("key", ["closed", "drop"])
def test_a_target_is_not_behind_on_a_day_that_was_excused(key):
    run_of_two()
    run = api.load("out")
    write_two(91)
    write_prices(walk(100, 1)[: 90 + (key == "drop")], "b.csv")
    assert api.forecast(run.folder, DATES[90].date(), {f"data.targets.b.{key}": [DATES[90].date()]}).exit_code == 0


def test_an_index_ahead_of_its_part_is_offered_a_command_that_settles_it(freight):
    run_desk(with_an_index(90))
    with_an_index(91)
    result = freight("forecast", "out", "--as-of", DATES[90].date(), "--set", f"data.targets.a.drop={DATES[90]:%F}")
    command = shlex.split(result.stderr.partition("newer values out, run: freight ")[2].partition("\n")[0])
    assert (result.exit_code, freight(*command).exit_code) == (3, 0)


def test_a_jump_in_one_target_corrects_nothing_in_the_others():
    targets = {name: write_market(name, 400, seed, "slow") for seed, name in enumerate("ab")}
    a = pd.read_csv("a.csv", parse_dates=["date"])
    days = list(a["date"].dt.date)
    a.assign(value=a["value"].shift(fill_value=1000).round(1) + walk(400) / 50).to_csv("b.csv", index=False)
    run = run_desk({name: {"path": target["path"], "end": days[390]} for name, target in targets.items()})
    changes = {f"data.targets.{name}.end": None for name in targets}
    api.forecast(run.folder, days[398], changes)
    a.assign(value=a["value"] * np.where(a.index == 399, 1.5, 1)).to_csv("a.csv", index=False)
    today = api.forecast(run.folder, days[399], changes)
    assert today.exit_code == 6
    assert "corrected data" not in set(today.causes["cause"])


def test_a_notes_warnings_call_a_target_by_its_label():
    first_morning()
    with_an_index(92)
    write_prices(walk(92) * np.where(np.arange(92) == 91, 10, 1), "a.csv")
    text = api.forecast("out", DATES[91].date(), {"data.targets.a.label": "Capesize"}, report=False).text
    assert "! There is no forecast for Capesize. Capesize (a.csv): " in text
    assert "It follows from Capesize, which has none." in text


@pytest.mark.parametrize("file", ["spot.csv", "curve.csv"])
@pytest.mark.sampled(every=2)
def test_the_advice_for_a_long_table_touches_only_the_series_at_fault(freight, file):
    def write(periods):
        prices = {"C3": walk(100)[:periods], "C5: 180'": walk(100, 1)[:periods]}
        tables = {"spot.csv": [], "curve.csv": []}
        for route, values in prices.items():
            tables["spot.csv"].append(pd.DataFrame({"date": DATES[:periods], "price": values, "route": route}))
            quotes = write_curve(DATES[:periods], lambda row, _, values=values: values[row] + 1)
            tables["curve.csv"].append(quotes.assign(route=route))
        for name, frames in tables.items():
            table = pd.concat(frames)
            table["price"] *= np.where((name == file) & (table["date"] == DATES[91]) & (table["route"] != "C3"), 10, 1)
            table.to_csv(name, index=False)

    write(90)
    run_spec({"forecaster": "ar"}, {"target": {"path": "spot.csv", "series": "route", "curve": "curve.csv"}})
    write(92)
    ask = ["forecast", "out", "--as-of", DATES[91].date(), "--no-report", "--json"]
    refused = freight(*ask)
    advice = shlex.split(refused.stderr.partition("To leave it out, run: freight ")[2].partition("\n")[0])
    settled = freight(*ask, *advice[-2:])
    assert (refused.exit_code, settled.exit_code) == (6, 0)
    assert json.loads(settled.stdout)[:3] == json.loads(refused.stdout)
    assert "C3" not in settled.stderr
    assert freight("run", "spec.yaml", "--out", "out", *advice[-2:]).exit_code == 0
    assert freight(*ask).exit_code == 0


class Wary(Calibrator):
    def quantiles(self, record, step, shares):
        assert record.target[-1] != pytest.approx(walk(100)[90])
        return shares - 0.5


def test_a_calibrator_that_fails_on_one_target_costs_the_other_nothing(offer):
    offer("wary", Wary)
    write_two(90)
    run = run_desk(TWO, {"forecaster": "naive", "calibrator": "wary"})
    write_two(91)
    today = run.forecast(DATES[90])
    assert (today.exit_code, set(today.next["series"])) == (1, {"b"})


class Restless(Forecaster):
    history: ClassVar[int] = 2

    def predict(self, state, window):
        assert window.target[-1] != window.target[-2]  # as it is, had the price followed this forecast
        return np.full(len(window.future), window.target[-1])


def test_a_forecaster_that_fails_on_a_replayed_window_costs_the_note_only_its_causes(offer):
    offer("restless", Restless)
    write_two(90)
    run = run_desk(TWO, {"forecaster": "restless"})
    write_two(92)
    run.forecast(DATES[90])
    today = run.forecast(DATES[91])
    assert (today.exit_code, set(today.next["series"]), len(today.causes)) == (0, {"a", "b"}, 0)
    assert "cannot say why the forecast of a has moved" in " ".join(today.notices)
