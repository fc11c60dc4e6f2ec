"""What the forward market expects at an origin: its standing quotes, and the path of daily values that they imply."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from freight.core.contract.frequency import DAY, MONTH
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

    def is_fresh(self, target: Series, origin: int) -> bool:
        """Whether it is new since the origin before that row. Only such a quote is a rival in a backtest."""
        return bool(self.known_at > target.known_at[origin - 1])

    def is_current(self, target: Series, origin: int) -> bool:
        """Whether it is as old as the forecast from that row: fresh, and traded no later."""
        return self.is_fresh(target, origin) and bool(self.date <= target.period_ends[origin])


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

    def is_quoted(self, origin: int) -> bool:
        start, stop = self._fresh_rows[origin]
        return start < stop

    def quote(self, origin: int, contract: Contract) -> Quote | None:
        """The same of one contract."""
        day = contract.first_day
        row = self._standing(origin).get((12 * (day.year - 1970) + day.month - 1, contract.months))
        return None if row is None else self._quote_in(row)

    def latest_quotes(self) -> dict[Contract, Quote]:
        """To show beside the last origin's forecast: also those that have come since, as at the year's end."""
        return self._quotes_in(self._standing(-1, len(self.curve.values)))

    def _quotes_in(self, standing: Standing) -> dict[Contract, Quote]:
        firsts = self.curve.first_months
        return {Contract(firsts[row], months): self._quote_in(row) for (_, months), row in standing.items()}

    def _quote_in(self, row: int) -> Quote:
        return Quote(self.curve.values[row], self.curve.dates[row], self.curve.known_at[row])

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
        path: Floats = self.paths([origin], steps)[0]
        return path

    def paths(self, origins: Sequence[int], steps: int) -> Floats:
        """(origins, steps): the same from several, in order."""
        new = [origin for origin in origins if origin not in self._paths]
        self._paths.update(dict.fromkeys(new) | self._implied_paths(np.array(list(filter(self.is_quoted, new)), int)))
        implied = (self._paths[origin] for origin in origins)
        return np.array([path.over(steps) if path else np.full(steps, np.nan) for path in implied])

    def _implied_paths(self, origins: Ints) -> dict[int, "ImpliedPath"]:
        """By the contracts that began no earlier than the series, and end soon enough."""
        target, found = self.target, {}
        earliest = int((target.fixing_days[0] - DAY).astype("datetime64[M]").astype(np.int64)) + 1
        months = target.fixing_days[origins].astype("datetime64[M]")
        first_days = (months[:, np.newaxis] + np.arange(FURTHEST_MONTH + 1) * MONTH).astype("datetime64[D]")
        outlooks = Outlook.each(target, FURTHEST_MONTH * target.frequency.rules.year // 8, origins)
        for origin, month, days, outlook in zip(
            origins.tolist(), months.view(np.int64).tolist(), first_days, outlooks, strict=True
        ):
            prices = {
                range(first - month, first - month + length): self.curve.values.item(row)
                for (first, length), row in self._standing(origin).items()
                if earliest <= first <= month + FURTHEST_MONTH - length
            }
            starts = outlook.coming_fixing_days.searchsorted(days)
            if spans := _spans_of(prices, outlook, month, starts):
                found[origin] = target.as_of(target.known_at[origin]).latest_release.item(-1), starts, spans
        paths: dict[int, ImpliedPath] = {}
        for _, group in groupby(found, lambda origin: len(found[origin][2])):
            spots, starts, alike = zip(*map(found.get, rows := list(group)), strict=True)
            paths |= zip(rows, ImpliedPath.each(np.array(spots), np.array(starts), np.array(alike)), strict=True)
        return paths

    def changes(self, first: int) -> Floats:
        """At each row from `first` on, the relative change in the quote of the next contract to begin.

        Both quotes are of the same contract, so a roll is no change. Where either is missing, it is 0.
        """
        prices, rows = self.curve.values, np.zeros((len(self.target) - first, 2), np.int64)  # yesterday's and today's
        before = self._standing(first - 1) if first else {}
        for origin, month in enumerate(
            self.target.fixing_days[first:].astype("datetime64[M]").astype(np.int64).tolist(), first
        ):
            now = self._standing(origin)
            if contract := min((both for both in now if both[0] > month and both in before), default=None):
                rows[origin - first] = before[contract], now[contract]
            before = now
        return np.asarray(relative_change(*prices[rows].T)) if len(prices) else np.zeros(len(rows))


class QuotedSpan(NamedTuple):
    """What one quote says about the steps to come. The origin's month is 0."""

    first: int
    stop: int
    first_share: float  # of its first month that is still to come
    price: float  # of what is still to come
    error: float  # of that price, in usual moves


def _spans_of(prices: dict[range, float], outlook: Outlook, month: int, starts: Ints) -> list[QuotedSpan]:
    """The prices are by their contracts' months from the origin's, and `starts` are the steps before each month."""
    uncovered, spans = set((starts[1:] - starts[:-1]).nonzero()[0].tolist()), []
    # A longer contract says nothing new where shorter ones cover it, and would contradict them by its rounding.
    for months in sorted(prices, key=len):
        if uncovered.isdisjoint(months):
            continue
        if months.start > 0:
            spans.append(QuotedSpan(months.start, months.stop, 1, prices[months], 0))
        elif average := outlook.average(Contract(np.datetime64(month + months.start, "M"), len(months))):
            # The days already published are part of the quote. The fewer are left, the less it says about them.
            left, this_month = average.weights.sum(), starts.item(1)
            share = this_month / (
                this_month + len(outlook.dates) - outlook.fixing_days.searchsorted(np.datetime64(month, "M"))
            )
            unknown = sum(period.weight * np.sqrt(period.distance) for period in average.missing)
            price, error = (prices[months] - average.so_far) / left, (QUOTE_NOISE * (1 - left) + unknown) / left
            spans.append(QuotedSpan(0, months.stop, share, price, error))
        else:
            continue
        uncovered.difference_update(months)
    return spans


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
    def each(cls, spots: Floats, starts: Ints, spans: Floats) -> list["ImpliedPath"]:
        """For several origins with as many spans each: (origins,), (origins, months + 1) and (origins, spans, 5)."""
        first, stop, first_share, prices, errors = np.moveaxis(spans, -1, 0)[..., np.newaxis]
        months, counts = np.arange(FURTHEST_MONTH), np.diff(starts)[:, np.newaxis]
        weights = np.where(months == first, first_share, (first < months) & (months < stop)) * (counts > 0)
        weights /= weights.sum(axis=-1, keepdims=True)  # (origins, spans, months)
        # The share of each contract that a move reaches, at each month's first step. Within the month it falls evenly.
        bends, fall = weights[..., ::-1].cumsum(axis=-1)[..., ::-1], weights / counts.clip(1)
        middle = bends - fall * (counts - 1) / 2
        products = (middle * counts) @ middle.mT + (fall * (counts**3 - counts) / 12) @ fall.mT  # summed over the steps
        sizes = np.linalg.solve(products + errors**2 * np.eye(spans.shape[1]), prices - spots.reshape(-1, 1, 1))
        slopes = np.pad((sizes * bends).sum(axis=1), ((0, 0), (0, 1)))
        return list(map(cls, spots.tolist(), starts, slopes))

    def over(self, steps: int) -> Floats:
        """Beyond the last contract it stays level."""
        path: Floats = self.spot + np.interp(np.arange(steps), self.month_starts, self.slopes).cumsum()
        return path
