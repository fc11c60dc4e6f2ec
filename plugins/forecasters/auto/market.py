"""How far the default forecaster follows the forward curve."""

import numpy as np

from freight.core import Floats
from freight.plugins.forecasters.auto.blend import PROOF, mean_with_variance
from freight.plugins.forecasters.auto.sample import Sample

SEPARATE_ERRORS = 10  # With fewer at a step, nothing can be said about the curve there.
FADING = 1 / 3  # A weight that was proved at one step lasts at later ones, and falls with the step to this power.


def followed_steps(sample: Sample) -> Floats:
    """1 at each step at which the fallback is the curve, and 0 where its errors show it worse than the last value.

    Far steps have few separate errors. Where those leave it open, a step does as the one before it.
    """
    followed, quoted = np.ones(sample.changes.shape[1]), sample.curve_shares > 0
    losses = ((sample.changes - sample.curve) ** 2 - sample.changes**2)[quoted]
    losses *= sample.importance(slice(None), 5, sample.curve_shares)[quoted, np.newaxis]
    for step in range(1, min(len(followed), len(losses) // SEPARATE_ERRORS) + 1):
        mean, variance = mean_with_variance(losses[:, step - 1], step)
        if mean <= 0 or mean**2 > PROOF**2 * variance:
            followed[step - 1 :] = mean <= 0
    return followed


def lasting(weights: Floats) -> Floats:
    """A forecast that is better for the first weeks is better for the months after them, though too few can show it."""
    growth = np.arange(1, len(weights) + 1) ** FADING
    return np.asarray(np.maximum.accumulate(weights * growth) / growth)
