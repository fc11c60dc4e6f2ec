"""A signal's value for each period, from only what was published by that period's cut-off."""

import numpy as np

from freight.core.contract.checks import blaming, finite
from freight.core.contract.events import timed
from freight.core.contract.stages import Aggregator
from freight.core.contract.views import Days, Floats, News
from freight.core.history.leaps import Leap
from freight.core.history.series import HOLE_DAYS, Series, month_ends
from freight.core.store import cache


@timed("aggregate")
def aggregate(aggregator: Aggregator, target: Series, days: Days, scores: Floats) -> Floats:
    """`days` are the headlines' own, in order."""
    arrays = [array.astype(np.int64) for array in (target.closes, days)]
    path = cache.entry("signals", cache.fingerprint(aggregator), target.frequency, *arrays, scores)
    values: Floats = cache.remembered(path, lambda: {"values": _by_period(aggregator, target, days, scores)})["values"]
    return values


def _by_period(aggregator: Aggregator, target: Series, days: Days, scores: Floats) -> Floats:
    closes = target.closes
    previous = np.append(_close_before(target), closes[:-1])
    starts = np.searchsorted(days, np.minimum(closes - aggregator.days, previous + 1))
    stops = np.searchsorted(days, closes, side="right")
    values = np.empty(len(closes))
    for row, known in enumerate(map(slice, starts, stops)):
        news = News(scores[known], (closes[row] - days[known]).astype(np.int64), days[known] > previous[row])
        with blaming(aggregator, f"on {target.dates[row]}"):
            values[row] = finite(aggregator.aggregate(news), ())
    return values


def latest_known(covariate: Series, target: Series) -> Floats:
    """The covariate's newest value at each of the target's cut-offs. NaN where there is none, or only an old one."""
    rows = np.searchsorted(covariate.closes, target.closes, side="right") - 1
    age = (target.closes - covariate.closes[rows]).astype(np.int64)
    return np.where((rows >= 0) & (age <= HOLE_DAYS[covariate.frequency]), covariate.values[rows], np.nan)


def leaps_in_signal(covariate: Series, target: Series) -> list[Leap]:
    """The covariate's leaps, at the target's rows."""
    rows = np.searchsorted(target.closes, np.append(covariate.closes, np.datetime64("9999-01-01"))).tolist()
    leaps = (leap for leap in covariate.leaps if leap.row < len(covariate) and rows[leap.row])
    return [Leap(rows[leap.row], leap.kind, leap.back and rows[min(leap.back, len(covariate))]) for leap in leaps]


def _close_before(target: Series) -> Days:
    first = target.closes[:1]
    if target.frequency == "monthly":
        return month_ends(first - 31)
    return first - (7 if target.frequency == "weekly" else 1)
