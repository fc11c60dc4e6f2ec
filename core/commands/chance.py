"""`freight chance`: a period's forecast, range and quote, and the share of its paths that end beyond a level."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from freight.core.commands.listening import command
from freight.core.contract.errors import InputError
from freight.core.engine.paths.distribution import bounds_of
from freight.core.evaluation.calls import is_worth_a_call
from freight.core.evaluation.formatting import levels_of
from freight.core.report.formats import chance_text, decimals_for, interval_text, number, signed
from freight.core.runs.paths import paths_of
from freight.core.runs.periods import Leg, Period, leg_of
from freight.core.runs.schema import SavedPaths
from freight.core.runs.standing import latest_paths
from freight.core.store.csv_files import read_csv
from freight.core.store.folder import current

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
    decimals: int  # that suit the series
    has_quotes: bool  # of any contract

    @property
    def json(self) -> dict[str, Any]:
        left_out = {"bounds", "decimals", "has_quotes", *(("chance", "above", "below") if self.chance is None else ())}
        return {key: value for key, value in asdict(self).items() if key not in left_out} | self.bounds

    def __str__(self) -> str:
        ranges = (f"{level}%: {interval_text(self.bounds, level, self.decimals)}" for level in levels_of(self.bounds))
        forecast = f"{number(self.forecast, self.decimals)} ({'; '.join(ranges)})."
        if self.chance is None:
            lines = [f"The forecast from {self.origin} of {self._subject} is {forecast}"]
        else:
            chance = f"The chance that {self._subject} is {self._limits} is {chance_text(self.chance)}"
            lines = [f"{chance}, by the forecast from {self.origin}.", f"The forecast is {forecast}"]
        if self.quote is not None:
            lines.append(self._on_the_quote(self.quote))
        elif self.has_quotes and self.average:
            implied = "" if self.implied is None else f" Their path implies {number(self.implied, self.decimals)}."
            lines.append(f"There is no quote, since the quoted contracts do not cover it exactly.{implied}")
        if self.untested:
            lines.append("This is untested: no forecast so far ahead has settled in the backtest.")
        return "\n".join(lines)

    @property
    def _subject(self) -> str:
        subject = f"the average of {self.period}" if self.average else f"the value for {self.period}"
        if self.minus:
            subject = f"{self.period} minus {self.minus}"
        if self.series == "target":
            return subject
        return f"{subject} {'for' if self.average or self.minus else 'of'} {self.series}"

    @property
    def _limits(self) -> str:
        def shown(level: float) -> str:
            return "the quote" if level == self.quote else f"{level:,.10g}"

        sides = {"above": self.above, "below": self.below}
        return " and ".join(f"{side} {shown(level)}" for side, level in sides.items() if level is not None)

    def _on_the_quote(self, quote: float) -> str:
        words = f"The quote is {number(quote, self.decimals)}"
        if self.gap is None:
            return f"{words}, but from {self.quoted}, so a gap would hold what the market did in between."
        gap = round(self.forecast, self.decimals) - round(quote, self.decimals)  # as a reader would check it
        slight = "" if is_worth_a_call(self.gap, self.bounds) else " That is too little to call it rich or cheap."
        return f"{words}, so the gap is {signed(gap, self.decimals)}.{slight}"


class Answering:
    """What a run and a morning's forecast can both be asked."""

    next: pd.DataFrame

    def _standing_paths(self) -> Sequence[SavedPaths]:
        raise NotImplementedError

    @property
    def paths(self) -> pd.DataFrame:
        """A row for each coming date, and a column for each path. With several targets, the index is (series, date)."""
        with command():
            series = self._standing_paths()
        tables = {
            saved.name: pd.DataFrame(saved.paths, pd.DatetimeIndex(saved.coming[:-1].astype("M8[D]"), name="date"))
            for saved in series
            if not saved.withdrawn
        }
        if not tables:
            raise _none_stands(series)
        return pd.concat(tables, names=["series"]) if len(series) > 1 else tables[series[0].name]

    def chance(
        self,
        of: Period,
        above: Level = None,
        below: Level = None,
        series: str | None = None,
        minus: Period | None = None,
    ) -> Any:
        """The chance that a date's value, or a contract's or a strip's average, ends above or below a level.

        `of` is a date, "D+7", a contract such as "2026-06" or "Q3 26", a tenor such as "M+1", or a strip such as
        "M+1..M+6". `minus` is another, to take from it. A level may be "latest", or "quote" for the period's own.
        `series` names one of several targets.

        With no level, it returns a pandas Series of the `forecast`, the bounds (`lower_80` and so on) and the `quote`.
        """
        with command():
            answer = answer_to(Question(of, above, below, series, minus), self._standing_paths(), self.next)
        return pd.Series(answer.json) if answer.chance is None else answer.chance


def answer_from(run: Path, question: Question) -> ChanceAnswer:
    series = latest_paths(run)
    try:
        next_table = read_csv(current(run / "next.csv"))
    except (OSError, ValueError) as error:
        raise InputError(f"{run} is not a whole run folder ({error}). Name one that `freight run` made.") from error
    return answer_to(question, series, next_table)


def answer_to(question: Question, series: Sequence[SavedPaths], next_table: pd.DataFrame) -> ChanceAnswer:
    """Its ranges have the levels of those in `next_table`, which is a next.csv."""
    if (saved := paths_of(series, question.series)).withdrawn:
        raise _none_stands([saved])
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
        decimals=decimals_for(np.abs(first.outcomes).mean()),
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


def _none_stands(series: Sequence[SavedPaths]) -> InputError:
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
            raise InputError(
                f"The forecast had no quote for {leg.name}. {quoted}Ask about a quoted period, or give a number."
            )
        return leg.quote
    try:
        if math.isfinite(level := float(text.replace(",", "") if WITH_THOUSANDS.fullmatch(text) else text)):
            return level
    except ValueError:
        pass
    raise InputError(f'"{text:.60}" is no level. Write a number such as 20000 or 98.5, "latest" or "quote".')
