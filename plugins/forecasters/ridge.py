"""The ridge regression of `ar`, `auto` and `effects_of`. scikit-learn's takes a second to import."""

import numpy as np

from freight.core import Floats


def ridge(features: Floats, wanted: Floats, penalties: Floats | float, weights: Floats | None = None) -> Floats:
    """The coefficients (features, steps), without an intercept. `weights` are the examples'.

    A penalty is per example, on a feature that is scaled to a mean square of 1. A feature that is always 0 gets 0.
    """
    weighted = features.T if weights is None else features.T * weights
    return solved(weighted @ features, weighted @ wanted, penalties)


def solved(gram: Floats, products: Floats, penalties: Floats | float) -> Floats:
    """The same from the features' products with each other, and with what is wanted."""
    squares = gram.diagonal()
    scale = np.sqrt(np.where(squares > 1e-24, squares, np.inf))[:, np.newaxis]
    shrunk = gram / scale / scale.T + penalties * np.eye(len(gram))
    return np.asarray(np.linalg.solve(shrunk, products / scale) / scale)
