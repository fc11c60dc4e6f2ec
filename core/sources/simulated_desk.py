"""A simulated desk: three ship classes, forward quotes that truly lag their spot prices, and an index of them."""

from calendar import month_abbr

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from freight.core.contract.frequency import MONTH
from freight.core.contract.views import Floats

# By class: its usual rate in dollars a day, the size of its daily shocks, and its weight in the index.
CLASSES = {"large": (20_000, 0.008, 0.04), "medium": (14_000, 0.005, 0.03), "small": (11_000, 0.004, 0.03)}
MOMENTUM, PERSISTENCE = 0.8, 0.98  # the shares of a day's move, and of the distance from the usual rate, that last
CATCHING_UP = 0.1  # the share of what the market has not yet priced in that it takes up each day
AHEAD = 200  # weekdays that reach the end of the furthest contract


def simulate_desk(
    periods: int = 1100, catching_up: float = CATCHING_UP, seed: int = 0
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Spot prices on weekdays with the index `basket`, and by class the quotes as a broker lists them.

    With `catching_up` at 1, each quote is the true expectation of its contract's average.
    """
    random = np.random.default_rng(seed)
    days = pd.bdate_range(pd.bdate_range(end="2024-12-13", periods=periods)[0], periods=periods + AHEAD)
    response = lfilter([1], np.poly([MOMENTUM, PERSISTENCE]), np.eye(1, len(days))[0])  # of the log price to a shock
    common = random.normal(size=periods)
    spot, curves = pd.DataFrame({"date": days[:periods]}), {}
    for name, (usual, size, _) in CLASSES.items():
        shocks = size * (0.7 * common + np.sqrt(1 - 0.7**2) * random.normal(size=periods))
        prices = np.round(usual * np.exp(np.convolve(shocks, response)[:periods]))
        expected, logs = np.empty((periods, AHEAD)), np.zeros(len(days))  # by origin and step; by day
        priced_in = logs.copy()
        variances = size**2 * np.cumsum(response[:AHEAD] ** 2)
        for origin, shock in enumerate(shocks):
            logs[origin:] += shock * response[: len(days) - origin]
            priced_in += catching_up * (logs - priced_in)
            expected[origin] = usual * np.exp(priced_in[origin + 1 : origin + 1 + AHEAD] + variances / 2)
        spot[name], curves[name] = prices.astype(int), _quotes(days, prices, expected)
    offset = np.where(np.arange(periods) < periods // 2, 0, 90)  # as when an index changes a reference ship
    spot["basket"] = np.round(offset + sum(weight * spot[name] for name, (*_, weight) in CLASSES.items()), 1)
    return spot, curves


def simulate_view(quotes: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """A desk's view without skill: each Monday, the quotes of a curve with an error of 4%, to the nearest 50."""
    mondays = quotes[pd.to_datetime(quotes["date"]).dt.day_of_week == 0]
    views = mondays["price"] * np.random.default_rng(seed).normal(1, 0.04, len(mondays))
    return mondays[["date", "contract"]].assign(view=50 * (views / 50).round().astype(int))


def _quotes(days: pd.DatetimeIndex, prices: Floats, expected: Floats) -> pd.DataFrame:
    """Three months and two quarters each day. A contract's average counts the days that are already published."""
    months = days.to_numpy().astype("datetime64[M]")
    rows = []
    for origin, day in enumerate(days[: len(prices)]):
        path, month = np.append(prices[: origin + 1], expected[origin]), months[origin]
        quarter = month - (day.month - 1) % 3 * MONTH
        for current, length, ahead in ((month, 1, 0), (month, 1, 1), (month, 1, 2), (quarter, 3, 1), (quarter, 3, 2)):
            first = current + ahead * length * MONTH
            start, stop = months.searchsorted([first, first + length * MONTH])
            begins = first.item()
            named = f"{month_abbr[begins.month]}-" if length == 1 else f"Q{begins.month // 3 + 1} "
            rows.append((day, f"{named}{begins:%y}", round(path[start:stop].mean())))
    return pd.DataFrame(rows, columns=["date", "contract", "price"])
