"""A target with a forward curve, from the files to the verdict."""

import numpy as np
import pandas as pd
import pytest
from markets import SMALL_NETWORK, mean_u, run_spec, walk, write_curve, write_market, write_prices

from freight.core import Forecaster, InputError
from freight.core.evaluation.significance import side_test

TARGET = {"path": "prices.csv", "curve": "curve.csv"}
NEXT_MONTH = {"horizon": 3, "contracts": ["M+1"], "test": 0.4}


@pytest.mark.charts("svg")
def test_the_contracts_are_scored_against_the_quotes_themselves():
    prices = walk(300)
    dates = write_prices(prices)
    quotes = write_curve(dates, lambda row, month: round(prices[row] + month.month - 6, 2))
    quotes[quotes["date"] != dates[200]].to_csv("curve.csv", index=False)
    result = run_spec({"forecaster": "naive"}, {"target": TARGET}, backtest=NEXT_MONTH)
    assert set(result.metrics["model"]) == {"spec", "naive", "ar", "curve"}

    rows = result.contracts.query("model == 'curve'").merge(
        quotes, left_on=["origin", "contract"], right_on=["date", "contract"]
    )
    assert list(rows.loc[rows["forecast"] != rows["price"], "origin"]) == [dates[200]]
    rows = rows[rows["origin"] != dates[200]]  # The day before's quote stood in, and would be too easy to beat.
    spot = pd.Series(prices, dates)[rows["origin"]].to_numpy()
    scores = result.contract_metrics.set_index("model").loc["spec"]
    ours, theirs = (np.sqrt(np.mean((points - rows["actual"]) ** 2)) for points in (spot, rows["price"]))
    assert scores["u_curve"] == pytest.approx(ours / theirs)
    sided = np.abs(spot - rows["price"]) > 0.5
    assert scores["right_side"] == pytest.approx(
        np.mean(((spot > rows["price"]) == (rows["actual"] > rows["price"]))[sided])
    )
    assert "not of profit after costs" in result.verdict[-1]

    (latest,) = result.averages.to_dict("records")
    assert (latest["contract"], latest["quote"]) == ("2021-03", round(prices[-1] - 3, 2))
    assert latest["gap"] == pytest.approx(3, abs=0.01)
    assert 0.5 < latest["chance_above"] == result.chance("M+1", above="quote")
    assert "chance above" in result.report.html


def test_always_calling_the_commoner_side_is_within_chance():
    happened = np.random.default_rng(0).random(600) < 0.7
    right, by_chance, p = side_test(np.ones(600, bool), happened, 1)
    assert (right, p) == (pytest.approx(by_chance), 1)
    assert side_test(happened, happened, 1)[2] < 0.001


class Spy(Forecaster):
    def predict(self, state, window):
        return window.ahead["curve"] + 1000 * window.signals["quote_change"][-1]


def test_any_plugin_gets_the_path_and_the_quotes_change(offer):
    offer("spy", Spy)
    dates = write_prices(np.full(100, 100.0) + np.arange(100) % 2)
    write_curve(dates, lambda row, _: 101 if row == 99 else 99)
    result = run_spec({"forecaster": "spy"}, {"target": TARGET})
    assert list(result.next["forecast"]) == pytest.approx([101 + 1000 * 2 / 100] * 3)


def test_a_quote_is_not_known_before_the_end_of_its_trade_date():
    dates = write_prices(walk(100))
    write_curve(dates, lambda row, _: 100 + row / 10)
    backtest = {"horizon": 30, "test": 0.45, "cutoff": "18:00"}
    result = run_spec({"forecaster": "curve"}, {"target": TARGET}, backtest=backtest)
    assert result.averages.set_index("tenor").loc["M+1", "forecast"] == pytest.approx(109.8)


def test_a_curve_that_ends_early_is_named_and_one_that_misses_the_backtest_is_refused():
    prices = walk(200)
    dates = write_prices(prices)
    write_curve(dates[:170], lambda row, _: prices[row] + 5)
    result = run_spec({"forecaster": "curve"}, {"target": TARGET})
    assert any("curve.csv is stale or missing at 23 origins" in notice for notice in result.notices)
    assert list(result.next["forecast"]) == pytest.approx([prices[-1]] * 3)
    assert result.forecast(dates[-1]).exit_code == 3
    write_curve(dates[:100], lambda row, _: prices[row] + 5)
    with pytest.raises(InputError, match=r"data\.target\.curve: .* no recent quote at any origin"):
        run_spec(None, {"target": TARGET})


def test_the_forecaster_curve_needs_one():
    write_prices(walk())
    with pytest.raises(InputError, match="needs forward quotes"):
        run_spec({"forecaster": "curve"})


def test_a_network_follows_a_curve_that_knows_the_future():
    prices = walk(330)
    dates = write_prices(prices)
    means = pd.Series(prices, dates).groupby(dates.to_period("M")).mean()
    write_curve(dates, lambda _, month: means.get(month, 100), months=(0, 1))
    model = {"fusion": "gate", "forecaster": SMALL_NETWORK}
    assert mean_u(run_spec(model, {"target": TARGET}, backtest={"horizon": 10, "test": 0.3})) < 0.75


BACKTEST = {"horizon": 10, "contracts": ["M+1"], "test": 0.35}


def test_auto_is_level_with_a_curve_that_is_the_true_expectation_and_claims_no_win():
    result = run_spec(None, {"target": write_market("ship")}, backtest=BACKTEST)
    assert mean_u(result) == pytest.approx(mean_u(result, "curve"), rel=0.02)
    assert result.contract_metrics.query("model == 'spec'")["u_curve"].item() == pytest.approx(1, abs=0.02)
    assert not any("spec beats curve" in sentence or "spec beats the quotes" in sentence for sentence in result.verdict)


def test_auto_ignores_a_curve_of_noise():
    target = write_market("ship", quotes="noise")
    alone, quoted = (run_spec(None, {"target": source}, backtest=BACKTEST) for source in (target["path"], target))
    assert mean_u(quoted) == pytest.approx(mean_u(alone), rel=0.02)
    assert quoted.contract_metrics["rmse"][0] == pytest.approx(alone.contract_metrics["rmse"][0], rel=0.02)


def test_auto_beats_a_slow_market():
    result = run_spec(None, {"target": write_market("ship", quotes="slow")}, backtest=BACKTEST | {"contracts": []})
    assert mean_u(result) < 0.97 * mean_u(result, "curve")


def test_with_too_few_examples_to_prove_anything_auto_is_the_curve():
    result = run_spec(None, {"target": write_market("ship", periods=60)}, backtest={"horizon": 10, "test": 0.5})
    ours, market = (result.forecasts.query("model == @model")["forecast"] for model in ("spec", "curve"))
    np.testing.assert_allclose(ours, market)


@pytest.mark.parametrize(
    ("last_quote", "shown", "has_call"),
    [(99, "101.0 (+1.0)", True), (94, "96.0 (12 May)", False), (102, "104.0 (+4.0, 22 May)", False)],
    ids=["of the origin's day", "older", "newer"],
)
def test_the_newest_quote_is_shown_with_its_date_and_judged_only_if_it_is_the_origins(last_quote, shown, has_call):
    dates = write_prices(walk(103))
    write_prices(walk(103)[:100])
    quotes = write_curve(dates, lambda row, month: row + 2 if row > 90 else 92 + row % 2, months=(1, 2))
    quotes[(quotes["date"] <= dates[last_quote]) | (quotes["contract"] == "2020-07")].to_csv("curve.csv", index=False)
    run = run_spec({"forecaster": "naive"}, {"target": TARGET}, backtest={"horizon": 32, "test": 0.4})
    today = run.forecast(dates[102], dry_run=True)
    for june in (result.averages.set_index("contract").loc["2020-06"] for result in (run, today)):
        assert (june["quote"], june["quoted"]) == (last_quote + 2, dates[last_quote])
        assert list(june[["gap", "chance_above"]].notna()) == [has_call] * 2
    (line,) = (line for line in today.text.splitlines() if line.startswith("Jun 2020"))
    assert f"quote {shown}" in line
    assert ("chance" in line) == has_call
