"""Sizes each origin's paths from the errors that had been seen by then.

A quantile's distance from the median is the product of four things: a first guess, how the errors at that step have
compared with such guesses, the shape that they have had, and a correction for recent misses. A forecaster's own
quantiles take the place of the guess and the shape. A step learns from nearer steps, never from later ones.
"""

from itertools import pairwise, product

import numpy as np
import pandas as pd

from freight.core import TAILS, Floats, Spread, TrackRecord, correlation_for, distance_of, usual_distances
from freight.plugins.calibrators.volatility import LASTING, RECENT, TENTH_OVER_TYPICAL, first_guess, in_periods

SIDES = np.array([[-1], [1]])  # below the median, and above it
# What is assumed before any error is seen weighs as much as so many errors that do not overlap.
SIZE_PRIOR, WIDTH_PRIOR, SHAPE_PRIOR, CORRELATION_PRIOR = 30, 3, 100, 3
DENSITY = np.sqrt(TAILS) / 1.6  # A tail loses about this share of all outcomes as its distance's logarithm gains 1.
LEAST_GROWTH = 0.02  # A distance grows at least with the step to this power.


def adaptive_spread(record: TrackRecord) -> Spread:
    points, outcomes = record.points(record.steps), record.outcomes(record.steps)
    distances = _sized(record, points, distance_of(outcomes, points, record.lowest))
    distances = _nested(distances * _corrections(record, record.bounds(distances), outcomes), record)
    return Spread(distances[record.start :], _correlations(record, distances[record.first :, :, :, 1].mean(axis=2)))


def _seen(record: TrackRecord, values: Floats, steps: list[int], trading_days: float) -> tuple[Floats, Floats]:
    """At each origin, the fading sum of earlier origins' values (origins, steps, ...), and their fading number.

    It keeps the rule that an error counts only once its step has been published. Overlapping errors count as one.
    """
    known = np.full_like(values, np.nan)
    for place, step in enumerate(steps):
        known[step:, place] = values[:-step, place] / step
    counted = np.moveaxis(np.moveaxis(~np.isnan(known), 1, -1) / steps, -1, 1)
    columns = np.stack([np.nan_to_num(known), counted], axis=1).reshape(len(values), -1)
    sums = pd.DataFrame(columns).ewm(halflife=in_periods(trading_days, record)).sum().to_numpy()
    total, count = np.moveaxis(sums.reshape(len(values), 2, *values.shape[1:]), 1, 0)
    return total, count


def _sized(record: TrackRecord, points: Floats, misses: Floats) -> Floats:
    """(periods, key steps, sides, tails), before their corrections."""
    guess = first_guess(record)
    tenth = guess * _factors(record, misses / guess, reverting=True)
    distances = tenth[..., np.newaxis, np.newaxis] * _shapes(record, misses / tenth)
    if record.stated is None:
        return distances
    offsets = np.concatenate([np.full((record.first, *record.stated.shape[1:]), np.nan), SIDES * record.stated])
    centres, lowest = points[..., np.newaxis, np.newaxis], record.lowest[..., np.newaxis, np.newaxis]
    stated = SIDES * distance_of(centres + offsets, centres, lowest)
    stated = np.where(stated > 1e-3 * distances, stated, np.nan)  # No correction could mend a side that has no width.
    stated *= _factors(record, misses / stated[..., 1].mean(axis=2), reverting=False)[..., np.newaxis, np.newaxis]
    return _nested(np.where(np.isnan(stated), distances, stated), record)


def _factors(record: TrackRecord, scores: Floats, reverting: bool) -> Floats:
    """By which the guesses have been too small. Where few errors have been seen, a step leans on the one before.

    The naive forecast's errors, from before the model's first, count at most as much as that does.
    """
    steps, made = record.steps, np.zeros(scores.shape, bool)
    made[record.first :] = np.isfinite(record.forecasts[:, steps - 1])
    roots = np.sqrt(np.abs(TENTH_OVER_TYPICAL * scores))  # They keep one shock from setting the size.
    by_maker = np.where(np.stack([made, ~made], axis=-1), roots[..., np.newaxis], np.nan)
    totals, counts = _seen(record, by_maker, steps.tolist(), LASTING)
    weights = np.minimum(1, [np.inf, SIZE_PRIOR] / counts.clip(min=1e-9))
    count = (weights * counts).sum(axis=-1)
    seen = 2 * np.log(((weights * totals).sum(axis=-1) / count.clip(min=1e-300)).clip(min=1e-3))
    logs = np.zeros_like(seen)
    for place, step in enumerate(steps):
        before, assumed = max(place - 1, 0), logs[:, max(place - 1, 0)].copy()
        if reverting and (half := int(steps.searchsorted(steps[before] / 2, side="right")) - 1) >= 0:
            slope = (logs[:, before] - logs[:, half]) / np.log(steps[before] / steps[half])
            assumed += _next_slope(slope) * np.log(step / steps[before])
        logs[:, place] = _leaning(seen[:, place], count[:, place], assumed, SIZE_PRIOR)
    return np.asarray(np.exp(logs))


def _next_slope(slope: Floats) -> Floats:
    """How errors will grow with the step, given how they grew over its last doubling. Both are powers, less a half.

    Where a market returns to its mean, a doubling multiplies the errors' variance by 1 + r, and the next by 1 + r².
    Momentum is not taken to last.
    """
    persistence = 2 * 4 ** slope.clip(-0.5, 0) - 1
    return np.asarray(np.log2(1 + persistence**2) / 2 - 0.5)


def _shapes(record: TrackRecord, scores: Floats) -> Floats:
    """(periods, key steps, sides, tails): the distances of the model's own scores, in units of those beyond a tenth.

    So each tail finds its own length. They are renewed once a year, and lean on the usual ones.
    """
    renewals, renewed = np.unique(record.renewed, return_inverse=True)
    shares, usual = np.array([0.5, *TAILS, *(1 - TAILS)]), usual_distances(TAILS)
    logs = np.tile(np.log(usual), (len(renewals), len(record.steps), 2, 1))
    for (shape, renewal), (place, step) in product(zip(logs, renewals, strict=True), enumerate(record.steps)):
        known = scores[record.first : max(renewal + 1 - step, 0), place]
        if len(known := np.sort(known[~np.isnan(known)])):
            quantiles = known[(shares * len(known)).astype(int)]
            seen = np.abs(quantiles[1:] - quantiles[0]).reshape(2, -1).clip(min=usual / 10)
            shape[place] = _leaning(np.log(seen / seen[:, 1].mean()), len(known) / step, shape[place], SHAPE_PRIOR)
    return np.asarray(np.exp(logs)[renewed])


def _leaning(seen: Floats, count: Floats | float, assumed: Floats | float, weight: float) -> Floats:
    """The mean of what was seen in `count` errors and of what is assumed, which counts as `weight` errors."""
    return (count * seen + weight * assumed) / (count + weight)


def _corrections(record: TrackRecord, bounds: Floats, outcomes: Floats) -> Floats:
    """The bands widen if too many outcomes have lately fallen beyond them or those of nearer steps, and else narrow."""
    steps, beyond = record.steps, SIDES * (outcomes[..., np.newaxis, np.newaxis] - bounds)
    lessons = np.where(np.isnan(outcomes), np.nan, (((beyond > 0) - TAILS) / DENSITY).mean(axis=(2, 3)))
    sharing = np.tril(steps / steps[:, np.newaxis])
    sharing /= sharing.sum(axis=1, keepdims=True)
    total, count = (np.einsum("ij,tj->ti", sharing, sums) for sums in _seen(record, lessons, steps.tolist(), RECENT))
    return np.asarray(np.exp((total / (count + WIDTH_PRIOR)).clip(max=1))[..., np.newaxis, np.newaxis])


def _nested(distances: Floats, record: TrackRecord) -> Floats:
    """The bands nest strictly, and widen with the step."""
    apart, growth = 1.02 ** np.arange(len(TAILS)), record.steps[:, np.newaxis, np.newaxis] ** LEAST_GROWTH
    nested = np.maximum.accumulate(distances / apart, axis=3)
    return np.asarray(np.maximum.accumulate(nested / growth, axis=1) * apart * growth)


def _correlations(record: TrackRecord, sizes: Floats) -> Floats:
    """Each step's correlation with the one before, such that the paths' averages vary as those of the errors have."""
    steps = np.arange(1, record.forecasts.shape[1] + 1)
    misses = distance_of(record.outcomes(steps, record.first), record.forecasts, record.lowest[record.first :])
    # They are renewed once a year, since paths with the same correlations share most of the work.
    renewals, renewed = np.unique(record.renewed[record.start :] - record.first, return_inverse=True)
    widths = np.exp([np.interp(np.log(steps), np.log(record.steps), logs) for logs in np.log(sizes[renewals])])
    correlations = np.zeros((len(renewals), len(steps)))
    for place, (first, last) in enumerate(pairwise(record.steps.tolist())):
        block = slice(first - 1, last)  # the columns from one key step to the next, with both ends
        scores = misses[:, block] / np.linspace(sizes[:, place], sizes[:, place + 1], len(steps[block]), axis=1)
        sizes_of = np.column_stack([np.abs(scores.mean(axis=1)), np.abs(scores).mean(axis=1)])
        totals, counts = (sums[renewals] for sums in _seen(record, sizes_of, [last, last], LASTING))
        assumed = np.log([_togetherness(row[:last], first) for row in widths])
        seen = 2 * np.log(np.divide(*totals.clip(min=1e-300).T)).clip(min=-5)
        togetherness = np.exp(_leaning(seen, counts[:, 0], assumed, CORRELATION_PRIOR))
        correlations[:, first:last] = correlation_for(togetherness, len(steps[block]))[:, np.newaxis]
    return correlations[renewed]


def _togetherness(widths: Floats, first: int) -> float:
    """The share of one step's variance that the mean from step `first` on keeps, if the errors have these widths.

    What a step adds to the variance is what remains of a shock after so long: all of it in a random walk, and nothing
    once a market has returned to its mean.
    """
    remaining = np.sqrt(np.diff(widths**2, prepend=0))
    in_the_mean = np.convolve(remaining, 1 / widths[first - 1 :][::-1])[: len(widths)] / len(widths[first - 1 :])
    return float(in_the_mean @ in_the_mean)
