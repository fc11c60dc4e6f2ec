"""Finds the steps in a series that no market makes, and shows a model the series without them.

Whether a step is a leap depends only on the values up to it, so a backtest may use the answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from freight.core.contract.views import Flags, Floats, Ints

LEAST_FACTOR = 1.8  # Real freight indices have moved by a factor of 1.7 in one period.
SHIFT_FACTOR = 4  # Up to this, a new level may be a new contract or a new tariff.
SURE_FACTOR = 7  # A slipped decimal is a factor of 10, give or take that period's real move.
LONGEST_SPIKE = 5  # periods
FIRST_MOVES = 12  # The first moves have no past to be judged by, so they are judged by each other.

# A value of zero; another factor that no market explains; a smaller one, which might; a plunge through zero; a hole.
Kind = Literal["zero", "factor", "shift", "sign", "hole"]


@dataclass(frozen=True)
class Leap:
    row: int  # of the first value after the step
    kind: Kind
    back: int | None = None  # the row at which the series is back at its old level, if the leap was a spike

    def within(self, rows: int) -> "Leap":
        """As it looks in so many rows, which may not yet show the way back."""
        return self if self.back is None or self.back < rows else Leap(self.row, self.kind)


def find_leaps(values: Floats) -> list[Leap]:
    """A leap changes the value by a larger factor, and by a larger amount, than the series' recent moves explain."""
    factors, amounts = _factors(values[:-1], values[1:]), np.abs(np.diff(values))
    turned = values[:-1] * values[1:] < 0
    if not ((factors > LEAST_FACTOR) | turned).any():
        return []
    usual_factor, usual_amount = _recent(np.where(turned, 1e9, factors), 250, 0.9), _recent(amounts, 250, 0.9)
    recent_amount = _recent(amounts, 20, 0.5)
    # Near zero, large factors are everyday moves, and only an amount far beyond the usual ones can tell.
    often_near_zero = usual_factor > 1.5
    lowest_of_five = pd.Series(values[:-1]).rolling(5, min_periods=1).min()
    clear_of_zero = lowest_of_five.to_numpy() > np.where(often_near_zero, 5, 2) * recent_amount
    amount_limit = np.where(clear_of_zero, 3 * recent_amount, np.where(often_near_zero, 20, 5) * usual_amount)
    factor_limit = np.where(turned, SURE_FACTOR, (usual_factor**7).clip(LEAST_FACTOR, SURE_FACTOR))
    odd = (factors > factor_limit) & (amounts > amount_limit)
    odd |= (values[1:] == 0) & (values[:-1] > 0) & ~often_near_zero
    plunged = turned & (amounts > np.maximum(amount_limit, 15 * np.where(clear_of_zero, recent_amount, usual_amount)))

    leaps: list[Leap] = []
    rows = (1 + np.flatnonzero(odd | plunged)).tolist()
    for row, next_row in pairwise([*rows, len(values)]):
        if not (leaps and leaps[-1].back == row):
            kind = _kind(values[row], factors[row - 1]) if odd[row - 1] else "sign"
            leaps.append(Leap(row, kind, _back_at(values[: next_row + 1], row)))
    return leaps


def leaping_revisions(values: Floats, rows: Ints, old: Floats, new: Floats, factor: float) -> Flags:
    """Whether each revision of these rows changes sign or exceeds the factor, and is far beyond the recent moves."""
    usual = _recent(np.abs(np.diff(values)), 250, 0.9)[np.maximum(rows - 1, 0)]
    leaping: Flags = ((_factors(old, new) > factor) | (old * new < 0)) & (np.abs(new - old) > 5 * usual)
    return leaping


def without_leaps(values: Floats, leaps: Sequence[Leap]) -> Floats:
    """The values as a model is shown them at the last one, which keeps its own level.

    A spike that is over is replaced by the value before it. Before any other leap, the values are moved to meet the
    one after it, as a futures series is adjusted at its roll.
    """
    shown = values.copy()
    for leap in leaps:
        before, after = shown[leap.row - 1], values[leap.row]
        if leap.back:
            shown[leap.row : leap.back] = before
        elif before > 0 and after > 0:
            shown[: leap.row] *= after / before
        else:
            shown[: leap.row] += after - before
    return shown


def _kind(value: float, factor: float) -> Kind:
    if value == 0:
        return "zero"
    return "shift" if factor < SHIFT_FACTOR else "factor"


def _back_at(values: Floats, row: int) -> int | None:
    """The first of the next rows that lies nearer to the old level than to the new."""
    old, new, later = values[row - 1], values[row], values[row + 1 : row + 1 + LONGEST_SPIKE]
    if old * new > 0:
        back = _factors(later, np.array(old)) ** 2 < _factors(later, np.array(new))
    else:
        back = 2 * np.abs(later - old) < np.abs(later - new)
    return row + 1 + int(back.argmax()) if back.any() else None


def _factors(first: Floats, second: Floats) -> Floats:
    """The larger size over the smaller. Beside a zero it is very large, and from zero to zero too."""
    smaller, larger = np.minimum(np.abs(first), np.abs(second)), np.maximum(np.abs(first), np.abs(second))
    factors: Floats = np.divide(larger, smaller, out=np.full(larger.shape, 1e9), where=smaller > 1e-9 * larger)
    return factors


def _recent(moves: Floats, length: int, share: float) -> Floats:
    """For each move, the size that this share of the moves before it stayed within."""
    sizes = pd.Series(moves).rolling(length, min_periods=1).quantile(share, interpolation="lower").to_numpy()
    return sizes[np.maximum(np.arange(len(moves)) - 1, min(FIRST_MOVES, len(moves)) - 1)]
