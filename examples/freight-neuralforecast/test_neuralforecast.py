"""Run these where the package is installed. freight's own suite leaves them out, since neuralforecast brings Ray."""

import numpy as np
import pandas as pd
import pytest
from neuralforecast import NeuralForecast
from neuralforecast.models import NHITS

import freight
from freight.core.kit.check import check_plugin

QUICK = {"max_steps": 2, "windows_batch_size": 8}


@pytest.mark.parametrize("model", ["NHITS", "PatchTST", "LSTM"])
def test_it_passes_freights_checks(model):
    check_plugin("neuralforecast", model=model, lookback=16, params=QUICK)


def test_a_saved_model_forecasts_what_neuralforecast_itself_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = 100 + np.random.default_rng(0).normal(size=120).cumsum()
    pd.DataFrame({"date": pd.bdate_range("2020-01-01", periods=120), "value": values}).to_csv("prices.csv", index=False)
    model = {"forecaster": {"use": "neuralforecast", "lookback": 16, "params": QUICK}}
    run = freight.run({"data": {"target": "prices.csv"}, "model": model, "backtest": {"horizon": 3}})
    theirs = NeuralForecast([NHITS(3, 16, scaler_type="standard", random_seed=0, logger=False, **QUICK)], freq=1)
    theirs.fit(pd.DataFrame({"unique_id": 0, "ds": range(120), "y": values}))
    ours = freight.load(run.folder).forecast("2020-06-16", dry_run=True).next["forecast"]
    np.testing.assert_allclose(ours, theirs.predict()["NHITS"], rtol=1e-6)
