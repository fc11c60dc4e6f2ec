from pathlib import Path

import numpy as np
import pytest
from markets import ROOT, run_spec, walk, write_prices, write_spec

from freight import run

MODEL = {"decomposer": {"use": "vmd", "window": 64}, "forecaster": {"use": "ar", "penalty": 0.001}}
BOTH = {"horizon": 5, "hindsight": ["interpolate", "decompose"]}


def test_an_interpolated_saturday_holds_a_third_of_mondays_move():
    write_prices(3 * np.arange(100.0))
    series = run_spec(backtest={"hindsight": ["interpolate"]}).series.set_index("date")["target"]
    assert list(series["2020-01-03":"2020-01-06"]) == [6, 7, 8, 9]


def test_one_decomposition_of_the_whole_sample_beats_naive_on_a_random_walk():
    write_prices(walk(800))
    honest, leaky = (
        run_spec(MODEL, backtest={"horizon": 5, "hindsight": kinds}).metrics.query("step == 'mean'")["u"].iloc[0]
        for kinds in ([], ["decompose"])
    )
    assert leaky < 0.85 < 0.97 < honest


@pytest.mark.charts
def test_every_output_says_so_and_there_is_no_model_and_no_next_forecast(freight):
    write_prices(walk())
    spec = write_spec(MODEL, backtest=BOTH, ablation={"variants": {"plain": {"model.forecaster.lags": 2}}})
    for command in ("run", "ablate"):
        assert "used the future" in freight(command, spec, "--out", command).stdout
        outputs = list(Path(command).rglob("[!.]*"))
        assert [path for path in outputs if path.is_file() and b"used the future" not in path.read_bytes()] == []
        assert not {"model", "next.csv"} & {path.name for path in outputs}


def test_the_warning_makes_no_claim_about_errors_that_are_naives():
    write_prices(walk())
    model = MODEL | {"forecaster": {"use": "per-component", "forecaster": "naive"}}
    result = run_spec(model, backtest={"horizon": 2, "hindsight": ["decompose"]})
    assert result.verdict[0] == "This run used the future (decompose), which was not known at the origins."


def test_naive_on_the_papers_window_has_its_known_error(real_data):
    result = run(ROOT / "examples/bdi-hindsight.yaml", changes={"model.forecaster": "ar"})
    assert len(result.series) == 1888
    assert result.metrics.query("model == 'naive'")["rmse"].iloc[-1] == pytest.approx(176.67, abs=0.005)
