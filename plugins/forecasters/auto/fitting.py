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


def fitted(sample: Sample, unborrowed: Sample, folds: int) -> State:
    steps, known = np.arange(1, sample.tempo.steps + 1), np.ones(len(sample.moves))
    groups = ["momentum" if part in MAIN else part for part in sample.parts]
    names = list(dict.fromkeys(groups))  # "momentum" and "season" come first.
    members = np.equal.outer(groups, names).astype(np.float64)
    trust = _trust_in_the_curve(unborrowed)
    on_the_curve, *factors = _factors(sample, _walk_forward(sample, members, folds), names, trust)
    kept, effects = _kept(steps, sample, trust), sample.effects[:, np.newaxis]
    of_the_curve = 1 - kept + kept * trust * (on_the_curve - factors[0])
    return {
        "limit": 2 * np.abs(sample.table).max(axis=0),
        "coefficients": sample.ridge(sample.gram(slice(None)), steps, known) * (members @ np.array(factors)),
        "effects": effects,
        "factors": dict(zip(["momentum, mean reversion and quotes", *names[1:]], factors, strict=True)),
        "quoted": {"kept": kept, "curve": of_the_curve, "effects": effects * (1 - of_the_curve)},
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
    """(tested steps, groups, examples): what each group of features forecast by an earlier fit, or else NaN."""
    tempo, steps = sample.tempo, tested_steps(sample.tempo)
    forecasts = np.full((len(steps), members.shape[1], len(sample.moves)), np.nan)
    order = sample.origins.argsort(kind="stable")
    worth = sample.shares[order].cumsum()
    first = max(worth[-1] / 4, worth[-1] - 12 * tempo.year, 2.5 * tempo.edges[-1])
    # Each fit tests as much as the next, and all the series' examples of one day fall in one fold.
    starts = worth.searchsorted(np.linspace(first, worth[-1], folds, endpoint=False), side="right")
    days = np.unique(sample.origins[order[starts[starts < len(order)]]])
    gram, known, limit = np.zeros((len(members), len(members))), np.zeros(len(order)), np.zeros(len(members))
    for new, tested in pairwise(np.split(order, sample.origins[order].searchsorted(days))):
        gram, known[new] = gram + sample.gram(new), 1
        limit = np.maximum(limit, 2 * np.abs(sample.table[new]).max(axis=0, initial=0))
        by_group = sample.ridge(gram, steps, known).T[:, np.newaxis] * members.T
        forecasts[..., tested] = by_group @ sample.table[tested].clip(-limit, limit).T
    return forecasts


def _factors(sample: Sample, forecasts: Floats, names: list[str], trust: float) -> Floats:
    """(1 + groups, steps): from a Bayesian regression of the changes on the curve and on each group's forecast.

    Errors h steps ahead overlap, and are worth 1/h each. So far out, where little can be known, the beliefs prevail.
    """
    steps, curve = tested_steps(sample.tempo), np.nan_to_num(sample.curve.T)[:, np.newaxis]
    tested = sample.shares * np.isfinite(forecasts[0, 0]) * (sample.runs >= steps[:, np.newaxis])
    kept = np.where(np.isnan(sample.curve), 1, _kept(steps, sample, trust)).T[:, np.newaxis]
    terms = kept * np.concatenate([trust * curve, np.nan_to_num(forecasts)], axis=1)  # (steps, 1 + groups, examples)
    terms[:, 1] -= terms[:, 0]  # The main group reads the curve, so it is believed in the curve's place.
    wanted = sample.changes(steps).T[:, np.newaxis] - (1 - kept) * curve
    weights = (tested * sample.weights)[:, np.newaxis]
    noise = (weights * (wanted - terms.cumsum(axis=1)) ** 2).sum(axis=2).min(axis=1)  # with as many terms as help
    weighted = terms * weights * (tested.sum(axis=1) / steps / (noise + 1e-30))[:, np.newaxis, np.newaxis]

    near = np.exp(-np.abs(np.log(np.arange(1, sample.tempo.steps + 1)[:, np.newaxis] / steps)) / NEIGHBOURS)
    grams, products = (np.tensordot(near, weighted @ values.transpose(0, 2, 1), 1) for values in (terms, wanted))
    grams += DOUBT * np.eye(1 + len(names))
    grams[:, 1:3, 1:3] += ALIKE * np.array([[1, -1], [-1, 1]])
    products[:, 0] += DOUBT  # The curve alone is believed from the start.
    most = np.append(1, 1 + sample.penalties(names, sample.shares.sum()))  # A factor may undo the ridge's penalty.
    return np.asarray(np.linalg.solve(grams, products)[..., 0].clip(0, most).T)
