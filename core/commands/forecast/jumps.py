"""New values that lie far outside the model's own range, and quotes that move alone, as a mistyped digit does."""

import datetime as dt
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from freight.core.contract.views import Flags, Floats, Ints
from freight.core.engine.paths.distribution import Distribution
from freight.core.evaluation.formatting import decimals_for, number
from freight.core.history.contracts import Contract
from freight.core.history.curve import Curve
from freight.core.history.series import Series, known_by
from freight.core.sources.suspects import Suspect

# A jump misses its forecast by so many half-widths of the 95% interval, and by this share of the value before it.
# Real markets do that about once a year or less. Far beyond that many half-widths, the share does not matter.
WIDTHS, SHARE, SURE_WIDTHS = 3, 0.1, 10
# A quote jumps if it moves by that share, and by so many times its usual move, the target's move that day, and
# that of any other contract.
QUOTE_MOVES, USUAL_DAYS = 4, 20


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


def quote_jumps(curve: Curve, target: Series, since: np.datetime64, accepted: Collection[dt.date]) -> list[Suspect]:
    """Among the quotes that became known after that instant."""
    if (first_new := known_by(curve.known_at, since)) == len(curve.dates):
        return []
    days = np.unique(curve.dates[:first_new])[-USUAL_DAYS - 1 :]
    quotes = pd.DataFrame({key: own for key, own in vars(curve).items() if key != "name"})
    quotes = quotes[quotes["dates"] >= min(days, default=curve.dates[0])]
    wide = quotes.pivot(index="dates", columns=["first_months", "months"], values="values")
    before = wide.ffill(limit=2).shift()
    moves = (wide - before).abs()
    of_another = np.sort(np.pad(moves.fillna(0), ((0, 0), (1, 0))))[:, -2]
    spot = target.values[(target.dates.searchsorted(wide.index.to_numpy("datetime64[D]"), side="right") - 1).clip(0)]
    that_day = np.maximum(of_another, np.abs(np.diff(spot, prepend=spot[0])))
    usual = moves.rolling(USUAL_DAYS, min_periods=1).mean().shift()
    jumps = (moves > SHARE * before.abs()) & (moves > QUOTE_MOVES * np.maximum(usual, that_day[:, np.newaxis]))
    found = []
    for row, column in np.argwhere(jumps):
        if (day := wide.index[row].date()) >= curve.dates[first_new] and day not in accepted:
            month, months = wide.columns[column]
            reason = (
                f"for {Contract(np.datetime64(month, 'M'), months)}, after {before.to_numpy()[row, column]:,.10g}, "
                "although no other price has moved nearly as far"
            )
            found.append(Suspect(day, wide.to_numpy()[row, column], reason))
    return found
