"""How values that are known ahead, such as a holiday's, enter a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from freight.core import Floats, Window
from freight.plugins.forecasters.ridge import ridge

ROUNDING = 1e-9  # as a share of the usual value


@dataclass(frozen=True)
class AheadTerms:
    """A value can lift the price for as long as it lasts, or add to its period's change for good. Each is a term."""

    # By name: its usual "value", and the "persistence" of a distance from it, as the share that lasts a period.
    centres: dict[str, dict[str, float]]

    @classmethod
    def of(cls, windows: Sequence[Window]) -> "AheadTerms":
        names = [name for name in windows[0].ahead if name in windows[0].signals]  # The curve is no covariate.
        present = {name: np.array([_from_now_on(window, name)[0] for window in windows]) for name in names}
        return cls({name: _centre(values[np.isfinite(values)]) for name, values in present.items()})

    def by_step(self, window: Window) -> Floats:
        """(horizon, terms): for each name, its change at that step and its distance from its usual value.

        A step that is not known follows from the one before it: a tariff stays, and a holiday ends.
        """
        columns = []
        for name, centre in self.centres.items():
            distances = _from_now_on(window, name) - centre["value"]
            distances[0] = next(iter(distances[np.isfinite(distances)]), 0)  # An unknown present is no move either.
            for step in np.flatnonzero(np.isnan(distances)):
                distances[step] = centre["persistence"] * distances[step - 1]
            terms = np.array([np.diff(distances), distances[1:]])
            # A value that has never moved differs from its mean by rounding, and would get a huge effect for that.
            columns += list(np.where(np.abs(terms) > ROUNDING * abs(centre["value"]), terms, 0))
        return np.array(columns).reshape(-1, len(window.future)).T


def _from_now_on(window: Window, name: str) -> Floats:
    """The present value and the future ones."""
    return np.append(window.signals[name][-1], window.ahead[name])


def _centre(values: Floats) -> dict[str, float]:
    if len(values) < 2:
        return {"value": 0.0, "persistence": 1.0}
    return {"value": float(values.mean()), "persistence": persistence_of(values)}


def persistence_of(values: Floats) -> float:
    """The first autocorrelation, in the form that a series' ends do not lower, and at least 0."""
    return max(0.0, float(1 - np.mean(np.diff(values) ** 2) / (2 * values.var() or 1)))


def effects_of(terms: Floats, changes: Floats) -> Floats:
    """The effects of terms (examples, horizon, terms) on each step's change, which all steps share.

    They are shrunk a little, since the two terms of a rare event are much alike.
    """
    rows = terms.reshape(changes.size, terms.shape[2])
    return ridge(rows, changes.reshape(-1, 1), 0.01)[:, 0]


def shrunk_effects(terms: Floats, moves: Floats) -> Floats:
    """The effects of terms (examples, terms) on the next move. Each is shrunk by its t-statistic, to 0 below √3."""
    scale = np.linalg.norm(terms, axis=0) + 1e-300
    inverse = np.linalg.pinv((terms / scale).T @ (terms / scale), 1e-9)
    effects = inverse @ (moves @ (terms / scale))
    variances = inverse.diagonal() * np.sum((moves - terms / scale @ effects) ** 2) / max(len(moves) - len(scale), 1)
    return np.asarray(effects * (1 - 3 * variances / (effects**2 + 1e-300)).clip(0) / scale)
