"""What the forward market expects at an origin: its standing quotes, and the path of daily values that they imply."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from freight.core.contract.views import Floats, Ints
from freight.core.history.contracts import Contract
from freight.core.history.curve import Curve
from freight.core.history.history import History
from freight.core.history.outlook import Outlook
from freight.core.history.series import Series, known_by, relative_change

LONGEST_CLOSURE = 10  # days for which a quote stands without a new one, which outlasts Christmas and Golden Week
FURTHEST_MONTH = 48  # A contract that ends later than this after the origin's month plays no part in the path.
# A quote is off by about this share of one period's usual move: 0.2% against 3% for Capesize.
QUOTE_NOISE = 0.1


class Quote(NamedTuple):
    value: float
    date: np.datetime64  # on which it was traded
    known_at: np.datetime64

    def is_current(self, target: Series, origin: int) -> bool:
        """Whether it is as old as the forecast from that row: new since the origin before, and traded no later."""
        return bool(self.known_at > target.known_at[origin - 1] and self.date <= target.period_ends[origin])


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
        return self._newest(origin, known_by(self.curve.known_at, self.target.known_at[origin]))

    def latest_quotes(self) -> dict[Contract, Quote]:
        """To show beside the last origin's forecast: also those that have come since, as at the year's end."""
        return self._newest(-1, len(self.curve.values))

    def _newest(self, origin: int, stop: int) -> dict[Contract, Quote]:
        """Among so many of the curve's quotes."""
        curve, days = self.curve, max(LONGEST_CLOSURE, self.target.frequency.rules.gaps[1])
        rows = range(known_by(curve.known_at, self.target.known_at[origin] - np.timedelta64(days, "D")), stop)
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
            self._paths[origin] = self._implied_path(origin)
        return path.over(steps) if (path := self._paths[origin]) else np.full(steps, np.nan)

    def _implied_path(self, origin: int) -> "ImpliedPath | None":
        """By the contracts that began no earlier than the series, and end soon enough."""
        target = self.target
        first_day, furthest = target.dates[0].item(), Contract.at(f"M+{FURTHEST_MONTH}", target.dates[origin]).first_day
        quotes = {
            contract: quote
            for contract, quote in self.quotes(origin).items()
            if first_day <= contract.first_day and contract.last_day < furthest
        }
        if not quotes:
            return None
        spot = float(target.as_of(target.known_at[origin]).latest_release[-1])
        outlook = Outlook.of(target, FURTHEST_MONTH * target.frequency.rules.year // 8, origin)
        return ImpliedPath.of(spot, outlook, quotes)

    def changes(self, first: int) -> Floats:
        """At each row from `first` on, the relative change in the quote of the next contract to begin.

        Both quotes are of the same contract, so a roll is no change. Where either is missing, it is 0.
        """
        changes = np.zeros(len(self.target) - first)
        before = self.quotes(first - 1) if first else {}
        for origin, month in enumerate(self.target.dates[first:].astype("datetime64[M]"), first):
            now = self.quotes(origin)
            coming = (contract for contract in now if contract.first_month > month and contract in before)
            if contract := min(coming, key=lambda candidate: (candidate.first_month, candidate.months), default=None):
                changes[origin - first] = relative_change(before[contract].value, now[contract].value)
            before = now
        return changes


@dataclass(frozen=True)
class ImpliedPath:
    """The smoothest path from today's value whose averages are the quotes: its squared steps have the least sum.

    It is a sum of one bend for each contract. A bend rises evenly up to its contract, and levels off within it.
    So the path's slope runs straight from one month's start to the next, and only those are kept.
    """

    spot: float
    month_starts: Ints  # the steps before each
    slopes: Floats  # at each

    @classmethod
    def of(cls, spot: float, outlook: Outlook, quotes: dict[Contract, Quote]) -> "ImpliedPath | None":
        """None if no open contract is quoted."""
        covered, averages, prices = np.full(len(outlook.coming), False), [], []
        # A longer contract says nothing new where shorter ones cover it, and would contradict them by its rounding.
        for contract in sorted(quotes, key=lambda contract: contract.months):
            if (average := outlook.average(contract)) and not covered[average.steps].all():
                covered[average.steps] = True
                averages.append(average)
                prices.append(quotes[contract].value)
        if not averages:
            return None
        weights = np.zeros((len(averages), max(average.steps.stop for average in averages) + 1))
        for row, average in zip(weights, averages, strict=True):
            row[average.steps] = average.weights
        # The days already published are part of the quote. The fewer are left, the less it says about them.
        left = weights.sum(axis=1)
        gaps = (np.array(prices) - [average.so_far for average in averages]) / left - spot
        unknown = [sum(period.weight * np.sqrt(period.distance) for period in average.missing) for average in averages]
        noise = (QUOTE_NOISE * (1 - left) + unknown) / left
        # The share of each contract that a move at a step reaches.
        bends = weights[:, ::-1].cumsum(axis=1)[:, ::-1] / left[:, np.newaxis]
        slopes = np.linalg.solve(bends @ bends.T + np.diag(noise**2), gaps) @ bends
        months = np.arange(FURTHEST_MONTH + 1) + outlook.dates[-1].astype("datetime64[M]")
        starts = np.unique(outlook.coming.searchsorted(months.astype("datetime64[D]")).clip(max=len(slopes) - 1))
        return cls(spot, starts, slopes[starts])

    def over(self, steps: int) -> Floats:
        """Beyond the last contract it stays level."""
        path: Floats = self.spot + np.interp(np.arange(steps), self.month_starts, self.slopes).cumsum()
        return path
