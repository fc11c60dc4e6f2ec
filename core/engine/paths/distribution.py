"""Joint sample paths. Every bound, average and chance is read off them.

At each step the paths take evenly spaced quantiles as their values, and chance decides only which path takes which.
So a step's bounds can be read without drawing the paths, and carry no sampling noise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import numpy as np

from freight.core.contract.calibration import TAILS, lowered, usual_distances
from freight.core.contract.views import Floats, Ints
from freight.core.engine.paths.mix import Mix

PATHS = 1000
SCORED_EVERY = 20  # One path in so many is enough to score a whole distribution.


@dataclass(frozen=True)
class Distribution:
    """The forecasts from several origins."""

    points: Floats  # (origins, steps)
    lowest: Floats  # (origins, 1): the lowest value that the series had had
    key_steps: Ints
    distances: Floats  # (origins, key steps, sides, tails)
    correlations: Floats  # (origins, steps): of each step with the one before
    seed: int
    mix: Mix

    def at(self, places: Ints | slice, steps: int | None = None) -> "Distribution":
        """From these of its origins, and up to that step."""
        by_step = {name: getattr(self, name)[places, :steps] for name in ("points", "correlations")}
        return replace(self, **by_step, lowest=self.lowest[places], distances=self.distances[places])

    def columns(self, levels: Sequence[int]) -> dict[str, Floats]:
        """forecast, lower_80 and so on, each (origins, steps)."""
        columns = {"forecast": self.points}
        for level in levels:
            lower, upper = np.mean(self._in_order(_places_around(level)), axis=-1)
            columns |= {f"lower_{level}": lower, f"upper_{level}": upper}
        return columns

    def quantiles(self) -> Iterator[tuple[float, Floats]]:
        """Evenly spaced probabilities, each with its quantile (origins, steps)."""
        for place in range(SCORED_EVERY // 2, PATHS // 2, SCORED_EVERY):
            lower, upper = ((pair[..., 0] + pair[..., 1]) / 2 for pair in self._in_order(range(place - 1, place + 1)))
            yield from ((place / PATHS, lower), (1 - place / PATHS, upper))

    def paths(self, place: int, steps: int | None = None) -> Floats:
        """(steps, paths) from one of its origins."""
        lower, upper = self.at(np.array([place]), steps)._in_order(range(PATHS // 2))
        picks = _picks(self.correlations[place].tobytes(), self.seed, self.mix)[:steps]
        return np.concatenate([lower[0], upper[0]], axis=1).take(picks)

    def _in_order(self, places: range) -> tuple[Floats, Floats]:
        """The paths' values at these places from the bottom, and from the top: each (origins, steps, places)."""
        below, upper = self._by_step @ _shares(places)
        points = self.points[..., np.newaxis]
        lower = lowered(points, below, self.lowest[..., np.newaxis])
        upper += points
        # Where a falling forecast leaves less room below, the band keeps its width by reaching higher.
        widths = upper - lower
        if (widths[:, 1:] < widths[:, :-1]).any():
            upper += np.maximum.accumulate(widths, axis=1) - widths
        return lower, upper

    @cached_property
    def _by_step(self) -> Floats:
        """(sides, origins, steps, 1 + tails), with a distance of zero first. Each grows as a power of the step."""
        steps, keys = np.arange(1, self.points.shape[1] + 1), self.key_steps
        later = keys.searchsorted(steps)
        earlier = np.maximum(later - 1, 0)
        share = (np.log(keys[later] / steps) / np.log(keys[later] / keys[earlier]).clip(min=1e-9))[:, np.newaxis]
        logs = np.log(np.moveaxis(self.distances, 2, 0))
        distances = np.exp(logs[:, :, later] * (1 - share) + logs[:, :, earlier] * share)
        return np.concatenate([np.zeros_like(distances[..., :1]), distances], axis=-1)


def bounds_of(outcomes: Floats, levels: Sequence[int]) -> dict[str, float]:
    """lower_80 and so on, of what each path comes to."""
    ordered = np.sort(outcomes)
    bounds: dict[str, float] = {}
    for level in levels:
        first, second = _places_around(level)
        lower, upper = (ordered[first] + ordered[second]) / 2, (ordered[-1 - first] + ordered[-1 - second]) / 2
        bounds |= {f"lower_{level}": lower, f"upper_{level}": upper}
    return bounds


def _places_around(level: int) -> range:
    """Of the two paths between which the lower bound lies."""
    beyond = PATHS * (100 - level) // 200
    return range(beyond - 1, beyond + 1)


@cache
def _shares(places: range) -> Floats:
    """(1 + tails, places): how the distance at each of these places is made up of the calibrated ones."""
    wanted, anchors = usual_distances((np.array(places) + 0.5) / PATHS), np.append(0, usual_distances(TAILS))
    shares = np.array([np.interp(wanted, anchors, anchor) for anchor in np.eye(len(anchors))])
    beyond = (wanted - anchors[-1]).clip(min=0) / np.diff(anchors)[-1]  # The last stretch goes on as it was.
    shares[-2:] += [-beyond, beyond]
    return shares


@lru_cache(maxsize=2)
def _picks(correlations: bytes, seed: int, mix: Mix) -> Ints:
    """(steps, paths): where each path's values lie in a table whose rows hold the lower values, and then the upper.

    Every path has its mirror image, which halves the noise.
    """
    links = np.frombuffer(correlations)
    scores = np.zeros((len(links), PATHS // 2))
    for stream, weight in mix:
        scores += weight * np.random.default_rng([seed, stream]).standard_normal(scores.shape)
    for step, link in enumerate(links[1:], 1):
        scores[step] = link * scores[step - 1] + np.sqrt(1 - link**2) * scores[step]
    # A path and its image have the same place, one from the bottom and the other from the top.
    places = np.empty(scores.shape, np.int64)
    np.put_along_axis(places, (-np.abs(scores)).argsort(axis=1), np.arange(PATHS // 2), axis=1)
    columns = np.hstack([places + PATHS // 2 * (scores > 0), places + PATHS // 2 * (scores <= 0)])
    return np.asarray(columns + PATHS * np.arange(len(links))[:, np.newaxis])
