import numpy as np
import pandas as pd
import pytest
from markets import BDI_SYSTEM, IRON_ORE_SYSTEM, forecasts_of, run_spec, walk, write_news, write_prices

KEEN = {**BDI_SYSTEM, "fusion": "direct", "forecaster": "ar"}  # It is quick to use a leak.
SYSTEMS = pytest.mark.parametrize("model", [BDI_SYSTEM, IRON_ORE_SYSTEM], ids=["bdi", "iron-ore"])


def test_naive_error_on_a_ramp_equals_the_step():
    write_prices(np.arange(100.0, 200.0))
    naive = run_spec(backtest={"horizon": 5}).metrics.query("model == 'naive'")
    assert list(naive["rmse"]) == list(naive["mae"]) == [1, 2, 3, 4, 5, 3]


@pytest.mark.parametrize(
    ("backtest", "first", "count"),
    [
        ({"horizon": 3}, 79, 18),
        ({"horizon": 1, "test": 0.55}, 44, 55),  # In floating point, (1 - 0.55) * 100 is below 45.
        ({"horizon": 3, "start": "2020-03-07"}, 48, 49),  # a Saturday
    ],
)
def test_origins_run_from_the_start_to_the_last_with_all_its_targets(backtest, first, count):
    dates = write_prices(walk(100))
    result = run_spec(backtest=backtest)
    for model in ("spec", "naive", "ar"):
        assert list(forecasts_of(result, model).index) == list(dates[first : first + count])


@SYSTEMS
def test_changing_the_future_leaves_past_forecasts_alone(model):
    prices, backtest = walk(), {"horizon": 3, "refit": 25}
    dates = write_prices(prices)
    news = write_news(dates)
    write_prices(walk(seed=5), "fuel.csv")
    data = {"covariates": {"fuel": "fuel.csv"}}
    before = run_spec(model, data, backtest=backtest)

    origin = dates[187]  # a Friday, after the second fit
    write_prices(np.where(dates > origin, prices[::-1] * 3, prices))
    write_prices(np.where(dates > origin, 70, walk(seed=5)), "fuel.csv")
    later = pd.DataFrame({"date": pd.date_range(origin, dates[-1])[1:].repeat(5), "text": "Rates soar"})
    pd.concat([news[news["date"] <= origin], later]).to_csv("news.csv", index=False)
    after = run_spec(model, data, backtest=backtest)

    for name in ("spec", "ar"):
        old, new = forecasts_of(before, name), forecasts_of(after, name)
        assert old[:origin].equals(new[:origin])
        assert (old[dates[188] :] != new[dates[188] :]).all(axis=None)


@pytest.mark.parametrize(
    "model", [BDI_SYSTEM, IRON_ORE_SYSTEM, KEEN, {**KEEN, "forecaster": "auto"}], ids=["bdi", "iron-ore", "ar", "auto"]
)
def test_no_pipeline_beats_naive_on_random_walks(model):
    assert u_on_random_walks(model).min() > 0.98


def test_a_leak_would_show_on_those_walks():
    assert u_on_random_walks(KEEN, hindsight="decompose")["spec"] < 0.9


def u_on_random_walks(model, **backtest):
    scores = []
    for seed in range(3):
        write_news(write_prices(walk(400, seed)), seed=seed)
        scores.append(run_spec(model, backtest={"horizon": 3, "test": 0.5, **backtest}).metrics.query("step == 'mean'"))
    return pd.concat(scores).groupby("model")["u"].mean()


def test_the_same_seed_gives_the_same_forecasts_and_another_does_not():
    write_news(write_prices(walk()))
    first, again, other = (forecasts_of(run_spec(BDI_SYSTEM, seed=seed)) for seed in (1, 1, 2))
    assert first.equals(again)
    assert (first != other).all(axis=None)


@SYSTEMS
@pytest.mark.parametrize("prices", [walk() - 100, np.zeros(200), np.full(200, 7.5)], ids=["signed", "zero", "flat"])
def test_negative_zero_and_constant_prices_work(model, prices):
    write_news(write_prices(prices))
    result = run_spec(model)
    assert np.isfinite(result.forecasts["forecast"]).all()
    assert result.metrics["mape"].isna().all() == (prices[160:] <= 0).any()
    assert result.metrics["u"].isna().all() == (np.ptp(prices) == 0)


def test_a_first_negative_price_after_the_fit_works():
    prices = walk()
    prices[180] = -37
    target = {"path": "prices.csv", "accept": str(write_prices(prices)[180].date())}
    assert run_spec(None, {"target": target}).forecasts["forecast"].abs().max() < 200


@pytest.mark.parametrize(("frequency", "horizon"), [("B", 14), ("D", 14), ("W-FRI", 8), ("MS", 3), ("ME", 3)])
def test_the_next_dates_continue_the_series(frequency, horizon):
    first = write_prices(walk(120), frequency=frequency)[0]
    expected = pd.date_range(first, periods=120 + horizon, freq=frequency)[120:]
    assert list(run_spec(backtest={}).next["date"]) == list(expected)
