from pathlib import Path

import pandas as pd
import pytest
from markets import run_spec, walk, write_news, write_prices

import freight
from freight.core.results import TABLES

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
