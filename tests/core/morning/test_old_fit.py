"""A model that has gone longer without a fit than any in its backtest."""

import pandas as pd
from markets import run_spec, walk, write_prices


def test_a_morning_asks_for_a_refit_once_the_backtest_would_have_made_one():
    prices, dates = walk(130), pd.bdate_range("2020-01-01", periods=130)
    write_prices(prices[:120])
    run = run_spec({"forecaster": "naive"}, backtest={"horizon": 1, "refit": 5})
    write_prices(prices)
    said = [" ".join(run.forecast(as_of=dates[119 + age].date(), dry_run=True).notices) for age in (4, 5)]
    assert ["every 5 periods" in notices for notices in said] == [False, True]
