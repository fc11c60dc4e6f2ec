"""One forecast for each date, on simulated series."""

import numpy as np
import pandas as pd
import pytest
from markets import SMALL_NETWORK, walk, write_market, write_prices

import freight
from freight.core import Forecaster, Prediction
from freight.core.runs.model import load_model


class Fickle(Forecaster):
    """Its level depends on the horizon of its fit, and its slope on the number of its examples."""

    def fit(self, examples):
        return {"factor": 1 + 0.05 * np.log(examples.horizon), "slope": len(examples.windows) / 1e4}

    def predict(self, state, window):
        points = state["factor"] * window.target[-1] + state["slope"] * np.arange(len(window.future))
        return Prediction(points, quantiles={0.1: points / state["factor"] - 1, 0.9: points + 2})


MODELS = {
    "ar": {"forecaster": "ar"},
    "auto": {"forecaster": "auto"},
    "sklearn": {"forecaster": {"use": "sklearn", "estimator": "Ridge"}},
    "recurrent": {"forecaster": SMALL_NETWORK | {"use": "recurrent", "epochs": 1}},
    "ensemble": {"forecaster": {"use": "ensemble", "members": ["ar", "naive"]}},
    "per-component": {"decomposer": {"use": "vmd", "modes": 2, "window": 16}, "forecaster": "per-component"},
    "a stranger's": {"forecaster": "fickle"},
}


@pytest.fixture(autouse=True)
def fickle(offer):
    offer("fickle", Fickle)


def runs_with(listed, data, model, backtest):
    """A run for each list of tenors."""
    spec = {"data": data, "model": model}
    return [
        freight.run(spec | {"backtest": backtest | {"contracts": tenors}}, f"out-{len(tenors)}") for tenors in listed
    ]


def assert_same_where_shared(fewer, more, of_paths=1e-9):
    for name in ("forecasts", "next", "averages", "contracts"):
        ours, theirs = (getattr(run, name) for run in (fewer, more))
        if len(ours):
            shared = theirs[theirs["tenor"].isin(ours["tenor"])] if "tenor" in ours else theirs
            pd.testing.assert_frame_equal(ours, shared.reset_index(drop=True), rtol=1e-9)
    pd.testing.assert_frame_equal(fewer.paths, more.paths.loc[fewer.paths.index], rtol=of_paths)


@pytest.mark.parametrize(("seed", "name"), list(enumerate(MODELS)))
@pytest.mark.sampled(every=4)
def test_listing_another_tenor_changes_no_point_bound_or_path(seed, name):
    random = np.random.default_rng(seed)
    write_prices(walk(periods := int(random.integers(70, 260)), seed), frequency="W-FRI")
    tenors = ["M+1", *random.permutation(["M+3", "Q+1", "Y+1"]).tolist()]
    backtest = {"horizon": int(random.integers(1, 7)), "test": 15 / periods}
    listed = (tenors[: 1 + seed % 2], tenors)
    assert_same_where_shared(*runs_with(listed, {"target": "prices.csv"}, MODELS[name], backtest))


@pytest.mark.slow
def test_nor_does_it_for_an_index_on_other_days_or_for_a_series_that_begins_late():
    dates = write_prices(values := walk(330), "part.csv", frequency="D")
    pd.DataFrame({"date": dates, "value": 2 * values})[dates.day_of_week < 5].to_csv("index.csv", index=False)
    write_prices(walk(48, seed=1), "late.csv", start=dates[-48], frequency="D")
    targets = {"part": "part.csv", "late": "late.csv", "index": {"path": "index.csv", "tracks": {"part": 2}}}
    backtest = {"horizon": 4, "start": str(dates[-45].date())}
    runs = runs_with((["M+0"], ["M+0", "Q+1"]), {"targets": targets}, {"forecaster": "fickle"}, backtest)
    assert_same_where_shared(*runs, of_paths=1e-2)
    (without,) = runs_with([[]], {"targets": targets}, {"forecaster": "fickle"}, backtest)
    pd.testing.assert_frame_equal(without.forecasts, runs[1].forecasts, rtol=1e-9)


def points_of(model, target, contracts, test):
    """From the last period, at every step."""
    (run,) = runs_with([contracts], {"target": target}, model, {"horizon": 14, "test": test})
    return load_model(run.folder).series["target"].forecasts.past.forecasts[-1]


def test_the_path_has_no_jump_where_one_fit_hands_over_to_another():
    write_prices(values := walk(1200))
    points = points_of({"forecaster": "fickle"}, "prices.csv", ["Y+1"], 0.02) / values[-1]
    # Its fits at 14, 132 and 524 steps lie 11% and 7% apart.
    assert np.abs(np.diff(points)).max() < 0.005
    assert points[-1] == pytest.approx(1 + 0.05 * np.log(524) + 523 * 0.0676 / values[-1], abs=0.002)


def test_beyond_the_longest_fit_that_the_history_allows_it_follows_the_curve():
    market = write_market("ship", 60)
    ours, curve = (points_of({"forecaster": name}, market, ["Q+1"], 0.3) for name in ("fickle", "curve"))
    np.testing.assert_allclose(ours[64:], curve[64:])
    assert np.abs(np.diff(ours)).max() < 0.01 * ours[0]


class Drift(Forecaster):
    any_horizon = True

    def fit(self, examples):
        assert examples.horizon == 1
        return {"drift": (examples.targets - examples.latest).mean()}

    def predict(self, state, window):
        return window.target[-1] + state["drift"] * np.arange(1, len(window.future) + 1)


def test_a_forecaster_for_any_horizon_goes_on_from_one_fit_however_short_the_history(offer):
    offer("drift", Drift)
    write_prices(100 + 2.0 * np.arange(60))
    points = points_of({"forecaster": "drift"}, "prices.csv", ["Q+1"], 0.3)
    np.testing.assert_allclose(points, 218 + 2 * np.arange(1, 133))
