"""Whether one model's errors are smaller than another's by more than chance."""

import numpy as np
from scipy import stats

from freight.core.views import Floats

LEVEL = 0.05


def diebold_mariano(loss: Floats, other: Floats, horizon: int) -> float:
    """The two-sided p-value for equal expected loss, given each origin's loss. NaN with too few origins."""
    statistic = _statistic(loss - other, horizon)
    return float(2 * stats.t.sf(abs(statistic), len(loss) - 1))


def _statistic(difference: Floats, horizon: int) -> float:
    """The mean over its standard error, with the correction of Harvey, Leybourne and Newbold (1997).

    Forecasts from origins less than a horizon apart share targets, so their losses are correlated.
    """
    n, mean = len(difference), difference.mean()
    if n < 3 * horizon + 2:
        return np.nan
    centred = difference - mean
    covariances = np.array([centred[lag:] @ centred[: n - lag] for lag in range(horizon)]) / n
    variance = 2 * covariances.sum() - covariances[0]
    if variance <= 0:  # Bartlett's weights cannot give a negative one.
        variance = 2 * covariances @ (1 - np.arange(horizon) / horizon) - covariances[0]
    if variance <= 0:
        return 0.0 if mean == 0 else float(np.sign(mean) * np.inf)
    return float(mean * np.sqrt((n + 1 - 2 * horizon + horizon * (horizon - 1) / n) / variance))
