"""One test against the quotes for a whole desk, on simulated markets."""

import numpy as np
import pandas as pd
import pytest
from markets import write_market, write_prices, write_spec
from scipy.signal import lfilter
from statsmodels.stats.multitest import multipletests

import freight
from freight.core import Forecaster
from freight.core.evaluation.contracts import contract_metrics, pooled_metrics
from freight.core.spec.keys import Backtest

DAYS = pd.bdate_range("2020-01-01", "2025-06-30")


def simulated_desk(seed, tenor="M+1", quote_noise=1.0, origins=1250):
    """Four walks in different units, which share 70% of their variance. Quote and forecast both err for weeks."""
    random, periods = np.random.default_rng(seed), DAYS.to_period(tenor[0])
    codes = periods.asi8 - periods.asi8[0]
    wanted = codes[:origins] + 1
    steps = codes.searchsorted(wanted, side="right") - 1 - np.arange(origins)

    def shocks():
        return np.sqrt(0.7) * random.normal(size=len(DAYS)) + np.sqrt(0.3) * random.normal(size=(4, len(DAYS)))

    ours, theirs = (lfilter([0.7], [1, -0.95], shocks())[:, :origins] for _ in range(2))
    desk = []
    for unit, values, our, their in zip([1, 10, 100, 1000], shocks().cumsum(axis=1), ours, theirs, strict=True):
        latest, actual = values[:origins], (np.bincount(codes, values) / np.bincount(codes))[wanted]
        numbers = {"forecast": latest + our, "quote": latest + quote_noise * their, "actual": actual, "naive": latest}
        desk.append([(unit * pd.DataFrame(numbers)).assign(origin=DAYS[:origins], tenor=tenor, step=steps)])
    return desk


def test_it_seldom_tells_apart_a_forecast_and_a_quote_that_are_as_good():
    p_values = [pooled_metrics({"ours": simulated_desk(seed)})["p_curve"].item() for seed in range(60)]
    assert np.mean(np.array(p_values) < 0.05) <= 0.1
    assert 0.35 < np.median(p_values) < 0.7


def test_it_finds_a_better_forecast_and_a_copy_of_a_target_adds_no_evidence():
    desk = simulated_desk(0, quote_noise=2.5)
    (pooled,) = pooled_metrics({"ours": desk}).itertuples()
    errors = [
        np.mean((rows[["forecast", "quote"]].to_numpy().T - rows["actual"].to_numpy()) ** 2, 1) for (rows,) in desk
    ]
    assert pooled.u_curve == pytest.approx(np.sqrt(np.mean([ours / theirs for ours, theirs in errors])))
    assert (pooled.targets, pooled.origins, pooled.p_curve < 0.05) == (4, 1250, True)
    alone = contract_metrics({"ours": desk[0]}, [], [])["p_curve"].item()
    assert pooled_metrics({"ours": [desk[0]] * 3})["p_curve"].item() == pytest.approx(alone)


def test_a_run_and_an_ablation_pool_the_targets_but_for_an_index():
    targets = {name: write_market(name, 260, seed) for seed, name in enumerate(["a", "b"])}
    write_prices(pd.read_csv("a.csv")["value"], "index.csv", start="2015-01-01")
    targets["index"] = {"path": "index.csv", "curve": "a-curve.csv", "tracks": {"a": 1}}
    backtest = {"horizon": 2, "test": 0.4, "contracts": "M+0"}
    ablation = {"variants": {"moving": {"model.forecaster": "ar"}}}
    spec = write_spec(
        {"forecaster": "naive"}, {"target": None, "targets": targets}, backtest=backtest, ablation=ablation
    )
    run, ablated = freight.run(spec, "out"), freight.ablate(spec)
    (pooled,) = pd.read_csv("out/pooled.csv").itertuples()
    ratios = run.contract_metrics.query("model == 'spec' and series != 'index'")["u_curve"]
    assert (pooled.targets, pooled.u_curve) == (2, pytest.approx(np.sqrt(np.mean(ratios**2))))
    assert "Pooled over the targets, spec does not" in run.verdict[0]
    assert "Against the quotes, pooled" in run.report.html
    assert "pooled over the targets" in ablated.report.html
    assert f"{pooled.u_curve:.3f}" in ablated.report.html


def test_an_ablations_contracts_are_tested_against_the_base_and_adjusted_for_the_distinct_variants():
    targets = {name: write_market(name, 260, seed) for seed, name in enumerate(["a", "b"])}
    models = {"one": {"use": "ar", "lags": 1}, "many": {"use": "ar", "lags": 30}, "again": {"use": "ar", "lags": 30}}
    variants = {name: {"model.forecaster": model} for name, model in (models | {"same": "naive"}).items()}
    backtest = {"horizon": 2, "test": 0.6, "contracts": "M+0"}
    data = {"target": None, "targets": targets}
    ablated = freight.ablate(
        write_spec({"forecaster": "naive"}, data, backtest=backtest, ablation={"variants": variants})
    )
    rows = ablated.by_contract.query("series == 'a'").set_index("variant")
    assert list(rows["p_unadjusted"][list(models)]) == pytest.approx(list(rows["p_naive"][list(models)]))
    assert (rows["p_value"]["same"], rows["p_value"]["again"]) == (1, rows["p_value"]["many"])
    for table, plain, adjusted, names in [
        (rows, "p_unadjusted", "p_value", ["one", "many"]),
        (rows, "p_curve", "p_curve_adjusted", ["base", "one", "many"]),
        (ablated.pooled.set_index("variant"), "p_curve", "p_curve_adjusted", ["base", "one", "many"]),
    ]:
        expected = multipletests(table[plain][names], method="holm")[1]
        assert expected.min() < 1
        assert list(table[adjusted][names]) == pytest.approx(expected)
    for column in {*ablated.table, *ablated.by_contract, *ablated.pooled, *ablated.by_year}:
        with pytest.raises(ValueError, match="is taken"):
            Backtest(metrics={"use": "smape", "name": column})


class Choosy(Forecaster):
    def predict(self, state, window):
        assert window.series != "c"
        return np.full(len(window.future), window.target[-1])


def test_a_variant_that_failed_on_one_target_is_not_pooled_over_the_others(offer):
    offer("choosy", Choosy)
    data = {"target": None, "targets": {name: write_market(name, 260, seed) for seed, name in enumerate("abc")}}
    backtest, variants = {"horizon": 2, "test": 0.4, "contracts": "M+0"}, {"choosy": {"model.forecaster": "choosy"}}
    spec = write_spec({"forecaster": "naive"}, data, backtest=backtest, ablation={"variants": variants})
    assert freight.ablate(spec, jobs=1).pooled[["variant", "targets"]].to_numpy().tolist() == [["base", 3]]


def test_a_compared_model_is_pooled_for_the_tenors_that_it_has_for_every_quoted_series():
    data = {"target": None, "targets": {name: write_market(name, 260, seed) for seed, name in enumerate("abcd")}}
    del data["targets"]["d"]["curve"]
    backtest = {"horizon": 2, "test": 0.4, "contracts": ["M+0", "M+1"]}
    freight.run(write_spec({"forecaster": "naive"}, data, backtest=backtest), "out")
    rows = pd.read_csv("out/contracts.csv").query("model == 'spec'")[["series", "origin", "tenor", "forecast"]]
    rows.assign(forecast=rows["forecast"] + 1).to_csv("whole.csv", index=False)
    part = rows.query("series in ['a', 'b'] or (series == 'c' and tenor == 'M+0')")
    part.assign(forecast=part["forecast"] + 2).to_csv("part.csv", index=False)
    pooled = freight.compare(["out", "whole.csv", "part.csv"]).pooled
    assert set(pooled["targets"]) == {3}
    assert pooled.groupby("model")["tenor"].agg(list)[["whole", "part"]].tolist() == [["M+0", "M+1"], ["M+0"]]
