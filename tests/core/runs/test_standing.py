"""The ledger, `live/latest` and `freight chance` agree on which forecast stands.

The model is naive, so a forecast is the price that it was made from.
"""

import json
import os
import random
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from locks import held_open
from markets import made_once, run_desk, walk, write_prices

from freight.core import InputError, api, clock
from freight.core.runs.trust import made_here

DATES = pd.bdate_range("2020-01-01", periods=120)
PRICES = {name: walk(120, seed).round(3) for seed, name in enumerate("ab")}
FIT, TYPO = 89, 5
LEDGER, LATEST = Path("out/ledger.csv"), Path("out/live/latest")


def write(row, **typos):
    """The files up to that row. `typos` has the row at which a target is mistyped."""
    for name, prices in PRICES.items():
        write_prices((prices + TYPO * (np.arange(120) == typos.get(name)))[: row + 1], f"{name}.csv")


def fit(drop=(), **backtest):
    targets = {"a": {"path": "a.csv", "drop": [DATES[row].date() for row in drop]}, "b": "b.csv"}
    return run_desk(targets, {"forecaster": "naive"}, backtest={"horizon": 2, **backtest})


@made_once
def first_morning():
    write(FIT)
    fit()
    write(90)
    morning(90)


def morning(row, drop=(), report=False):
    changes = {"data.targets.a.drop": [DATES[row].date() for row in drop]} if drop else {}
    return api.forecast("out", DATES[row].date(), changes, report)


def by_chance(name):
    paths = api.load("out").paths.loc[name]
    answer = api.chance("out", paths.index[0], above="latest", series=name)
    return DATES.get_loc(answer.origin), pytest.approx(answer.above)


def in_latest(name):
    rows = json.loads((LATEST / "forecast.json").read_text())["forecasts"]
    return next(((DATES.get_loc(row["origin"]), row["forecast"]) for row in rows if row["series"] == name), None)


def stands(name):
    assert in_latest(name) == by_chance(name)
    return by_chance(name)


def status(name):
    return {row["series"]: row["status"] for row in json.loads((LATEST / "forecast.json").read_text())["series"]}[name]


def scored_origins(today):
    return {DATES.get_loc(origin) for origin in today.scored.query("series == 'a'")["origin"]}


def test_a_correction_stands_though_another_target_has_failed():
    first_morning()
    write(91, a=91)
    morning(91)
    write(91)
    Path("b.csv").unlink()
    morning(91)
    assert (stands("a"), stands("b")) == ((91, PRICES["a"][91]), (91, PRICES["b"][91]))
    assert (status("a"), status("b")[:11]) == ("ok", "NOT UPDATED")


def test_a_dropped_price_takes_its_forecast_with_it():
    first_morning()
    write(91, a=91)
    morning(91)
    assert "already has this forecast" in morning(91, drop=[91]).entry
    assert stands("a") == (90, PRICES["a"][90])
    write(93, a=91)
    assert scored_origins(morning(93, drop=[91])) == {90}
    view = pd.DataFrame({"series": "a", "origin": DATES[[90, 92]], "date": DATES[[92, 93]], "forecast": 100.0})
    table = api.compare([LEDGER, {"view": view}]).table.set_index("model")
    assert table["mae"]["ledger"] == pytest.approx(abs(PRICES["a"][90] - PRICES["a"][92]))


def test_a_price_that_was_dropped_by_mistake_brings_its_forecast_back():
    first_morning()
    write(91)
    morning(91)
    morning(91, drop=[91])
    write(93)
    assert scored_origins(morning(93)) == {90, 91}


@pytest.mark.parametrize("both_fail", [False, True])
@pytest.mark.parametrize("drop", [[], [91]], ids=["corrected", "dropped"])
@pytest.mark.sampled(every=3)
def test_a_forecast_is_withdrawn_though_its_targets_newest_price_is_refused(drop, both_fail):
    first_morning()
    write(91, a=91)
    morning(91)
    write(92)
    for name in "ab" if both_fail else "a":
        write_prices(PRICES[name][:93] * np.where(np.arange(93) == 92, 10, 1), f"{name}.csv")
    with suppress(InputError):
        morning(92, drop)
    assert (stands("a"), status("a")[:11]) == ((90, PRICES["a"][90]), "NOT UPDATED")
    assert stands("b")[0] == (91 if both_fail else 92)


def test_a_morning_after_three_weeks_away_checks_all_of_them():
    first_morning()
    write(110)
    write_prices(PRICES["a"][:111] * np.where(np.arange(111) >= 93, 1.4, 1), "a.csv")
    today = morning(110)
    assert (today.exit_code, f"{DATES[93]:%F}" in today.alarms[0].problem) == (6, True)


def test_a_price_that_is_corrected_a_day_later_withdraws_its_forecast_though_the_morning_is_unsound():
    first_morning()
    write(91, a=91)
    morning(91)
    write(92)
    today = morning(92)
    assert (today.exit_code, scored_origins(today), stands("a")) == (5, {90}, (90, PRICES["a"][90]))
    morning(90)  # A replay, which cannot see the correction
    assert stands("a") == (90, PRICES["a"][90])


def test_a_correction_that_comes_too_late_changes_nothing():
    first_morning()
    write(91)
    write_prices(PRICES["a"][:92] + 0.2 * (np.arange(92) == 90), "a.csv")
    assert "too late to correct it" in morning(90).entry
    assert (stands("a"), status("a")[:11]) == ((90, PRICES["a"][90]), "NOT UPDATED")


def test_a_refit_without_the_price_takes_its_forecast_out_of_the_latest_folder():
    first_morning()
    write(91, a=91)
    morning(91)
    before = (LATEST / "forecast.json").read_bytes()
    fit()
    assert (LATEST / "forecast.json").read_bytes() == before
    fit(drop=[91])
    assert (stands("a"), status("a")[:11]) == ((90, PRICES["a"][90]), "NOT UPDATED")


def test_the_runs_own_forecast_answers_nothing_once_its_price_is_corrected():
    write(FIT, a=FIT)
    run = fit()
    write(90)
    assert morning(90).exit_code == 5
    with pytest.raises(InputError, match="No forecast of a stands"):
        run.chance("D+1", above=0, series="a")
    assert set(run.paths.index.get_level_values("series")) == {"b"}


@pytest.mark.parametrize("as_of", [None, DATES[91].date()])
@pytest.mark.sampled(every=2)
def test_a_forecast_from_before_the_cut_off_stands_in_until_its_entry_is_made(monkeypatch, as_of):
    def at(time, **typos):
        write(91, **typos)
        monkeypatch.setattr(clock, "now", lambda: np.datetime64(f"{DATES[91]:%F}T{time}", "us"))
        monkeypatch.setattr(clock, "today", lambda *_: np.datetime64(f"{DATES[91]:%F}"))
        return api.forecast("out", as_of, report=False).entry, stands("a")

    write(FIT)
    fit(cutoff="18:00")
    assert at("17:00", a=91) == ("Not added to the ledger: the cut-off is still to come.", (91, PRICES["a"][91] + TYPO))
    assert at("18:30") == ("Added to the ledger.", (91, PRICES["a"][91]))


def newest_in_the_ledger(name, prices):
    """By the manual's rule. `prices` are by row, as freight last read them."""
    entries = {}
    for entry in pd.read_csv(LEDGER).query("series == @name and step == 1").itertuples():
        row = DATES.get_loc(entry.origin)
        entries = {earlier: price for earlier, price in entries.items() if earlier < row} | {row: entry.forecast}
    return max(((row, price) for row, price in entries.items() if abs(prices.get(row, 0) - price) < 1e-6), default=None)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ", "2"))))
@pytest.mark.slow
def test_the_three_agree_after_any_sequence_of_mornings(seed):
    first_morning()
    chance, last, fitted, typo, dropped = random.Random(seed), 90, FIT, None, []
    read = {name: dict(enumerate(prices[:91])) for name, prices in PRICES.items()}
    for _ in range(10):
        event = chance.choice(["price", "price", "typo", "typo", "correct", "drop", "break", "replay", "refit"])
        last += event in ("price", "typo", "break") or chance.random() < 0.2
        typo = {"typo": last, "correct": None}.get(event, typo)
        dropped += [last] * (event == "drop" and last > fitted)
        write(last, a=typo)
        earlier, day = LEDGER.read_bytes(), last
        if event == "refit":
            fitted = last
            fit(dropped)
        else:
            day = chance.randint(fitted, last) if event == "replay" else last
            if event == "break":
                Path("b.csv").unlink()
            try:
                today = morning(day, dropped)
            except InputError:
                continue
        for name in PRICES if event == "refit" else set(today.next["series"]):
            values = PRICES[name] + TYPO * (np.arange(120) == typo) * (name == "a")
            read[name] |= dict(enumerate(values[: day + 1]))
            read[name] |= dict.fromkeys(dropped if name == "a" else (), np.nan)
        assert LEDGER.read_bytes().startswith(earlier)
        for name in PRICES:
            entry, (origin, price) = newest_in_the_ledger(name, read[name]), (None, None)
            assert in_latest(name) == pytest.approx(entry), event
            with suppress(InputError, KeyError):
                origin, price = by_chance(name)
                assert read[name][origin] == price, event
            # The run's own forecast answers until its model has a forecast that stands.
            assert (origin, price) == entry or (entry is None or entry[0] <= fitted), event
        if event != "refit" and len(today.scored):
            for row in today.scored.itertuples():
                assert read[row.series][DATES.get_loc(row.origin)] == pytest.approx(row.forecast), event


@pytest.mark.slow
def test_while_every_file_is_held_open_the_mornings_go_on_and_nothing_is_lost():
    first_morning()
    results = [path for path in Path("out").rglob("*") if path.is_file() and not path.name.startswith(".")]
    with held_open(*results):
        write(91)
        fit()
        assert (api.load("out").next["origin"] == DATES[91]).all()
        for row in (91, 92):
            write(row)
            today = morning(row)
            assert (today.exit_code, today.entry, by_chance("a")) == (
                0,
                "Added to the ledger.",
                (row, PRICES["a"][row]),
            )
        assert scored_origins(today) == {90, 91}
    write(93)
    morning(93)
    assert list(pd.read_csv(LEDGER).query("series == 'a' and step == 1")["forecast"]) == list(PRICES["a"][90:94])
    assert (stands("a"), list(Path("out").rglob("*.waiting"))) == ((93, PRICES["a"][93]), [])


def test_files_that_excel_holds_open_are_named_and_cost_the_note_nothing():
    first_morning()
    names = {path.name for path in LATEST.iterdir()}
    with held_open(LEDGER, LATEST / "forecast.xlsx"):
        write(91)
        today = morning(91, report=True)
        assert [notice.split()[0] for notice in today.notices] == ["forecast.xlsx", "ledger.csv"]
        assert {path.name for path in LATEST.iterdir()} >= names | {"report.html"}
        assert (stands("a"), (LATEST / "note.txt").read_text()) == ((91, PRICES["a"][91]), today.text)
        with pytest.raises(InputError, match="nothing"):
            api.forecast("out", DATES[92].date(), {"data.nothing": 1})
        assert status("a")[:11] == "NOT UPDATED"
    by_chance("a")  # Any command brings the workbook in.
    sheet = pd.read_excel(LATEST / "forecast.xlsx", "Status", engine="openpyxl")
    assert (sheet["origin"][0], sheet["status"][0][:11]) == (DATES[91], "NOT UPDATED")


@contextmanager
def killed(at):
    """From the first change to a path that ends so, nothing more is renamed or deleted."""
    dead = []

    def dying(function):
        def call(*paths, **options):
            if dead or paths[-1].as_posix().endswith(at):
                dead.append(paths)
                raise KeyboardInterrupt
            return function(*paths, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace", "unlink"):
            patch.setattr(Path, name, dying(getattr(Path, name)))
        with pytest.raises(KeyboardInterrupt):
            yield


@pytest.mark.parametrize(
    ("at", "rows"),
    [
        ("latest/.freight.ready", [90]),
        ("latest/next.csv", [90, 91]),
        ("out/ledger.csv", [90, 91]),
        (".ledger.csv.waiting", [90, 91]),
    ],
)
@pytest.mark.sampled(every=2)
def test_a_killed_morning_counts_for_all_three_or_for_none(at, rows):
    first_morning()
    write(91)
    with killed(at):
        morning(91)
    assert by_chance("a") == in_latest("a") == (rows[-1], PRICES["a"][rows[-1]])
    with pytest.raises(InputError, match="nothing"):  # A morning that fails writes live/latest again.
        api.forecast("out", DATES[92].date(), {"data.nothing": 1})
    write(92)
    assert scored_origins(morning(92)) == set(rows)
    entries = pd.read_csv(LEDGER).query("series == 'a' and step == 1")
    assert list(entries["forecast"]) == pytest.approx(PRICES["a"][[*rows, 92]])
    assert set(entries["fitted"]) == {f"{DATES[FIT]:%F}"}


def test_a_refit_that_is_killed_as_it_moves_in_has_withdrawn_what_it_drops_and_needs_no_agreement():
    first_morning()
    write(91, a=91)
    morning(91)
    with killed("out/run.json"):
        fit(drop=[91])
    assert api.load("out").next.query("series == 'a'")["origin"].max() == DATES[90]
    assert in_latest("a") == (90, PRICES["a"][90])
    assert made_here(Path("out"))
