"""Quotes that read well and are wrong: two for one day, a slipped decimal mark, and a curve that is filled forward."""

import datetime as dt
from collections.abc import Collection

import numpy as np
import pandas as pd

from freight.core.contract.events import notice
from freight.core.history.contracts import Contract
from freight.core.history.series import Series
from freight.core.sources.clocks import split_stamp
from freight.core.sources.curves.names import read_name
from freight.core.sources.numbers import is_number
from freight.core.sources.suspects import SuspectError
from freight.core.sources.table import Table

CONTRACT = ["first_month", "months"]
LEAP_FACTOR = 4
USUAL_MOVES = 8  # A leap is also larger than so many of the curve's usual moves.
LONGEST_GAP = pd.Timedelta(days=45)  # Over a longer time, a market can move by any factor.
RECENT_DAYS, FEWEST_DAYS = 20, 5  # that show whether a curve moves every day


def without_frozen_days(table: Table, quotes: pd.DataFrame) -> pd.DataFrame:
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


def one_for_each_day(table: Table, quotes: pd.DataFrame) -> pd.DataFrame:
    """Of equal quotes for one contract and day, the first stays. Different ones are refused."""
    quotes = quotes.drop_duplicates(["day", *CONTRACT, "value"])
    if (again := quotes.duplicated(["day", *CONTRACT])).any():
        second = quotes[again].iloc[0]
        first = quotes[(quotes[["day", *CONTRACT]] == second[["day", *CONTRACT]]).all(axis=1)].iloc[0]
        raise table.error(
            second["row"],
            f"{_told(second)} here, but at {first['value']:,.10g} on line {table.rows[first['row']][0]}. "
            + _advice_on_repeats(table, first, second),
        )
    return quotes


def _advice_on_repeats(table: Table, first: pd.Series, second: pd.Series) -> str:
    if first["row"] == second["row"]:
        return f'The columns "{table.name(first["column"])}" and "{table.name(second["column"])}" name it. Keep one.'
    pairs = zip(table.rows[first["row"]][1], table.rows[second["row"]][1], strict=False)
    for column, (one, other) in enumerate(pairs):
        if split_stamp(one)[1] != split_stamp(other)[1]:
            return "The file has intraday rows. Keep one for each day and contract, such as its last."
        if one and other and one != other and not (is_number(one) or read_name(one)):
            label = table.label(column)
            return f'The column "{label}" tells them apart. Choose one, as with `where: {{{label}: {one[:40]}}}`.'
    return "Keep one quote for each day and contract."


def refuse_leaps(table: Table, quotes: pd.DataFrame, accepted: Collection[dt.date], target: Series) -> None:
    """Near zero, and in a very noisy curve, a large factor is an ordinary move. So a leap must be unusual too."""
    quotes = quotes.reset_index(drop=True)
    values, contracts = quotes["value"], quotes.groupby(CONTRACT).ngroup()
    before = quotes[["day", "value", "row"]].groupby(contracts).shift()
    known = before["value"].where(quotes["day"] - before["day"] <= LONGEST_GAP)
    lone = ~contracts.duplicated(keep=False)
    reference = known.where(~lone, _nearest_beside(quotes, lone))
    factors, moves = (values / reference).abs().transform("log").abs(), (values - reference).abs()
    if not (leaps := factors > np.log(LEAP_FACTOR)).any():
        return
    ordinary = ~leaps & ~lone
    own = moves.where(ordinary).groupby(contracts).rolling(21, min_periods=1, center=True).mean().droplevel(0)
    usual = pd.concat([own, moves.where(ordinary).rolling(201, min_periods=1, center=True).mean()], axis=1).max(axis=1)
    usual = usual.sort_index().fillna(pd.Series(target.values[-60:]).diff().abs().median() / 2).fillna(0)
    leaps &= (moves > USUAL_MOVES * usual) & ~(factors < 1.5 * USUAL_MOVES * factors[ordinary].median())
    stays = leaps.groupby(contracts).shift(-1).eq(False)
    days = pd.to_datetime(list(accepted))
    leaps &= ~quotes["day"].isin(days) & ~before["day"].isin(days)
    if not leaps.any():
        return
    that_day = leaps & (quotes["day"] == quotes["day"][leaps].min())
    after_the_first = stays & (contracts.groupby(contracts).cumcount() == 1)
    place = (that_day & ~after_the_first if (that_day & ~after_the_first).any() else that_day).idxmax()
    odd = quotes.loc[place]
    if lone[place]:
        beside = f"far from that day's other quotes, of which the nearest is {reference[place]:,.10g}"
    elif after_the_first[place]:
        odd, beside = quotes[contracts == contracts[place]].iloc[0], f"but goes on at {values[place]:,.10g}"
    else:
        beside = f"after {known[place]:,.10g} on line {table.rows[int(before['row'][place])][0]}"
    units = stays[place] and that_day.sum() > 1
    problem = f"{_told(odd)}, {beside}, which looks like {'a change of units' if units else 'a slipped decimal mark'}."
    day, line = odd["day"].date(), table.rows[odd["row"]][0]
    raise SuspectError(
        f"{table.path}:{line}: {problem} Correct the file, or leave quotes out with `drop: [{day}]`, `start` or `end`. "
        f"If it is real, set `accept: [{day}]`.",
        f"{table.path.name}: {problem}",
        [day],
    )


def _nearest_beside(quotes: pd.DataFrame, lone: pd.Series) -> pd.Series:
    """For a contract's only quote, the quote of the same day that is nearest in size, if that day has several more."""
    sizes = quotes["value"].abs().sort_values()
    by_day = sizes.groupby(quotes["day"])
    lower, higher = by_day.shift(), by_day.shift(-1)
    nearest = lower.where(higher.isna() | (sizes / lower < higher / sizes), higher)
    return nearest.where(by_day.transform("size") > 2).sort_index().where(lone)


def _told(quote: pd.Series) -> str:
    contract = Contract(np.datetime64(int(quote["first_month"]), "M"), int(quote["months"]))
    return f"on {quote['day']:%Y-%m-%d}, {contract} is quoted at {quote['value']:,.10g}"
