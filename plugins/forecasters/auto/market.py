"""How far the default forecaster follows the forward curve."""

import numpy as np

from freight.core import Floats
from freight.plugins.forecasters.auto.blend import PROOF, mean_with_variance
from freight.plugins.forecasters.auto.sample import Sample

SEPARATE_ERRORS = 10  # With fewer at a step, nothing can be said about the curve there.
SLOW = 3  # the t-statistic from which the quotes' changes count as going on from one period to the next
FADING_YEARS = 0.2  # Far out, the market knows best: what is added to it falls to 1/e in this time.


def followed_steps(sample: Sample) -> Floats:
    """1 at each step at which the fallback is the curve, and 0 where its errors show it worse than the last value.

    Far steps have few separate errors. Where those leave it open, a step does as the one before it. A curve that was
    worse at near steps is taken up again once it has proved better, or has made up for those.
    """
    followed, quoted = np.ones(sample.changes.shape[1]), sample.curve_shares > 0
    importance = sample.importance(slice(None), 5, sample.curve_shares)[quoted, np.newaxis]
    naive = importance * sample.changes[quoted] ** 2
    losses = importance * (sample.changes - sample.curve)[quoted] ** 2 - naive  # the curve's, beyond the last value's
    owed = 0.0  # those losses over the steps so far, each as a share of the last value's
    for step in range(1, min(len(followed), len(losses) // SEPARATE_ERRORS) + 1):
        mean, variance = mean_with_variance(losses[:, step - 1], step)
        owed += float(mean / (naive[:, step - 1].mean() or 1))
        if mean**2 > PROOF**2 * variance or max(float(mean), owed) <= 0:
            followed[step - 1 :] = mean <= 0
    return followed


def slowness(sample: Sample) -> float:
    """From 0 to 1: how surely a change in the quotes is followed by another in the same direction.

    In a market that takes in at once all that is known, it is not. Every period is a separate trial of that, so it
    shows within a year or two, while errors months ahead would take decades to show the same.
    """
    latest, before = sample.blocks["quotes"][:, :2].T
    products = sample.importance(slice(None), 5, sample.curve_shares * sample.sizes) * latest * before
    by_period = np.bincount(sample.periods, products)
    return float(np.clip(by_period.sum() / (np.linalg.norm(by_period) or 1) - SLOW, 0, 1))


def fading(sample: Sample) -> Floats:
    """(horizon,): the share that is left, at each step, of what is added to the curve."""
    return np.exp(-np.arange(1, sample.changes.shape[1] + 1) / (FADING_YEARS * sample.year))
