"""Whether one model's errors are smaller than another's by more than chance."""

import numpy as np
from scipy import stats

from freight.core.views import Floats

LEVEL = 0.05
SET_LEVEL = 0.1  # The model confidence set holds the best model with a probability of 90%.


def diebold_mariano(loss: Floats, other: Floats, horizon: int) -> float:
    """The two-sided p-value for equal expected loss, given each origin's loss. NaN with too few origins."""
    statistic = _statistic(loss - other, horizon)
    return float(2 * stats.t.sf(abs(statistic), _freedom(len(loss), horizon)))


def clark_west(small: Floats, large: Floats, actual: Floats) -> float:
    """The one-sided p-value that a model gains over a smaller one nested in it. Forecasts are (origins, horizon).

    The larger model's errors are first relieved of the noise from estimating what it adds.
    """
    gain = (small - actual) ** 2 - (large - actual) ** 2 + (small - large) ** 2
    return float(stats.t.sf(_statistic(gain.mean(axis=1), actual.shape[1]), _freedom(*actual.shape)))


def holm(p_values: Floats) -> Floats:
    """Adjusted for their number. A test that could not be made stays NaN, and does not count."""
    from statsmodels.stats.multitest import multipletests

    adjusted, made = p_values.copy(), ~np.isnan(p_values)
    if made.any():
        adjusted[made] = multipletests(p_values[made], method="holm")[1]
    return adjusted


def confidence_set(losses: Floats, horizon: int) -> Floats:
    """Each model's p-value in the model confidence set of Hansen, Lunde and Nason. `losses` is (origins, models)."""
    from arch.bootstrap import MCS

    # Two models with the same losses would divide zero by zero, so they enter as one.
    scaled = losses / (losses.mean() or 1)
    _, first, twin = np.unique(scaled.round(9), axis=1, return_index=True, return_inverse=True)
    if len(first) == 1:
        return np.ones(losses.shape[1])
    differences = scaled[:, first, np.newaxis] - scaled[:, np.newaxis, first]
    if len(losses) < _fewest(horizon) or (np.ptp(differences, axis=0) < 1e-9).sum() > len(first):
        return np.full(losses.shape[1], np.nan)
    # arch's default, the range statistic, drops equally good models four times too often when steps overlap.
    found = MCS(
        scaled[:, first], size=SET_LEVEL, reps=1000, block_size=horizon, method="max", bootstrap="circular", seed=0
    )
    found.compute()
    return np.asarray(found.pvalues.sort_index()["Pvalue"], dtype=np.float64)[twin]


def friedman(errors: Floats) -> tuple[Floats, float]:
    """Each model's mean rank, and the p-value that all rank alike. `errors` is (windows, models)."""
    ranks = stats.rankdata(errors, axis=1)
    testable = min(errors.shape) >= 3 and np.ptp(ranks, axis=1).any()
    return ranks.mean(axis=0), float(stats.friedmanchisquare(*errors.T).pvalue) if testable else np.nan


def _freedom(origins: int, horizon: int) -> float:
    """The variance sums 2 × horizon − 1 covariances, and is that much less sure.

    With the usual origins − 1, 120 origins of 14 steps reject a true null twice as often as they should.
    """
    return (origins - 1) / (2 * horizon - 1)


def _fewest(horizon: int) -> int:
    return 3 * horizon + 2


def _statistic(difference: Floats, horizon: int) -> float:
    """The mean over its standard error, with the correction of Harvey, Leybourne and Newbold (1997).

    Forecasts from origins less than a horizon apart share targets, so their losses are correlated.
    """
    n, mean = len(difference), difference.mean()
    if n < _fewest(horizon):
        return np.nan
    centred = difference - mean
    covariances = np.array([centred[lag:] @ centred[: n - lag] for lag in range(horizon)]) / n
    variance = 2 * covariances.sum() - covariances[0]
    if variance <= 0:  # Bartlett's weights cannot give a negative one.
        variance = 2 * covariances @ (1 - np.arange(horizon) / horizon) - covariances[0]
    if variance <= 0:
        return 0.0 if mean == 0 else float(np.sign(mean) * np.inf)
    return float(mean * np.sqrt((n + 1 - 2 * horizon + horizon * (horizon - 1) / n) / variance))
