"""How values that are known ahead, such as a holiday's, enter a forecast."""

from dataclasses import dataclass

import numpy as np

from freight.core import Floats, Stack, Window
from freight.plugins.forecasters.ridge import ridge

ROUNDING = 1e-9  # as a share of the usual value


@dataclass(frozen=True)
class AheadTerms:
    """A value can lift the price for as long as it lasts, or add to its period's change for good. Each is a term."""

    # By name: its usual "value", and the "persistence" of a distance from it, as the share that lasts a period.
    centres: dict[str, dict[str, float]]

    @classmethod
    def of(cls, windows: Stack) -> "AheadTerms":
        names = [name for name in windows.ahead if name in windows.rows.signals]  # The curve is no covariate.
        present = {name: windows.last_rows.signals[name] for name in names}
        return cls({name: _centre(values[np.isfinite(values)]) for name, values in present.items()})

    def by_step(self, window: Window) -> Floats:
        """(horizon, terms)"""
        terms: Floats = self.by_window(Stack.of([window]))[0]
        return terms

    def by_window(self, windows: Stack) -> Floats:
        """(windows, horizon, terms): for each name, its change at that step and its distance from its usual value.

        A step that is not known follows from the one before it: a tariff stays, and a holiday ends.
        """
        terms = np.empty((*windows.future.shape, 2 * len(self.centres)))
        for place, (name, centre) in enumerate(self.centres.items()):
            present = windows.rows.signals[name][windows.rows_back(1)]
            distances = _filled_in(np.hstack([present, windows.ahead[name]]) - centre["value"], centre["persistence"])
            both = np.stack([np.diff(distances), distances[:, 1:]], axis=-1)
            # A value that has never moved differs from its mean by rounding, and would get a huge effect for that.
            terms[..., 2 * place : 2 * place + 2] = np.where(np.abs(both) > ROUNDING * abs(centre["value"]), both, 0)
        return terms


def _filled_in(distances: Floats, persistence: float) -> Floats:
    """(windows, 1 + horizon), from the present on. An unknown present is the first that is known, and so no move."""
    known, steps = np.isfinite(distances), np.arange(distances.shape[1])
    distances[:, :1] = np.nan_to_num(np.take_along_axis(distances, known.argmax(axis=1, keepdims=True), axis=1))
    last_known = np.maximum.accumulate(np.where(known, steps, 0), axis=1)
    return np.asarray(np.take_along_axis(distances, last_known, axis=1) * (persistence**steps)[steps - last_known])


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
