"""New values that lie far outside the model's own range, as a mistyped digit does."""

from typing import Any

import numpy as np

from freight.core.contract.views import Flags, Floats, Ints
from freight.core.engine.paths.distribution import Distribution
from freight.core.evaluation.formatting import decimals_for, number
from freight.core.history.series import Series
from freight.core.sources.suspects import Suspect

# A jump misses its forecast by so many half-widths of the 95% interval, and by this share of the value before it.
# Real markets do that about once a year or less. Far beyond that many half-widths, the share does not matter.
WIDTHS, SHARE, SURE_WIDTHS = 3, 0.1, 10


def is_jump(value: Floats, before: Floats, bounds: Any) -> Flags:
    """`bounds` has the forecast, lower_95 and upper_95 that were made for each value one period before."""
    miss, half_width = np.abs(value - bounds["forecast"]), (bounds["upper_95"] - bounds["lower_95"]) / 2
    large = np.abs(value - before) > SHARE * np.abs(before)
    return np.asarray(miss > half_width * np.where(large, WIDTHS, SURE_WIDTHS))


def first_jump(target: Series, distribution: Distribution, rows: Ints) -> Suspect | None:
    """Among these rows. The distribution ends with the last origin. After a wrong value, the next looks wrong too."""
    rows = rows[(rows > len(target) - len(distribution.points)) & target.scorable(rows - 1, 1)]
    if not len(rows):
        return None
    bounds = {name: own[:, 0] for name, own in distribution.at(rows - 1 - len(target), 1).columns([95]).items()}
    for place in np.flatnonzero(is_jump(target.values[rows], target.values[rows - 1], bounds)):
        row, decimals = rows[place], decimals_for(abs(bounds["upper_95"][place]))
        low, high = (number(bounds[end][place], decimals) for end in ("lower_95", "upper_95"))
        reason = f"after {target.values[row - 1]:,.10g}, which is far outside the model's range of {low} to {high}"
        return Suspect(target.dates[row].item(), float(target.values[row]), reason)
    return None
