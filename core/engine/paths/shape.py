"""The few numbers that describe a forecast's paths: how far six quantiles lie out, and how the steps hang together."""

from itertools import pairwise

import numpy as np

from freight.core.contract.prediction import Prediction
from freight.core.contract.views import Floats, Ints

TAILS = np.array([0.25, 0.1, 0.025])  # the chance of an outcome beyond each calibrated quantile, on either side
SIDES = np.array([[-1], [1]])  # below the point, and above it
SIZE = 2 * len(TAILS) + 1  # the numbers for each step: the distances, and its correlation with the step before


def usual_distances(tails: Floats) -> Floats:
    """The quantiles of Student's t with four degrees of freedom, in units of the one that leaves out a tenth."""
    root = np.sqrt(4 * tails * (1 - tails))
    distances: Floats = 2 * np.sqrt(np.cos(np.arccos(root) / 3) / root - 1) / 1.5332
    return distances


def key_steps(*horizons: int) -> Ints:
    """The steps that are calibrated: 1, 2, 4, 8 and so on, and each horizon. Those in between follow smoothly."""
    return np.union1d(2 ** np.arange(max(horizons).bit_length()), horizons)


def blocks(steps: Ints) -> list[slice]:
    """The columns from each key step to the next, with both ends."""
    return [slice(first - 1, last) for first, last in pairwise(steps.tolist())]


def correlation_for(togetherness: Floats, length: int) -> Floats:
    """The correlation of neighbouring steps at which the mean of so many keeps this share of one step's variance."""
    correlations, lags = 1 - np.geomspace(1, 1e-6, 200), np.arange(1, length)
    shares = (length + 2 * (correlations[:, np.newaxis] ** lags * (length - lags)).sum(axis=1)) / length**2
    return np.asarray(np.interp(togetherness, shares, correlations))


def stated_shape(result: object, horizon: int) -> Floats | None:
    """(horizon, SIZE) from a forecaster's own quantiles or paths, with NaN for what they do not say."""
    if not isinstance(result, Prediction):
        return None
    shape, quantiles = np.full((horizon, SIZE), np.nan), result.quantile_offsets
    if (paths := result.path_offsets) is not None:
        quantiles = {float(share): np.quantile(paths, share, axis=0) for share in (*TAILS, *(1 - TAILS))}
        scores = (paths - paths.mean(axis=0)) / paths.std(axis=0).clip(min=1e-300)
        for block in blocks(key_steps(horizon)):
            togetherness = scores[:, block].mean(axis=1).var()
            shape[block.start + 1 : block.stop, -1] = correlation_for(togetherness, block.stop - block.start)
    if quantiles is None:
        return None
    below = {share: -offsets for share, offsets in quantiles.items() if share < 0.5}
    above = {1 - share: offsets for share, offsets in quantiles.items() if share > 0.5}
    shape[:, :-1] = np.hstack([_at_our_tails(below), _at_our_tails(above)])
    return shape


def _at_our_tails(distances: dict[float, Floats]) -> Floats:
    """(horizon, tails). Between and beyond the given tails, the distances grow as the usual ones do."""
    tails = np.array(sorted(distances))
    stretches = np.array([distances[tail] for tail in tails]).T / usual_distances(tails)
    return np.array([usual_distances(TAILS) * np.interp(TAILS, tails, stretch) for stretch in stretches])
