import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space

from freight.core import Frequency
from freight.core.history.contracts import Contract
from freight.core.history.curve import Curve
from freight.core.history.cutoff import Cutoff
from freight.core.history.market import Market
from freight.core.history.series import Series


def market_of(quotes, end="2021-03-10", values=100.0):
    """`quotes` are (trade date, contract, price)."""
    days = pd.bdate_range("2021-01-01", end).to_numpy("datetime64[D]")
    dates, contracts = (
        np.array([quote[0] for quote in quotes], "datetime64[D]"),
        [Contract.named(quote[1]) for quote in quotes],
    )
    months = (np.array([getattr(contract, name) for contract in contracts]) for name in ("first_month", "months"))
    curve = Curve("curve.csv", dates, Cutoff().on(dates), *months, np.array([quote[2] for quote in quotes], float))
    return Market(curve, Series.of("prices.csv", Frequency.DAILY, days, np.full(len(days), values)))


def path_by_date(market, steps=250):
    days = pd.bdate_range(pd.Timestamp(market.target.dates[-1]), periods=steps + 1)[1:]
    return pd.Series(market.path(len(market.target) - 1, steps), days)


@pytest.mark.parametrize("seed", range(5))
def test_the_paths_averages_are_the_quotes_and_no_such_path_is_smoother(seed):
    prices = np.random.default_rng(seed).uniform(70, 140, 3)
    path = path_by_date(
        market_of([("2021-03-10", *quote) for quote in zip(("2021-04", "2021-05", "2021-Q3"), prices, strict=True)])
    )
    inside = [path.index.month == 4, path.index.month == 5, path.index.quarter == 3]
    assert [path[days].resample("MS").mean().mean() for days in inside] == pytest.approx(prices)
    weights = np.array(inside) / path.groupby(path.index.month).transform("size").to_numpy()
    # At the least sum of squared steps, no change that keeps the averages has a slope.
    steps = np.diff(path, prepend=100)
    np.testing.assert_allclose(steps @ np.diff(null_space(weights), axis=0, prepend=0), 0, atol=1e-8)


def test_the_published_days_are_taken_out_of_the_current_months_quote():
    # March 2021 has 23 weekdays, and 8 of them were 100. A quote of 115 leaves (23 × 115 − 800) / 15 = 123.
    assert path_by_date(market_of([("2021-03-10", "2021-03", 115)]))[:"2021-03"].mean() == pytest.approx(123, abs=0.05)


def test_on_a_months_last_days_its_quote_moves_the_path_little():
    # Taken at its word, a quote that is 1 too high would put the last day 23 too high.
    assert 100 < path_by_date(market_of([("2021-03-30", "2021-03", 101)], end="2021-03-30")).iloc[0] < 105


def test_months_outweigh_the_quarter_that_they_cover_and_fill_in_one_that_they_do_not():
    months = [("2021-03-10", f"2021-0{month}", 110) for month in (4, 5, 6)]
    quarter = [("2021-03-10", "2021-Q2", 120)]
    assert path_by_date(market_of(months + quarter))["2021-06":"2021-06"].mean() == pytest.approx(110)
    assert path_by_date(market_of(months[:2] + quarter))["2021-06":"2021-06"].mean() == pytest.approx(3 * 120 - 220)


def test_a_quote_stands_through_a_closure_and_then_goes_stale():
    assert path_by_date(market_of([("2021-03-01", "2021-04", 120)]))["2021-04":"2021-04"].mean() == pytest.approx(120)
    assert path_by_date(market_of([("2021-02-25", "2021-04", 120)])).isna().all()
    assert path_by_date(market_of([("2021-03-11", "2021-04", 120)])).isna().all()


def test_a_roll_is_no_change_in_the_quotes():
    quotes = [("2021-02-25", "2021-03", 90), ("2021-02-26", "2021-03", 110), ("2021-02-26", "2021-04", 200)]
    quotes += [("2021-03-01", "2021-03", 50), ("2021-03-01", "2021-04", 200)]
    market = market_of(quotes, end="2021-03-01")
    assert list(market.changes(len(market.target) - 3)) == pytest.approx([0, 20 / 100, 0])
