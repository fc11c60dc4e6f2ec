"""Joint sample paths. Every bound, average and chance is read off them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from freight.core.contract.calibration import PATHS, SHARES, knots_around
from freight.core.contract.views import Floats, Ints
from freight.core.engine.paths.order import Order

CHUNK = 64  # origins whose knots are worked out together, for paths that are drawn one origin after another
ALIKE = 16  # steps, within which sums begin and end that are worked out together
SCORED_EVERY = 20  # One path in so many is enough to score a whole distribution.


@dataclass(frozen=True)
class Distribution(ABC):
    """The forecasts from several origins."""

    points: Floats  # (origins, steps)
    key_steps: Ints  # those that are calibrated

    @abstractmethod
    def at(self, places: Ints | slice, steps: int | None = None) -> Self:
        """From these of its origins, and up to that step."""

    @abstractmethod
    def paths(self, place: int, steps: int | None = None) -> Floats:
        """(steps, paths) from one of its origins."""

    @abstractmethod
    def sums(self, places: Ints, weights: Floats) -> Floats:
        """(rows, paths): each row of weights (rows, steps) times the paths from that row's origin, in order."""

    @abstractmethod
    def _around(self, counts: Sequence[int]) -> Iterator[tuple[Floats, Floats]]:
        """For each count, the values that have so many paths below them, and above them: each (origins, steps)."""

    def columns(self, levels: Sequence[int]) -> dict[str, Floats]:
        """forecast, lower_80 and so on, each (origins, steps)."""
        columns = {"forecast": self.points}
        for level, (lower, upper) in zip(levels, self._around(list(map(_beyond, levels))), strict=True):
            columns |= {f"lower_{level}": lower, f"upper_{level}": upper}
        return columns

    def quantiles(self) -> Iterator[tuple[float, Floats]]:
        """Evenly spaced probabilities, each with its quantile (origins, steps)."""
        counts = range(SCORED_EVERY // 2, PATHS // 2, SCORED_EVERY)
        for beyond, bounds in zip(counts, self._around(counts), strict=True):
            yield from zip((beyond / PATHS, 1 - beyond / PATHS), bounds, strict=True)


@dataclass(frozen=True)
class Calibrated(Distribution):
    """Sized by a model's own errors.

    At each step the paths take evenly spaced quantiles as their values, and chance decides only which path takes which.
    So a step's bounds can be read without drawing the paths, and carry no sampling noise. The values lie on straight
    lines between a few *knots*, and their mean is the point.
    """

    lowest: Floats  # (origins, 1): the lowest value that the series had had
    distances: Floats  # (origins, key steps, sides, tails)
    correlations: Floats  # (origins, steps): of each step with the one before
    origins: Ints  # their rows in the series
    order: Order
    _newest_knots: dict[int, Floats] = field(default_factory=dict, init=False)

    def at(self, places: Ints | slice, steps: int | None = None) -> Self:
        by_step = {name: getattr(self, name)[places, :steps] for name in ("points", "correlations")}
        by_origin = {name: getattr(self, name)[places] for name in ("lowest", "distances", "origins")}
        return replace(self, **by_step, **by_origin)

    def paths(self, place: int, steps: int | None = None) -> Floats:
        chunk, within = divmod(place % len(self.points), CHUNK)
        if chunk not in self._newest_knots:
            self._newest_knots.clear()
            self._newest_knots[chunk] = self.at(slice(chunk * CHUNK, (chunk + 1) * CHUNK))._knots
        return np.asarray((self._newest_knots[chunk][within, :steps] @ SHARES).take(self._picks(place)[:steps]))

    def sums(self, places: Ints, weights: Floats) -> Floats:
        """A path is linear in the knots, so the sums from origins with the same picks are a product of two matrices."""
        origins, origin_of = np.unique(places, return_inverse=True)
        knots, sums = self.at(origins)._knots, np.empty((len(places), PATHS))
        firsts, stops = (weights != 0).argmax(axis=1), weights.shape[1] - (weights[:, ::-1] != 0).argmax(axis=1)
        for picks, alike in self._by_picks(origins):
            ranks = picks - PATHS * np.arange(len(picks))[:, np.newaxis]
            shares = SHARES.T.take(ranks.T, axis=0)  # (paths, steps, knots)
            for batch in _batches(np.arange(*origin_of.searchsorted([alike.start, alike.stop])), firsts, stops):
                steps = slice(firsts[batch].min(), stops[batch].max())
                terms = knots[origin_of[batch], steps] * weights[batch, steps, np.newaxis]
                sums[batch] = terms.reshape(len(batch), -1) @ shares[:, steps].reshape(PATHS, -1).T
        return sums

    def _picks(self, place: int) -> Ints:
        return self.order.picks(int(self.origins[place]), self.correlations[place])

    def _by_picks(self, places: Ints) -> Iterator[tuple[Ints, range]]:
        """Each table of picks, with those of the places that share it."""
        first, shared = 0, self._picks(places[0])
        for stop, picks in enumerate(map(self._picks, places.tolist())):
            if picks is not shared:
                yield shared, range(first, stop)
                first, shared = stop, picks
        yield shared, range(first, len(places))

    def _around(self, counts: Sequence[int]) -> Iterator[tuple[Floats, Floats]]:
        knots = self._knots.reshape(-1, len(SHARES))  # One product is quicker than one for each origin.
        for beyond in counts:
            sides = (knots @ (SHARES[:, place - 1] + SHARES[:, place]) / 2 for place in (beyond, PATHS - beyond))
            lower, upper = (side.reshape(self.points.shape) for side in sides)
            yield lower, upper

    @cached_property
    def _knots(self) -> Floats:
        """(origins, steps, knots). Between the key steps, each distance grows as a power of the step."""
        steps, keys = np.arange(1, self.points.shape[1] + 1), self.key_steps
        later = keys.searchsorted(steps)
        earlier = np.maximum(later - 1, 0)
        share = np.log(keys[later] / steps) / np.log(keys[later] / keys[earlier]).clip(min=1e-9)
        logs, share = np.log(self.distances), share[:, np.newaxis, np.newaxis]
        return knots_around(self.points, np.exp(logs[:, later] * (1 - share) + logs[:, earlier] * share), self.lowest)


def _batches(rows: Ints, firsts: Ints, stops: Ints) -> list[Ints]:
    """Rows whose weights begin and end at about the same steps. Most weights are 0, and need not be multiplied."""
    kinds = firsts[rows] // ALIKE * (stops.max() + 1) + stops[rows] // ALIKE
    return [rows[kinds == kind] for kind in np.unique(kinds)]


def bounds_of(outcomes: Floats, levels: Sequence[int]) -> dict[str, Any]:
    """lower_80 and so on, of what each path comes to: a number for (paths,), and one for each row of (rows, paths)."""
    ordered = np.sort(outcomes).T
    return {
        f"{end}_{level}": (ordered[place - 1] + ordered[place]) / 2
        for level in levels
        for end, place in (("lower", _beyond(level)), ("upper", PATHS - _beyond(level)))
    }


def _beyond(level: int) -> int:
    """The number of paths that lie beyond each bound."""
    return PATHS * (100 - level) // 200
