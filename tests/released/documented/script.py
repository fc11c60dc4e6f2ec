"""A program written from the manual at 8f325a4. It must keep working unchanged. Its prices rise by 2 a day."""

from pathlib import Path

import listener
import numpy as np
import pandas as pd

import freight
from freight.core.kit.check import check_plugin

check_plugin("drift", share=0.25)

prices = pd.read_csv("prices.csv")
spec = {"name": "notebook", "data": {"target": prices}, "model": {"forecaster": "drift"}}
run = freight.run(spec, changes={"backtest.horizon": 5})
np.testing.assert_allclose(run.next["forecast"], prices["value"].iloc[-1] + np.arange(1, 6))
assert run.verdict[0].startswith("notebook beats naive")
assert {"model", "step", "rmse", "mae", "mape", "r2", "mda", "u", "coverage_80"} <= set(run.metrics)
run.report.save("report.html")
assert Path("report.html").stat().st_size

today = freight.load("runs/notebook").forecast(data={"target": prices})
np.testing.assert_allclose(today.next["forecast"], run.next["forecast"])
assert today.alarms == []

model = {
    "scorer": "words",
    "aggregators": ["fresh"],
    "decomposer": {"use": "level", "window": 16},
    "regrouper": "apart",
    "splitter": "first-low",
    "fusion": "beside",
    "forecaster": "thorough",
}
data = {"target": "prices.csv", "news": "news.csv", "labels": "labels.csv"}
run = freight.run({"name": "all", "data": data, "model": model, "backtest": {"horizon": 2}})
np.testing.assert_allclose(run.forecasts.query("model == 'all'").eval("forecast - actual"), 0, atol=1e-9)
assert list(run.components["group"]) == ["low", "high"]
assert Path("runs/all/learned.txt").read_text() == "The slope is 2.0.\n"

variants = {"hooked": {"model.forecaster": "hooked-drift"}, "net": {"model.forecaster": {"use": "linear", "epochs": 1}}}
ablation = freight.ablate({**spec, "ablation": {"variants": variants}})
assert list(ablation.table["variant"]) == ["base", "hooked", "net"]
np.testing.assert_allclose(ablation.table["u"][:2], 0.5)
assert list(ablation.baselines["variant"]) == ["naive", "ar"]
assert set(ablation.forecasts["model"]) == {"base", "hooked", "net", "naive", "ar"}
ablation.report.save("ablation.html")

try:
    freight.run({"data": {"target": "missing.csv"}})
except freight.InputError:
    pass
else:
    raise AssertionError("A missing file was not refused.")

assert listener.heard["progress"]
assert listener.heard["notices"]
assert Path("runs/notebook").resolve() in [Path(folder).resolve() for folder in listener.heard["finished"]]
print("All as documented.")
