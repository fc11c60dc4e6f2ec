"""Adaptive conformal intervals, from errors that had been seen by each origin.

A half-width is recent volatility, times a quantile of past errors in units of their own volatility, times a
correction that grows with each miss and shrinks with each hit.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract.views import Floats, Ints
from freight.core.history.series import Series

LEVELS = (80, 95)
HALF_LIVES = (10, 120)  # periods; volatility is the mean of a quick and a slow average
MEMORY = 750  # origins whose errors make the quantile
RENEWAL = 10  # origins between two updates of it
RATE = 0.03  # how far one miss or hit moves the correction's logarithm


@dataclass(frozen=True)
class PastForecasts:
    """Out-of-sample forecasts at consecutive origins from row `first`. Those before `start` get no intervals."""

    first: int
    start: int
    forecasts: Floats  # (origins, horizon)

    def extended(self, forecasts: Floats) -> "PastForecasts":
        return PastForecasts(self.first, self.start, np.vstack([self.forecasts, forecasts]))

    def columns(self, target: Series) -> dict[str, Floats]:
        """forecast, lower_80 and so on, for the origins from `start` on."""
        steps = np.arange(1, self.forecasts.shape[1] + 1)
        widths = half_widths(target, self.first, errors_of(target, self.first, self.forecasts), steps, self.start)
        return around(self.forecasts[self.start - self.first :], widths, target.values, self.start)


def around(centres: Floats, widths: dict[int, Floats], values: Floats, start: int) -> dict[str, Floats]:
    """A series that has never been negative is given no negative bound."""
    signed = (np.minimum.accumulate(values) < 0)[start : start + len(centres), np.newaxis]
    floor, columns = np.where(signed, -np.inf, np.minimum(centres, 0)), {"forecast": centres}
    for level, width in widths.items():
        columns |= {f"lower_{level}": np.maximum(centres - width, floor), f"upper_{level}": centres + width}
    return columns


def errors_of(target: Series, first: int, forecasts: Floats) -> Floats:
    """NaN where the target is still to come, and across a hole or a leap."""
    count, horizon = forecasts.shape
    ahead = np.pad(target.values[first + 1 :], (0, horizon), constant_values=np.nan)
    usable = target.learnable(first + np.arange(count)[:, np.newaxis], np.arange(1, horizon + 1))
    return np.where(usable, sliding_window_view(ahead, horizon)[:count] - forecasts, np.nan)


def half_widths(target: Series, first: int, errors: Floats, waits: Ints, start: int) -> dict[int, Floats]:
    """By level, (origins from `start`, columns). A column's error is seen `waits` periods after its origin."""
    scale = volatility(target)[first : first + len(errors), np.newaxis]
    scores = np.abs(errors) / np.where(scale > 0, scale, np.nan)
    coverage, columns = np.array(LEVELS)[:, np.newaxis] / 100, np.arange(len(waits))
    widths = np.full((len(errors), *coverage.shape[:1], len(waits)), np.nan)
    correction = quantiles = np.zeros(widths.shape[1:])
    for now in range(start - first, len(errors)):
        if (now + first - start) % RENEWAL == 0:
            origins = np.arange(max(0, now - MEMORY), now)[:, np.newaxis]
            quantiles = _quantiles(np.where(origins + waits <= now, scores[origins, columns], np.nan), coverage)
        seen = np.maximum(now - waits, 0)
        given = widths[seen, :, columns].T  # NaN before `start`; 0 before the series first moved
        error = np.abs(errors[seen, columns])
        lesson = np.where((given > 0) & np.isfinite(error), (error > given) - (1 - coverage), 0)
        correction = (correction + RATE * lesson).clip(-1, 2)
        widths[now] = np.maximum.accumulate(scale[now] * quantiles * np.exp(correction))
    return {level: widths[start - first :, place] for place, level in enumerate(LEVELS)}


def volatility(target: Series) -> Floats:
    """The usual size of a change, as known at each period."""
    stretches = []
    for start, stop in pairwise([0, *target.leap_rows, len(target)]):
        changes = pd.Series(
            np.abs(np.diff(replace(target.as_of(target.known_at[stop - 1]), revisions=None).shown, prepend=np.nan))
        )
        averages = np.mean([changes.ewm(halflife=life).mean().fillna(0) for life in HALF_LIVES], axis=0)
        stretches.append(averages[start:])
    return np.concatenate(stretches)


def _quantiles(scores: Floats, coverage: Floats) -> Floats:
    """Conformal quantiles (levels, columns) of the scores that are not NaN."""
    ordered, counts = np.sort(scores, axis=0), np.isfinite(scores).sum(axis=0)
    ranks = np.minimum(np.ceil((counts + 1) * coverage), counts).astype(np.int64)
    return np.nan_to_num(np.take_along_axis(ordered, np.maximum(ranks - 1, 0), axis=0))
