"""A program that uses what the manual at aa6176c added. It must keep working unchanged. Its prices rise by 2 a day."""

import warnings

import numpy as np
import pandas as pd

import freight
from freight.core import Forecaster
from freight.core.kit.check import check_plugin

warnings.filterwarnings("ignore", category=freight.Notice)


class Lifted(Forecaster):
    by: float = 1

    def predict(self, state, window):
        return window.target[-1] + self.by * np.arange(1, len(window.future) + 1)


check_plugin("period", span=2)
check_plugin(Lifted(by=2))

prices = pd.read_csv("prices.csv", parse_dates=["date"])
last, latest = prices.iloc[-1]

# A plugin from the script, with contracts, chances and a morning.
backtest = {"horizon": 3, "test": 0.2, "contracts": ["M+0", "M+1"], "levels": [50, 80]}
spec = {"name": "lifted", "data": {"target": prices}, "model": {"forecaster": Lifted(by=1.5)}, "backtest": backtest}
run = freight.run(spec, jobs=1)
np.testing.assert_allclose(run.next["forecast"], latest + np.array([1.5, 3, 4.5]))
assert {"lower_50", "upper_80", "tenor", "contract", "published", "remaining", "quote"} <= set(run.averages)
assert {"model", "origin", "tenor", "contract", "forecast", "actual", "step"} <= set(run.contracts)
assert {"model", "tenor", "rmse", "u", "p_naive", "p_ar", "origins"} <= set(run.contract_metrics)
assert {"crps", "mase"} <= set(run.metrics)
assert run.paths.shape[1] == 1000
assert run.chance("M+1", above="latest") > 0.9
assert isinstance(run.notices, list)

today = run.forecast(data={"target": prices}, dry_run=True)
assert today.alarms == []
assert today.causes.empty
assert today.text.startswith("Freight forecast")
assert today.chance("M+1", above=0, below=latest) < 0.1
assert today.paths.shape == run.paths.shape
shocked = run.forecast(data={"target": prices}, shocks={"target": "+10"})
np.testing.assert_allclose(shocked.next["forecast"], run.next["forecast"] + 10)

# An ablation at two horizons, a comparison and the audit.
short = spec | {"backtest": {"horizon": 2, "test": 0.1}}
variants = {"slower": {"model.forecaster.by": 1}}
ablation = freight.ablate(short | {"ablation": {"variants": variants, "horizons": [1, 2]}})
np.testing.assert_allclose(ablation.table.groupby("variant")["u"].mean()[["base", "slower"]], [0.25, 0.5])

naive = run.forecasts.query("model == 'naive'")
comparison = freight.compare(run, {"cautious": naive[["origin", "date"]].assign(forecast=naive["forecast"] - 1)})
assert list(comparison.table["model"])[:2] == ["lifted", "cautious"]
assert {"u", "p_value"} <= set(comparison.table)
assert comparison.verdict
assert isinstance(comparison.notices, list)

assert freight.audit(short | {"data": {"target": "prices.csv"}}).passed

# Plugins from a package: an estimator with quantiles, and components.
model = {"scorer": "lexicon", "aggregators": ["period"], "forecaster": "ar"}
freight.run(short | {"name": "news", "data": {"target": "prices.csv", "news": "news.csv"}, "model": model})
for name, model in {"wary": {}, "shares": {"decomposer": {"use": "vmd", "modes": 2, "window": 16}}}.items():
    freight.run(short | {"name": name, "data": {"target": "prices.csv"}, "model": model | {"forecaster": name}})
    np.testing.assert_allclose(freight.load(f"runs/{name}").forecast().next["forecast"], [latest + 2, latest + 4])

# A desk with a curve, an index and values known ahead.
spot = prices.assign(other=500 + np.arange(len(prices)) + np.random.default_rng(0).normal(size=len(prices)))
spot["total"] = spot["value"] + spot["other"]
next_month = (prices["date"].dt.to_period("M") + 1).astype(str)
quotes = pd.DataFrame({"date": prices["date"], "contract": next_month, "price": prices["value"] + 40})
days = pd.bdate_range(prices["date"][0], last + pd.Timedelta(days=90))
targets = {
    "first": {"path": spot, "value": "value", "curve": quotes, "label": "First", "unit": "$/day"},
    "other": {"path": spot, "value": "other"},
    "total": {"path": spot, "value": "total", "tracks": {"first": 1, "other": 1}},
}
holiday = {"path": pd.DataFrame({"date": days, "value": (days.day == 1).astype(int)}), "ahead": True}
data = {"targets": targets, "covariates": {"holiday": holiday}}
desk = freight.run({"name": "desk", "data": data, "model": {"forecaster": "market"}, "backtest": backtest})
assert "first borrows from 1." in desk.notices
points = desk.next.pivot(index="step", columns="series", values="forecast")
np.testing.assert_allclose(points["total"], points["first"] + points["other"])
assert desk.paths.index.names == ["series", "date"]
assert 0 <= desk.chance("M+1", above="quote", series="first") <= 1
assert {"u_curve", "p_curve", "right_side"} <= set(desk.contract_metrics)
tables = {name: {"path": spot} for name in targets} | {"first": {"path": spot, "curve": quotes}}
morning = desk.forecast(data={"targets": tables, "covariates": {"holiday": holiday["path"]}}, dry_run=True)
np.testing.assert_allclose(morning.next["forecast"], desk.next["forecast"])
print("All as documented.")
