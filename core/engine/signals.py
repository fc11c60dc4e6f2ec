"""A signal's value for each of the target's periods."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from freight.core.contract.checks import blaming, finite
from freight.core.contract.events import notice, timed
from freight.core.contract.frequency import DAY, Frequency
from freight.core.contract.stages import Aggregator
from freight.core.contract.views import Days, Floats, News, State
from freight.core.history.cutoff import Cutoff, Instants
from freight.core.history.headlines import read_by
from freight.core.history.history import History
from freight.core.history.series import Series, known_by
from freight.core.store import cache

FEWEST_CACHED = 1000  # origins. A morning has fewer, and aggregates them sooner than it could look them up.

MICROSECONDS_A_DAY = 86_400 * 10**6


@timed("aggregate")
def aggregated(aggregator: Aggregator, news: pd.DataFrame, target: Series, cutoff: Cutoff, first: int) -> Series:
    """The scored news as a series, with a value at each origin from row `first` on."""
    aggregator, news = aggregator.for_frequency(target.frequency), read_by(aggregator, news)
    days, scores = news["day"].to_numpy("datetime64[D]"), news["score"].to_numpy()
    stated, prompt = news["stated"].to_numpy("datetime64[D]"), news["prompt"].to_numpy()
    origins = cutoff.day_of(target.known_at)
    previous = np.append(target.frequency.first_days(origins[:1]) - DAY, origins[:-1])
    starts = days.searchsorted(np.minimum(origins - aggregator.days * DAY, previous + DAY))
    stops = known_by(news["known_at"].to_numpy(), target.known_at)

    def compute() -> State:
        values = []
        for row in range(first, len(target)):
            known = np.arange(starts[row], stops[row])
            known = known[np.argsort(stated[known], kind="stable")]
            # A feed's backlog arrives all at once, and is no burst of news.
            new = (days[known] > previous[row]) & (prompt[known] | (stated[known] > previous[row]))
            ages = (origins[row] - stated[known]).astype(np.int64)
            wanted = new | (ages <= aggregator.days)
            headlines = News(scores[known][wanted], ages[wanted], new[wanted])
            with blaming(aggregator, f"on {target.dates[row]}"):
                values.append(finite(aggregator.aggregate(headlines), ()))
        return {"values": np.array(values)}

    if first and len(target) - first < FEWEST_CACHED:
        values = compute()
    else:
        arrays = [array.astype(np.int64) for array in (previous, origins, days, stated, prompt, stops)]
        path = cache.entry("signals", cache.fingerprint(aggregator), first, *arrays, scores)
        values = cache.remembered(path, compute)
    return Series(aggregator.signal, target.frequency, target.dates[first:], target.known_at[first:], values["values"])


def known_to_others(target: Series) -> Instants:
    """A target's own origin takes its value as in, whatever the hour. Others see it only when its day is over.

    A week that is dated Sunday or Monday may hold its Friday's close, so they wait for that too. And they wait
    a period for a value that may come late, as they would for a covariate.
    """
    ends = target.period_ends
    rest_of_week = np.timedelta64(6 if target.may_begin_weeks else 0, "D")
    lag = target.frequency.following_ends(ends) - ends if target.may_come_late else rest_of_week
    return target.known_at + target.before_day_end + lag


def at_rows(signal: Series, values: Floats, target: Series, rows: slice) -> Floats:
    """The one of the signal's values that was its newest at each of these origins. NaN for none, or only an old one.

    A signal that is known ahead gives its value for each origin's own period.
    """
    if signal.ahead:
        return _period_means(signal, values, target.period_ends[rows], target.frequency)
    instants = target.known_at[rows]
    if not len(signal):
        return np.full(len(instants), np.nan)
    # As plain numbers, times are searched and subtracted several times as fast.
    times, known_at = (
        times.astype("datetime64[us]", copy=False).view(np.int64) for times in (instants, signal.known_at)
    )
    newest = known_at.searchsorted(times, side="right") - 1
    recent = times - known_at[newest] <= signal.frequency.rules.hole_days * MICROSECONDS_A_DAY
    return np.where((newest >= 0) & recent, values[newest], np.nan)


def over_periods(signal: Series, values: Floats, period_ends: Days, frequency: Frequency) -> Floats:
    """The signal for the coming periods that end on these days. NaN for one whose rows are mostly still unannounced."""
    means = _period_means(signal, values, period_ends, frequency)
    if signal.announced:
        begun = signal.frequency.first_days(signal.period_ends).searchsorted(period_ends, side="right")
        rows = begun - signal.period_ends.searchsorted(frequency.first_days(period_ends))
        means[2 * rows < signal.frequency.rules.year / frequency.rules.year] = np.nan
    return means


def _period_means(signal: Series, values: Floats, period_ends: Days, frequency: Frequency) -> Floats:
    """The signal's value for the periods that end on these days, or its mean over each if its own are shorter."""
    if not len(signal):
        return np.full(period_ends.shape, np.nan)
    last = signal.frequency.first_days(signal.period_ends).searchsorted(period_ends, side="right") - 1
    first = last
    if signal.frequency.rules.year > frequency.rules.year:
        first = np.minimum(signal.period_ends.searchsorted(frequency.first_days(period_ends)), last)
    sums = np.append(0, values.cumsum())
    means = np.where(first == last, values[last], (sums[last + 1] - sums[first]) / (last + 1 - first))
    # A period may end on a weekend that a finer signal leaves out. Within the signal, holidays leave longer gaps.
    slack = np.where(last == len(signal) - 1, 2 * (first < last), signal.frequency.rules.hole_days)
    return np.where((last >= 0) & (period_ends <= signal.period_ends[last] + slack), means, np.nan)


def as_first_known(signal: Series, target: Series) -> Floats:
    """The signal at every origin, each time as it stood there."""
    if not (signal.revisions or signal.ahead):
        return at_rows(signal, signal.first_release, target, slice(None))
    versions = enumerate(map(signal.as_of, target.known_at))
    return np.concatenate(
        [at_rows(known, known.latest_release, target, slice(row, row + 1)) for row, known in versions]
    )


def notice_unknown_steps(history: History, name: str, horizon: int) -> Days:
    """Names and returns the days of the coming steps for which a covariate that is known ahead has no value."""
    target, signal = history.target, history.at(-1).covariates[name]
    future = target.closing(target.next_dates(horizon))
    unknown: Days = future[np.isnan(over_periods(signal, signal.first_release, future, target.frequency))]
    if len(unknown):
        notice(
            f'The covariate "{name}" is not known for {len(unknown)} of the {horizon} steps of the forecast, the last '
            f"on {unknown[-1]}. There a forecaster gets none. The default one lets the last known value fade."
        )
    return unknown


def first_row_without_gaps(signals: Iterable[Floats]) -> int:
    """From this origin on, none of the signals is missing."""
    return max((int(np.flatnonzero(np.isnan(signal)).max(initial=-1)) + 1 for signal in signals), default=0)
