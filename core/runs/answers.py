"""Answers a question from saved paths: a period's forecast, range and quote, and its chance to end beyond a level."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.engine.paths.distribution import bounds_of
from freight.core.evaluation.formatting import levels_of
from freight.core.runs.paths import paths_of
from freight.core.runs.periods import Leg, Period, leg_of
from freight.core.runs.schema import SavedPaths

Level = float | str | None
WITH_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")  # as the answer writes it


@dataclass(frozen=True)
class Question:
    of: Period
    above: Level = None
    below: Level = None
    series: str | None = None
    minus: Period | None = None


@dataclass(frozen=True)
class ChanceAnswer:
    chance: float | None  # None where no level was given
    origin: str
    period: str  # the contract, the strip, or the date of the period
    minus: str | None  # the same, of a calendar spread's second leg
    average: bool  # whether the period is a contract or a strip
    above: float | None
    below: float | None
    series: str
    forecast: float
    bounds: dict[str, float]  # lower_80 and so on
    quote: float | None
    quoted: str | None  # its trade date, or the earliest of those that make it up
    gap: float | None  # the forecast less the quote, unless that is older or newer than the forecast
    implied: float | None  # in place of a quote: the average along the path that the quotes imply
    untested: bool
    size: float  # of the values, which decides the decimals shown
    has_quotes: bool  # of any contract

    @property
    def json(self) -> dict[str, Any]:
        left_out = {"bounds", "size", "has_quotes", *(("chance", "above", "below") if self.chance is None else ())}
        return {key: value for key, value in asdict(self).items() if key not in left_out} | self.bounds


def answer_to(question: Question, series: Sequence[SavedPaths], next_table: pd.DataFrame) -> ChanceAnswer:
    """Its ranges have the levels of those in `next_table`, which is a next.csv."""
    if (saved := paths_of(series, question.series)).withdrawn:
        raise none_stands([saved])
    first = leg_of(saved, question.of)
    second = None if question.minus is None else leg_of(saved, question.minus)
    leg = _difference(first, second) if second else first
    if second and "latest" in map(_word, (question.above, question.below)):
        raise InputError('A calendar spread has no last value. Give a number, or "quote".')
    low, high = (_number(level, saved, leg) for level in (question.above, question.below))
    if low is not None and high is not None and low >= high:
        raise InputError(f"No value is both above {low:,.10g} and below {high:,.10g}.")
    inside = (leg.outcomes > (-np.inf if low is None else low)) & (leg.outcomes < (np.inf if high is None else high))
    is_current = set(leg.quoted_by).isdisjoint(saved.outdated)
    return ChanceAnswer(
        chance=None if low is None and high is None else float(inside.mean()),
        origin=str(saved.dates[-1].astype("datetime64[D]")),
        period=first.name,
        minus=second.name if second else None,
        average=first.is_average,
        above=low,
        below=high,
        series=saved.name,
        forecast=leg.forecast,
        bounds=bounds_of(leg.outcomes, list(map(int, levels_of(next_table)))),
        quote=leg.quote,
        quoted=min((saved.quoted[name] for name in leg.quoted_by if name in saved.quoted), default=None),
        gap=leg.forecast - leg.quote if leg.quote is not None and is_current else None,
        implied=leg.implied if leg.quote is None and math.isfinite(leg.implied) else None,
        untested=leg.untested,
        size=np.abs(first.outcomes).mean(),
        has_quotes=bool(saved.quotes),
    )


def _difference(first: Leg, second: Leg) -> Leg:
    """A calendar spread, path by path."""
    if first.name == second.name:
        raise InputError(f"Both legs of the spread are {first.name}. Name two different periods.")
    name, untested = f"{first.name} minus {second.name}", first.untested or second.untested
    spread = name, False, first.forecast - second.forecast, first.outcomes - second.outcomes, untested
    if first.quote is None or second.quote is None:
        return Leg(*spread, implied=first.implied - second.implied)
    return Leg(*spread, first.quote - second.quote, [*first.quoted_by, *second.quoted_by])


def none_stands(series: Sequence[SavedPaths]) -> InputError:
    return InputError(
        f"No forecast of {', '.join(saved.name for saved in series):.200} stands, since the price that it was made "
        "from has been corrected or dropped. Settle the morning's alarm, and run `freight forecast` again."
    )


def _word(level: Level) -> str:
    return str(level).strip().lower()


def _number(level: Level, saved: SavedPaths, leg: Leg) -> float | None:
    if level is None:
        return None
    text = _word(level)
    if text == "latest":
        return float(saved.values[-1])
    if text == "quote":
        if leg.quote is None:
            quoted = f"It had quotes for {', '.join(sorted(saved.quotes)):.300}. " if saved.quotes else ""
            implied = f", such as the {leg.implied:.6g} that the quotes imply" if math.isfinite(leg.implied) else ""
            raise InputError(
                f"The forecast had no quote for {leg.name}. {quoted}"
                f"Ask about a quoted period, or give a number{implied}."
            )
        return leg.quote
    try:
        if math.isfinite(level := float(text.replace(",", "") if WITH_THOUSANDS.fullmatch(text) else text)):
            return level
    except ValueError:
        pass
    raise InputError(f'"{text:.60}" is no level. Write a number such as 20000 or 98.5, "latest" or "quote".')
