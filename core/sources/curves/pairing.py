"""Whether a curve belongs to its target: to the same years, in the same units, and for the same ship.

A curve that is merely useless passes. The backtest shows what it is worth.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.frequency import Frequency
from freight.core.history.contracts import Contract
from freight.core.history.curve import Curve
from freight.core.history.series import Series

UNITS_FACTOR = 4
LAST_MOVES = 3  # of a month, which show whether its quote converges
FEWEST_MONTHS, RUN_MONTHS = 3, 12
# Both hold for a run of twelve months, and are stricter for fewer.
CONVERGED = 0.6  # A quote converges if its last moves are under this share of its earlier ones and the next month's.
TOLERANCE = 0.04  # for the typical gap between a month's last quote and its average; real curves have 0.002 to 0.03


class Ending(NamedTuple):
    month: np.datetime64
    quote: float  # the month's last
    average: float  # of the target
    slowing: float  # the quote's last moves, as a share of those that they are compared with
    gap: float  # the share of the average by which the quote misses it, beyond what can be explained


def check_pairing(curve: Curve, target: Series) -> None:
    first = target.frequency.first_days(target.closes[:1])[0]
    shared = (curve.dates >= first) & (curve.dates <= target.closes[-1] + target.frequency.rules.hole_days)
    if not shared.any():
        raise InputError(
            f"{curve.name} has quotes from {curve.dates.min()} to {curve.dates.max()}, but {target.name} runs from "
            f"{target.dates[0]} to {target.dates[-1]}. Give a curve of the same years, or check `date_format`."
        )
    quotes = pd.DataFrame({"day": curve.dates, "end": curve.first_months + curve.months, "value": curve.values})
    _check_units(curve, target, quotes[shared].sort_values(["day", "end"]).drop_duplicates("day"))
    _check_ship(curve, target)


def _check_units(curve: Curve, target: Series, nearest: pd.DataFrame) -> None:
    """Spot can lie far from its curve for a while. So the curve must be as far from the year before, too."""
    rows = (target.dates.searchsorted(nearest["day"].to_numpy("datetime64[D]"), side="right") - 1).clip(0)
    year = target.revised[target.dates.searchsorted(target.dates[rows[0]] - 365) : rows[-1] + 1]
    quoted, spot, usual = (float(np.median(np.abs(own))) for own in (nearest["value"], target.revised[rows], year))
    around_zero = min((year > 0).mean(), (year < 0).mean()) > 0.1  # The best forecast of such a series is small.
    too_small = UNITS_FACTOR * quoted < min(spot, usual) and not around_zero
    if spot and (too_small or quoted > UNITS_FACTOR * max(spot, usual)):
        factor = f"1/{spot / quoted:,.1f} of" if too_small else f"{quoted / spot:,.1f} times"
        raise InputError(
            f"{curve.name} seems to be in other units than {target.name}: its nearest contract is typically quoted at "
            f"{quoted:,.6g}, which is {factor} the target's {spot:,.6g}. Give both in the same units, such as dollars "
            "a day and not index points or thousands, or check `decimal`."
        )


def _check_ship(curve: Curve, target: Series) -> None:
    endings = list(_endings(curve, target))
    if len(endings) < FEWEST_MONTHS:
        return
    size = min(len(endings), RUN_MONTHS)
    strictness = np.sqrt(RUN_MONTHS / size)
    if np.mean([np.log(ending.slowing) for ending in endings]) > strictness * np.log(CONVERGED):
        return
    gaps = pd.Series([ending.gap for ending in endings])
    last_months = np.flatnonzero(gaps.rolling(size).median() > strictness * TOLERANCE)
    if not len(last_months):
        return
    missed = [ending for ending in endings[last_months[0] + 1 - size : last_months[-1] + 1] if ending.gap > TOLERANCE]
    gap = np.median([abs(ending.quote / ending.average - 1) for ending in missed])
    raise InputError(
        f"{curve.name} seems to be the curve of another ship or route than {target.name}. A month's last quote "
        f"should be close to the month's average, but in {len(missed)} months from {missed[0].month} to "
        f"{missed[-1].month} it settles elsewhere, typically {gap:.0%} away. {missed[-1].month} ends at "
        f"{missed[-1].quote:,.6g}, and the target averages {missed[-1].average:,.6g}. Give the target's own curve, "
        "or leave those months out with `start` or `end`."
    )


def _endings(curve: Curve, target: Series) -> Iterator[Ending]:
    """Of each month that both cover to its last days, and in which the next month is quoted too."""
    if target.frequency is Frequency.QUARTERLY:
        return
    traded, values = curve.dates.astype("datetime64[M]"), target.revised
    current, following = (
        pd.Series(curve.values[own], curve.dates[own]).groupby(level=0).first()
        for own in ((curve.months == 1) & (curve.first_months == traded + ahead) for ahead in (0, 1))
    )
    both = pd.concat([current, following], axis=1, join="inner")
    days, pairs = both.index.to_numpy("datetime64[D]"), both.to_numpy()
    for month in np.unique(days.astype("datetime64[M]")):
        own, rows = (Contract(month, 1).rows(dates) for dates in (days, target.dates))
        if own.stop - own.start < LAST_MOVES + 2 or rows.stop == rows.start:
            continue
        start, last = month.astype("datetime64[D]"), days[own][-1]
        if last < start + 19 or target.dates[0] > start + 6 or target.closes[-1] < last:
            continue
        moves = np.abs(np.diff(pairs[own], axis=0))
        (late, next_months), earlier = moves[-LAST_MOVES:].mean(axis=0), moves[:-LAST_MOVES, 0].mean()
        quote, average = pairs[own][-1, 0], values[rows].mean()
        explained = late  # The last day is still unknown.
        if target.frequency is not Frequency.DAILY:  # A few values give only a rough average of the month's days.
            steps = np.diff(values[max(rows.start - 1, 0) : rows.stop + 1])
            explained += np.abs(steps).mean() / np.sqrt(rows.stop - rows.start)
        slowing = np.clip(late / min(next_months, earlier), 0.1, 10) if min(next_months, earlier) else 10
        if average:
            yield Ending(month, quote, average, slowing, (abs(quote - average) - explained) / abs(average))
