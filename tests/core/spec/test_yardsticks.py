"""The keys backtest.baselines and backtest.metrics."""

import sys
from pathlib import Path

import pandas as pd
import pytest
from markets import ROOT, call, walk, write_prices, write_spec

import freight
from freight.core import Forecaster, InputError, Metric
from freight.core.contract import registry
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile, plain


class Bias(Metric):
    def measure(self, rows):
        return (rows["forecast"] - rows["actual"]).mean()


class Still(Forecaster):
    def predict(self, state, window):
        return window.target[-1:].repeat(len(window.future))


def spec_with(name="spec", **backtest):
    raw = {"name": name, "data": {"target": "prices.csv"}, "backtest": backtest}
    return checked_spec(SpecFile(Path("spec"), plain(raw)))


def test_naive_is_always_a_baseline_and_no_model_takes_a_baselines_name():
    assert tuple(spec_with().baselines) == ("naive", "ar")
    assert tuple(spec_with(baselines=None).baselines) == ("naive",)
    assert tuple(spec_with(baselines=["arima", "naive"]).baselines) == ("naive", "arima")
    assert spec_with("arima", baselines="arima").name == "arima-spec"


@pytest.mark.parametrize(
    ("backtest", "message"),
    [
        ({"baselines": ["ar", {"use": "ar"}]}, '"ar" is listed twice'),
        ({"baselines": [{"use": "per-component", "forecaster": "ar"}]}, "backtest.baselines.0: a baseline sees"),
        ({"metrics": [Bias(), Bias()]}, 'the column "Bias" is taken'),
        ({"metrics": ["ar"]}, "it is a plugin of kind forecaster"),
    ],
)
def test_a_yardstick_that_cannot_work_is_refused(backtest, message):
    with pytest.raises(InputError, match=message):
        spec_with(**backtest)


def test_a_metric_takes_the_name_of_no_column_that_has_been_released():
    names = ("metrics", "contract_metrics", "ablation", "comparison", "by_step", "by_year")
    paths = [path for name in names for path in (ROOT / "tests/released").rglob(f"{name}.csv")]
    for column in {column for path in paths for column in pd.read_csv(path, nrows=0)}:
        with pytest.raises(InputError, match=f'the column "{column}" is taken'):
            spec_with(metrics=[Bias(name=column)])
    assert [metric.column for metric in spec_with(metrics=[Bias(), Bias(name="b")]).backtest.metrics] == ["Bias", "b"]


def test_a_variant_cannot_change_the_yardsticks():
    write_prices(walk(60))
    with pytest.raises(InputError, match="the same baselines and metrics"):
        freight.ablate(write_spec(ablation={"variants": {"other": {"backtest.baselines": "arima"}}}))


def test_a_morning_needs_neither_the_runs_metrics_nor_its_baselines(monkeypatch):
    write_prices(walk(80))
    backtest = {"horizon": 2, "metrics": [Bias()], "baselines": [Still()]}
    run = freight.run({"data": {"target": "prices.csv"}, "model": {"forecaster": "naive"}, "backtest": backtest})
    monkeypatch.setattr(registry, "unpackaged", {})
    assert len(run.forecast(dry_run=True).paths) == 2


def test_reading_a_spec_imports_no_pandas():
    code = "from freight.core.spec.keys import Spec; import sys; Spec(data={'target': 'a'}); print(*sys.modules)"
    assert "pandas" not in call(sys.executable, "-c", code).split()
