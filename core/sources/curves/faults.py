"""Quotes that read well and are wrong: two for one day, a mistyped one, and a curve that is filled forward."""

import datetime as dt
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Days, Ints
from freight.core.history.contracts import Contract
from freight.core.history.curve import Curve
from freight.core.history.leaps import FIRST_MOVES, UNITS_FACTOR
from freight.core.history.series import Series
from freight.core.sources.repeats import cause_of, repeat_in_words, split_repeats
from freight.core.sources.suspects import Suspect, first_day_used, in_lines, moved_too, new_since, odd_moves
from freight.core.sources.table import FileTable

CONTRACT = ["first_month", "months"]
RECENT_DAYS, FEWEST_DAYS = 20, 5  # that show whether a curve moves every day


def without_frozen_days(table: FileTable, quotes: pd.DataFrame) -> pd.DataFrame:
    """A curve that moves daily may stand still once, as on a holiday. The repeats after that one are left out."""
    codes, days = pd.factorize(quotes["day"], sort=True)
    ordered = quotes.assign(code=codes).sort_values("code", kind="stable")
    before = ordered.groupby(["rolling", "months", "place"])[["code", "value"]].shift()
    compared = ordered[before["code"] == ordered["code"] - 1]
    moved = (compared["value"] != before["value"][compared.index]).groupby(compared["code"]).any()
    recent = [True] * FEWEST_DAYS if table.earlier_habits.get("moves") == "daily" else []
    frozen, repeats, lively = [], 0, False
    for code, has_moved in zip(moved.index, moved, strict=True):
        if not repeats:
            lively = len(recent) >= FEWEST_DAYS and sum(recent) > 0.7 * len(recent)
        repeats = 0 if has_moved else repeats + 1
        if lively and repeats > 1:
            frozen.append(code)
        else:
            recent = [*recent[1 - RECENT_DAYS :], has_moved]
    if lively or (moved.empty and recent):
        table.habits["moves"] = "daily"
    if frozen:
        notice(
            f"{table.path.name}: left out {len(frozen):,} trade dates on which every quote only repeats the day "
            f"before, the first on {days[frozen[0]]:%Y-%m-%d} and the last on {days[frozen[-1]]:%Y-%m-%d}."
        )
    return quotes[~np.isin(codes, frozen)]


def one_for_each_day(table: FileTable, quotes: pd.DataFrame, target: Series) -> pd.DataFrame:
    """Of equal quotes for one contract and day, the first stays. Different ones are refused, if they would be used."""
    quotes, repeats = split_repeats(quotes, ["day", *CONTRACT])
    since, lines = pd.Timestamp(first_day_used(target)), []
    if not (used := [repeat for repeat in repeats if repeat["day"] >= since]):
        return quotes
    for repeat in used if len(used) < len(quotes) / 3 else used[:1]:  # Of a fault of the whole file, one is enough.
        contract = Contract(np.datetime64(repeat["first_month"], "M"), repeat["months"])
        lines.append(repeat_in_words(table, repeat, f"on {repeat['day']:%Y-%m-%d}, {contract}"))
    advice = cause_of(table, first := used[0]) or "Keep one quote for each day and contract."
    if first["row_first"] == first["row"]:
        advice = (
            f'The columns "{table.name(first["column_first"])}" and "{table.name(first["column"])}" name it. Keep one.'
        )
    raise InputError(f"{in_lines(lines)} {advice}")


def quote_moves(curve: Curve, target: Series) -> pd.Series:
    """Each contract's change in each of the target's periods, by that period's date."""
    rows = target.period_ends.searchsorted(curve.dates)
    last = pd.Series(curve.values).groupby([rows, curve.first_months, curve.months]).last()
    moves = last.groupby(level=[1, 2]).diff().dropna().loc[: len(target) - 1]
    return moves.set_axis(pd.DatetimeIndex(target.dates[moves.index.get_level_values(0)]))


def odd_quotes(
    curve: Curve, target: Series, accepted: Collection[dt.date], judged_until: np.datetime64 | None
) -> list[Suspect]:
    """Each contract is judged as a series is, with the target's moves beside it."""
    if len(days := np.unique(curve.dates)) == 0:
        return []
    pace = (len(days) > 1 and Frequency.at_gap(np.median(np.diff(days).astype(int)))) or Frequency.DAILY
    # Each trade date has the move of the target's period that it falls in.
    spot_moves = (
        pd.Series(target.first_release, target.period_ends).diff().reindex(pd.DatetimeIndex(days), method="bfill")
    )
    by_contract = pd.Series(curve.values).groupby([curve.first_months, curve.months])
    moves, to_come = pd.Series(by_contract.diff().to_numpy(), curve.dates), curve.first_months > curve.dates

    def shared(rows: Ints, move: float, between: Days) -> bool:
        """The market has moved if the spot has, and another contract too, where one is quoted that has not begun."""
        others = moves[to_come & ~np.isin(np.arange(len(moves)), rows)].sort_index()
        alone = curve.dates[rows[-1]] not in others.index
        return moved_too(spot_moves, move, between) and (alone or moved_too(others, move, between))

    found, since = [], new_since(days, pace, judged_until)
    for rows in map(np.asarray, by_contract.indices.values()):
        contract = Contract(curve.first_months[rows[0]], int(curve.months[rows[0]]))
        suspects = [*odd_moves(curve.dates[rows], curve.values[rows], pace, accepted, since, partial(shared, rows))]
        if len(rows) <= FIRST_MOVES and target.first_release.min() > 0:
            suspects = [*_off_the_curve(curve, rows, accepted)] or suspects
        for suspect in suspects:
            # A quarter or a year that has begun is quoted in several ways, and jumps when one of its months ends.
            begun = contract.months > 1 and contract.first_month <= np.datetime64(suspect.date)
            if suspect.date >= first_day_used(target) and not (begun and suspect.slight):
                found.append(replace(suspect, reason=f"for {contract}, {suspect.reason}"))
    return sorted(found, key=lambda suspect: suspect.date)


def _off_the_curve(curve: Curve, rows: Ints, accepted: Collection[dt.date]) -> Iterator[Suspect]:
    """A contract with too few quotes to have usual moves is held against the others of each day."""
    for row in rows:
        day, value = curve.dates[row], curve.values[row]
        quotes = curve.values[curve.dates == day]
        near = (quotes < UNITS_FACTOR * value) & (value < UNITS_FACTOR * quotes)
        if len(quotes) > 2 and near.sum() == 1 and quotes.min() > 0 and day.item() not in accepted:
            yield Suspect(
                day.item(), value, "far from that day's other quotes, which looks like a slipped decimal mark"
            )
