"""Why a forecast has moved, and what-ifs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import BDI_SYSTEM, run_desk, walk, write_curve, write_market, write_news, write_prices
from usual_morning import (
    DATES,
    FIT,
    NEXT_MONTH,
    PRICES,
    files,
    fitted,
    morning,
    with_change,
)

from freight.core import Forecaster
from freight.core.api import forecast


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


@pytest.mark.slow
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
    assert "names one thing twice" in morning(freight, 121, "--shock", "target=+1%", "--shock", "target=-1%").stderr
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
    for both in ({"a": "+500", "index": "190"}, {"index": "190", "a": "+500"}):
        assert list(run.forecast(DATES[-1], shocks=both).next["forecast"][3:]) == pytest.approx([190] * 3)


def test_a_shock_leaves_the_older_price_of_an_index_that_is_behind_its_part():
    write_prices(PRICES, "a.csv")
    write_prices(PRICES[:-1] / 10, "index.csv")
    run = run_desk({"a": "a.csv", "index": {"path": "index.csv", "tracks": {"a": 0.1}}}, {"forecaster": "naive"})
    published = run.forecast(DATES[-1], shocks={"a": "+500"}).published.groupby("series")["target"].last()
    assert published.to_dict() == {"a": PRICES[-1] + 500, "index": PRICES[-2] / 10}


@pytest.mark.parametrize("options", [["--shock", "target=+1%", "--shock", "target=-1%"], ["--set", "horizon"]])
def test_a_mistake_in_the_options_is_an_alarm_in_the_full_json(freight, options):
    result = freight("forecast", "nowhere", "--full-json", *options)
    (alarm,) = json.loads(result.stdout)["alarms"]
    assert (result.exit_code, alarm["code"], alarm["message"].split()[0]) == (2, 2, options[0])
