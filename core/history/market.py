"""What the forward market expects at an origin: its standing quotes, and the path of daily values that they imply."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from freight.core.contract.views import Floats, Ints
from freight.core.history.contracts import Contract
from freight.core.history.curve import Curve
from freight.core.history.history import History
from freight.core.history.series import Series, known_by, relative_change

LONGEST_CLOSURE = 10  # days for which a quote stands without a new one, which outlasts Christmas and Golden Week
FURTHEST_MONTH = 48  # A contract that ends later than this after the origin's month plays no part in the path.
# A quote is off by about this share of one period's usual move: 0.2% against 3% for Capesize.
QUOTE_NOISE = 0.1


class Quote(NamedTuple):
    value: float
    date: np.datetime64  # on which it was traded
    known_at: np.datetime64


@dataclass(frozen=True)
class Market:
    """A target's curve as it stood at each of the target's rows. Each origin is worked out once."""

    curve: Curve
    target: Series
    _paths: dict[int, "ImpliedPath | None"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, history: History) -> "Market | None":
        return cls(history.curve, history.target) if history.curve else None

    def quotes(self, origin: int) -> dict[Contract, Quote]:
        """Each contract's newest quote, unless it has gone stale."""
        curve, instant = self.curve, self.target.known_at[origin]
        days = np.timedelta64(max(LONGEST_CLOSURE, self.target.frequency.rules.gaps[1]), "D")
        rows = range(*known_by(curve.known_at, np.array([instant - days, instant])))
        newest = dict(zip(self._contracts[rows.start : rows.stop], rows, strict=True))
        return {
            Contract(curve.first_months[row], months): Quote(curve.values[row], curve.dates[row], curve.known_at[row])
            for (_, months), row in newest.items()
        }

    @cached_property
    def _contracts(self) -> list[tuple[int, int]]:
        """Each quote's contract, as plain numbers, which are quick to compare."""
        return list(zip(self.curve.first_months.astype(np.int64).tolist(), self.curve.months.tolist(), strict=True))

    def path(self, origin: int, steps: int) -> Floats:
        """NaN where no open contract has a standing quote."""
        if origin not in self._paths:
            quotes = self.quotes(origin)
            known = self.target.as_of(self.target.known_at[origin])
            self._paths[origin] = ImpliedPath.of(known, quotes) if quotes else None
        return path.over(steps) if (path := self._paths[origin]) else np.full(steps, np.nan)

    def changes(self, first: int) -> Floats:
        """At each row from `first` on, the relative change in the quote of the next contract to begin.

        Both quotes are of the same contract, so a roll is no change. Where either is missing, it is 0.
        """
        changes = np.zeros(len(self.target) - first)
        before = self.quotes(first - 1) if first else {}
        for origin, month in enumerate(self.target.dates[first:].astype("datetime64[M]"), first):
            now = self.quotes(origin)
            coming = (contract for contract in now if contract.first_month > month and contract in before)
            if contract := min(coming, key=lambda own: (own.first_month, own.months), default=None):
                changes[origin - first] = relative_change(before[contract].value, now[contract].value)
            before = now
        return changes


@dataclass(frozen=True)
class ImpliedPath:
    """The smoothest path from today's value whose averages are the quotes: its squared steps have the least sum.

    It is a sum of one bend for each contract. A bend rises evenly up to its contract, and levels off within it.
    """

    spot: float
    starts: Ints  # the steps before each contract
    stops: Ints  # the steps up to its end
    weights: Floats

    @classmethod
    def of(cls, known: Series, quotes: dict[Contract, Quote]) -> "ImpliedPath | None":
        """`known` ends with the origin. None if no open contract is quoted."""
        month, spot = known.dates[-1].astype("datetime64[M]"), float(known.revised[-1])
        coming = known.coming(FURTHEST_MONTH * known.frequency.rules.year // 8)
        # A longer contract says nothing new where shorter ones cover it, and would contradict them by its rounding.
        ordered = sorted(quotes.items(), key=lambda quote: quote[0].months)
        firsts = np.array([contract.first_month for contract, _ in ordered], "datetime64[M]")[:, np.newaxis]
        ends = firsts + [[0, contract.months] for contract, _ in ordered]
        days = ends.astype("datetime64[D]")
        steps, past = coming.searchsorted(days), known.dates.searchsorted(days)
        whole = (days[:, 0] >= known.dates[0]) | (past[:, 0] == past[:, 1])
        usable = whole & (ends[:, 1] <= month + FURTHEST_MONTH) & (steps[:, 1] < len(coming))
        covered = np.full(len(coming), False)
        rows = []
        for place in np.flatnonzero(usable).tolist():
            start, stop = steps[place].tolist()
            published = known.values[slice(*past[place].tolist())]
            if not covered[start:stop].all():
                covered[start:stop] = True
                remaining = stop - start
                # The days already published are part of the quote. The fewer are left, the less it says about them.
                rest = (ordered[place][1].value * (len(published) + remaining) - published.sum()) / remaining
                rows.append((start, stop, rest - spot, QUOTE_NOISE * len(published) / remaining))
        if not rows:
            return None
        starts, stops, gaps, noise = map(np.array, zip(*rows, strict=True))
        slopes = _slopes(starts, stops, stops.max())
        return cls(spot, starts, stops, np.linalg.solve(slopes @ slopes.T + np.diag(noise**2), gaps))

    def over(self, steps: int) -> Floats:
        """Beyond the last contract it stays level."""
        path: Floats = self.spot + (self.weights @ _slopes(self.starts, self.stops, steps)).cumsum()
        return path


def _slopes(starts: Ints, stops: Ints, steps: int) -> Floats:
    """(contracts, steps): the share of each contract's periods that a move at each step reaches."""
    slopes: Floats = ((stops[:, np.newaxis] - np.arange(steps)) / (stops - starts)[:, np.newaxis]).clip(0, 1)
    return slopes
