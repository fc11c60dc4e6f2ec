"""What a calibrator is handed and returns, and the scale on which paths are made from that."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Flags, Floats, Ints, Sealed, sealed

TAILS = sealed(np.array([0.25, 0.1, 0.025]))
"""The chance of an outcome beyond each calibrated quantile, on either side."""

PATHS = 1000
FLOOR = 0.1  # The paths of a positive series stay above this share of its lowest value.
FLAT = 10  # After so many periods without a change, a series is no longer being assessed.


@dataclass(frozen=True)
class TrackRecord(Sealed):
    """A model's forecasts and their outcomes, as known at one origin, which is the last row of every array."""

    target: Floats  # (periods,) as first published
    frequency: Frequency
    lowest: Floats  # (periods, 1) the lowest value so far. Its sign says whether zero is a floor.
    leaps: Flags  # (periods,) true where the step to a period is no move of the market
    unbroken: Ints  # (periods,) how many steps after each are known, and cross no hole or leap
    renewed: Ints  # (periods,) the row as of which each takes what is worked out only once a year
    start: int  # the row of the first origin that gets paths
    steps: Ints  # those that are calibrated
    forecasts: Floats  # (origins, horizon), with NaN where there is none. They begin no later than `start`.
    stated: Floats | None  # (origins, steps, sides, tails): how far the forecaster's own lay from its median, or NaN

    @property
    def first(self) -> int:
        """The row of the first of `forecasts`."""
        return len(self.target) - len(self.forecasts)

    @cached_property
    def flat(self) -> Flags:
        """(periods,): true where the series has long stood still."""
        rows = np.arange(len(self.target))
        last_change = np.maximum.accumulate(np.where(np.diff(self.target, prepend=np.nan) == 0, 0, rows))
        return sealed(rows - last_change >= FLAT)

    def outcomes(self, steps: Ints, first: int = 0) -> Floats:
        """(origins from that row, steps). NaN if still to come, beyond a hole or a leap, or in a flat stretch."""
        moving = np.append(np.where(self.flat, np.nan, self.target), np.full(steps.max(), np.nan))
        outcomes = sliding_window_view(moving, steps.max() + 1)[first:].take(steps, axis=1)
        outcomes[steps > np.where(self.flat, 0, self.unbroken)[first:, np.newaxis]] = np.nan
        return outcomes

    def points(self, steps: Ints, first: int = 0) -> Floats:
        """(origins from that row, steps): the forecasts. Where the model made none, the naive one stands in."""
        points = self.target[first:, np.newaxis].repeat(len(steps), axis=1)
        made = self.forecasts[max(first - self.first, 0) :].take(steps - 1, axis=1)
        np.copyto(points[len(points) - len(made) :], made, where=~np.isnan(made))
        return points

    def bounds(self, distances: Floats) -> Floats:
        """Where such distances (periods, steps, sides, tails) would put the quantiles, once the paths are moved."""
        knots, median = knots_around(self.points(self.steps), distances, self.lowest), len(TAILS) + 1
        return np.stack([knots[..., median - 1 : 0 : -1], knots[..., median + 1 : -1]], axis=-2)

    def errors(self, step: int) -> Floats:
        """Those that have been seen at that step, oldest first: each outcome less its forecast."""
        errors = self.outcomes(np.array([step]), self.first)[:, 0] - self.forecasts[:, step - 1]
        seen: Floats = errors[~np.isnan(errors)]
        return seen

    def at(self, row: int) -> "TrackRecord":
        """As it stood at an earlier origin."""
        periods, origins = slice(row + 1), slice(row + 1 - self.first)
        return replace(
            self,
            target=self.target[periods],
            lowest=self.lowest[periods],
            leaps=self.leaps[periods],
            unbroken=np.minimum(self.unbroken[periods], np.arange(row, -1, -1)),
            renewed=self.renewed[periods],
            forecasts=self.forecasts[origins],
            stated=None if self.stated is None else self.stated[origins],
        )


class Spread(NamedTuple):
    """All that paths are made from, at each origin from a record's `start` on."""

    distances: Floats  # (origins, steps, sides, tails): below the median and above it, on the scale of `distance_of`
    correlations: Floats  # (origins, horizon): of each step with the one before


def knots_around(points: Floats, distances: Floats, lowest: Floats) -> Floats:
    """(origins, steps, knots): the lowest path, the calibrated quantiles around the median, and the highest path.

    Below its median, a positive series falls ever more slowly towards its floor. All are then moved until the paths'
    mean is the point: in proportion to their height above that floor, or else alike. A point of zero on a
    floor of zero is the one exception, since no path could then rise.
    """
    anchors = usual_distances(np.append(TAILS, 0.5 / PATHS))
    beyond = (anchors[-1] - anchors[-2]) / (anchors[-2] - anchors[-3])  # The last stretch goes on as it was.
    # NumPy is slow along a short last axis, so the knots come first until the end.
    tails = np.ascontiguousarray(np.moveaxis(distances, (-1, -2), (0, 1)))
    tails = np.concatenate([tails, tails[-1:] + beyond * (tails[-1] - tails[-2])])
    below, above, mean_of = tails[::-1, 0], tails[:, 1], partial(np.tensordot, SHARES.mean(axis=1), axes=1)
    positive, room = (lowest > 0) & (points > 0), _room(points, lowest)
    offsets = np.concatenate([np.where(positive, room * np.expm1(-below / room), -below), [0 * points], above])
    excess = mean_of(offsets)
    knots = points + (offsets - excess) / np.where(positive, 1 + excess / room, 1)
    # A series that has touched zero stops there, and its paths shrink by what that adds to their mean.
    knots = np.maximum(knots, np.where((lowest < 0) | (points < 0), -np.inf, 0))
    knots *= np.divide(points, mean_of(knots), out=np.ones_like(excess), where=(lowest == 0) & (points > 0))
    return np.ascontiguousarray(np.moveaxis(knots, 0, -1))


def distance_of(values: Floats, points: Floats, lowest: Floats) -> Floats:
    """How far the values lie above the points. Below them it is negative, with a positive series' falls stretched."""
    room, offsets = _room(points, lowest), values - points
    falls = room * np.log1p((offsets / room).clip(min=-0.999))
    return np.where((lowest > 0) & (points > 0) & (offsets < 0), falls, offsets)


def _room(points: Floats, lowest: Floats) -> Floats:
    return np.where((lowest > 0) & (points > 0), points - FLOOR * np.minimum(lowest, points), 1)


def usual_distances(tails: Floats) -> Floats:
    """The quantiles of Student's t with four degrees of freedom, in units of the one that leaves out a tenth."""
    root = np.sqrt(4 * tails * (1 - tails))
    distances: Floats = 2 * np.sqrt(np.cos(np.arccos(root) / 3) / root - 1) / 1.5332
    return distances


def correlation_for(togetherness: Floats, length: int) -> Floats:
    """The correlation of neighbouring steps at which the mean of so many keeps this share of one step's variance."""
    correlations, lags = 1 - np.geomspace(1, 1e-6, 200), np.arange(1, length)
    shares = (length + 2 * (correlations[:, np.newaxis] ** lags * (length - lags)).sum(axis=1)) / length**2
    return np.asarray(np.interp(togetherness, shares, correlations))


def _shares() -> Floats:
    half = usual_distances((np.arange(PATHS // 2) + 0.5) / PATHS)
    knots = np.append(usual_distances(TAILS), half[0])
    wanted, given = np.append(-half, half[::-1]), np.concatenate([-knots[::-1], [0], knots])
    return sealed(np.array([np.interp(wanted, given, knot) for knot in np.eye(len(given))]))


SHARES = _shares()  # (knots, paths): how each of a step's values, from the lowest up, is made up of its knots
