"""The one check for rows that read well and are probably wrong. `inspect`, `run` and `forecast` all make it."""

import datetime as dt
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from freight.core.history.leaps import SURE_FACTOR, Leap, find_leaps
from freight.core.history.series import Series

MOST_LISTED = 10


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
    """Oldest first. `today` is the latest date that a value can have.

    A lasting shift or a plunge below zero passes as history. While it is `fresh`, somebody should look at it.
    """
    odd = (*_odd_values(series, target, fresh), *_odd_dates(series, today, target))
    found = {suspect.date: suspect for suspect in odd}
    return [suspect for date, suspect in sorted(found.items()) if date not in accepted]


def described(name: str, found: Sequence[Suspect]) -> str:
    lines = [f"{name}: {suspect}" for suspect in found[:MOST_LISTED]]
    if len(found) > MOST_LISTED:
        lines.append(f"`freight inspect` lists {len(found) - MOST_LISTED:,} more such rows.")
    return "\n".join(lines)


def dates_of(found: Sequence[Suspect]) -> str:
    """As a spec lists them."""
    return f"[{', '.join(str(suspect.date) for suspect in found[:MOST_LISTED])}]"


def _odd_values(series: Series, target: bool, fresh: bool) -> Iterator[Suspect]:
    values, holes = series.values, series.holes
    if len(values) < 2:
        return
    zeros_are_usual = (values == 0).sum() >= max(5, 0.02 * len(values)) or (values < 0).sum() >= 3 or values.max() <= 1
    leaps = find_leaps(values)
    # A covariate that starts again and again, such as the days to an expiry, leaps by its nature.
    recurring = not target and sum(leap.back is None for leap in leaps) >= 3
    for leap in leaps:
        smaller, larger = np.sort(np.abs(values[leap.row - 1 : leap.row + 1]))
        lasting = leap.back is None and 1 < leap.row < len(values) - 2
        passes = (
            (zeros_are_usual and smaller == 0)
            or (leap.row in holes and larger < SURE_FACTOR * smaller)
            or (recurring and leap.back is None)
            or (leap.kind == "sign" and not (fresh and values[: leap.row].min() >= 0))
            or (leap.kind == "shift" and not fresh and (lasting or not target))
        )
        if not passes:
            date = series.leap_date(leap)
            value = float(values[np.searchsorted(series.dates, np.datetime64(date))])
            yield Suspect(date, value, _reason(series, leap))


def _reason(series: Series, leap: Leap) -> str:
    before, after = series.values[leap.row - 1 : leap.row + 1]
    if series.leap_date(leap) < series.dates[leap.row]:
        return f"but the series goes on at {after:,.10g}"
    if leap.kind == "sign":
        return "its first below zero"
    if leap.kind == "zero":
        cause = "a mark for a missing value"
    elif leap.back is not None:
        cause = "a slipped decimal mark"
    elif leap.row == len(series) - 1:
        cause = "a slipped decimal mark, a row that was cut off or a change of units"
    else:
        cause = "a change of units from there on"
    lasting = f" and until {series.dates[leap.back - 1]}" if leap.back and leap.back > leap.row + 1 else ""
    return f"after {before:,.10g}{lasting}, which looks like {cause}"


def _odd_dates(series: Series, today: np.datetime64, target: bool) -> Iterator[Suspect]:
    """A covariate may run on into the future, as a calendar does, since no value counts before its date."""
    dates, reasons = series.dates, {}
    gaps = np.diff(dates).astype(np.int64)
    for row in (0, -1) if len(gaps) > 1 else ():
        if gaps[row] > 730:
            reasons[row % len(dates)] = "but that date lies years from every other"
    first = int(np.searchsorted(dates, today, side="right"))
    if target or (first in series.holes and not series.ahead):
        reasons |= dict.fromkeys(range(first, len(dates)), "but that date is still to come")
    return (Suspect(dates[row].item(), float(series.values[row]), reason, True) for row, reason in reasons.items())
