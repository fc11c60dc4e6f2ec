"""Fuzzy C-means over the modes, equation 12 of the BDI paper."""

import numpy as np
from pydantic import Field, PositiveInt
from skfuzzy.cluster import cmeans

from freight.core import Floats, Layout, Regrouper, State
from freight.plugins.spectra import centre_frequency


class FuzzyCMeans(Regrouper):
    """Clusters the modes by median centre frequency, mean absolute amplitude and standard deviation."""

    clusters: PositiveInt = Field(4, description="The largest number of components; a cluster can come out empty.")
    fuzziness: float = Field(2, gt=1, description="The exponent m.")

    def check(self, layout: Layout) -> None:
        if layout.modes and self.clusters > layout.modes:
            raise ValueError(f"{layout.modes} modes cannot make {self.clusters} clusters. Set fewer clusters.")

    def regroup(self, modes: Floats) -> list[list[int]]:
        features = np.median([centre_frequency(modes), np.abs(modes).mean(axis=2), modes.std(axis=2)], axis=1)
        # Sizes are percentages of the largest deviation, so the units of the prices do not matter.
        # They then outweigh the frequencies, as the paper's index points do. Equal weights give another grouping.
        features[1:] *= 100 / (features[2].max() or 1)
        count = modes.shape[1]
        clusters = min(self.clusters, count)
        # Start from the slowest modes alone and the rest together; `seed=` would reseed NumPy for everyone.
        start = np.eye(clusters)[:, np.minimum(np.arange(count), clusters - 1)] + 0.01
        membership = cmeans(features, clusters, self.fuzziness, 1e-5, 1000, init=start / start.sum(axis=0))[1]
        cluster = membership.argmax(axis=0)
        components = [np.flatnonzero(cluster == label).tolist() for label in np.unique(cluster)]
        return sorted(components, key=lambda members: features[0, members].mean())

    def describe(self, state: State) -> str:
        sums = (" + ".join(f"mode {mode + 1}" for mode in modes) for modes in state["components"])
        return "\n".join(f"component {place} = {terms}" for place, terms in enumerate(sums, start=1))
