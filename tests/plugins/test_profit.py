import numpy as np
import pandas as pd
import pytest
from markets import made_once, run_desk, run_spec, write_market

import freight
from freight.core.api import Table
from freight.core.evaluation.contracts import contract_metrics
from freight.plugins.metrics.profit import Profit

ASKED = {"use": "profit", "cost": 5}


def test_profit_equals_a_sum_by_hand_over_the_trades():
    calls = [
        (10_500, 10_000, 11_000),  # bought: 1,000 less the cost
        (9_000, 10_000, 10_400),  # sold: loses 400 and the cost
        (-900, -500, -1_100),  # sold a spread: 600 less the cost
        (10_100, 10_000, 15_000),  # The gap only equals the cost.
        (12_000, np.nan, 15_000),  # no fresh quote
    ]
    rows = pd.DataFrame(calls, columns=["forecast", "quote", "actual"])
    assert Profit(cost=100).measure(rows) == pytest.approx((900 - 500 + 500) / 3)
    assert Profit().measure(rows) == pytest.approx((1_000 - 400 + 600 + 5_000) / 4)
    assert Profit(cost=2_000).measure(rows) == 0
    assert np.isnan(Profit().measure(rows[-1:]))


def p_value_on_a_walk(seed, skill):
    """Calls that last for weeks, on next month's average of a random walk whose quote is fair. A month has 21 days."""
    random, days = np.random.default_rng(seed), np.arange(21 * 48)
    spot = random.normal(size=len(days) + 42).cumsum()
    actual = spot.reshape(-1, 21).mean(axis=1)[days // 21 + 1]
    hunch = np.convolve(random.normal(size=len(days) + 19), np.ones(20), "valid")
    gap, quote = hunch + skill * (actual - spot[days]), spot[days]
    rows = {"origin": pd.bdate_range("2015", periods=len(days)), "tenor": "M+1", "step": 41 - days % 21}
    rows = pd.DataFrame(rows | {"forecast": quote + gap, "actual": actual, "naive": quote, "quote": quote})
    return contract_metrics({"ours": [rows]}, [], [Profit(name="profit")])["p_profit"].item()


def test_calls_without_skill_pass_the_test_about_one_time_in_twenty_and_skilled_ones_mostly():
    assert np.mean([p_value_on_a_walk(seed, 0) < 0.05 for seed in range(100)]) <= 0.09
    assert np.mean([p_value_on_a_walk(seed, 0.7) < 0.05 for seed in range(10)]) >= 0.8


def desk(*metrics, **keys):
    targets = {name: write_market(name, 420, seed, "slow") for seed, name in enumerate(("cape", "panamax"))}
    backtest = {"horizon": 2, "contracts": ["M+0", "M+1"], "test": 0.5, "metrics": list(metrics)}
    return run_desk(targets, {"forecaster": "ar"}, backtest=backtest, **keys)


usual_desk = made_once(lambda: desk(ASKED, ablation={"variants": {"still": {"model.forecaster": "naive"}}}))


def test_a_run_has_each_targets_profit_and_the_pooled_one_as_its_files_give_them():
    usual_desk()
    run, keys = freight.load("out"), ["series", "tenor", "origin"]
    ours, quotes = (run.contracts.query(f"model == '{name}'").set_index(keys) for name in ("spec", "curve"))
    gap, move = ours["forecast"] - quotes["forecast"], ours["actual"] - quotes["forecast"]
    trades = pd.concat([move[gap > 5], -move[gap < -5]]) - 5
    for table, by in ((run.contract_metrics, ["series", "tenor"]), (run.pooled, ["tenor"])):
        found = table.query("model == 'spec'")[["profit", "n_profit"]]
        np.testing.assert_allclose(found, trades.groupby(by).agg(["mean", "count"]))
    assert run.pooled["p_profit"].between(0, 1).all()
    shown = ["p of profit" in table.header for table in run.summary.only(Table)]
    assert shown[:4] == [False, True, False, True]  # by target, by tenor, against the quotes, and pooled
    assert "profit" not in run.summary.only(Table)[0].header


def test_an_ablation_and_a_comparison_of_a_run_alone_give_the_runs_profit():
    usual_desk()
    run, columns = freight.load("out"), ["profit", "n_profit", "p_profit"]
    wanted = run.contract_metrics.query("model == 'spec'")[columns]
    ablation = freight.ablate("spec.yaml")
    np.testing.assert_allclose(ablation.by_contract.query("variant == 'base'")[columns], wanted)
    np.testing.assert_allclose(ablation.pooled.query("variant == 'base'")[columns], run.pooled[columns])
    comparison = freight.compare(run, keys={"backtest.metrics": [ASKED, {"use": "profit", "name": "free"}]})
    table = comparison.table.query("tenor != ''")
    np.testing.assert_allclose(table[columns], wanted)
    np.testing.assert_allclose(comparison.pooled[columns], run.pooled[columns])
    assert (table["n_free"] > table["n_profit"]).all()
    printed = comparison.summary.only(Table)
    assert [table.title for table in printed] == ["profit, cost: 5.0.", "free, cost: 0.0."]
    assert [row[0] for row in printed[0].rows][3:] == ["panamax, M+1", "all together, M+0", "all together, M+1"]


@pytest.mark.parametrize(
    ("metric", "message"),
    [({"use": "profit", "cost": -1}, "cost"), ({"use": "profit", "name": "curve"}, '"curve" is taken')],
)
def test_a_wrong_setting_is_refused(metric, message):
    usual_desk()
    with pytest.raises(freight.InputError, match=message):
        freight.compare("out", keys={"backtest.metrics": metric})
    with pytest.raises(freight.InputError, match=r'no key "metrics".*backtest\.metrics'):
        freight.compare("out", keys={"metrics": metric})


def test_the_ledgers_calls_are_traded_at_the_quotes_of_their_mornings():
    market = write_market("cape", 300, quotes="slow")
    prices = pd.read_csv("cape.csv", parse_dates=["date"]).set_index("date")["value"]
    prices[:"2015-12-31"].to_csv("cape.csv")
    run = run_spec({"forecaster": "ar"}, {"target": market}, backtest={"horizon": 2, "contracts": ["M+0"]})
    prices.to_csv("cape.csv")
    mornings = [run.forecast(day) for day in ("2016-01-05", "2016-01-12", "2016-02-02")]
    calls = pd.concat(morning.averages for morning in mornings[:2])
    made = np.sign(calls["gap"]) * (prices["2016-01"].mean() - calls["quote"])
    table = freight.compare("out/ledger.csv", keys={"backtest.metrics": "profit"}).table.query("tenor == 'M+0'")
    assert (table["profit"].item(), table["n_profit"].item()) == (pytest.approx(made.mean()), 2)
