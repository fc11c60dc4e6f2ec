"""Judges each move of a series by the series' own usual moves, and shows a model the series without its leaps.

A *jump* is a move that a market makes once in a few years, and a *leap* is one that no model should learn from.
Whether a move is either depends only on the values up to it, so a backtest may use the answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Days, Flags, Floats, Ints

# In usual moves. The largest real spike that we know of, in oil futures in April 2020, is under 11.
JUMP, LEAP, BEYOND_MARKETS = 3, 7, 12
LONE_JUMP = 2  # is enough for a price whose curve would show a real one
# A jump also changes the value by this factor, a leap by the next, and other units by the last.
JUMP_FACTOR, LEAP_FACTOR, UNITS_FACTOR = 1.125, 1.8, 4
WIDEST_USUAL = np.log(7) / LEAP  # so that a slipped decimal mark is a leap in the wildest of markets
STEADY = 20  # A steady price lies so many everyday moves above zero.
WILDEST = 8  # Its usual move is at most so many everyday ones.
LONGEST_SPIKE = 5  # periods
FIRST_MOVES = 12  # The first moves have no past to be judged by, so they are judged by each other.
ENOUGH_MOVES = 60  # to have seen how a series moves, if it is quiet between bursts


@dataclass(frozen=True)
class Leap:
    row: int  # of the first value after the step
    back: int | None = None  # the row at which the series is back at its old level, if the step was a spike

    def within(self, rows: int) -> "Leap":
        """As it looks in so many rows, which may not yet show the way back."""
        return self if self.back is None or self.back < rows else Leap(self.row)


class Jump(NamedTuple):
    row: int
    back: int | None  # as of a leap
    size: float  # in usual moves
    leaps: bool
    impossible: bool  # whether no market has made such a move: to other units, by a stray minus, or a spike beyond all

    @property
    def odd_rows(self) -> range:
        """After a jump from the very first value, that one is the odd one."""
        return range(1) if self.row == 1 and not self.back else range(self.row, self.back or self.row + 1)


class UsualMoves(NamedTuple):
    """Before some of a series' moves: the size that nine in ten of them stayed within. Standing still is no move."""

    amount: Floats
    log_factor: Floats
    everyday_amount: Floats  # the median of the last few
    above_zero: Flags  # whether it is steady, or nine in ten of the values lay a usual move above zero, or of late five

    @classmethod
    def before(cls, moves: Ints, values: Floats) -> "UsualMoves":
        amounts = np.abs(np.diff(values))
        amounts[amounts == 0] = np.nan
        logs = np.where(np.isnan(amounts), np.nan, np.log(_factors(values[:-1], values[1:])))
        recent = partial(_recent, moves)
        (everyday_amount,) = recent(amounts, 20, [0.5])
        steady = recent(values[1:], 20, [0.5])[0] > STEADY * everyday_amount

        def usual(sizes: Floats) -> Floats:
            """A storm raises it within days. Wrong values that make a tenth of a steady price's moves do not."""
            size, everyday = np.fmax(recent(sizes, 250, [0.9, 0.5]), recent(sizes, 20, [0.75, 0.5]))
            return np.asarray(np.where(steady, np.fmin(size, WILDEST * everyday), size))

        amount, log = usual(amounts), usual(logs)
        (low,) = np.maximum(recent(values[1:], 250, [0.1]), recent(values[1:], ENOUGH_MOVES, [0.1]) / 5)
        above_zero = steady | (low > np.nan_to_num(amount))
        # Near zero lie counts and indices that move in bursts, so the largest moves count too, and a short past less.
        seen = moves.clip(FIRST_MOVES, ENOUGH_MOVES) / ENOUGH_MOVES
        amount = np.where(above_zero, amount, np.fmax(amount, recent(amounts, 250, [0.99])[0] / 2) / seen)
        return cls(amount, np.fmin(log, WIDEST_USUAL), np.nan_to_num(everyday_amount), above_zero)

    def sizes(self, before: Floats, after: Floats) -> Floats:
        """Of these moves, in usual moves. On the way to zero an everyday amount is a large factor, and means nothing.

        An amount counts half, since amounts grow with the level and so stray further than factors do.
        """
        amounts = np.abs(after - before)
        by_factor = self.above_zero & (before >= 0) & (amounts > 5 * self.everyday_amount)
        logs = np.where(by_factor, np.log(_factors(before, after)), 0)
        sizes: Floats = np.fmax(amounts / (2 * self.amount), logs / np.maximum(self.log_factor, 1e-12))
        return sizes


def find_jumps(dates: Days, values: Floats, frequency: Frequency, least: float = JUMP) -> list[Jump]:
    before, after = values[:-1], values[1:]
    factors, amounts = _factors(before, after), np.abs(after - before)
    if not len(large := np.flatnonzero((factors > JUMP_FACTOR) | (before * after < 0))):
        return []
    usual = UsualMoves.before(large, values)
    # One large move makes the next likelier. So the way back from a wrong value is not taken for the jump, either.
    stirred = usual._replace(
        amount=np.maximum(usual.amount, np.append(0, amounts)[large] / 2),
        log_factor=np.maximum(usual.log_factor, np.append(0, np.log(factors) * (amounts > 0))[large] / 2),
    )
    # Where values are missing, a move has had longer to grow.
    periods = np.maximum(1, np.abs(np.busday_count(dates[large], dates[large + 1])) * frequency.rules.year / 260)
    before, after, factors = before[large], after[large], factors[large]
    calm_sizes, stirred_sizes = (moves.sizes(before, after) / np.sqrt(periods) for moves in (usual, stirred))
    unsigned_sizes = usual.sizes(np.abs(before), np.abs(after))
    places, jumps = np.flatnonzero(calm_sizes > least), list[Jump]()
    for place, (move, next_move) in zip(places, pairwise([*large[places].tolist(), len(values)]), strict=True):
        back_at, above_zero = (jumps and jumps[-1].back) or -1, usual.above_zero[place]
        size = (calm_sizes if move == back_at else stirred_sizes)[place]
        if size > least and move >= back_at:
            back = _back_at(values[: next_move + 2], move + 1)
            other_units = factors[place] >= UNITS_FACTOR and size > (LEAP if above_zero else BEYOND_MARKETS)
            lone = size > BEYOND_MARKETS and bool(back or (move == 0 and len(values) > 2))
            stray_minus = bool(back and above_zero and after[place] < 0 and unsigned_sizes[place] < JUMP)
            leaps = bool(_leaps(before[place], after[place], size))
            jumps.append(Jump(move + 1, back, size, leaps, other_units or lone or stray_minus))
    return jumps


def leaping_revisions(values: Floats, rows: Ints, old: Floats, new: Floats) -> Flags:
    """Whether each revision of these rows would be a leap, if it were a move."""
    return _leaps(old, new, UsualMoves.before(np.maximum(rows - 1, 0), values).sizes(old, new))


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


def is_back(old: float, new: float, later: Floats) -> Flags:
    """Whether each later value lies much nearer to the old level than to the new."""
    if old * new > 0:
        return _factors(later, np.array(old)) ** 2 < _factors(later, np.array(new))
    return 2 * np.abs(later - old) < np.abs(later - new)


def _leaps(before: Floats, after: Floats, sizes: Floats) -> Flags:
    return (sizes > LEAP) & ((_factors(before, after) > LEAP_FACTOR) | (before * after < 0))


def _back_at(values: Floats, row: int) -> int | None:
    back = is_back(values[row - 1], values[row], values[row + 1 : row + 1 + LONGEST_SPIKE])
    return row + 1 + int(back.argmax()) if back.any() else None


def _factors(first: Floats, second: Floats) -> Floats:
    """The larger size over the smaller. Beside a zero it is very large, and from zero to zero too."""
    smaller, larger = np.minimum(np.abs(first), np.abs(second)), np.maximum(np.abs(first), np.abs(second))
    factors: Floats = np.divide(larger, smaller, out=np.full(larger.shape, 1e9), where=smaller > 1e-9 * larger)
    return factors


def _recent(moves: Ints, sizes: Floats, length: int, shares: Sequence[float]) -> Floats:
    """(shares, moves): the size that each share of so many moves before it stayed within. NaN if there were none."""
    # Of only a few, the two moves of one spike would otherwise be the usual ones.
    within = np.minimum(shares, 0.75 if len(sizes) < FIRST_MOVES else 1)[:, np.newaxis]
    windows = sliding_window_view(np.append(np.full(length, np.nan), sizes), length)
    ordered = windows[np.maximum(moves, min(FIRST_MOVES, len(sizes)))]
    ordered.sort()  # NaN comes last.
    places = within * (length - 1 - np.isnan(ordered).sum(axis=1))
    return np.asarray(ordered[np.arange(len(moves)), places.astype(int)])
