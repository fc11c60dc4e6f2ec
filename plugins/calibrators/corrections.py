"""Sizes each origin's paths from the errors that had been seen by then.

A quantile's distance from the point is the product of four things: recent volatility, how the naive forecast's errors
have grown with the step, how this model's errors compare with those, and a correction that its own misses move.
A forecaster's own quantiles take the place of the first two. A step learns from nearer steps, never from later ones.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from freight.core import TAILS, Floats, Spread, TrackRecord, correlation_for, distance_of, usual_distances
from freight.plugins.calibrators.volatility import Volatility, in_periods

SIDES = np.array([[-1], [1]])  # below the point, and above it
MEMORY = 250  # trading days after which an error at step 1 counts half
TENTH_OVER_TYPICAL = 1.9  # An error exceeds the typical size by this factor once in ten times, on either side.
# What is assumed before any error is seen weighs as much as so many errors that do not overlap.
GROWTH_PRIOR, RATIO_PRIOR, CORRELATION_PRIOR = 50, 15, 3
SKEW_RATE, WIDTH_RATE = 0.01, 0.02  # how far a miss moves the logarithm of its own tail's correction, and of both
LEAST_GROWTH = 0.05  # A distance grows at least with the step to this power.


def adaptive_spread(record: TrackRecord) -> Spread:
    # The second fit begins earlier. Its head start is left out, or it would move the bounds within the horizon.
    first_made = record.first + int(np.isfinite(record.forecasts[:, 0]).argmax())
    record = _from_row(record, max(0, min(first_made, record.start - round(in_periods(MEMORY, record)))))
    distances = _corrected(*_first_distances(record), record)
    # The bands nest strictly, and widen with the step.
    apart = 1.02 ** np.arange(len(TAILS))
    growth = record.steps[:, np.newaxis, np.newaxis] ** LEAST_GROWTH
    nested = np.maximum.accumulate(distances / apart, axis=3)
    distances = np.maximum.accumulate(nested / growth, axis=1) * apart * growth
    correlations = _correlations(record, distances[..., 1].mean(axis=2))
    return Spread(distances[record.start - record.first :], correlations[record.start - record.first :])


def _from_row(record: TrackRecord, first: int) -> TrackRecord:
    """With its forecasts from that row on, which may lie before the first that was made."""

    def fitted(rows: Floats) -> Floats:
        missing = np.full((max(0, record.first - first), *rows.shape[1:]), np.nan)
        return np.concatenate([missing, rows[max(0, first - record.first) :]])

    stated = None if record.stated is None else fitted(record.stated)
    return replace(record, forecasts=fitted(record.forecasts), stated=stated)


def _mean_seen(record: TrackRecord, values: Floats, step: int) -> tuple[Floats, Floats]:
    """At each origin, the fading mean of earlier origins' values, and how many separate errors it stands on.

    It keeps the rule that an error counts only once its step has been published.
    """
    seen = pd.Series(values).shift(step)
    half_life = in_periods(MEMORY, record) * step**0.25  # Far steps have fewer errors to go by.
    weight = seen.notna().ewm(halflife=half_life).sum().to_numpy()
    return seen.ewm(halflife=half_life).mean().fillna(1).to_numpy(), weight / step


def _log_size_seen(record: TrackRecord, scores: Floats, step: int) -> tuple[Floats, Floats]:
    """The logarithm of their typical size, with its weight. Square roots keep one shock from setting it."""
    mean, count = _mean_seen(record, np.sqrt(np.abs(scores)), step)
    return 2 * np.log(mean.clip(min=1e-3)), count


def _first_distances(record: TrackRecord) -> tuple[Floats, Floats]:
    """Before their corrections: (origins, key steps, sides, tails). With each origin's errors (origins, key steps).

    Where the model made no forecast, the naive one stands in, so that the corrections have a start.
    """
    steps, rows = record.steps, slice(record.first, None)
    volatility = Volatility.of(record)
    naive, outcomes = np.tile(record.target[:, np.newaxis], len(steps)), record.outcomes(steps)
    naive_scores = distance_of(outcomes, naive, volatility.lowest) / volatility.around(naive)
    made, points = np.isfinite(record.forecasts[:, steps - 1]), naive.copy()
    points[rows] = np.where(made, record.forecasts[:, steps - 1], naive[rows])
    misses, unit = distance_of(outcomes, points, volatility.lowest)[rows], volatility.around(points)[rows]

    ratio = _ratio(record, np.where(made, misses / unit, np.nan), np.where(made, naive_scores[rows], np.nan))
    tenth = TENTH_OVER_TYPICAL * unit * _growth(record, naive_scores)[rows] * np.where(made, ratio, 1)
    distances = tenth[..., np.newaxis, np.newaxis] * np.tile(usual_distances(TAILS), (2, 1))
    if record.stated is None:
        return distances, misses
    centres, lowest = points[rows, :, np.newaxis, np.newaxis], volatility.lowest[rows, :, np.newaxis, np.newaxis]
    offsets = SIDES * record.stated
    stated = SIDES * distance_of(centres + offsets, centres, lowest)
    stated = np.where(stated > 1e-3 * distances, stated, np.nan)  # No correction could mend a side that has no width.
    scores = TENTH_OVER_TYPICAL * misses / stated[..., 1].mean(axis=2)
    stated *= _ratio(record, scores, np.where(np.isnan(scores), np.nan, 1))[..., np.newaxis, np.newaxis]
    return np.where(np.isnan(stated), distances, stated), misses


def _growth(record: TrackRecord, naive_scores: Floats) -> Floats:
    """The typical naive error at each key step, in units of volatility.

    Where few have been seen, it goes on from the key step before, at a pace halfway to a random walk's.
    """
    logs, slope = np.zeros_like(naive_scores), np.full(len(naive_scores), 0.5)
    for place, step in enumerate(record.steps):
        before, stride = logs[:, max(place - 1, 0)].copy(), np.log(step / record.steps[max(place - 1, 0)])
        seen, count = _log_size_seen(record, naive_scores[:, place], step)
        logs[:, place] = _leaning(seen, count, before + slope * stride, GROWTH_PRIOR)
        slope = ((logs[:, place] - before) / stride + 0.5) / 2 if stride > 0.3 else slope
    return np.exp(logs)


def _ratio(record: TrackRecord, scores: Floats, others: Floats) -> Floats:
    """The typical size of the scores over that of the others. Where few have been seen, it is the nearer steps'."""
    logs = np.zeros((len(scores), 1 + len(record.steps)))
    for place, step in enumerate(record.steps):
        (ours, count), (theirs, _) = (_log_size_seen(record, sizes[:, place], step) for sizes in (scores, others))
        logs[:, place + 1] = _leaning(ours - theirs, count, logs[:, place], RATIO_PRIOR)
    return np.exp(logs[:, 1:])


def _leaning(seen: Floats, count: Floats, assumed: Floats | float, weight: float) -> Floats:
    """The mean of what was seen in `count` errors and of what is assumed, which counts as `weight` errors."""
    return (count * seen + weight * assumed) / (count + weight)


def _corrected(distances: Floats, misses: Floats, record: TrackRecord) -> Floats:
    """Each quantile moves out when an outcome falls beyond it, and in when not, so each tail finds its own length.

    A trend brings a run of misses on one side, so an interval's width may change faster than its skew.
    """
    needed, steps = SIDES * misses[..., np.newaxis, np.newaxis] / distances, record.steps
    sharing = np.tril(steps / steps[:, np.newaxis])
    # Far steps' misses come in runs, and count less. A slower series has fewer, and each counts more.
    sharing *= steps**-0.15 * (250 / record.frequency.rules.year) ** 0.3 / sharing.sum(axis=1, keepdims=True)
    # At each origin and key step, the origin whose outcome has just been published, and the correction that it needed.
    origins, columns = np.arange(len(needed))[:, np.newaxis] - steps, np.arange(len(steps))
    earlier = origins.clip(min=0)
    known = needed[earlier, columns]
    usable = np.isfinite(known) & (origins >= 0)[..., np.newaxis, np.newaxis]
    if_missed, if_not = ((missed - TAILS) * usable / np.sqrt(10 * TAILS) for missed in (1, 0))
    factors = np.ones_like(needed)  # the correction at each origin
    logs = np.zeros(needed.shape[1:])  # the logarithm of the newest correction
    for now in range(len(needed)):
        lessons = np.where(known[now] > factors[earlier[now], columns], if_missed[now], if_not[now])
        moves = SKEW_RATE * lessons + WIDTH_RATE * (lessons[:, :1] + lessons[:, 1:])
        logs = np.maximum(np.minimum(logs + (sharing[..., np.newaxis, np.newaxis] * moves).sum(axis=1), 1.5), -1.5)
        factors[now] = np.exp(logs)
    return np.asarray(distances * factors)


def _correlations(record: TrackRecord, sizes: Floats) -> Floats:
    """Each step's correlation with the one before, such that the paths' averages vary as those of the errors have."""
    steps = np.arange(1, record.forecasts.shape[1] + 1)
    misses = distance_of(record.outcomes(steps, record.first), record.forecasts, record.lowest[record.first :])
    # They are renewed once a quarter, since paths with the same correlations share most of the work.
    origins, quarter = np.arange(len(misses)), record.frequency.rules.year // 4
    renewed = np.maximum(origins - (origins + record.first - record.start) % quarter, 0)
    correlations = np.zeros_like(misses)
    for place, (first, last) in enumerate(pairwise(record.steps.tolist())):
        block = slice(first - 1, last)  # the columns from one key step to the next, with both ends
        scores = misses[:, block] / np.linspace(sizes[:, place], sizes[:, place + 1], len(steps[block]), axis=1)
        of_mean, count = _mean_seen(record, np.abs(scores.mean(axis=1)), block.stop)
        of_each, _ = _mean_seen(record, np.abs(scores).mean(axis=1), block.stop)
        of_a_walk = np.exp(-np.abs(np.log(steps[block] / steps[block, np.newaxis])) / 2).mean()
        seen = 2 * np.log(of_mean.clip(min=1e-300) / of_each.clip(min=1e-300)).clip(min=-5)
        togetherness = np.exp(_leaning(seen, count, np.log(of_a_walk), CORRELATION_PRIOR))
        linked = correlation_for(togetherness[renewed], len(steps[block]))
        correlations[:, block.start + 1 : block.stop] = linked[:, np.newaxis]
    return correlations
