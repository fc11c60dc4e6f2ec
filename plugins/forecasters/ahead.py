"""How values that are known ahead, such as a holiday's, enter a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from freight.core import Floats, Window


@dataclass(frozen=True)
class AheadTerms:
    """A value can lift the price for as long as it lasts, or add to its period's change for good. Each is a term."""

    centres: dict[str, float]  # each one's usual value, which also stands in where it is not known

    @classmethod
    def of(cls, windows: Sequence[Window]) -> "AheadTerms":
        values = {name: np.array([window.ahead[name] for window in windows]) for name in windows[0].ahead}
        return cls({name: float(np.nansum(own) / max(1, np.isfinite(own).sum())) for name, own in values.items()})

    def by_step(self, window: Window) -> Floats:
        """(horizon, terms): for each name, its change at that step and its distance from its usual value."""
        columns = []
        for name, centre in self.centres.items():
            # A fusion may have taken the signal away. Its first future value then stands for the present one.
            now = window.signals.get(name, window.ahead[name][:1])[-1]
            distances = np.nan_to_num(np.append(now, window.ahead[name]) - centre)
            columns += [np.diff(distances), distances[1:]]
        return np.array(columns).reshape(-1, len(window.future)).T


def least_squares(terms: Floats, changes: Floats) -> Floats:
    """The effects of terms (examples, horizon, terms) on each step's change, which all steps share.

    They are shrunk a little, since the two terms of a rare event are much alike.
    """
    gram = np.einsum("ihk,ihl->kl", terms, terms)
    shrunk = gram + np.diag(0.01 * np.diag(gram) + 1e-12)
    return np.asarray(np.linalg.solve(shrunk, np.einsum("ihk,ih->k", terms, changes)), dtype=np.float64)
