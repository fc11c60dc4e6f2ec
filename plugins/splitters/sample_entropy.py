"""Sample entropy, equations 13 to 17 of the BDI paper."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, PositiveFloat
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from freight.core import Floats, Splitter

MOST_COMPARED = 1000  # Comparing every pair is quicker than a tree, but for more patterns it takes too much memory.


class SampleEntropy(Splitter):
    """A component is `high` if its median entropy exceeds half the range of all components' entropies."""

    length: int = Field(2, ge=1, le=5, description="Periods in the patterns that are compared.")
    tolerance: PositiveFloat = Field(0.2, description="Standard deviations within which two patterns match.")

    def split(self, components: Floats) -> list[Literal["low", "high"]]:
        entropies = self.complexity(components)
        return ["high" if entropy > threshold(entropies) else "low" for entropy in entropies]

    def complexity(self, components: Floats) -> Floats:
        entropies: Floats = np.median(np.apply_along_axis(self.entropy, 2, components), axis=0)
        return entropies

    def entropy(self, series: Floats) -> float:
        """With no match it is undefined, and takes the largest value that this many periods can show."""
        longer = sliding_window_view(series, self.length + 1)
        radius = self.tolerance * series.std()
        short, long = _matches(longer[:, :-1], radius), _matches(longer, radius)
        return float(np.log(short / long if long else len(longer) * (len(longer) - 1) / 2))


def threshold(entropies: Floats) -> float:
    """Half the range, not the midpoint: all components can lie above it."""
    return float(np.ptp(entropies) / 2)


def _matches(patterns: Floats, radius: float) -> int:
    """The ordered pairs of patterns that lie within the radius of each other."""
    if len(patterns) <= MOST_COMPARED:
        return 2 * int(np.count_nonzero(pdist(patterns, "chebyshev") <= radius))
    tree = KDTree(patterns)
    return int(tree.count_neighbors(tree, radius, p=np.inf)) - len(patterns)
