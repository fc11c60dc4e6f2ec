"""How far apart a file's dates lie: its frequency, which must be one throughout."""

from itertools import groupby

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import Days, Frequency

LONGEST_WEEK = 6  # dates that follow each other; so many may be one week's extra rows, and no change to daily
FEWEST_TO_TELL = 6  # dates; with fewer, a holiday can make a daily file look weekly


def frequency_of(name: str, days: Days, usual: str | None = None) -> Frequency:
    """A file too short to show its frequency has the `usual` one, of an earlier file."""
    gap = float(np.quantile(np.diff(days).astype(np.int64), 0.5, method="lower"))
    if not (frequency := Frequency(usual) if usual and len(days) < FEWEST_TO_TELL else Frequency.at_gap(gap)):
        raise InputError(
            f"{name}: from {days[0]} on its dates are about {gap:.0f} days apart, which is not daily, weekly, monthly "
            "or quarterly. Give every period a row. If only a later part has them, set `start` to where it begins."
        )
    _refuse_a_change(days, frequency, name)
    return frequency


def extra_rows(name: str, days: Days, frequency: Frequency) -> Days:
    """The dates of second rows in a week. A second row in a month or a quarter is refused."""
    period_ends = frequency.last_days(days, None)
    if (twice := period_ends[1:] == period_ends[:-1]).any():
        first, second = days[twice.argmax() :][:2]
        raise InputError(f"{name} is {frequency}, but has rows for {first} and {second}. Leave one out with `drop`.")
    extra = days[_extra_in_their_week(days) if frequency is Frequency.WEEKLY else []]
    if len(extra):
        notice(
            f"{name} is weekly, so a second row in a week was left out: {len(extra):,} in all, the last on {extra[-1]}."
        )
    return extra


def _refuse_a_change(days: Days, frequency: Frequency, name: str) -> None:
    gaps = np.diff(days).astype(np.int64)
    names = {gap: Frequency.at_gap(gap) for gap in np.unique(gaps).tolist()}
    stretches, row = [], 0
    for pace, run in groupby(gaps.tolist(), names.get):
        stretch = list(run)
        extra = frequency is Frequency.WEEKLY and pace is Frequency.DAILY and stretch.count(1) <= LONGEST_WEEK
        if pace and len(stretch) >= pace.rules.change_after and not extra:
            stretches.append((pace, row, row + len(stretch)))
        row += len(stretch)
    if not (others := [stretch for stretch in stretches if stretch[0] != frequency]):
        return
    other, first, last = others[-1]
    if any(start >= last for _, start, _ in stretches):
        change = f"from {other} to {frequency} on {days[last]}"
    else:
        since = max((stop for pace, _, stop in stretches if pace == frequency), default=0)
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
