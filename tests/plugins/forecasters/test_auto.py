import numpy as np
import pandas as pd
import pytest
from markets import forecasts_of, run_spec, walk, write_prices

from freight.plugins.forecasters.auto.features import _chinese_new_years

BACKTEST = {"horizon": 5, "test": 0.4}


def u_of(result):
    return result.metrics.query("step == 'mean'")["u"].iloc[0]


@pytest.mark.parametrize("seed", range(5))
def test_on_a_random_walk_it_stays_with_the_naive_forecast(seed):
    write_prices(walk(1500, seed))
    assert 0.99 < u_of(run_spec(backtest={"test": 0.4, "refit": 250})) <= 1.02


@pytest.mark.parametrize("shift", [5000, 0], ids=["positive", "signed"])
@pytest.mark.parametrize("seed", range(2))
def test_it_finds_a_leading_signal_and_loses_next_to_nothing_to_a_useless_one(seed, shift):
    leading, useless, noise = np.random.default_rng(seed).normal(size=(3, 1000))
    dates = write_prices(shift + (np.roll(leading, 2) + noise).cumsum())
    scores = {}
    for name, signal in (("leading", leading), ("useless", useless)):
        pd.DataFrame({"date": dates, "score": np.tanh(signal / 3)}).to_csv("scores.csv", index=False)
        news = {"news": {"path": "scores.csv", "score": "score"}}
        scores[name] = u_of(run_spec({"aggregators": "csi"}, news, backtest={"horizon": 2, "test": 0.4}))
    # At best it would remove half of the variance, which gives 0.71.
    assert 0.65 < scores["leading"] < 0.8
    assert scores["useless"] <= 1.01 * u_of(run_spec(backtest={"horizon": 2, "test": 0.4}))


@pytest.mark.parametrize(("frequency", "year"), [("B", 261), ("W", 52), ("MS", 12)])
def test_it_finds_a_yearly_season(frequency, year):
    periods = np.arange(12 * year)
    noise = np.random.default_rng(0).normal(0, 3 / np.sqrt(year), len(periods)).cumsum()
    write_prices(100 + 10 * np.sin(2 * np.pi * periods / year) + noise, frequency=frequency)
    assert u_of(run_spec(backtest={})) < 0.5


def test_its_parts_add_up_to_its_move_and_name_the_signal():
    leading = np.random.default_rng(0).normal(size=400)
    write_prices(100 + np.roll(leading, 1).cumsum())
    write_prices(leading, "mood.csv")
    result = run_spec(data={"covariates": {"mood": "mood.csv"}}, backtest=BACKTEST)
    parts = result.parts.set_index(["origin", "step"]).sum(axis=1).unstack()
    moves = forecasts_of(result) - forecasts_of(result, "naive")
    np.testing.assert_allclose(parts.loc[moves.index], moves, atol=1e-9)
    assert "mood" in result.parts.iloc[:, 2:].abs().sum().idxmax()


def test_chinese_new_year_falls_on_its_known_days():
    days = set(_chinese_new_years().astype("datetime64[D]").astype(str))
    assert {"2007-02-18", "2020-01-25", "2024-02-10"} <= days
    assert len(days) == 150


def test_a_covariate_that_begins_late_costs_none_of_the_earlier_history():
    periods = np.arange(400)
    dates = write_prices(100 + 10 * np.sin(2 * np.pi * periods / 52) + walk(400), frequency="W")
    write_prices(walk(120, seed=1), "late.csv", start=dates[280], frequency="W")
    assert u_of(run_spec(data={"covariates": {"late": "late.csv"}})) <= 1.01 * u_of(run_spec())
