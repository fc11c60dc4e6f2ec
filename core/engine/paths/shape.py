"""The few numbers that describe a forecast's paths: how far six quantiles lie out, and how the steps hang together."""

from itertools import pairwise

import numpy as np

from freight.core.contract.calibration import TAILS, correlation_for, usual_distances
from freight.core.contract.prediction import Prediction
from freight.core.contract.views import Floats

SIZE = 2 * len(TAILS) + 1  # the numbers for each step: the distances, and its correlation with the step before


def stated_shape(result: object, horizon: int) -> Floats | None:
    """(horizon, SIZE) from a forecaster's own quantiles or paths, with NaN for what they do not say."""
    if not isinstance(result, Prediction):
        return None
    shape, quantiles = np.full((horizon, SIZE), np.nan), result.quantile_offsets
    if (paths := result.path_offsets) is not None:
        quantiles = {float(share): np.quantile(paths, share, axis=0) for share in (*TAILS, 0.5, *(1 - TAILS))}
        scores = (paths - paths.mean(axis=0)) / paths.std(axis=0).clip(min=1e-300)
        for first, last in pairwise(np.union1d(2 ** np.arange(horizon.bit_length()), horizon).tolist()):
            togetherness = scores[:, first - 1 : last].mean(axis=1).var()
            shape[first:last, -1] = correlation_for(togetherness, last - first + 1)
    if quantiles is None:
        return None
    median = quantiles.get(0.5, 0)
    below = {share: median - offsets for share, offsets in quantiles.items() if share < 0.5}
    above = {1 - share: offsets - median for share, offsets in quantiles.items() if share > 0.5}
    shape[:, :-1] = np.hstack([_at_our_tails(below), _at_our_tails(above)])
    return shape


def _at_our_tails(distances: dict[float, Floats]) -> Floats:
    """(horizon, tails). Between and beyond the given tails, the distances grow as the usual ones do."""
    tails = np.array(sorted(distances))
    stretches = np.array([distances[tail] for tail in tails]).T / usual_distances(tails)
    return np.array([usual_distances(TAILS) * np.interp(TAILS, tails, stretch) for stretch in stretches])
