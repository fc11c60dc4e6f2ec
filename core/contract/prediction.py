"""What a forecaster returns when it knows how uncertain it is."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from freight.core.contract.calibration import TAILS, usual_distances
from freight.core.contract.checks import finite
from freight.core.contract.views import Floats

FEWEST_PATHS = 20


class Prediction(np.ndarray[tuple[int, ...], np.dtype[np.float64]]):
    """The points (horizon,), as an array like any other, with the forecaster's own quantiles or paths attached.

    `quantiles` gives (horizon,) for each probability, with one on either side of 0.5 at least. `paths` is
    (paths, horizon). The engine calibrates either against the errors that it has seen.
    """

    # Both are kept as distances from the points. The result of arithmetic on the array has neither.
    quantile_offsets: Mapping[float, Floats] | None = None
    path_offsets: Floats | None = None

    def __new__(
        cls, points: ArrayLike, quantiles: Mapping[float, ArrayLike] | None = None, paths: ArrayLike | None = None
    ) -> "Prediction":
        centre = np.array(points, dtype=np.float64)
        prediction = centre.view(cls)
        if (quantiles is None) == (paths is None):
            raise ValueError("a Prediction takes either quantiles or paths")
        if quantiles is not None:
            if not 0 < min(quantiles, default=0) < 0.5 < max(quantiles) < 1:
                raise ValueError("the quantiles need probabilities between 0 and 1, and on both sides of 0.5")
            prediction.quantile_offsets = {
                key: finite(quantile, centre.shape) - centre for key, quantile in quantiles.items()
            }
        if paths is not None:
            if len(drawn := np.asarray(paths)) < FEWEST_PATHS:
                raise ValueError(f"a Prediction needs {FEWEST_PATHS} paths at least, with one in each row")
            prediction.path_offsets = finite(drawn, (len(drawn), len(centre))) - centre
        offsets = prediction.quantile_offsets
        if offsets and (offsets[min(offsets)] > offsets[max(offsets)] + 1e-6 * np.abs(centre)).any():
            raise ValueError("the lowest quantile lies above the highest")
        if _lie_around_zero(centre + np.array([*offsets.values()] if offsets else prediction.path_offsets), centre):
            raise ValueError("the quantiles or paths lie around zero, far from the points. Give values, not distances")
        return prediction


def stated_distances(quantiles: Mapping[float, Floats] | None, paths: Floats | None) -> Floats:
    """(horizon, sides, tails): how far below and above its median a Prediction's offsets put the quantiles of TAILS.

    Where quantiles state no median, that is the point.
    """
    if quantiles is None:
        assert paths is not None
        quantiles = {float(share): np.quantile(paths, share, axis=0) for share in (*TAILS, 0.5, *(1 - TAILS))}
    median = quantiles.get(0.5, 0)
    below = {share: np.subtract(median, offsets) for share, offsets in quantiles.items() if share < 0.5}
    above = {1 - share: np.subtract(offsets, median) for share, offsets in quantiles.items() if share > 0.5}
    return np.stack([_at_our_tails(below), _at_our_tails(above)], axis=1)


def _at_our_tails(distances: dict[float, Floats]) -> Floats:
    """(horizon, tails). Between and beyond the given tails, the distances grow as the usual ones do."""
    tails = np.array(sorted(distances))
    stretches = np.array([distances[tail] for tail in tails]).T / usual_distances(tails)
    return np.array([usual_distances(TAILS) * np.interp(TAILS, tails, stretch) for stretch in stretches])


def _lie_around_zero(spread: Floats, points: Floats) -> bool:
    """In a trend a point may well lie outside its spread (values, horizon), but not this far at the first step."""
    first, size = spread[:, 0], abs(points[0])
    return bool(np.abs(first).max() < size / 2 and first.min() < 0 < first.max())
