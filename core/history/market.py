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

Standing = dict[tuple[int, int], int]  # by a contract's first month and its months: the row of its newest quote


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
        return self._quotes_in(self._standing(origin))

    def latest_quotes(self) -> dict[Contract, Quote]:
        """To show beside the last origin's forecast: also those that have come since, as at the year's end."""
        return self._quotes_in(self._standing(-1, len(self.curve.values)))

    def _quotes_in(self, standing: Standing) -> dict[Contract, Quote]:
        curve = self.curve
        return {
            Contract(curve.first_months[row], months): Quote(curve.values[row], curve.dates[row], curve.known_at[row])
            for (_, months), row in standing.items()
        }

    def _standing(self, origin: int, stop: int | None = None) -> Standing:
        """Among the quotes that were known at the origin, or else among the first so many."""
        start, known = self._fresh_rows[origin]
        rows = range(start, known if stop is None else stop)
        return dict(zip(self._contracts[rows.start : rows.stop], rows, strict=True))

    @cached_property
    def _fresh_rows(self) -> list[list[int]]:
        """For each origin, the start and the stop of the quotes that are known and not yet stale."""
        instants, days = self.target.known_at, max(LONGEST_CLOSURE, self.target.frequency.rules.gaps[1])
        return list(known_by(self.curve.known_at, np.c_[instants - np.timedelta64(days, "D"), instants]).tolist())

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
        if not (standing := self._standing(origin)):
            return None
        target, month = self.target, int(self.target.dates[origin].astype("datetime64[M]").astype(np.int64))
        earliest = int((target.dates[0] - 1).astype("datetime64[M]").astype(np.int64)) + 1
        prices = {
            range(first - month, first - month + months): self.curve.values[row]
            for (first, months), row in standing.items()
            if earliest <= first <= month + FURTHEST_MONTH - months
        }
        spot = float(target.as_of(target.known_at[origin]).latest_release[-1])
        return ImpliedPath.of(
            spot, Outlook.of(target, FURTHEST_MONTH * target.frequency.rules.year // 8, origin), prices
        )

    def changes(self, first: int) -> Floats:
        """At each row from `first` on, the relative change in the quote of the next contract to begin.

        Both quotes are of the same contract, so a roll is no change. Where either is missing, it is 0.
        """
        prices, rows = self.curve.values, np.zeros((len(self.target) - first, 2), np.int64)  # yesterday's and today's
        before = self._standing(first - 1) if first else {}
        for origin, month in enumerate(
            self.target.dates[first:].astype("datetime64[M]").astype(np.int64).tolist(), first
        ):
            now = self._standing(origin)
            if contract := min((both for both in now if both[0] > month and both in before), default=None):
                rows[origin - first] = before[contract], now[contract]
            before = now
        return np.asarray(relative_change(*prices[rows].T)) if len(prices) else np.zeros(len(rows))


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
    def of(cls, spot: float, outlook: Outlook, prices: dict[range, float]) -> "ImpliedPath | None":
        """The prices are by their contracts' months, of which the origin's is 0. None if no open contract has one."""
        now = outlook.dates[-1].astype("datetime64[M]")
        starts = outlook.coming.searchsorted((now + np.arange(FURTHEST_MONTH + 1)).astype("datetime64[D]"))
        counts = np.diff(starts)
        to_come = set(np.flatnonzero(counts).tolist())  # the months that have a step
        uncovered, weights, gaps, noise = set(to_come), [], [], []
        # A longer contract says nothing new where shorter ones cover it, and would contradict them by its rounding.
        for months in sorted(prices, key=len):
            if uncovered.isdisjoint(months):
                continue
            row, price, error = np.zeros(FURTHEST_MONTH), prices[months], 0.0  # The row has each month's weight.
            if months.start > 0:
                counted = list(to_come.intersection(months))
                row[counted] = 1 / len(counted)
            elif average := outlook.average(Contract(now + months.start, len(months))):
                # The days already published are part of the quote. The fewer are left, the less it says about them.
                left = average.weights.sum()
                row[: months.stop] = np.diff(np.append(0, average.weights.cumsum())[starts[: months.stop + 1]]) / left
                unknown = sum(period.weight * np.sqrt(period.distance) for period in average.missing)
                price, error = (price - average.so_far) / left, (QUOTE_NOISE * (1 - left) + unknown) / left
            else:
                continue
            uncovered.difference_update(months)
            weights.append(row)
            gaps.append(price - spot)
            noise.append(error)
        if not weights:
            return None
        # The share of each contract that a move reaches, at each month's first step. Within the month it falls evenly.
        own = np.array(weights)
        bends, fall = own[:, ::-1].cumsum(axis=1)[:, ::-1], own / counts.clip(1)
        middle = bends - fall * (counts - 1) / 2
        products = (middle * counts) @ middle.T + (fall * (counts**3 - counts) / 12) @ fall.T  # summed over the steps
        slopes = np.linalg.solve(products + np.diag(noise) ** 2, gaps) @ bends
        return cls(spot, starts, np.append(slopes, 0))

    def over(self, steps: int) -> Floats:
        """Beyond the last contract it stays level."""
        path: Floats = self.spot + np.interp(np.arange(steps), self.month_starts, self.slopes).cumsum()
        return path
