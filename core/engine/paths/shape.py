"""The few numbers that describe a forecast's paths: how far six quantiles lie out, and how the steps hang together."""

from itertools import pairwise

import numpy as np

from freight.core.contract.calibration import TAILS, correlation_for
from freight.core.contract.prediction import Prediction, stated_distances
from freight.core.contract.views import Floats

SIZE = 2 * len(TAILS) + 1  # the numbers for each step: the distances, and its correlation with the step before


def stated_shape(result: object, horizon: int) -> Floats | None:
    """(horizon, SIZE) from a forecaster's own quantiles or paths, with NaN for what they do not say."""
    if not isinstance(result, Prediction) or (result.quantile_offsets is None and result.path_offsets is None):
        return None
    shape = np.full((horizon, SIZE), np.nan)
    shape[:, :-1] = stated_distances(result.quantile_offsets, result.path_offsets).reshape(horizon, -1)
    if (paths := result.path_offsets) is not None:
        scores = (paths - paths.mean(axis=0)) / paths.std(axis=0).clip(min=1e-300)
        for first, last in pairwise(np.union1d(2 ** np.arange(horizon.bit_length()), horizon).tolist()):
            togetherness = scores[:, first - 1 : last].mean(axis=1).var()
            shape[first:last, -1] = correlation_for(togetherness, last - first + 1)
    return shape
