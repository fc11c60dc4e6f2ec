"""A series' rows that read well and are probably wrong, and how they are told."""

import datetime as dt
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from freight.core.contract.frequency import DAY, Frequency
from freight.core.contract.views import Days, Floats
from freight.core.history.leaps import (
    ENOUGH_MOVES,
    JUMP,
    LONE_JUMP,
    UNITS_FACTOR,
    Jump,
    find_jumps,
    is_back,
    leaping_revisions,
)
from freight.core.history.series import Series

MOST_LISTED = 100
VAST = 100  # A series that shrinks so many times has other units, however near zero it was.
MISSING_MARKS = (-99, -999, -9999, -99999)
SHARED = 1 / 4  # of a jump. If another price of the same market moves this far with it, the market has moved.


@dataclass(frozen=True)
class Suspect:
    date: dt.date
    value: float
    reason: str
    slight: bool = False  # whether it is a move by less than a change of units
    one_row: bool = True  # whether leaving its date out would settle it

    def __str__(self) -> str:
        return f"{self.date} has the value {self.value:,.10g}, {self.reason}."


def in_lines(lines: Sequence[str]) -> str:
    more = [f"And {len(lines) - MOST_LISTED:,} more."] if len(lines) > MOST_LISTED else []
    return "\n".join([*lines[:MOST_LISTED], *more])


def first_day_used(target: Series) -> np.datetime64:
    """A quote or a covariate's value from before this day reaches none of the target's origins."""
    day: np.datetime64 = target.dates[0] - target.frequency.rules.hole_days * DAY
    return day


def new_since(dates: Days, frequency: Frequency, judged_until: np.datetime64 | None) -> np.datetime64:
    """A jump is new for two weeks, or two periods if that is longer, and until a morning has judged it."""
    day: np.datetime64 = dates[-max(2, frequency.rules.year // 25) :][0]
    return min(day, judged_until + DAY) if judged_until else day


def suspects_in(
    series: Series,
    accepted: Collection[dt.date],
    today: np.datetime64 | None = None,
    *,
    read_at: np.datetime64 | None = None,
    judged_until: np.datetime64 | None = None,
    beside: pd.Series | None = None,
) -> list[Suspect]:
    """Its odd values, revisions and dates, oldest first. `beside` has the moves of its curve, by date.

    Only the values known at `read_at` are judged. But all dates are, since a mistyped one puts its row past that.
    """
    known = series if read_at is None else series.as_of(read_at)
    found = odd_dates(series, accepted, today)
    if len(known) > 1 and not np.isin(known.first_release, (0, 1)).all():
        # Of values that are known ahead, a jump is a plan.
        since = known.dates[-1] + DAY if known.ahead else new_since(known.dates, known.frequency, judged_until)
        shared, least = (None, JUMP) if beside is None else (partial(moved_too, beside), LONE_JUMP)
        moves = odd_moves(known.dates, known.first_release, known.frequency, accepted, since, shared, least)
        found = [*_odd_revisions(known), *_smaller_units(known), *moves, *found]
    by_date = {suspect.date: suspect for suspect in found}
    return [suspect for date, suspect in sorted(by_date.items()) if date not in accepted]


def odd_moves(
    dates: Days,
    values: Floats,
    frequency: Frequency,
    accepted: Collection[dt.date],
    since: np.datetime64,
    shared: Callable[[float, Days], bool] | None,
    least: float = JUMP,
) -> Iterator[Suspect]:
    """The values that no market reaches, and the jumps from `since` on that the market has not `shared`."""
    jumps = find_jumps(dates, values, frequency, least)
    stray = None  # the jump to a wrong level that has not been left yet
    still_odd = _odd_in_hindsight(dates, values, frequency, jumps)
    for jump in jumps:
        (before, after), rows = values[jump.row - 1 : jump.row + 1], jump.odd_rows
        if stray and is_back(values[stray.row - 1], values[stray.row], values[jump.row :][:1])[0]:
            stray = None
            continue
        slight = before * after > 0 and 1 / UNITS_FACTOR < after / before < UNITS_FACTOR
        wrong = (jump.impossible and jump.row in still_odd) or values[rows[0]] in MISSING_MARKS
        if not wrong and (dates[jump.row] < since or (least == JUMP and _is_a_habit(jump, jumps, frequency))):
            continue
        if (slight or not wrong) and shared and shared(after - before, dates[jump.row - 1 :][:2]):
            continue
        if wrong and rows[0] and not jump.back:
            stray, repeats = jump, np.cumprod(values[jump.row :] == after).sum()
            rows = range(jump.row, jump.row + int(repeats))
        if dates[rows[0]].item() not in accepted:  # The first date of a spike stands for all of it.
            cause = _cause(after, slight or before * after < 0, lasting=not jump.back and jump.row < len(values) - 1)
            reason = f"after {before:,.10g}, which {cause}" if rows[0] else f"but goes on at {after:,.10g}"
            yield from (Suspect(dates[row].item(), float(values[row]), reason, slight) for row in rows)


def moved_too(other_moves: pd.Series, move: float, days: Days) -> bool:
    """Whether another price shares a move between these two days. It may have moved a day earlier."""
    return bool((other_moves[days[0] : days[1]] / move > SHARED).any())


def odd_dates(series: Series, accepted: Collection[dt.date], today: np.datetime64 | None = None) -> list[Suspect]:
    """Mistyped years. `today` is the latest date that a value can have, if there is one."""
    dates, reasons = series.dates, {}
    if len(dates) > 2 and dates[1] - dates[0] > np.timedelta64(730, "D"):
        reasons[0] = "but that date lies years from every other"
    if len(dates) > 2 and len(dates) - 1 in series.holes:
        reasons[len(dates) - 1] = f"but that date stands alone, long after {dates[-2]}"
    if today:
        reasons |= dict.fromkeys(np.flatnonzero(dates > today).tolist(), "but that date is still to come")
    found = (
        Suspect(dates[row].item(), float(series.first_release[row]), reason) for row, reason in sorted(reasons.items())
    )
    return [suspect for suspect in found if suspect.date not in accepted]


def _odd_in_hindsight(dates: Days, values: Floats, frequency: Frequency, jumps: Sequence[Jump]) -> set[int]:
    """The rows of the jumps that are jumps by the moves after them too. A spread's first fall to zero is not."""
    if not any(jump.impossible for jump in jumps):
        return set()
    backwards = {len(values) - jump.row for jump in find_jumps(dates[::-1], values[::-1], frequency)}
    return {jump.row for jump in jumps if (jump.back or jump.row) in backwards or jump.row > len(values) - ENOUGH_MOVES}


def _smaller_units(series: Series) -> Iterator[Suspect]:
    """Near zero a fall to thousands is a small move, but no market then stays a hundred times smaller."""
    values = series.first_release
    falls = 1 + np.flatnonzero(np.abs(values[:-1]) > VAST * np.abs(values[1:]))
    for row in falls[falls < len(values) - ENOUGH_MOVES].tolist():
        later = np.abs(values[row : row + ENOUGH_MOVES])
        if abs(values[row - 1]) > VAST * later.max() and np.median(later) > 0:
            reason = f"after {values[row - 1]:,.10g}, which looks like a change of units from there on"
            yield Suspect(series.dates[row].item(), float(values[row]), reason)


def _is_a_habit(jump: Jump, jumps: Sequence[Jump], frequency: Frequency) -> bool:
    """Whether the series has twice in two years jumped nearly as far and stayed there, as a rolled future does."""
    earlier = (other for other in jumps if 0 < jump.row - other.row <= 2 * frequency.rules.year and not other.back)
    return sum(not other.impossible and 1.5 * other.size > jump.size for other in earlier) >= 2


def _cause(value: float, in_the_same_units: bool, lasting: bool) -> str:
    if value in (0, *MISSING_MARKS):
        return "looks like a mark for a missing value"
    if in_the_same_units:
        return "is far beyond its usual moves"
    if lasting:
        return "looks like a change of units from there on"
    return "looks like a slipped decimal mark or a row that was cut off"


def _odd_revisions(series: Series) -> Iterator[Suspect]:
    """One for each release, so that a rebasing of the whole series is accepted by one date."""
    if not series.revisions:
        return
    dates, known_at, new = series.revisions
    rows = series.dates.searchsorted(dates)
    old = np.array(pd.Series(new).groupby(rows).shift().fillna(pd.Series(series.first_release[rows])), np.float64)
    odd = leaping_revisions(series.first_release, rows, old, new)
    newest_by_release = {known_at[place]: place for place in np.flatnonzero(odd)}
    for place in reversed(newest_by_release.values()):  # A typo goes before its correction.
        reason = f"as a revision of {old[place]:,.10g}, which is far beyond its usual moves"
        yield Suspect(dates[place].item(), float(new[place]), reason)
