"""Whether a curve belongs to its target: to the same years, in the same units, and settling on its averages.

A curve that is merely useless passes. The backtest shows what it is worth.
"""

import datetime as dt
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.frequency import DAY, MONTH, Frequency
from freight.core.contract.views import Days
from freight.core.history.contracts import Contract
from freight.core.history.curve import Curve
from freight.core.history.leaps import UNITS_FACTOR
from freight.core.history.outlook import missing_periods
from freight.core.history.series import Series
from freight.core.sources.curves.faults import quote_moves
from freight.core.sources.suspects import Suspect

FEWEST_MONTHS, RUN_MONTHS = 3, 12
CLOSER = 4  # Quotes settle on something else if they end so many times closer to it than to the average.
# Both hold for a run of twelve months, and are stricter for fewer.
CONVERGED = 0.6  # A month's quote converges if its last three moves are under this share of its earlier ones.
TOLERANCE = 0.03  # for the typical gap between a month's last quote and its average; real curves have under 0.025
NEWEST_TOLERANCE = 0.05  # for the newest month's gap
FROZEN_AFTER = 3  # times as long as a price usually waits for its next move


class Ending(NamedTuple):
    """A month's last quote, and the target up to that day."""

    month: np.datetime64
    day: np.datetime64
    quote: float
    slowing: float  # the quote's last three moves, as a share of the ten before them
    spot: float
    last_seven: float  # the mean of the target's last seven values
    average: float  # of the target's values in the month; NaN if it has none
    doubt: float  # how far the weekdays without a value, past or to come, may move that average

    @property
    def gap(self) -> float:
        """The share by which the quote misses the average beyond doubt."""
        return max(0, abs(self.quote - self.average) - self.doubt) / max(abs(self.average), abs(self.quote))


def check_pairing(curve: Curve, target: Series) -> None:
    first = target.frequency.first_days(target.period_ends[:1])[0]
    shared = (curve.dates >= first) & (curve.dates <= target.period_ends[-1] + target.frequency.rules.hole_days * DAY)
    if not shared.any():
        raise InputError(
            f"{curve.name} has quotes from {curve.dates.min()} to {curve.dates.max()}, but {target.name} runs from "
            f"{target.dates[0]} to {target.dates[-1]}. Give a curve of the same years, or check `date_format`."
        )
    quotes = pd.DataFrame({"day": curve.dates, "end": curve.first_months + curve.months, "value": curve.values})
    _check_units(curve, target, quotes[shared].sort_values(["day", "end"]).drop_duplicates("day"))
    if target.frequency is Frequency.DAILY:
        _check_settlement(curve, target)


def _check_units(curve: Curve, target: Series, nearest: pd.DataFrame) -> None:
    """Spot can lie far from its curve for a while. So the curve must be as far from the year before, too."""
    rows = (target.dates.searchsorted(nearest["day"].to_numpy("datetime64[D]"), side="right") - 1).clip(0)
    year = target.latest_release[target.dates.searchsorted(target.dates[rows[0]] - 365 * DAY) : rows[-1] + 1]
    quoted, spot, usual = (
        float(np.median(np.abs(prices))) for prices in (nearest["value"], target.latest_release[rows], year)
    )
    around_zero = min((year > 0).mean(), (year < 0).mean()) > 0.1  # The best forecast of such a series is small.
    too_small = UNITS_FACTOR * quoted < min(spot, usual) and not around_zero
    if spot and (too_small or quoted > UNITS_FACTOR * max(spot, usual)):
        factor = f"1/{spot / quoted:,.1f} of" if too_small else f"{quoted / spot:,.1f} times"
        raise InputError(
            f"{curve.name} seems to be in other units than {target.name}: its nearest contract is typically quoted at "
            f"{quoted:,.6g}, which is {factor} the target's {spot:,.6g}. Give both in the same units, such as dollars "
            "a day and not index points or thousands, or check `decimal`."
        )


def _check_settlement(curve: Curve, target: Series) -> None:
    """What the months' last quotes are close to shows what they settle on."""
    endings = pd.DataFrame([ending for ending in _endings(curve, target) if ending.day < curve.dates.max()])
    if len(endings) < FEWEST_MONTHS:
        return
    misses = endings[["average", "last_seven", "spot"]].sub(endings["quote"], axis=0).abs().quantile(0.75)
    if not misses.min() < np.abs(np.diff(target.first_release[target.dates >= curve.dates[0]])).mean():
        return
    days_early = (endings["month"] - endings["day"]).dt.days.median()
    # A file that leaves out the current month drops each contract just as its month begins.
    if days_early > 5 and misses.idxmin() == "spot":
        cause = f"they expire about {days_early:.0f} days before their month, at that day's price"
    elif days_early <= 0 and CLOSER * misses.min() < misses["average"]:
        cause = f"they end at {'its last value' if misses.idxmin() == 'spot' else 'the mean of its last seven days'}"
    else:
        return
    raise InputError(
        f"the quotes of {curve.name} do not settle on the month's average of {target.name}: {cause}. Give swaps or "
        "freight agreements that do, or remove the curve and give one contract's prices as a covariate."
    )


def odd_months(curve: Curve, target: Series) -> list[Suspect]:
    """The months whose quotes converge away from the target's average: the newest, and those of a year of such."""
    endings = [
        ending
        for ending in _endings(curve, target)
        if np.busday_count(ending.day, (ending.month + MONTH).astype("datetime64[D]")) <= 3 and ending.average
        if not (np.isnan(ending.average + ending.slowing) or len(missing_periods(target, Contract(ending.month, 1))))
    ]
    if (size := min(len(endings), RUN_MONTHS)) < FEWEST_MONTHS:
        return []
    strictness = np.sqrt(RUN_MONTHS / size)
    if np.mean([np.log(ending.slowing) for ending in endings]) > strictness * np.log(CONVERGED):
        return []
    gaps = pd.Series([ending.gap for ending in endings])
    ends_a_run = gaps.rolling(size).median() > strictness * TOLERANCE
    in_a_run = ends_a_run[::-1].rolling(size, min_periods=1).max()[::-1] > 0
    odd = (in_a_run & (gaps > TOLERANCE)) | ((gaps.index == gaps.index[-1]) & (gaps > NEWEST_TOLERANCE))
    reason = (
        "as the last quote for {0.month}, in which {1} averages {0.average:,.6g}. It is {2:.0%} away, "
        "which looks like the curve of another ship or route"
    )
    missed = (endings[row] for row in gaps.index[odd])
    return [
        Suspect(
            end.day.item(), end.quote, reason.format(end, target.name, abs(end.quote / end.average - 1)), one_row=False
        )
        for end in missed
    ]


def _endings(curve: Curve, target: Series) -> Iterator[Ending]:
    """Of each monthly contract whose quotes end within the target's span."""
    monthly = np.flatnonzero(curve.months == 1)
    for places in pd.Series(monthly).groupby(curve.first_months[monthly]).indices.values():
        rows = monthly[places]
        month, day, quote = curve.first_months[rows[0]], curve.dates[rows[-1]], curve.values[rows[-1]]
        if not target.fixing_days[0] <= day <= target.period_ends[-1]:
            continue
        known = target.latest_release[: target.fixing_days.searchsorted(day, side="right")]
        within = Contract(month, 1).rows(target.fixing_days)
        values, with_the_one_before = known[within], known[max(within.start - 1, 0) : within.stop]
        average = doubt = np.nan
        if len(values):
            weekdays = np.busday_count(*np.array([month, month + MONTH], "datetime64[D]"))
            average, doubt = values.mean(), max(0, 1 - len(values) / weekdays) * np.ptp(with_the_one_before) / 2
        moves = np.abs(np.diff(curve.values[rows[-14:]]))
        slowing = np.clip(moves[-3:].mean() / moves[:-3].mean(), 0.1, 10) if moves[:-3].any() else np.nan
        yield Ending(month, day, quote, slowing, known[-1], known[-7:].mean(), average, doubt)


def frozen_since(curve: Curve, target: Series) -> tuple[dt.date | None, dt.date | None]:
    """For the target and for the curve: the day from which it has only repeated itself, while the other has moved."""
    moves = quote_moves(curve, target)
    curve_moved = np.unique(moves.index[moves != 0].to_numpy("datetime64[D]"))
    spot_moved = target.dates[1:][np.diff(target.first_release) != 0]
    quoted = np.unique(moves.index.to_numpy("datetime64[D]"))
    return _first_repeat(target.dates, spot_moved, curve_moved), _first_repeat(quoted, curve_moved, spot_moved)


def _first_repeat(days: Days, moved: Days, other_moved: Days) -> dt.date | None:
    """Time is counted in the other's moves, so that their common holidays and their paces do not matter."""
    if len(moved) < 2 or moved[-1] == days[-1]:
        return None
    waits = np.diff(other_moved.searchsorted(moved[-250:], side="right"), append=len(other_moved))
    frozen = waits[-1] >= FROZEN_AFTER * max(1, np.quantile(waits[:-1], 0.95))
    return days[days > moved[-1]][0].item() if frozen else None
