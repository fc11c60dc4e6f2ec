import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from markets import BDI_SYSTEM, IRON_ORE_SYSTEM, walk, write_news, write_prices, write_spec

from freight.core.engine.pipeline import Pipeline

pytestmark = pytest.mark.charts("svg")


@pytest.fixture(autouse=True)
def market(scratch):
    write_news(write_prices(walk()))


def test_a_run_writes_the_whole_folder_and_ends_with_a_verdict(freight):
    result = freight("run", write_spec(BDI_SYSTEM), "--set", "name='[bold]mine'")
    assert result.exit_code == 0
    assert "[bold]mine does not" in result.stdout
    assert "Training" in result.stderr
    folder = Path("runs/[bold]mine")
    assert {
        name: ",".join(pd.read_csv(folder / f"{name}.csv")) for name in ("forecasts", "next", "metrics", "series")
    } == {
        "forecasts": "model,origin,step,date,forecast,actual,lower_80,upper_80,lower_95,upper_95",
        "next": "model,origin,step,date,forecast,lower_80,upper_80,lower_95,upper_95",
        "metrics": "model,step,rmse,mae,mape,r2,mda,u,coverage_80,interval_score_80,coverage_95,interval_score_95,"
        "crps,mase",
        "series": "date,target,csi",
    }
    assert {path.suffix for path in (folder / "model").iterdir()} == {".json", ".safetensors"}
    record = json.loads((folder / "run.json").read_text())
    assert record["hashes"]["target"] == hashlib.sha256(Path("prices.csv").read_bytes()).hexdigest()
    assert record["windows"] == 200 - 32 + 1
    assert record["timings"]["decompose"] > 0
    assert record["spec"]["model"]["decomposer"]["alpha"] == 1000


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("data.target=nowhere.csv", "nowhere.csv: No such file"),
        ("model.decomposer.mode=3", 'Did you mean "modes"?'),
        ("model.forecaster=dual-gate", 'Did you mean "dual-gated"?'),
        ("model.decomposer.window=150", "too little data"),
        ("backtest.horizon=60", "too little data"),
        ("data.target=twice.csv", "twice.csv:202: 2020-01-01 has the value 5 here"),
        ("data.news=old.csv", "do not overlap"),
        ("data.news=early.csv", "does not overlap the backtest"),
        ("data.covariates.fuel=later.csv", "does not overlap"),
        ("data.covariates.csi=prices.csv", 'the name "csi" is taken'),
        ("model.decomposer=null", "model.regrouper: a regrouper works on modes"),
        ("model.regrouper.clusters=5", "4 modes cannot make 5 clusters"),
        ("model.forecaster.lookback=40", "shorter than the 40"),
        ("model.forecaster=wmvfts", '"wmvfts" has no gate'),
        ("model.aggregators=[]", "no signal to fuse"),
        ("model.scorer=null", "no scores to aggregate"),
        ("model.scorer=tfidf", "Set data.labels"),
        ("data.news=null", "a scorer needs headlines"),
    ],
)
def test_bad_input_exits_with_2_before_any_training_and_leaves_no_folder(freight, monkeypatch, setting, message):
    Path("twice.csv").write_text(Path("prices.csv").read_text() + "2020-01-01,5\n")
    write_news(pd.date_range("2001-01-01", periods=9), "old.csv")
    write_prices(walk(), "later.csv", start="2030-01-01")
    write_news(pd.date_range("2020-01-01", periods=9), "early.csv")
    monkeypatch.delattr(Pipeline, "fit")
    result = freight("run", write_spec(BDI_SYSTEM), "--set", setting)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not Path("runs").exists()


def test_a_misspelt_signal_in_a_plugins_settings_is_refused(freight):
    result = freight("run", write_spec(IRON_ORE_SYSTEM), "--set", "model.forecaster.partitions.hwfa=3")
    assert result.exit_code == 2
    assert 'Did you mean "hfwa"?' in result.stderr


def test_unused_news_is_a_notice(freight):
    result = freight("run", write_spec())
    assert result.exit_code == 0
    assert "No aggregator uses the news" in result.stderr


def test_the_demo_overwrites_no_file_of_the_users(freight):
    before = Path("prices.csv").read_text()
    assert freight("demo", ".").exit_code == 2
    assert Path("prices.csv").read_text() == before


@pytest.mark.parametrize("arguments", [["--help"], ["plugins", "list"]])
def test_light_commands_import_neither_torch_nor_pandas(arguments):
    command = [sys.executable, "-X", "importtime", Path(sys.executable).with_name("freight"), *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "pandas"}
