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
from freight.core.history.series import Series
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
    """Among the quotes that were traded after that day. Where one jumps back from a wrong one, that one is named."""
    oldest = min(np.unique(curve.dates[curve.dates <= since])[-USUAL_DAYS - 1 :], default=since)
    quotes = pd.DataFrame({key: own for key, own in vars(curve).items() if key != "name"})
    # A quarter or a year that has begun is quoted in several ways, and leaps when one of its months ends.
    quotes = quotes[
        (quotes["dates"] >= oldest) & ((quotes["months"] == 1) | (quotes["first_months"] > quotes["dates"]))
    ]
    if not (quotes["dates"] > since).any():
        return []
    wide = quotes.pivot(index="dates", columns=["first_months", "months"], values="values")
    before, days = wide.ffill(limit=2).shift(), wide.index.to_numpy("datetime64[D]")
    jumps = _moves_alone(wide, before, target) & ~np.isin(days, np.array(accepted, "datetime64[D]"))[:, np.newaxis]
    found = []
    for jumped, column in np.argwhere(jumps & (days > since)[:, np.newaxis]):
        row, (month, months) = jumped - jumps[jumped - 1, column], wide.columns[column]
        reason = (
            f"for {Contract(np.datetime64(month, 'M'), months)}, after {before.to_numpy()[row, column]:,.10g}, "
            "although no other price has moved nearly as far"
        )
        found.append(Suspect(days[row].item(), wide.to_numpy()[row, column], reason))
    return found


def _moves_alone(wide: pd.DataFrame, before: pd.DataFrame, target: Series) -> Flags:
    """The tables have a row for each trade date, and a column for each contract."""
    moves, days = (wide - before).abs(), wide.index.to_numpy("datetime64[D]")
    of_another = np.sort(np.pad(moves.fillna(0), ((0, 0), (2, 0))))[:, -2]
    spot = target.values[(target.dates.searchsorted(days, side="right") - 1).clip(0)]
    # Only a part of a slower target's move fell between two trade dates.
    share = (np.diff(days, prepend=days[:1]).astype(int) / target.frequency.rules.gaps[0]).clip(max=1)
    that_day = np.maximum(of_another, share * np.abs(np.diff(spot, prepend=spot[:1])))[:, np.newaxis]
    usual = moves.rolling(USUAL_DAYS, min_periods=1).mean().shift()
    return np.asarray((moves > SHARE * before.abs()) & (moves > QUOTE_MOVES * np.maximum(usual, that_day)))
