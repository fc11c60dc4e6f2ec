"""Fits the default forecaster's members, and weights them by a walk forward through the training span."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freight.core import Floats, Fold, State, walk_forward
from freight.plugins.forecasters.auto.blend import blend
from freight.plugins.forecasters.auto.features import OTHERS
from freight.plugins.forecasters.auto.market import fading, slowness
from freight.plugins.forecasters.auto.sample import Member, Sample

SEASON = {"momentum": 0.1, "reversion": 0.2, "broad": 0.1, "sharp": 0.1, "sharpest": 0.2, "new year": 0.5}
MEMBERS = {
    "momentum": Member({"momentum": 0.03}, 5),
    "mean reversion": Member({"momentum": 0.1, "reversion": 0.05}),
    "broad season": Member({"momentum": 0.1, "reversion": 0.2, "broad": 0.3}),
    "sharp season": Member(SEASON, 10),
    "recent season": Member(SEASON, 3),
}
PLAIN = MEMBERS["mean reversion"]  # A signal is credited only with what it adds to this.
QUOTES = {"gap to the curve": 0.05, "quotes": 0.05}
MARKET = {**QUOTES, OTHERS: 0.3}  # what the members that correct the curve read as well
CORRECTION = "correction to the curve"


@dataclass(frozen=True)
class Fitting:
    """The members are, in order: the plain ones, with a curve their correction to it, the signals, and those ahead."""

    sample: Sample
    followed: Floats | None  # (horizon,): where the curve is the fallback. None without a curve.

    @property
    def signals(self) -> list[str]:
        return [name for name in self.sample.blocks if name not in {**SEASON, **QUOTES}]

    @property
    def plain_members(self) -> list[str]:
        """The members that are no signal."""
        return list(MEMBERS) if self.followed is None else [*MEMBERS, CORRECTION]

    @cached_property
    def _curve_errors(self) -> Floats:
        """What the curve leaves of each change, at the steps at which it is followed."""
        assert self.followed is not None
        return np.asarray(self.sample.changes - np.nan_to_num(self.sample.curve) * self.followed)

    def state(self, folds: int) -> State:
        sample, count = self.sample, len(self.sample.changes)
        names = [*self.plain_members, *self.signals, *(f"{name} ahead" for name in sample.ahead)]
        rows, forecasts = self._walk_forward(folds, len(names))
        plain = np.zeros((sample.changes.shape[1], len(self.plain_members)))
        plain[:, : len(MEMBERS)] = self._blend(rows, forecasts[..., : len(MEMBERS)], sample.changes[rows], rivals=True)
        weights = self._with_signals(rows, forecasts, plain, sample.changes[rows])
        members = self._members(count)
        state = {
            "members": names,
            "weights": weights,
            "coefficients": members * weights[:, : members.shape[2]],
            "effects": sample.effects(count),
            "limit": 2 * np.abs(sample.table).max(axis=0),
        }
        if self.followed is not None:
            weights, share = self._with_the_curve(rows, forecasts, plain, self.followed)
            state["quoted"] = {"weights": weights, "coefficients": members * weights[:, : members.shape[2]]}
            state["quoted"]["curve"] = share
        return state

    def _walk_forward(self, folds: int, members: int) -> tuple[slice, Floats]:
        """The examples that are tested, and every member's forecasts of them (examples, horizon, members)."""
        sample = self.sample
        count, horizon = sample.changes.shape
        periods = int(sample.periods[-1]) + 1
        first = int(sample.periods.searchsorted(max(periods // 4, periods - 12 * sample.year, horizon + 10)))
        if not self._can_prove(slice(first, count), sample.shares):
            return slice(count, count), np.zeros((0, horizon, members))
        # Each fit tests as much as the next, so borrowed years get few fits.
        tested = sample.shares[first:].cumsum()
        starts = first + tested.searchsorted(np.linspace(0, tested[-1], folds + 1)[:-1], side="right")
        fits = walk_forward(sample.origins, sample.ends, np.unique(sample.origins[[first, *starts[1:]]]))
        return slice(fits[0].tested.start, count), np.concatenate([self._forecasts(fold) for fold in fits])

    def _can_prove(self, rows: slice, shares: Floats) -> bool:
        """With fewer examples nothing can prove itself."""
        horizon: int = self.sample.changes.shape[1]
        return len(np.unique(self.sample.periods[rows][shares[rows] > 0])) >= 3 * horizon + 10

    def _forecasts(self, fold: Fold) -> Floats:
        sample = self.sample
        by_member = np.tensordot(sample.table[fold.tested], self._members(fold.training.stop), 1)
        pairs = zip(sample.ahead.values(), sample.effects(fold.training.stop), strict=True)
        return np.dstack([by_member, *((terms[fold.tested] @ effect).cumsum(axis=1) for terms, effect in pairs)])

    def _members(self, count: int) -> Floats:
        """The coefficients (features, horizon, members), from the first examples."""
        sample = self.sample

        def ridge(member: Member) -> Floats:
            return sample.ridge(count, member, sample.changes, sample.shares)

        members = {name: ridge(member) for name, member in MEMBERS.items()}
        if self.followed is not None:
            informed = [member.reading(MARKET) for member in MEMBERS.values()]
            corrections = [sample.ridge(count, member, self._curve_errors, sample.curve_shares) for member in informed]
            members[CORRECTION] = np.mean(corrections, axis=0)
        added = (ridge(PLAIN.reading({name: 0.05})) - members["mean reversion"] for name in self.signals)
        return np.stack([*members.values(), *added], axis=2)

    def _blend(self, rows: slice, forecasts: Floats, wanted: Floats, rivals: bool, quoted: bool = False) -> Floats:
        """With `quoted`, on the examples that had a curve.

        Those then count by their level too. Near the bottom of a market, a small gap to the curve is huge in logs.
        """
        shares = self.sample.curve_shares * self.sample.sizes if quoted else self.sample.shares
        if not (forecasts.size and self._can_prove(rows, shares)):
            return np.zeros(forecasts.shape[1:])
        importance, kept = self.sample.importance(rows, 5, shares), shares[rows] > 0
        importance = importance[kept] / importance[kept].mean()
        return blend(forecasts[kept], wanted[kept], importance, self.sample.periods[rows][kept], rivals)

    def _with_signals(
        self, rows: slice, forecasts: Floats, member_weights: Floats, wanted: Floats, quoted: bool = False
    ) -> Floats:
        """The `member_weights`, and then each signal's, by what it explains of the rest."""
        made, added = np.split(forecasts, [len(self.plain_members)], axis=2)
        rest = wanted - (made * member_weights).sum(axis=2)
        return np.hstack([member_weights, self._blend(rows, added, rest, rivals=False, quoted=quoted)])

    def _with_the_curve(self, rows: slice, forecasts: Floats, plain: Floats, followed: Floats) -> tuple[Floats, Floats]:
        """The members' weights and the curve's, for an origin that has one.

        The forecast leaves its fallback for the mean of two views, as far as that mean has proved itself: the corrected
        curve, and the plain members, which have never seen the curve. Each view's errors offset some of the other's.
        """
        changes, curve = self.sample.changes[rows], np.nan_to_num(self.sample.curve[rows])
        fallback = plain * (1 - followed[:, np.newaxis])
        views = np.append(np.full(len(MEMBERS), 0.5 / len(MEMBERS)), 0.5)
        made = forecasts[..., : len(self.plain_members)]
        fallen_back = (made * fallback).sum(axis=2) + curve * followed
        departure = made @ views + curve * followed / 2 - fallen_back
        trust = self._blend(rows, departure[..., np.newaxis], changes - fallen_back, rivals=True, quoted=True)[:, 0]
        if trust.any():  # In a slow market, what was proved for the first steps holds for the weeks after them.
            trust = np.maximum(trust, slowness(self.sample) * fading(self.sample))
        member_weights, share = fallback + trust[:, np.newaxis] * (views - fallback), followed * (1 - trust / 2)
        weights = self._with_signals(rows, forecasts, member_weights, changes - curve * share, quoted=True)
        if OTHERS in self.signals:  # Where the curve is followed, they count through its correction alone.
            weights[:, len(self.plain_members) + self.signals.index(OTHERS)] *= 1 - followed
        return weights, share
