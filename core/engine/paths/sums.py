"""The paths of a weighted sum of targets. Each is the weighted sum of theirs, so no error of its own sizes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from freight.core.contract.calibration import PATHS
from freight.core.contract.views import Floats, Ints
from freight.core.engine.paths.distribution import Distribution


@dataclass(frozen=True)
class Term:
    """One part, at each of the sum's origins and steps."""

    weight: float
    distribution: Distribution
    places: Ints  # (origins,): of its origins
    steps: Ints  # (origins, steps): its step to the same date, or 0 where it has published that date already
    latest: Floats  # (origins,)

    def at(self, places: Ints | slice, steps: int | None) -> "Term":
        """Without the part's later origins, whose number would change the rounding that the audit compares."""
        kept = self.steps[places, :steps]
        distribution = self.distribution.at(slice(self.places[places].max(initial=0) + 1), kept.max(initial=1))
        return Term(self.weight, distribution, self.places[places], kept, self.latest[places])

    def paths(self, place: int, steps: int | None) -> Floats:
        wanted = self.steps[place, :steps]
        paths = self.distribution.paths(self.places[place], max(wanted.max(), 1))[wanted - 1]
        paths[wanted == 0] = self.latest[place]
        return self.weight * paths

    def sums(self, places: Ints, weights: Floats) -> Floats:
        by_step = np.zeros(
            (len(places), 1 + self.distribution.points.shape[1])
        )  # of the part, from its latest value on
        np.add.at(by_step, (np.arange(len(places))[:, np.newaxis], self.steps[places]), self.weight * weights)
        published = by_step[:, :1] * self.latest[places, np.newaxis]
        return np.asarray(published + self.distribution.sums(self.places[places], by_step[:, 1:]))


@dataclass(frozen=True)
class SumOfPaths(Distribution):
    terms: tuple[Term, ...]

    def at(self, places: Ints | slice, steps: int | None = None) -> Self:
        terms = tuple(term.at(places, steps) for term in self.terms)
        return replace(self, points=self.points[places, :steps], terms=terms)

    def paths(self, place: int, steps: int | None = None) -> Floats:
        return np.asarray(sum(term.paths(place, steps) for term in self.terms))

    def sums(self, places: Ints, weights: Floats) -> Floats:
        return np.asarray(sum(term.sums(places, weights) for term in self.terms))

    def _around(self, counts: Sequence[int]) -> Iterator[tuple[Floats, Floats]]:
        ranks = np.array([counts, PATHS - np.array(counts)]).T
        bounds = np.empty((*self.points.shape, *ranks.shape))
        for place in range(len(self.points)):
            ordered = np.sort(self.paths(place))
            bounds[place] = (ordered[:, ranks - 1] + ordered[:, ranks]) / 2
        return ((bounds[..., count, 0], bounds[..., count, 1]) for count in range(len(counts)))
