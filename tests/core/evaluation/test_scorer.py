"""Every command scores alike: its contracts, its metrics and its baselines."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, walk, write_curve, write_market, write_prices, write_spec
from pandas.testing import assert_frame_equal

from freight import ablate, compare, load, run
from freight.core import Forecaster, InputError, Metric
from freight.core.contract.errors import PluginError
from freight.core.report.markdown import as_markdown

AR = {"forecaster": "ar"}
QUOTED = {"target": {"path": "prices.csv", "curve": "curve.csv"}}
CONTRACTS = {"horizon": 3, "contracts": ["M+0", "M+1"], "test": 0.3}


class Worst(Metric):
    def measure(self, rows):
        return (rows["forecast"] - rows["actual"]).abs().max()


class Quoted(Metric):
    def measure(self, rows):
        bounds = {"lower_80", "upper_80", "lower_95", "upper_95"}
        assert set(rows) - bounds == {"origin", "step", "tenor", "forecast", "actual", "naive", "quote"}
        assert rows["origin"].is_unique
        assert (rows["step"].isna() == (rows["tenor"] != "")).all()
        count = rows["quote"].count()
        rows["forecast"] = 0.0  # It must harm no other score.
        return count


class Several(Metric):
    def measure(self, rows):
        return rows["forecast"]


class Noisy(Forecaster):
    def fit(self, examples):
        return {"bias": np.random.default_rng(examples.seed).normal(size=examples.horizon)}

    def predict(self, state, window):
        return window.target[-1] + state["bias"]


class Broken(Forecaster):
    def predict(self, state, window):
        raise RuntimeError("no luck")


@pytest.fixture(autouse=True)
def market(scratch, offer):
    """One day has no quotes."""
    prices = walk(190)
    dates = write_prices(prices)
    quotes = write_curve(dates, lambda row, month: round(prices[row] + month.month - 6, 2))
    quotes[quotes["date"] != dates[140]].to_csv("curve.csv", index=False)
    for plugin in (Worst, Quoted, Several, Noisy, Broken):
        offer(plugin.__name__.lower(), plugin)


def test_an_ablation_scores_each_variants_contracts_as_its_run_does():
    for seed, name in enumerate("ab"):
        write_market(name, 220, seed)
    first, second = (pd.read_csv(f"{name}.csv", index_col=0) for name in "ab")
    (first + second).to_csv("both.csv")
    targets = {name: {"path": f"{name}.csv", "curve": f"{name}-curve.csv"} for name in "ab"}
    data = {"target": None, "targets": targets | {"both": {"path": "both.csv", "tracks": {"a": 1, "b": 1}}}}
    backtest = {"horizon": 3, "contracts": ["M+0", "M+1"], "test": 0.22, "refit": 30}
    variants = {"variants": {"short": {"model.forecaster.lags": 1}}}
    spec = write_spec(AR, data, backtest=backtest, ablation=variants)
    result, table = ablate(spec, Path("ablation")), pd.read_csv("ablation/by_contract.csv")
    for variant, other, settings in ("base", "short", {}), ("short", "base", {"model.forecaster.lags": 1}):
        run(spec, Path(variant), settings)
        expected = pd.read_csv(f"{variant}/contract_metrics.csv").rename(columns={"model": "variant"})
        found = table[table["variant"] != other].replace({variant: "spec"}).reset_index(drop=True)
        assert list(found)[-3:] == ["p_unadjusted", "p_value", "p_curve_adjusted"]
        assert_frame_equal(found.iloc[:, :-3], expected, rtol=1e-12, atol=1e-12)
    assert result.by_contract.query("variant == 'base'")["u_curve"].count() == 4  # The index has no quotes.
    assert "Error of M+1 over the quote's" in as_markdown(result.summary)
    assert "Percent of M+1 inside the 80% interval" in as_markdown(result.summary)
    assert "The M+1 average for both" in result.report.html


@pytest.mark.slow
def test_over_several_seeds_and_horizons_a_contracts_scores_are_the_means_of_their_runs():
    spec = write_spec(
        {"forecaster": "noisy"}, QUOTED, backtest=CONTRACTS, ablation={"seeds": [1, 2], "horizons": [2, 3]}
    )
    result = ablate(spec, Path("ablation"))
    assert_frame_equal(ablate(spec, Path("from-the-cache")).by_contract, result.by_contract)
    runs = [run(spec, Path("out"), {"seed": seed}) for seed in (1, 2)]
    scores = ["rmse", "u", "u_curve", "coverage_80", "interval_score_80", "origins"]
    expected = sum(one.contract_metrics.query("model == 'spec'")[scores].to_numpy() for one in runs) / 2
    assert list(result.by_contract)[:3] == ["horizon", "variant", "tenor"]
    np.testing.assert_allclose(result.by_contract.query("horizon == 3 and variant == 'base'")[scores], expected)
    rows = result.forecasts.query("horizon == 3 and model == 'base'")
    latest = pd.read_csv("prices.csv", index_col=0, parse_dates=True).iloc[:, 0][rows["origin"]].to_numpy()
    base = result.table.query("horizon == 3").iloc[0]
    assert base["mape"] == pytest.approx(100 * (rows["forecast"] / rows["actual"] - 1).abs().mean())
    assert base["mda"] == pytest.approx(((rows["forecast"] > latest) == (rows["actual"] > latest)).mean())


def test_a_metric_has_a_column_wherever_scores_are_shown():
    backtest = CONTRACTS | {"metrics": ["quoted", {"use": "worst", "name": "worst_miss"}]}
    spec = write_spec(AR, QUOTED, backtest=backtest)
    ran, ablated = run(spec, Path("out")), ablate(spec, Path("ablation"))
    compared = compare(run(spec, Path("other"), {"name": "other", "backtest.metrics": []}), ran, out=Path("both"))

    steps, contracts = (
        table.query("model == 'spec'").eval("miss = abs(forecast - actual)") for table in (ran.forecasts, ran.contracts)
    )
    by_step, by_tenor = steps.groupby("step")["miss"].max(), contracts.groupby("tenor")["miss"].max()
    assert list(ran.metrics.query("model == 'spec'")["worst_miss"]) == pytest.approx([*by_step, by_step.mean()])
    assert ablated.table["worst_miss"].item() == pytest.approx(by_step.mean())
    assert list(ablated.by_step.query("variant == 'base'")["worst_miss"]) == pytest.approx(list(by_step))
    for by_contract in (
        ran.contract_metrics.query("model == 'spec'"),
        ablated.by_contract.query("variant == 'base'"),
        compared.table.query("model == 'other' and tenor != ''"),
    ):
        assert list(by_contract["worst_miss"]) == pytest.approx(list(by_tenor))
        assert list(by_contract["quoted"]) == [0, (contracts["tenor"] == "M+1").sum() - 1]  # One quote is old.

    for result in (load("out"), ablated, compared):
        assert "worst_miss" in result.report.html
        assert f"{by_step.mean():.3f}" in as_markdown(result.summary)
    assert "The M+1 average" in as_markdown(ablated.summary)
    for paper in ("ablation/ablation.tex", "both/comparison.tex"):
        assert r"worst\_miss" in Path(paper).read_text("utf-8")


def test_no_metric_may_take_the_name_of_a_column_that_a_table_of_scores_has_today():
    spec = write_spec(AR, QUOTED, backtest=CONTRACTS | {"contracts": ["M+1"], "baselines": []})
    ran, ablated = run(spec, Path("out")), ablate(spec, Path("ablation"))
    tables = [ran.metrics, ran.contract_metrics, ablated.table, ablated.by_step, ablated.by_year, ablated.by_contract]
    for column in {column for table in tables for column in table}:
        with pytest.raises(InputError, match=f'the column "{column}" is taken'):
            run(spec, Path("out"), {"backtest.metrics": [{"use": "worst", "name": column}]})


def test_a_comparison_does_without_a_metric_that_is_not_installed():
    run_spec(AR, backtest={"horizon": 1, "metrics": ["worst"]})
    record = json.loads(Path("out/run.json").read_text())
    record["spec"]["backtest"]["metrics"][0]["use"] = "gone"
    Path("out/run.json").write_text(json.dumps(record))
    result = compare("out", load("out").forecasts.query("model == 'naive'").assign(model="flat"), out=Path("both"))
    assert "worst" not in result.table
    assert any("metric of out is left out" in notice for notice in result.notices)


def test_a_comparison_says_whose_baseline_it_shows():
    first, second = (
        run(write_spec(AR, backtest={"horizon": 1, "baselines": [{"use": "ar", "lags": lags}]}), Path(f"lags{lags}"))
        for lags in (1, 2)
    )
    assert any('lags2 sets the baseline "ar" otherwise' in notice for notice in compare(first, second).notices)


def test_a_metric_that_fails_is_named():
    with pytest.raises(PluginError, match=r'metric "several" failed .* instead of one number'):
        run_spec(AR, backtest={"horizon": 1, "metrics": ["several"]})


def test_any_forecaster_takes_the_place_of_ar():
    alone = run_spec({"forecaster": "noisy"}, QUOTED, backtest=CONTRACTS | {"baselines": []}, seed=3)
    assert list(alone.metrics["model"].unique()) == ["spec", "naive", "curve"]
    assert "naive repeats the last value." in alone.report.html

    spec = write_spec(AR, QUOTED, backtest=CONTRACTS | {"baselines": ["noisy"]}, seed=3)
    ran, ablated = run(spec, Path("ran")), ablate(spec, Path("ablation"))
    as_baseline, as_model = ran.forecasts.query("model == 'noisy'"), alone.forecasts.query("model == 'spec'")
    np.testing.assert_array_equal(as_baseline["forecast"], as_model["forecast"])
    assert " noisy:" in ran.verdict[1]
    assert list(ablated.baselines["variant"]) == ["naive", "noisy", "curve"]
    assert ablated.baselines["rmse"][1] == pytest.approx(alone.metrics["rmse"][3])
    compared = compare(ran, alone, out=Path("both"))
    for table in (ran.contract_metrics, ablated.table, ablated.by_contract, compared.table):
        assert "p_noisy" in table
        assert "p_ar" not in table
    assert not any("autoregression" in result.report.html for result in (ran, ablated, compared))


def test_a_baseline_that_fails_is_shown_as_failed_in_an_ablation():
    result = ablate(write_spec(AR, backtest=CONTRACTS | {"baselines": ["broken"]}), Path("ablation"))
    assert "no luck" in result.baselines.set_index("variant")["failure"]["broken"]
    assert result.table["p_naive"].notna().all()
    assert result.by_contract["p_broken"].isna().all()


def test_a_baseline_that_fails_makes_the_command_fail(freight):
    result = freight("ablate", write_spec(AR, backtest={"horizon": 1, "baselines": ["broken"]}))
    assert result.exit_code == 1
    assert "broken failed: " in result.stdout


def test_a_history_too_short_for_a_baseline_is_refused_by_its_name():
    with pytest.raises(InputError, match='"ar" needs'):
        run_spec({"forecaster": "naive"}, backtest={"horizon": 1, "baselines": [{"use": "ar", "lags": 160}]})


@pytest.mark.parametrize(("test", "lead"), [(0.5, "is unlikely to be luck"), (0.01, "could still be luck")])
def test_the_note_calls_a_lead_over_naive_luck_unless_the_backtest_showed_more(test, lead):
    dates = write_prices(walk(300) + 10 * np.sin(np.arange(300)))
    ran = run_spec(AR, backtest={"horizon": 1, "test": test})
    assert lead in ran.forecast(dates[-1]).report.html


def test_the_note_knows_that_a_released_model_beat_naive():
    shutil.copytree(Path(__file__).parents[2] / "released" / "format-1" / "auto", "auto")
    assert "is unlikely to be luck" in load("auto/run").forecast("2023-04-05").report.html
