"""Fits the default forecaster: the ridge, how far each part of it is believed, and its fade into the curve."""

from itertools import pairwise

import numpy as np

from freight.core import Floats, Ints, State
from freight.plugins.forecasters.auto.sample import Sample, tested_steps

FADING_YEARS = 0.1  # Far out, the market knows best: the ridge's share of the forecast falls to 1/e in this time.
BENEFIT = 6  # of the doubt, in the log-likelihood, that a curve or a lender has over the last value
# Beliefs before any error is seen, as precisions: that a factor is 0, and that the season's is like that of the rest.
DOUBT, ALIKE = 4, 15
NEIGHBOURS = 0.7  # A step's factors learn from the errors of the steps within about this distance in logs.
MAIN = ("momentum", "mean reversion", "curve")  # These parts say much the same, so they share a factor.


def fitted(sample: Sample, own: Sample, folds: int) -> State:
    """`own` is the sample without what is borrowed."""
    steps, known = np.arange(1, sample.tempo.steps + 1), np.ones(len(sample.moves))
    groups = ["momentum" if part in MAIN else part for part in sample.parts]
    names = list(dict.fromkeys(groups))  # "momentum" and "season" come first.
    members = np.equal.outer(groups, names).astype(np.float64)
    trust = _trust_in_the_curve(own)
    factors = _factors(sample, _walk_forward(sample, members, folds), names, trust)
    kept = _kept(steps, sample, trust)
    return {
        "limit": 2 * np.abs(sample.table).max(axis=0),
        "coefficients": sample.ridge(sample.gram(slice(None)), steps, known) * (members @ factors[:, :-1].T),
        "effects": sample.effects[:, np.newaxis],
        "factors": dict(zip(["momentum, mean reversion and quotes", *names[1:]], factors.T, strict=False)),
        "quoted": {"kept": kept, "curve": 1 - kept + kept * trust * (factors[:, -1] - factors[:, 0])},
    }


def credence(outcomes: Floats, forecasts: Floats, weights: Floats, overlap: int) -> float:
    """1, or less as the forecasts grow unlikely beside "no change". So many errors in a row count as one."""
    theirs, naive = weights @ (outcomes - forecasts) ** 2, weights @ outcomes**2
    if theirs <= naive:
        return 1.0
    return min(1.0, float(np.exp(BENEFIT) * (naive / theirs) ** (len(outcomes) / overlap / 2)))


def _trust_in_the_curve(sample: Sample) -> float:
    """By its errors about a month ahead."""
    steps = tested_steps(sample.tempo)
    month = np.abs(steps - sample.tempo.year / 12).argmin()
    rows = np.isfinite(sample.curve[:, month]) & (sample.runs >= steps[month])
    return credence(sample.changes(steps)[rows, month], sample.curve[rows, month], sample.weights[rows], steps[month])


def _kept(steps: Ints, sample: Sample, trust: float) -> Floats:
    """The ridge's share of the forecast, at an origin with a curve."""
    return np.asarray(1 - trust * (1 - np.exp(-steps / (FADING_YEARS * sample.tempo.year))))


def _walk_forward(sample: Sample, members: Floats, folds: int) -> Floats:
    """(examples, tested steps, groups): what each group of features forecast by an earlier fit, or else NaN."""
    tempo, steps = sample.tempo, tested_steps(sample.tempo)
    forecasts = np.full((len(sample.moves), len(steps), members.shape[1]), np.nan)
    order = sample.origins.argsort(kind="stable")
    worth = sample.shares[order].cumsum()
    first = max(worth[-1] / 4, worth[-1] - 12 * tempo.year, 2.5 * tempo.edges[-1])
    # Each fit tests as much as the next, and all the series' examples of one day fall in one fold.
    starts = worth.searchsorted(np.linspace(first, worth[-1], folds, endpoint=False), side="right")
    days = np.unique(sample.origins[order[starts[starts < len(order)]]])
    gram, known = np.zeros((len(members), len(members))), np.zeros(len(order))
    for new, tested in pairwise(np.split(order, sample.origins[order].searchsorted(days))):
        gram, known[new] = gram + sample.gram(new), 1
        limit = 2 * np.abs(sample.table[known > 0]).max(axis=0)
        by_group = sample.ridge(gram, steps, known)[..., np.newaxis] * members[:, np.newaxis]
        forecasts[tested] = np.tensordot(sample.table[tested].clip(-limit, limit), by_group, 1)
    return forecasts


def _factors(sample: Sample, forecasts: Floats, names: list[str], trust: float) -> Floats:
    """(steps, groups + 1): from a Bayesian regression of the changes on each group's forecast and on the curve.

    Errors h steps ahead overlap, and are worth 1/h each. So far out, where little can be known, the beliefs prevail.
    """
    steps, curve = tested_steps(sample.tempo), np.nan_to_num(sample.curve)
    weights = sample.weights * np.isfinite(forecasts[:, 0, 0]) * sample.shares * (sample.runs >= steps[:, np.newaxis])
    kept, changes = np.where(np.isnan(sample.curve), 1, _kept(steps, sample, trust)), sample.changes(steps)
    # The main group is believed in place of the curve, since it holds what the curve says.
    terms = np.dstack([np.nan_to_num(forecasts), trust * curve])
    terms[..., 0] -= trust * curve
    terms = (terms * kept[..., np.newaxis]).transpose(1, 0, 2)
    separate = (weights > 0) @ sample.shares / steps
    weights *= (separate / ((weights * changes.T**2).sum(axis=1) + 1e-300))[:, np.newaxis]
    weighted = terms.transpose(0, 2, 1) * weights[:, np.newaxis]
    wanted = (changes - (1 - kept) * curve).T[..., np.newaxis]

    precision, expected = DOUBT * np.eye(len(names) + 1), np.eye(len(names) + 1)[:, -1:]
    precision[:2, :2] += ALIKE * np.array([[1, -1], [-1, 1]])
    near = np.exp(-np.abs(np.log(np.arange(1, sample.tempo.steps + 1)[:, np.newaxis] / steps)) / NEIGHBOURS)
    grams, products = (np.tensordot(near, weighted @ values, 1) for values in (terms, wanted))
    factors = np.linalg.solve(grams + precision, products + precision @ expected)[..., 0]
    # At most, a factor undoes the ridge's penalty.
    return np.asarray(factors.clip(0, np.append(1 + sample.penalties(names, sample.shares.sum()), 1)))
