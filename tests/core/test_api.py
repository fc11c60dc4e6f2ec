from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, walk, write_news, write_prices
from strangers import Down, Up

import freight
from freight.core.runs.schema import TABLES

MODEL = {"scorer": "lexicon", "aggregators": ["csi"], "decomposer": {"use": "vmd", "window": 32}}


def test_dataframes_give_the_same_result_as_files():
    dates = write_prices(walk())
    data = {"target": pd.Series(walk(), dates), "news": write_news(dates)}
    result = freight.run({"data": data, "model": MODEL, "backtest": {"horizon": 3}})
    assert result.folder == Path("runs/spec")
    pd.testing.assert_frame_equal(result.forecasts, run_spec(MODEL).forecasts)
    pd.testing.assert_frame_equal(result.forecast(dates[-1], data).next, result.next)
    with pytest.raises(freight.InputError, match="came from a DataFrame"):
        result.forecast(dates[-1])


def test_a_loaded_run_is_the_run():
    write_news(write_prices(walk()))
    result = run_spec(MODEL, name="-=x.yaml")
    loaded = freight.load("out")
    assert (loaded.name, loaded.verdict, loaded.report) == ("-=x", result.verdict, result.report)
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name), check_dtype=False)


def test_notices_are_in_the_run_its_report_and_warnings():
    write_prices(np.where(np.arange(200) % 10 == 5, np.nan, walk()))
    with pytest.warns(freight.Notice, match="left out 20 rows") as heard:
        result = run_spec()
    assert [str(warning.message) for warning in heard] == result.notices == freight.load("out").notices
    assert "left out 20 rows" in result.report.html
    with pytest.warns(freight.Notice, match="left out 20 rows"):
        assert "left out 20 rows" in result.forecast("2020-10-06").report.html
    with pytest.warns(freight.Notice, match="left out 20 rows"):
        assert "left out 20 rows" in freight.ablate("spec.yaml").report.html


def test_numpy_numbers_and_dates_in_a_spec_count_as_plain_ones():
    dates = write_prices(walk())

    def spec(horizon, start, lags, penalty):
        return {
            "data": {"target": Path("prices.csv")},
            "model": {"forecaster": {"use": "ar", "penalty": penalty}},
            "backtest": {"horizon": horizon, "start": start},
            "tuning": {"grid": {"model.forecaster.lags": lags}},
        }

    plain = freight.run(spec(3, "2020-08-12", [1, 2], 0.5))
    for start in (dates[160], dates.to_numpy("datetime64[ns]")[160]):
        given = freight.run(spec(np.int64(3), start, np.arange(1, 3), np.float32(0.5)), changes={"seed": np.int32(0)})
        pd.testing.assert_frame_equal(given.forecasts, plain.forecasts)


def test_objects_of_registered_plugins_are_told_apart(offer):
    write_prices(walk())
    offer("up", Up)
    offer("down", Down)
    spec = {"data": {"target": "prices.csv"}, "model": {"forecaster": Up()}}
    spec["ablation"] = {"variants": {"down": {"model.forecaster": Down()}}}
    means = freight.ablate(spec).forecasts.groupby("model")["forecast"].mean()
    assert list(means[["base", "down"]] - means["naive"]) == pytest.approx([1, -1])


def test_two_runs_in_threads_keep_their_own_notices():
    def run(name):
        barrier.wait()
        return freight.run({"name": name, "data": {"target": f"{name}.csv"}}).notices[
            :-1
        ]  # The last says that it is old.

    barrier = Barrier(2)
    for name, every in (("a", 10), ("b", 20)):
        write_prices(np.where(np.arange(400) % every == 5, np.nan, walk(400)), f"{name}.csv")
    with ThreadPoolExecutor(2) as pool:
        notices = list(pool.map(run, "ab"))
    assert notices == [
        [f'{name}.csv: left out {rows} rows without a value in "value".'] for name, rows in (("a", 40), ("b", 20))
    ]
