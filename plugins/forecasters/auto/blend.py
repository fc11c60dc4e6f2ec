"""Weights for forecasts that were made out of sample. A forecast counts only as far as it has proved itself."""

import numpy as np

from freight.core import Floats, Ints

PROOF = 1.75  # the t-statistic below which a member gets no weight
POOLING = 0.5  # a step borrows evidence from the steps within about this distance in logs
SPREADING = 0.1  # how much members that say the same thing share their weight


def blend(forecasts: Floats, changes: Floats, importance: Floats, periods: Ints, rivals: bool) -> Floats:
    """Weights (horizon, members) for forecasts (origins, horizon, members) of the changes (origins, horizon).

    Rivals forecast the same thing, so together they weigh at most 1. What is left goes to "no change". `periods`
    numbers each origin's period, since several series' origins in one period are no separate evidence.
    """
    from scipy.optimize import nnls

    origins, horizon, members = forecasts.shape
    size = np.sqrt(importance @ changes**2 / origins)
    size[size == 0] = np.inf
    forecasts, changes = forecasts / size[:, np.newaxis], changes / size
    weighted = forecasts * importance[:, np.newaxis, np.newaxis]
    grams = weighted.transpose(1, 2, 0) @ forecasts.transpose(1, 0, 2) / origins
    agreements = weighted * changes[..., np.newaxis]
    if len(firsts := np.unique(periods, return_index=True)[1]) < origins:
        agreements = np.add.reduceat(agreements, firsts) * (len(firsts) / origins)
    steps, weights = np.arange(1, horizon + 1), np.zeros((horizon, members))
    near = np.exp(-np.abs(np.log(steps / steps[:, np.newaxis])) / POOLING)
    near /= near.sum(axis=1, keepdims=True)
    for step, gram, agreement in zip(
        steps, np.tensordot(near, grams, 1), np.tensordot(near, agreements, (1, 1)), strict=True
    ):
        root = np.linalg.cholesky(gram + np.diag(SPREADING * np.diag(gram) + 1e-12))
        best = (1 + SPREADING) * nnls(root.T, np.linalg.solve(root, agreement.mean(axis=0)))[0]
        best = best / max(1, best.sum()) if rivals else np.minimum(best, 1)
        mean, variance = mean_with_variance(agreement, step)
        # The trust goes from 0 at a t-statistic of PROOF towards 1.
        weights[step - 1] = best * np.maximum(0, 1 - PROOF**2 * variance / np.maximum(mean, 1e-12) ** 2)
    return weights


def mean_with_variance(values: Floats, step: int) -> tuple[Floats, Floats]:
    """The mean over the origins, and its variance. Sums over runs of origins allow for their overlap at that step."""
    mean, run = values.mean(axis=0), min(2 * step + 2, len(values) // 2)
    sums = np.concatenate([np.zeros_like(values[:1]), (values - mean).cumsum(axis=0)])
    return mean, ((sums[run:] - sums[:-run]) ** 2).mean(axis=0) / run / len(values)
