"""Holes and accepted wild values."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from markets import forecasts_of, run_spec, walk, write_prices, write_spec
from scipy.signal import lfilter
from strangers import Spy

from freight import InputError, ablate

ROWS = np.arange(500)
DATES = pd.bdate_range("2020-01-01", periods=500)
PRICES = 1000 * np.exp(lfilter([1], [1, -0.7], np.random.default_rng(0).normal(0, 0.004, 500)).cumsum())
BOUNDS = ["forecast", "lower_80", "upper_80", "lower_95", "upper_95"]


def moves(run):
    """The next forecast and its bounds, in percent of the last value."""
    return 100 * (run.next[BOUNDS].to_numpy() / run.series["target"].iloc[-1] - 1)


@cache
def clean_moves(forecaster):
    write_prices(PRICES)
    return moves(run_spec({"forecaster": forecaster}))


@pytest.mark.parametrize("forecaster", ["auto", "arima"])
@pytest.mark.parametrize(
    ("first", "last", "factor"), [(200, 200, 100), (490, 491, 0), (470, 470, -0.4), (200, 500, 15), (480, 500, 0.01)]
)
@pytest.mark.slow
def test_an_accepted_wild_value_spoils_neither_the_fit_nor_the_intervals(forecaster, first, last, factor):
    clean = clean_moves(forecaster)
    write_prices(PRICES * np.where((first <= ROWS) & (last >= ROWS), factor, 1))
    wild = run_spec({"forecaster": forecaster}, {"target": {"path": "prices.csv", "accept": [DATES[first].date()]}})
    np.testing.assert_allclose(moves(wild), clean, atol=0.15 * np.abs(clean).max())


def test_an_accepted_wild_value_does_not_silence_a_covariate():
    write_prices(walk(500))
    lead = 50 + 1000 * np.diff(np.log(walk(501)))
    lead = (lead + 500) * np.where(ROWS == 200, 100, 1)
    write_prices(lead, "lead.csv")
    run = run_spec({"forecaster": "ar"}, {"covariates": {"lead": {"path": "lead.csv", "accept": [DATES[200].date()]}}})
    assert run.metrics["u"][0] < 0.5


def test_no_step_across_a_hole_is_learned_or_scored(offer, notices):
    offer("spy", Spy)
    write_prices(np.where(abs(ROWS - 420) < 30, np.nan, 1000.0 + ROWS))
    run = run_spec({"forecaster": "spy"})
    examples = Spy.fits[-1]
    assert (examples.targets - examples.latest == [1, 2, 3]).all()
    assert max(np.diff(window.target).max() for window in (*examples.windows, examples.span)) < 1.1
    assert list(run.metrics.query("model == 'naive'")["mae"]) == [1, 2, 3, 2]
    assert DATES[450] in forecasts_of(run).index
    assert any(f"no value between {DATES[390].date()} and {DATES[450].date()}" in notice for notice in notices)
    assert ablate(write_spec()).baselines["mae"][0] == 2


def test_a_covariate_is_missing_in_its_hole(notices):
    write_prices(PRICES)
    write_prices(np.where(abs(ROWS - 420) < 40, np.nan, walk(500) * (1 + (ROWS > 420))), "fuel.csv")
    data = {"covariates": {"fuel": "fuel.csv"}}
    fuel = run_spec({}, data).series["fuel"]
    assert list(np.flatnonzero(fuel.isna())) == list(range(396, 460))  # Three weeks are 15 rows.
    assert any("counts as missing" in notice for notice in notices)
    with pytest.raises(InputError, match="cannot forecast without one"):
        run_spec({"forecaster": "ar"}, data)
