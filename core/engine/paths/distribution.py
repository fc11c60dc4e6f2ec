"""Joint sample paths. Every bound, average and chance is read off them.

At each step the paths take evenly spaced quantiles as their values, and chance decides only which path takes which.
So a step's bounds can be read without drawing the paths, and carry no sampling noise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from freight.core.contract.views import Floats, Ints
from freight.core.engine.paths.mix import Mix
from freight.core.engine.paths.scale import lowered
from freight.core.engine.paths.shape import TAILS, usual_distances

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
        own = {name: getattr(self, name)[places, :steps] for name in ("points", "correlations")}
        return replace(self, **own, lowest=self.lowest[places], distances=self.distances[places])

    def columns(self, levels: Sequence[int]) -> dict[str, Floats]:
        """forecast, lower_80 and so on, each (origins, steps)."""
        columns = {"forecast": self.points}
        for level in levels:
            lower, upper = self._in_order(_places_around(level)).mean(axis=-1)
            columns |= {f"lower_{level}": lower, f"upper_{level}": upper}
        return columns

    def quantiles(self) -> Iterator[tuple[float, Floats]]:
        """Evenly spaced probabilities, each with its quantile (origins, steps)."""
        for place in range(SCORED_EVERY // 2, PATHS // 2, SCORED_EVERY):
            lower, upper = self._in_order(np.array([place - 1, place])).mean(axis=-1)
            yield from ((place / PATHS, lower), (1 - place / PATHS, upper))

    def paths(self, place: int, steps: int | None = None) -> Floats:
        """(steps, paths) from one of its origins."""
        lower, upper = self.at(np.array([place]), steps)._in_order(np.arange(PATHS // 2))[:, 0]
        ranks = _ranks(self.correlations[place].tobytes(), self.seed, self.mix)[:steps]
        return np.hstack([lower, upper[:, ::-1]]).take(ranks + PATHS * np.arange(len(ranks))[:, np.newaxis])

    def _in_order(self, places: Ints) -> Floats:
        """(sides, origins, steps, places): the paths' values at these places from the bottom, and from the top."""
        wanted, anchors = usual_distances((places + 0.5) / PATHS), np.append(0, usual_distances(TAILS))
        shares = np.array([np.interp(wanted, anchors, anchor) for anchor in np.eye(len(anchors))])
        beyond = (wanted - anchors[-1]).clip(min=0) / np.diff(anchors)[-1]  # The last stretch goes on as it was.
        shares[-2:] += [-beyond, beyond]
        below, above = self._by_step @ shares
        points = self.points[..., np.newaxis]
        lower = lowered(points, below, self.lowest[..., np.newaxis])
        # Where a falling forecast leaves less room below, the band keeps its width by reaching higher.
        widths = points + above - lower
        return np.array([lower, points + above + (np.maximum.accumulate(widths, axis=1) - widths)])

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
        places = _places_around(level)
        bounds |= {f"lower_{level}": ordered[places].mean(), f"upper_{level}": ordered[::-1][places].mean()}
    return bounds


def _places_around(level: int) -> Ints:
    """Of the two paths between which the lower bound lies."""
    beyond = PATHS * (100 - level) // 200
    return np.array([beyond - 1, beyond])


@lru_cache(maxsize=2)
def _ranks(correlations: bytes, seed: int, mix: Mix) -> Ints:
    """(steps, paths): each path's place at each step. Every path has its mirror image, which halves the noise."""
    links = np.frombuffer(correlations)
    scores = np.zeros((len(links), PATHS // 2))
    for stream, weight in mix:
        scores += weight * np.random.default_rng([seed, stream]).standard_normal(scores.shape)
    for step, link in enumerate(links[1:], 1):
        scores[step] = link * scores[step - 1] + np.sqrt(1 - link**2) * scores[step]
    return np.hstack([scores, -scores]).argsort(axis=1).argsort(axis=1)
