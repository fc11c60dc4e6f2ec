from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from markets import forecasts_of, run_spec, walk, write_prices
from scipy.signal import lfilter

from freight.core import Examples, Frequency, Window
from freight.plugins.forecasters.auto.features import _chinese_new_years
from freight.plugins.forecasters.auto.forecaster import Auto

DATES = {"daily": "B", "weekly": "W", "monthly": "ME", "quarterly": "QE"}


class Market:
    """Simulated windows, as the engine would cut them. `curves` is (periods, steps)."""

    def __init__(self, values, frequency="daily", curves=None, **signals):
        self.values, self.frequency, self.curves = values, Frequency(frequency), curves
        self.signals = signals | ({} if curves is None else {"quote_change": np.zeros(len(values))})
        self.dates = pd.date_range(
            "1980", periods=len(values) + (500 if frequency == "daily" else 30), freq=DATES[frequency]
        ).to_numpy("datetime64[D]")

    def window(self, origin, steps, periods=251):
        rows = slice(max(0, origin + 1 - periods), origin + 1)
        signals, values = {name: signal[rows] for name, signal in self.signals.items()}, self.values[rows]
        future = self.dates[origin + 1 :][:steps]
        window = Window(self.dates[rows], values, {"all": values[:, None]}, signals, future, frequency=self.frequency)
        if self.curves is None:
            return window
        return replace(window, ahead={"curve": self.curves[origin, :steps]}, year_curve=self.curves[origin, :250])

    def examples(self, origin, steps=1, without=()):
        rows = np.setdiff1d(np.arange(1, origin), without)
        windows, span = [self.window(row, steps) for row in rows], self.window(origin, steps, origin + 1)
        return Examples(windows, self.values[rows + 1, None], span, 0, self.dates[rows + 1])

    def u(self, origin, steps):
        """Of a fit at that origin, over the later ones, against the last value."""
        predict, rows = (
            Auto().bind_explained(Auto().fit(self.examples(origin))),
            range(origin, len(self.values) - steps),
        )
        actual = np.array([self.values[row + 1 :][:steps] for row in rows])
        theirs = self.values[rows, None]
        return np.linalg.norm(actual - [predict(self.window(row, steps))[0] for row in rows]) / np.linalg.norm(
            actual - theirs
        )


def with_momentum(periods, seed=0):
    return 100 * np.exp(lfilter([1], [1, -0.7], np.random.default_rng(seed).normal(0, 0.005, periods)).cumsum())


def ramps(values, steps=500):
    """A curve that expects a rise of a tenth in 250 steps."""
    return values[:, None] * (1 + np.arange(1, steps + 1) / 2500)


@pytest.mark.parametrize("seed", range(5))
def test_on_a_random_walk_it_stays_with_the_naive_forecast(seed):
    assert Market(walk(1500, seed)).u(900, 14) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("shift", [5000, 0], ids=["positive", "signed"])
@pytest.mark.parametrize("seed", range(2))
def test_it_finds_a_leading_signal_and_loses_next_to_nothing_to_a_useless_one(seed, shift):
    leading, useless, noise = np.random.default_rng(seed).normal(size=(3, 1000))
    values = shift + (np.roll(leading, 2) + noise).cumsum()
    # At best it would remove half of the variance, which gives 0.71.
    assert 0.65 < Market(values, mood=leading).u(600, 2) < 0.77
    assert Market(values, mood=useless).u(600, 2) <= 1.01 * Market(values).u(600, 2)


@pytest.mark.parametrize(
    ("frequency", "year", "steps"), [("daily", 261, 60), ("weekly", 52, 26), ("monthly", 12, 18), ("quarterly", 4, 2)]
)
def test_it_finds_a_yearly_season(frequency, year, steps):
    periods = np.arange(14 * year)
    noise = np.random.default_rng(0).normal(0, 2 / np.sqrt(year), len(periods)).cumsum()
    assert Market(100 + 10 * np.sin(2 * np.pi * periods / year) + noise, frequency).u(11 * year, steps) < 0.5


@pytest.mark.parametrize("has_curve", [False, True])
def test_a_step_is_the_same_however_many_are_asked_for_and_the_path_has_no_jump(has_curve):
    values = with_momentum(400)
    market, paths = Market(values, curves=ramps(values) if has_curve else None), []
    for steps in (14, 66, 500):
        paths.append(Auto().predict(Auto().fit(market.examples(399, steps)), market.window(399, steps)))
        np.testing.assert_allclose(paths[-1][:14], paths[0], rtol=1e-9)
    np.testing.assert_allclose(paths[2][:66], paths[1], rtol=1e-9)
    assert np.abs(np.diff(paths[2][13:])).max() < np.abs(np.diff(values)).mean()


def test_far_out_it_is_the_curve_and_without_one_it_stays_near_the_last_value():
    values = with_momentum(300)
    quoted, alone = Market(values, curves=ramps(values)), Market(values)
    far = [
        Auto().predict(Auto().fit(market.examples(299)), market.window(299, 500))[200:] for market in (quoted, alone)
    ]
    np.testing.assert_allclose(far[0], ramps(values)[299, 200:], rtol=1e-3)
    np.testing.assert_allclose(far[1], values[-1], rtol=np.log(values[50:] / values[:-50]).std())


def test_a_tariff_that_the_curve_has_priced_is_not_added_again():
    level, tariff = 1000 + walk(800), np.arange(800) // 40 % 2
    priced = (1 + 0.1 * tariff) * (1 + 0.3 * np.sin(np.arange(800) / 25))  # The market foresees a cycle too.
    curves = np.array([level[row] * priced[row + 1 :][:250] for row in range(500)])
    market = Market(level * priced, curves=curves, tariff=tariff.astype(float))
    cut = market.window

    def window(origin, steps, periods=251):
        known = cut(origin, steps, periods)
        return replace(known, ahead={**known.ahead, "tariff": tariff[origin + 1 :][:steps]})

    market.window = window
    forecast = Auto().predict(Auto().fit(market.examples(499)), window(499, 120))
    np.testing.assert_allclose(forecast[60:], curves[499, 60:120], rtol=0.02)


def test_a_curve_that_has_been_far_off_is_left():
    values = walk(700)
    market = Market(
        values, curves=values[:, None] * np.random.default_rng(1).uniform(0.7, 1.3, (700, 1)) * np.ones(250)
    )
    assert market.u(500, 40) == pytest.approx(1, abs=0.03)


def test_a_move_that_the_examples_leave_out_is_not_learned():
    values, fits = with_momentum(400), []
    for leap in (0, 1000):  # Windows across it are left out too, so that only the longer changes could show it.
        market = Market(np.append(values[:100], values[100:] + leap) - 200)
        examples = replace(market.examples(399, without=range(99, 351)), span=Market(values - 200).window(399, 1, 400))
        fits.append(Auto().predict(Auto().fit(examples), Market(values - 200).window(399, 100)))
    np.testing.assert_allclose(*fits, rtol=1e-6)


def test_a_series_that_is_rebased_after_the_fit_gets_the_same_forecast_in_its_new_unit():
    market = Market(100 * np.exp(lfilter([1], [1, -0.98], np.random.default_rng(0).normal(0, 0.02, 900))))
    state = Auto().fit(market.examples(800))
    before, after = (Auto().predict(state, Market(unit * market.values).window(850, 14)) for unit in (1, 10))
    assert np.abs(before / market.values[850] - 1).max() > 0.001
    np.testing.assert_allclose(after, 10 * before)


def test_a_series_that_turns_negative_after_the_fit_keeps_its_momentum():
    values = with_momentum(700)
    values[500:] -= values[500:].mean()
    market = Market(values)
    predict = Auto().bind_explained(Auto().fit(market.examples(499)))
    moves = [predict(market.window(row, 1))[0][0] - values[row] for row in range(560, 699)]
    assert np.polyfit(np.diff(values)[559:698], moves, 1)[0] == pytest.approx(0.7, abs=0.2)


@pytest.mark.parametrize("value", [0.0, 7.0])
def test_a_series_that_never_moves_stays_where_it_is(value):
    market = Market(np.full(200, value), mood=np.ones(200))
    assert list(Auto().predict(Auto().fit(market.examples(199)), market.window(199, 3))) == [value] * 3


def test_its_parts_add_up_to_its_move_and_name_the_signal():
    leading = np.random.default_rng(0).normal(size=400)
    write_prices(100 + np.roll(leading, 1).cumsum())
    write_prices(leading, "mood.csv")
    result = run_spec(data={"covariates": {"mood": "mood.csv"}}, backtest={"horizon": 5, "test": 0.4})
    parts = result.parts.set_index(["origin", "step"]).sum(axis=1).unstack()
    moves = forecasts_of(result) - forecasts_of(result, "naive")
    np.testing.assert_allclose(parts.loc[moves.index], moves, atol=1e-9)
    assert "mood" in result.parts.iloc[:, 2:].abs().sum().idxmax()


def test_chinese_new_year_falls_on_its_known_days():
    days = set(_chinese_new_years().astype("datetime64[D]").astype(str))
    assert {"2007-02-18", "2020-01-25", "2024-02-10"} <= days
    assert len(days) == 150


def test_a_covariate_that_begins_late_costs_none_of_the_earlier_history():
    values = 100 + 10 * np.sin(2 * np.pi * np.arange(400) / 52) + walk(400)
    late = np.append(np.full(280, np.nan), walk(120, seed=1))
    assert Market(values, "weekly", late=late).u(320, 3) <= 1.01 * Market(values, "weekly").u(320, 3)


def test_a_curve_that_began_a_few_days_before_the_fit_is_not_learned_by_heart():
    values, noise = with_momentum(900, seed=1), np.random.default_rng(1).normal(0, 0.0005, (900, 250))
    curves = values[:, None] * np.exp(lfilter([1], [1, -0.9], noise, axis=0).cumsum(axis=1))
    unseen, late = (np.where(np.arange(900)[:, None] < first, np.nan, curves) for first in (700, 690))
    assert Market(values, curves=late).u(700, 14) <= 1.02 * Market(values, curves=unseen).u(700, 14)
