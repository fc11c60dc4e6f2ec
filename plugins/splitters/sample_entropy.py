"""Sample entropy, equations 13 to 17 of the BDI paper."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, PositiveFloat
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from freight.core import Floats, Splitter, State

MOST_COMPARED = 1000  # Comparing every pair is quicker than a tree, but for more patterns it takes too much memory.


class SampleEntropy(Splitter):
    """A component is `high` if its median entropy exceeds half the range of all components' entropies.

    With three groups, it is `mid` above a third of that range and `high` above two thirds.
    """

    groups: Literal[2, 3] = Field(2, description="With 3, there is a group `mid` between `low` and `high`.")
    length: int = Field(2, ge=1, le=5, description="Periods in the patterns that are compared.")
    tolerance: PositiveFloat = Field(0.2, description="Standard deviations within which two patterns match.")

    @property
    def group_names(self) -> tuple[str, ...]:
        return ("low", "mid", "high") if self.groups == 3 else ("low", "high")

    def split(self, components: Floats) -> list[str]:
        entropies = self.complexity(components)
        bounds = [threshold(entropies, place / self.groups) for place in range(1, self.groups)]
        return [self.group_names[passed] for passed in np.searchsorted(bounds, entropies)]

    def complexity(self, components: Floats) -> Floats:
        entropies: Floats = np.median(np.apply_along_axis(self.entropy, 2, components), axis=0)
        return entropies

    def describe(self, state: State) -> str:
        lines = []
        for name in self.group_names:
            members = [f"component {place}" for place, group in enumerate(state["groups"], start=1) if group == name]
            lines.append(f"{name} entropy: {', '.join(members) or 'none'}")
        return "\n".join(lines)

    def entropy(self, series: Floats) -> float:
        """With no match it is undefined, and takes the largest value that this many periods can show."""
        longer = sliding_window_view(series, self.length + 1)
        radius = self.tolerance * series.std()
        short, long = _matches(longer[:, :-1], radius), _matches(longer, radius)
        return float(np.log(short / long if long else len(longer) * (len(longer) - 1) / 2))


def threshold(entropies: Floats, share: float = 0.5) -> float:
    """Half the range, not the midpoint: all components can lie above it."""
    return float(np.ptp(entropies) * share)


def _matches(patterns: Floats, radius: float) -> int:
    """The ordered pairs of patterns that lie within the radius of each other."""
    if len(patterns) <= MOST_COMPARED:
        return 2 * int(np.count_nonzero(pdist(patterns, "chebyshev") <= radius))
    tree = KDTree(patterns)
    return int(tree.count_neighbors(tree, radius, p=np.inf)) - len(patterns)
