"""Sizes each origin's paths from the errors that had been seen by then.

A quantile's distance from the point is the product of four things: recent volatility, how the naive forecast's errors
have grown with the step, how this model's errors compare with those, and a correction that its own misses move.
A forecaster's own quantiles take the place of the first two. A step learns from nearer steps, never from later ones.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.events import notice
from freight.core.contract.views import Floats, Ints
from freight.core.engine.paths import shape
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.paths.mix import ALONE, Mix
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.paths.scale import FLAT, Volatility, distance_of, flat_rows, in_periods, lowest_so_far
from freight.core.engine.paths.shape import SIDES, TAILS
from freight.core.history.series import Series

MEMORY = 250  # trading days after which an error at step 1 counts half
TENTH_OVER_TYPICAL = 1.9  # An error exceeds the typical size by this factor once in ten times, on either side.
# What is assumed before any error is seen weighs as much as so many errors that do not overlap.
GROWTH_PRIOR, RATIO_PRIOR, CORRELATION_PRIOR = 50, 15, 3
SKEW_RATE, WIDTH_RATE = 0.01, 0.02  # how far a miss moves the logarithm of its own tail's correction, and of both
LEAST_GROWTH = 0.05  # A distance grows at least with the step to this power.
FEW_ERRORS = 10


def calibrated(past: PastForecasts, target: Series, seed: int, mix: Mix = ALONE) -> Distribution:
    """The forecasts from `past.start` on."""
    target = target.as_of(target.known_at[past.stop - 1])
    errors = _Errors(target, shape.key_steps(past.horizon, past.forecasts.shape[1]))
    # The second fit begins earlier. Its head start is left out, or it would move the bounds within the horizon.
    first_made = past.first + int(np.isfinite(past.forecasts[:, 0]).argmax())
    first = max(0, min(first_made, past.start - round(in_periods(MEMORY, target))))
    past = past.between(first, past.stop)
    distances = _corrected(*_first_distances(past, errors), errors)
    # The bands nest strictly, and widen with the step.
    apart = 1.02 ** np.arange(len(TAILS))
    growth = errors.steps[:, np.newaxis, np.newaxis] ** LEAST_GROWTH
    nested = np.maximum.accumulate(distances / apart, axis=3)
    distances = np.maximum.accumulate(nested / growth, axis=1) * apart * growth
    lowest = lowest_so_far(target)[first:]
    correlations = _correlations(past, errors, distances[..., 1].mean(axis=2), lowest)
    every = Distribution(past.forecasts, lowest, errors.steps, distances, correlations, seed, mix)
    return every.at(slice(past.start - first, None))


def point_out_few_errors(target: Series, steps: Ints, horizon: int) -> None:
    """For the forecast from the last period."""
    independent = np.isfinite(_Errors(target, steps).outcomes(steps)).sum(axis=0) / steps
    if len(thin := steps[independent < FEW_ERRORS]):
        subject = target.name if thin[0] <= horizon else "The history"  # For far contracts, it holds for most targets.
        notice(
            f"{subject} has shown fewer than {FEW_ERRORS} separate errors at step {thin[0]} and beyond. "
            "The intervals there lean on nearer steps, and on how a random walk spreads."
        )
    if flat_rows(target)[-2 * FLAT :].any():
        notice(
            f"{target.name} has lately stood still for {FLAT} periods or more. The intervals leave that stretch out, "
            "and lean on how the series moved before it."
        )


@dataclass(frozen=True)
class _Errors:
    """Keeps the rule that an error counts only once its step has been published."""

    target: Series
    steps: Ints

    def outcomes(self, steps: Ints, first: int = 0) -> Floats:
        """(origins from `first`, steps). NaN if still to come, beyond a hole or a leap, or in a flat stretch."""
        target, origins = self.target, np.arange(first, len(self.target))[:, np.newaxis]
        rows, flat = np.minimum(origins + steps, len(target) - 1), flat_rows(target)
        usable = (origins + steps < len(target)) & target.learnable(origins, steps) & ~flat[origins] & ~flat[rows]
        return np.where(usable, target.first_release[rows], np.nan)

    def mean_seen(self, values: Floats, step: int) -> tuple[Floats, Floats]:
        """At each origin, the fading mean of earlier origins' values, and how many separate errors it stands on."""
        seen = pd.Series(values).shift(step)
        half_life = in_periods(MEMORY, self.target) * step**0.25  # Far steps have fewer errors to go by.
        weight = seen.notna().ewm(halflife=half_life).sum().to_numpy()
        return seen.ewm(halflife=half_life).mean().fillna(1).to_numpy(), weight / step

    def log_size_seen(self, scores: Floats, step: int) -> tuple[Floats, Floats]:
        """The logarithm of their typical size, with its weight. Square roots keep one shock from setting it."""
        mean, count = self.mean_seen(np.sqrt(np.abs(scores)), step)
        return 2 * np.log(mean.clip(min=1e-3)), count


def _first_distances(past: PastForecasts, errors: _Errors) -> tuple[Floats, Floats]:
    """Before their corrections: (origins, key steps, sides, tails). With each origin's errors (origins, key steps).

    Where the model made no forecast, the naive one stands in, so that the corrections have a start.
    """
    steps, rows = errors.steps, slice(past.first, None)
    volatility = Volatility.of(errors.target, steps)
    naive, outcomes = np.tile(errors.target.first_release[:, np.newaxis], len(steps)), errors.outcomes(steps)
    naive_scores = distance_of(outcomes, naive, volatility.lowest) / volatility.around(naive)
    made, points = np.isfinite(past.forecasts[:, steps - 1]), naive.copy()
    points[rows] = np.where(made, past.forecasts[:, steps - 1], naive[rows])
    misses, unit = distance_of(outcomes, points, volatility.lowest)[rows], volatility.around(points)[rows]

    ratio = _ratio(errors, np.where(made, misses / unit, np.nan), np.where(made, naive_scores[rows], np.nan))
    tenth = TENTH_OVER_TYPICAL * unit * _growth(errors, naive_scores)[rows] * np.where(made, ratio, 1)
    distances = tenth[..., np.newaxis, np.newaxis] * np.tile(shape.usual_distances(TAILS), (2, 1))
    if past.shapes is None:
        return distances, misses
    centres, lowest = points[rows, :, np.newaxis, np.newaxis], volatility.lowest[rows, :, np.newaxis, np.newaxis]
    offsets = SIDES * past.shapes[:, steps - 1, :-1].reshape(distances.shape)
    stated = SIDES * distance_of(centres + offsets, centres, lowest)
    stated = np.where(stated > 1e-3 * distances, stated, np.nan)  # No correction could mend a side that has no width.
    scores = TENTH_OVER_TYPICAL * misses / stated[..., 1].mean(axis=2)
    stated *= _ratio(errors, scores, np.where(np.isnan(scores), np.nan, 1))[..., np.newaxis, np.newaxis]
    return np.where(np.isnan(stated), distances, stated), misses


def _growth(errors: _Errors, naive_scores: Floats) -> Floats:
    """The typical naive error at each key step, in units of volatility.

    Where few have been seen, it goes on from the key step before, at a pace halfway to a random walk's.
    """
    logs, slope = np.zeros_like(naive_scores), np.full(len(naive_scores), 0.5)
    for place, step in enumerate(errors.steps):
        before, stride = logs[:, max(place - 1, 0)].copy(), np.log(step / errors.steps[max(place - 1, 0)])
        seen, count = errors.log_size_seen(naive_scores[:, place], step)
        logs[:, place] = _leaning(seen, count, before + slope * stride, GROWTH_PRIOR)
        slope = ((logs[:, place] - before) / stride + 0.5) / 2 if stride > 0.3 else slope
    return np.exp(logs)


def _ratio(errors: _Errors, scores: Floats, others: Floats) -> Floats:
    """The typical size of the scores over that of the others. Where few have been seen, it is the nearer steps'."""
    logs = np.zeros((len(scores), 1 + len(errors.steps)))
    for place, step in enumerate(errors.steps):
        (ours, count), (theirs, _) = (errors.log_size_seen(sizes[:, place], step) for sizes in (scores, others))
        logs[:, place + 1] = _leaning(ours - theirs, count, logs[:, place], RATIO_PRIOR)
    return np.exp(logs[:, 1:])


def _leaning(seen: Floats, count: Floats, assumed: Floats | float, weight: float) -> Floats:
    """The mean of what was seen in `count` errors and of what is assumed, which counts as `weight` errors."""
    return (count * seen + weight * assumed) / (count + weight)


def _corrected(distances: Floats, misses: Floats, errors: _Errors) -> Floats:
    """Each quantile moves out when an outcome falls beyond it, and in when not, so each tail finds its own length.

    A trend brings a run of misses on one side, so an interval's width may change faster than its skew.
    """
    needed, steps = SIDES * misses[..., np.newaxis, np.newaxis] / distances, errors.steps
    sharing = np.tril(steps / steps[:, np.newaxis])
    # Far steps' misses come in runs, and count less. A slower series has fewer, and each counts more.
    sharing *= steps**-0.15 * (250 / errors.target.frequency.rules.year) ** 0.3 / sharing.sum(axis=1, keepdims=True)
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


def _correlations(past: PastForecasts, errors: _Errors, sizes: Floats, lowest: Floats) -> Floats:
    """Each step's correlation with the one before, such that the paths' averages vary as those of the errors have."""
    steps = np.arange(1, past.forecasts.shape[1] + 1)
    misses = distance_of(errors.outcomes(steps, past.first), past.forecasts, lowest)
    # They are renewed once a quarter, since paths with the same correlations share most of the work.
    origins, quarter = np.arange(len(misses)), errors.target.frequency.rules.year // 4
    renewed = np.maximum(origins - (origins + past.first - past.start) % quarter, 0)
    correlations = np.zeros_like(misses)
    for place, block in enumerate(shape.blocks(errors.steps)):
        scores = misses[:, block] / np.linspace(sizes[:, place], sizes[:, place + 1], len(steps[block]), axis=1)
        of_mean, count = errors.mean_seen(np.abs(scores.mean(axis=1)), block.stop)
        of_each, _ = errors.mean_seen(np.abs(scores).mean(axis=1), block.stop)
        of_a_walk = np.exp(-np.abs(np.log(steps[block] / steps[block, np.newaxis])) / 2).mean()
        seen = 2 * np.log(of_mean.clip(min=1e-300) / of_each.clip(min=1e-300)).clip(min=-5)
        togetherness = np.exp(_leaning(seen, count, np.log(of_a_walk), CORRELATION_PRIOR))
        linked = shape.correlation_for(togetherness[renewed], len(steps[block]))
        correlations[:, block.start + 1 : block.stop] = linked[:, np.newaxis]
    if past.shapes is None:
        return correlations
    return np.where(np.isnan(past.shapes[..., -1]), correlations, past.shapes[..., -1])
