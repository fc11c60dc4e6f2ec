"""The one check for rows that read well and are probably wrong. `inspect`, `run` and `forecast` all make it."""

import datetime as dt
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.views import Floats
from freight.core.history.leaps import LEAST_FACTOR, SHIFT_FACTOR, SURE_FACTOR, Leap, find_leaps, leaping_revisions
from freight.core.history.series import Series

MOST_LISTED = 10
MISSING_MARKS = (-99, -999, -9999, -99999)


@dataclass(frozen=True)
class Suspect:
    date: dt.date
    value: float
    reason: str
    wrong_date: bool = False

    def __str__(self) -> str:
        return f"{self.date} has the value {self.value:,.10g}, {self.reason}."


def suspects(
    series: Series, accepted: Collection[dt.date], today: np.datetime64, target: bool = True, fresh: bool = False
) -> list[Suspect]:
    """The suspect rows, oldest first. `today` is the latest date that a value can have.

    Some leaps pass as history, since markets have made them. While one is `fresh`, somebody should look at it.
    """
    odd = (*_odd_revisions(series, target), *_odd_values(series, target, fresh), *_odd_dates(series, today, target))
    found = {suspect.date: suspect for suspect in odd}
    return [suspect for date, suspect in sorted(found.items()) if date not in accepted]


class SuspectError(InputError):
    """Values that read well and look wrong. The morning words its own remedy from `problem` and `dates`."""

    def __init__(self, message: str, problem: str = "", dates: Sequence[dt.date] = (), key: str | None = None) -> None:
        super().__init__(message, key)
        self.problem, self.dates = problem, dates


def described(name: str, found: Sequence[Suspect]) -> str:
    lines = [f"{name}: {suspect}" for suspect in found[:MOST_LISTED]]
    if len(found) > MOST_LISTED:
        lines.append(f"`freight inspect` lists {len(found) - MOST_LISTED:,} more such rows.")
    return "\n".join(lines)


def dates_of(found: Sequence[Suspect]) -> str:
    """The suspects' dates, as a spec lists them."""
    return f"[{', '.join(str(suspect.date) for suspect in found[:MOST_LISTED])}]"


def _odd_values(series: Series, target: bool, fresh: bool) -> Iterator[Suspect]:
    values = series.values
    if len(values) < 2 or np.isin(values, (0, 1)).all():
        return
    leaps, zeros_are_usual = find_leaps(values), _zeros_are_usual(values, target)
    # A covariate that starts again and again, such as the days to an expiry, leaps by its nature.
    restarts = not target and sum(leap.back is None for leap in leaps) >= 3
    for leap in leaps:
        before, after = values[leap.row - 1 : leap.row + 1]
        newest = leap.back is None and leap.row >= len(values) - 2  # A forecast would start from it.
        date = series.leap_date(leap)
        value = float(values[series.dates.searchsorted(np.datetime64(date))])
        if value in MISSING_MARKS:
            passes = False
        elif restarts and leap.back is None:
            passes = True
        elif 0 in (before, after):
            passes = zeros_are_usual and not (target and after == 0 and leap.back is None)
        elif leap.row in series.holes or not (target or fresh):
            passes = max(abs(before / after), abs(after / before)) < SURE_FACTOR
        else:
            passes = leap.kind != "factor" and not (newest or fresh)
        if not passes:
            yield Suspect(date, value, _reason(series, leap))


def _zeros_are_usual(values: Floats, target: bool) -> bool:
    return bool((values == 0).sum() >= max(5, len(values) * (0.1 if target else 0.02)) or (values < 0).sum() >= 3)


def _odd_revisions(series: Series, target: bool) -> Iterator[Suspect]:
    """One for each release, so that a rebasing of the whole series is accepted by one date."""
    if not series.revisions or len(series) < 2:
        return
    dates, known_at, new = series.revisions
    rows = series.dates.searchsorted(dates)
    old = np.array(pd.Series(new).groupby(rows).shift().fillna(pd.Series(series.values[rows])), np.float64)
    odd = leaping_revisions(series.values, rows, old, new, LEAST_FACTOR if target else SHIFT_FACTOR)
    if _zeros_are_usual(series.values, target):
        odd &= (old * new != 0) | np.isin(new, MISSING_MARKS)
    newest_by_release = {known_at[place]: place for place in np.flatnonzero(odd)}
    for place in reversed(newest_by_release.values()):  # A typo goes before its correction.
        reason = f"as a revision of {old[place]:,.10g}, which is far beyond the series' recent moves"
        yield Suspect(dates[place].item(), float(new[place]), reason)


def _reason(series: Series, leap: Leap) -> str:
    before, after = series.values[leap.row - 1 : leap.row + 1]
    if series.leap_date(leap) < series.dates[leap.row]:
        return f"but the series goes on at {after:,.10g}"
    if after in (0, *MISSING_MARKS):
        cause = "looks like a mark for a missing value"
    elif leap.kind != "factor":
        cause = "is far beyond the series' recent moves"
    elif leap.back is None and leap.row < len(series) - 1:
        cause = "looks like a change of units from there on"
    else:
        cause = "looks like a slipped decimal mark or a row that was cut off"
    lasting = f" and until {series.dates[leap.back - 1]}" if leap.back and leap.back > leap.row + 1 else ""
    return f"after {before:,.10g}{lasting}, which {cause}"


def _odd_dates(series: Series, today: np.datetime64, target: bool) -> Iterator[Suspect]:
    """A covariate may run on into the future, as a calendar does, since no value counts before its date."""
    dates, reasons = series.dates, {}
    if len(dates) > 2 and dates[1] - dates[0] > np.timedelta64(730, "D"):
        reasons[0] = "but that date lies years from every other"
    if len(dates) > 2 and len(dates) - 1 in series.holes:
        reasons[len(dates) - 1] = f"but that date stands alone, long after {dates[-2]}"
    first = int(np.searchsorted(dates, today, side="right"))
    if target or (first in series.holes and not series.ahead):
        reasons |= dict.fromkeys(range(first, len(dates)), "but that date is still to come")
    return (Suspect(dates[row].item(), float(series.values[row]), reason, True) for row, reason in reasons.items())
