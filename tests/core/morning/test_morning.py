"""Causes, what-ifs, corrections and `live/latest`."""

import datetime as dt
import json
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from markets import BDI_SYSTEM, made_once, run_desk, run_spec, walk, write_curve, write_market, write_news, write_prices

from freight.core import Forecaster
from freight.core.api import forecast

PRICES = (150 * walk(130)).round()
DATES = pd.bdate_range("2020-01-01", periods=130)
FIT = 119  # 16 June 2020
NEXT_MONTH = {"horizon": 3, "contracts": ["M+0"], "test": 0.3}
LEDGER = Path("out/ledger.csv")


def fitted(*arguments, **keys):
    write_prices(PRICES[: FIT + 1])
    return run_spec(*arguments, **keys)


usual_run = made_once(fitted)


def morning(freight, row, *options, prices=PRICES):
    write_prices(prices[: row + 1])
    return freight("forecast", "out", "--as-of", DATES[row].date(), *options)


def with_change(row, change):
    return PRICES + change * (np.arange(len(PRICES)) == row)


def files():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def offered(result, words):
    """The command that an alarm gives after these words."""
    return shlex.split(result.stderr.partition(f"{words}, run: freight ")[2].partition("\n")[0])


class Sum(Forecaster):
    def predict(self, state, window):
        inputs = 2 * window.signals["fuel"][-1] + 5 * window.signals["csi"][-1]
        return window.target[-1] + 3 * window.ahead["curve"][-1] + inputs + np.arange(len(window.future))


def test_each_cause_is_what_its_input_adds(offer):
    offer("sum", Sum)
    fuel = walk(130, seed=1)
    write_prices(fuel, "fuel.csv")
    Path("news.csv").write_text("date,text,score\n" + "".join(f"{day.date()},Calm {day},0\n" for day in DATES))
    with Path("news.csv").open("a") as news:
        news.write(f"{DATES[122].date()},Rates <b>soar</b> 运价大涨,0.8\n")
    write_curve(DATES, lambda row, _: PRICES[row])  # The path is level at the quote.
    data = {"target": {"path": "prices.csv", "curve": "curve.csv"}, "covariates": {"fuel": "fuel.csv"}}
    run = fitted({"forecaster": "sum", "aggregators": "csi"}, data | {"news": {"path": "news.csv", "score": "score"}})
    write_prices(PRICES)
    run.forecast(DATES[121])
    today = run.forecast(DATES[122])
    causes, move = today.causes.set_index("cause")["change"], PRICES[122] - PRICES[121]
    assert list(causes.index) == ["corrected data", "spot", "curve", "fuel", "news"]
    assert causes[["corrected data", "fuel", "news"]].to_list() == pytest.approx(
        [0, 2 * (fuel[122] - fuel[121]), 5 * 0.8], abs=1e-6
    )
    assert causes["spot"] + causes["curve"] == pytest.approx(4 * move - 1)  # The date has come one step nearer.
    assert "Rates &lt;b&gt;soar&lt;/b&gt; 运价大涨" in today.report.html


class Following(Forecaster):
    """Goes on by its own last change, and by half of how far the other target is off a rise of 10 a day."""

    tolerates_gaps = True

    @property
    def reads(self):
        return super().reads | {"targets"}

    @property
    def history(self):
        return 2

    def predict(self, state, window):
        (other,) = (window.signals[name] for name in window.other_targets)
        pace = window.target[-1] - window.target[-2] + (other[-1] - other[-2] - 10) / 2
        return window.target[-1] + pace * np.arange(1, len(window.future) + 1)


@pytest.mark.parametrize("days", [1, 3])
@pytest.mark.parametrize(("own", "other"), [(0, 0), (4, 0), (-4, 6)])
@pytest.mark.sampled(every=5)
def test_each_price_is_credited_with_its_surprise_and_a_rally_that_was_expected_moves_nothing(offer, days, own, other):
    offer("following", Following)
    ramp, today = 5000 + 10.0 * np.arange(130), np.arange(130) == FIT + days
    write_prices((ramp + own * today)[: FIT + days + 1], "a.csv")
    write_prices((ramp + other * today)[: FIT + days + 1], "b.csv")
    targets = {name: {"path": f"{name}.csv", "end": DATES[FIT].date()} for name in "ab"}
    run = run_desk(targets, {"forecaster": "following"}, backtest={"horizon": 5})
    run.forecast(DATES[FIT])
    changes = {f"data.targets.{name}.end": None for name in targets}
    causes = forecast(run.folder, DATES[FIT + days].date(), changes).causes.query("series == 'a'")
    left = 5 - days  # the steps to the last date that both notes reach
    expected = {"corrected data": 0, "spot": own * (1 + left), "other series": other / 2 * left}
    assert dict(zip(causes["cause"], causes["change"], strict=True)) == pytest.approx(expected, abs=1e-6)


def test_the_causes_add_up_for_a_desk_and_after_a_refit():
    targets = {name: write_market(name, 260, seed, "slow") for seed, name in enumerate(("a", "b"))}
    a, b = (pd.read_csv(f"{name}.csv", parse_dates=["date"]) for name in targets)
    a.assign(value=(a["value"] + b["value"]) / 10).to_csv("index.csv", index=False)
    targets["index"] = {"path": "index.csv", "tracks": {"a": 0.1, "b": 0.1}}
    backtest, days = NEXT_MONTH | {"contracts": ["M+1"]}, list(a["date"].dt.date)
    run = run_desk(
        {name: target | {"end": days[256]} for name, target in targets.items()}, {"forecaster": "ar"}, backtest=backtest
    )
    first = run.forecast(days[256])
    today = run_desk(targets, backtest=backtest).forecast(days[259])
    causes = today.causes.pivot(index="series", columns="cause", values="change")
    assert set(causes) == {"refit", "spot", "curve", "other series"}
    assert (causes[["refit", "curve"]].abs() > 1e-6).all(axis=None)
    np.testing.assert_allclose(causes.sum(axis=1), today.averages["forecast"] - first.averages["forecast"])
    assert causes.loc["index", "curve"] == pytest.approx(0.1 * causes["curve"][["a", "b"]].sum())


@pytest.mark.slow
def test_the_causes_add_up_for_the_papers_network():
    write_news(DATES)
    with Path("news.csv").open("a") as news:
        news.write(f"{DATES[121].date()},Freight rates rise\n" * 3)
    run = fitted(BDI_SYSTEM)
    write_prices(PRICES)
    first, today = (run.forecast(DATES[row]) for row in (120, 121))
    assert today.causes["change"].sum() == pytest.approx(today.next["forecast"][1] - first.next["forecast"][2])
    assert today.causes.set_index("cause")["change"]["news"] != 0


def test_a_dry_run_and_a_shock_write_nothing(freight):
    fitted({"forecaster": "naive"}, backtest=NEXT_MONTH)
    before = files()
    for options, factor in ((["--dry-run"], 1), (["--shock", "target=+50%"], 1.5), (["--shock", "target=-10%"], 0.9)):
        result = morning(freight, 121, "--json", *options)
        assert (result.exit_code, json.loads(result.stdout)[0]["forecast"]) == (0, pytest.approx(factor * PRICES[121]))
    assert morning(freight, 121, "--dry-run", prices=with_change(121, 9000)).exit_code == 6
    assert 'Did you mean "target"' in morning(freight, 121, "--shock", "targt=+1%").stderr
    assert "such as +10%" in morning(freight, 121, "--shock", "target=10%").stderr
    assert files() == before
    assert "Added to the ledger." in morning(freight, 121).stdout


def test_a_shock_to_a_part_moves_its_index():
    write_prices(PRICES, "a.csv")
    write_prices(PRICES / 10 + 7, "index.csv")
    run = run_desk({"a": "a.csv", "index": {"path": "index.csv", "tracks": {"a": 0.1}}}, {"forecaster": "naive"})
    shocked = run.forecast(DATES[-1], shocks={"a": "+500"})
    assert list(shocked.next["forecast"] - run.next["forecast"]) == pytest.approx([500] * 3 + [50] * 3)
    assert "This is a what-if" in shocked.report.html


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


def test_a_morning_that_is_still_to_come_is_refused_and_writes_nothing(freight):
    fitted()
    morning(freight, FIT + 1)
    before, result = files(), freight("forecast", "out", "--as-of", "2199-01-01")
    assert (result.exit_code, files()) == (2, before)
    assert "still to come" in result.stderr


def test_a_shock_leaves_the_older_price_of_an_index_that_is_behind_its_part():
    write_prices(PRICES, "a.csv")
    write_prices(PRICES[:-1] / 10, "index.csv")
    run = run_desk({"a": "a.csv", "index": {"path": "index.csv", "tracks": {"a": 0.1}}}, {"forecaster": "naive"})
    published = run.forecast(DATES[-1], shocks={"a": "+500"}).published.groupby("series")["target"].last()
    assert published.to_dict() == {"a": PRICES[-1] + 500, "index": PRICES[-2] / 10}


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
