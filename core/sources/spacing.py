"""How far apart a file's dates lie: its frequency, which must be one throughout."""

from itertools import groupby

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.views import Days
from freight.core.history.series import Frequency, Series

GAPS: dict[Frequency, tuple[int, int]] = {"daily": (1, 4), "weekly": (5, 8), "monthly": (25, 35)}  # in days
# So many such gaps in a row are no accident of holidays or of missing rows.
CHANGED_AFTER: dict[Frequency, int] = {"daily": 3, "weekly": 5, "monthly": 3}
FEWEST_TO_TELL = 6  # dates; with fewer, a holiday can make a daily file look weekly


def series_of(name: str, rows: pd.DataFrame, usual: Frequency | None = None) -> Series:
    """From a price file's rows. A file too short to show its frequency has the `usual` one, of an earlier file."""
    days = rows["day"].to_numpy("datetime64[D]")
    frequency = usual if usual and len(days) < FEWEST_TO_TELL else _frequency_of(days, name)
    _refuse_a_change(days, frequency, name)
    if frequency == "weekly" and (extra := _extra_in_their_week(days)):
        notice(
            f"{name} is weekly, so a second row in a week was left out: "
            f"{len(extra):,} in all, the last on {days[extra[-1]]}."
        )
        rows, days = rows.drop(rows.index[extra]), np.delete(days, extra)
    months = days.astype("datetime64[M]")
    if frequency == "monthly" and (twice := months[1:] == months[:-1]).any():
        raise InputError(
            f"{name} is monthly, but has two rows for {months[twice.argmax()]}. Leave one out with `drop`."
        )
    waits = rows["wait"].to_numpy()
    return Series(name, days, rows["value"].to_numpy(), frequency, waits if waits.any() else None)


def frequency_at(gap: float) -> Frequency | None:
    """The frequency whose dates lie this many days apart."""
    return next((frequency for frequency, (least, most) in GAPS.items() if least <= gap < most + 1), None)


def _frequency_of(days: Days, name: str) -> Frequency:
    gap = float(np.quantile(np.diff(days).astype(np.int64), 0.5, method="lower"))
    if frequency := frequency_at(gap):
        return frequency
    raise InputError(
        f"{name}: from {days[0]} on its dates are about {gap:.0f} days apart, which is not daily, weekly or monthly. "
        "Use a file with one of these frequencies. If a later part of this one has one, set `start` to where it begins."
    )


def _refuse_a_change(days: Days, frequency: Frequency, name: str) -> None:
    gaps = np.diff(days).astype(np.int64)
    names = {gap: frequency_at(gap) for gap in np.unique(gaps).tolist()}
    stretches, row = [], 0
    for own, run in groupby(gaps.tolist(), names.get):
        length = len(list(run))
        if own and length >= CHANGED_AFTER[own]:
            stretches.append((own, row, row + length))
        row += length
    if not (others := [stretch for stretch in stretches if stretch[0] != frequency]):
        return
    other, first, last = others[-1]
    if any(start >= last for _, start, _ in stretches):
        change = f"from {other} to {frequency} on {days[last]}"
    else:
        since = max((stop for own, _, stop in stretches if own == frequency), default=0)
        first = min(start for _, start, _ in others if start >= since)
        change = f"from {frequency} to {other} on {days[first]}"
    raise InputError(
        f"{name} changes {change}, so a step would not always be equally long. "
        "Set `start` to that date to use the later part, or `end` to use the earlier one."
    )


def _extra_in_their_week(days: Days) -> list[int]:
    """Of two rows within four days, the one that keeps the weekly rhythm stays."""
    numbers, kept = days.astype(np.int64).tolist(), [0]
    for row, day in enumerate(numbers[1:], start=1):
        last = numbers[kept[-1]]
        rhythm = numbers[kept[-2]] if len(kept) > 1 else numbers[min(row + 1, len(numbers) - 1)]
        in_rhythm = (day - rhythm) % 7 == 0
        last_came_late = in_rhythm and day - rhythm >= 14  # A holiday put off the week before.
        came_early = row + 1 < len(numbers) and numbers[row + 1] - last >= 14 > day - rhythm and day - last >= 3
        if day - last >= 5 or last_came_late or came_early:
            kept.append(row)
        elif in_rhythm:
            kept[-1] = row
    return sorted(set(range(len(days))) - set(kept))
