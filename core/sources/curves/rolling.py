"""Which contracts rolling codes, such as M+1, stand for on each trade date.

Most files roll when the month changes. The Baltic's roll early, on the month's last day of spot, and its quarters and
years roll with their last months.
"""

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import DAY, MONTH, Frequency
from freight.core.contract.views import Days, Floats, Ints
from freight.core.history.calendar import Calendar
from freight.core.history.series import Series
from freight.core.sources.table import FileTable

CLEAR = np.log(3)  # A sign of a roll that is this strong overrules the calendar.
ENOUGH_MONTHS = 6  # If so many show no roll at all, it does not matter on which day they roll.


def with_first_months(table: FileTable, quotes: pd.DataFrame, target: Series) -> pd.DataFrame:
    """The quotes with the `first_month` of each one's contract, counted from 1970."""
    codes = quotes[quotes["rolling"]]
    if codes.empty:
        return quotes.assign(first_month=quotes["place"])
    grid = codes.pivot_table("value", "day", ["months", "place"], aggfunc="first")
    days = grid.index.to_numpy("datetime64[D]")
    months = days.astype("datetime64[M]").astype(np.int64)
    signs, jumps = _signs_of_a_roll(grid, months)
    early, late = _rolls(days, signs, target)
    month_ends = [row for start, stop in zip(early, late, strict=True) for row in range(start, stop)]
    rolls_early = _rolls_early(table, days, early, late, signs, jumps, bool(codes["baltic"].all()))
    if rolls_early is None:
        quotes = _without_doubtful_days(table, quotes, days[month_ends])
    elif rolls_early:
        months[month_ends] += 1
    return in_months(quotes, pd.Series(months, grid.index).reindex(quotes["day"], fill_value=0).to_numpy())


def in_months(quotes: pd.DataFrame, current: Ints) -> pd.DataFrame:
    """With each one's `first_month`, given the month that M+0 stands for in its row."""
    length, place = quotes["months"].to_numpy(), quotes["place"].to_numpy()
    return quotes.assign(first_month=np.where(quotes["rolling"], current - current % length + length * place, place))


def _without_doubtful_days(table: FileTable, quotes: pd.DataFrame, days: Days) -> pd.DataFrame:
    """A long file can spare its months' last days. A short one is refused."""
    doubt = (
        "the quotes do not show whether the rolling codes move on with the calendar or, like the Baltic's, on a "
        "month's last day of spot"
    )
    if len(days) < ENOUGH_MONTHS:
        raise InputError(
            f"{table.path}: {doubt}. Give more months or more contracts, write the contracts by name, like Jun-26, or "
            f"set `drop: [{', '.join(map(str, days))}]`."
        )
    notice(f"{table.path.name}: left out the quotes of {len(days):,} days at the ends of months, since {doubt}.")
    return quotes[~(quotes["rolling"] & quotes["day"].isin(days))]


def _signs_of_a_roll(grid: pd.DataFrame, months: Ints) -> tuple[Floats, Floats]:
    """Two figures for each day, from the codes that roll at the end of the month of the day before.

    The first is the log of how much nearer each quote lies to the next code's of the day before than to its own.
    The second is how far the quotes moved. Both have a NaN where nothing can be compared, and one after the last day.
    """
    lengths, places = (grid.columns.get_level_values(level).to_numpy() for level in (0, 1))
    before = grid.shift()
    due = ((np.roll(months, 1)[:, None] + 1) % lengths == 0) & (months - np.roll(months, 1) <= 1)[:, None]
    unrolled = (grid - before).abs().where(due)
    following = before.reindex(columns=pd.MultiIndex.from_arrays([lengths, places + 1])).to_numpy()
    shifted = (grid - following).abs().where(unrolled.notna())
    tick = grid.abs().mean(axis=1) / 1000  # Smaller differences are rounding.
    signs = np.log((unrolled.where(shifted.notna()).mean(axis=1) + tick) / (shifted.mean(axis=1) + tick))
    return np.append(signs, np.nan), np.append(unrolled.mean(axis=1) + tick, np.nan)


def _rolls(days: Days, signs: Floats, target: Series) -> tuple[Ints, Ints]:
    """For each month, the row from which codes that roll early hold the next month, and the next month's first row."""
    months = np.unique(days.astype("datetime64[M]"))
    ends = (months + MONTH).astype("datetime64[D]")
    daily = target.frequency is Frequency.DAILY
    spot = target.dates if daily else target.dates[:0]
    calendars = [np.append(spot, target.next_dates(60))] if daily else []
    if not (daily and target.calendar.name) or days[0] < spot[0] or days[-1] > calendars[0][-1]:
        week = np.busday_offset(days[0], np.arange(-40, -20), roll="forward")
        calendars.append(_baltic_days(week, ends[-1]))
    early, late = [], days.searchsorted(ends)
    for end, stop in zip(ends, late, strict=True):
        # The last day of spot is not before one that is known, and only Christmas puts it far from the month's end.
        earliest = max([end - (11 if end.item().month == 1 else 5) * DAY, *spot[: spot.searchsorted(end)][-1:]])
        lasts = [calendar[calendar.searchsorted(end) - 1] for calendar in calendars]
        expected = {int(days.searchsorted(last)) for last in lasts if earliest <= last < end}
        expected = expected or {int(days.searchsorted(np.busday_offset(end - 1, 0, roll="backward")))}
        rows = sorted({*range(days.searchsorted(earliest), stop), *expected})
        early.append(max(rows, key=lambda row: np.nan_to_num(signs[row]) + CLEAR * (row in expected)))
    return np.array(early), late


def _baltic_days(known: Days, end: np.datetime64) -> Days:
    """The Baltic's days of spot after the known ones. Its calendar looks only some years ahead of a date."""
    while known[-1] < end:
        known = np.append(known, Calendar("baltic").after(known, Frequency.DAILY, 250))
    return known


def _rolls_early(
    table: FileTable, days: Days, early: Ints, late: Ints, signs: Floats, jumps: Floats, baltic: bool
) -> bool | None:
    """Each month's end votes. Without a clear result, an earlier file decides, or else the spelling of the codes.

    None means that nothing does.
    """
    early, late = early[early < late], late[early < late]
    votes = np.nan_to_num(signs[early]) - np.nan_to_num(signs[late])
    compared = ~np.isnan(signs[early]) | ~np.isnan(signs[late])
    votes = np.where(compared, votes, np.log(jumps[early] / jumps[late]) / 2)  # A mere jump counts for less.
    lead = np.nansum(votes) / np.sqrt(max(np.isfinite(votes).sum(), 1))
    flat = not len(votes) or (np.isfinite(votes).any() and not np.nan_to_num(votes).any())
    habit = table.earlier_habits.get("roll")
    sure = [days[early[side * votes > 2 * CLEAR]] for side in (1, -1)]
    if min(map(len, sure)) >= max(3, max(map(len, sure)) / 10):
        raise InputError(
            f"{table.path}: the rolling codes move on to the next month early on {sure[0][-1]}, but not on "
            f"{sure[1][-1]}, and each happens in several months. Keep one part with `start` or `end`, or write the "
            "contracts by name, like Jun-26."
        )
    if abs(lead) > (2 * CLEAR if habit else CLEAR if baltic else CLEAR / 2):
        habit = "early" if lead > 0 else "calendar"
    elif not (habit or baltic) and compared.sum() < ENOUGH_MONTHS and not flat:
        return None
    if habit:
        table.habits["roll"] = habit
    return habit == "early" if habit else baltic
