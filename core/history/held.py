"""A history in which some inputs have brought no surprise since an instant. It tells a forecast's causes apart."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from freight.core.history.curve import Curve
from freight.core.history.history import History
from freight.core.history.market import Market
from freight.core.history.series import Series


def held_series(series: Series, instant: np.datetime64, expected: Collection[float] = ()) -> Series:
    """Its later periods take the values that were expected then, and beyond those repeat the last.

    One that is known ahead announces nothing more.
    """
    known = series.as_of(instant)
    if series.ahead or not len(known):
        return known
    path = np.array([known.latest_release[-1], *expected])
    values = np.append(known.first_release, path.take(range(1, 1 + len(series) - len(known)), mode="clip"))
    return replace(known, dates=series.dates, known_at=series.known_at, first_release=values)


def held_curve(history: History, instant: np.datetime64) -> Curve | None:
    """The quotes that stood then are repeated at each later origin."""
    if not history.curve:
        return None
    target, known = history.target, history.curve.as_of(instant)
    origin = len(target.as_of(instant)) - 1
    quotes = Market(known, target).quotes(origin)
    later = slice(origin + 1, None)
    count = len(target.dates[later])
    return Curve(
        known.name,
        np.append(known.dates, target.dates[later].repeat(len(quotes))),
        np.append(known.known_at, target.known_at[later].repeat(len(quotes))),
        np.append(known.first_months, np.array([contract.first_month for contract in quotes] * count, "datetime64[M]")),
        np.append(known.months, np.array([contract.months for contract in quotes] * count, np.int64)),
        np.append(known.values, [quote.value for quote in quotes.values()] * count),
    )
