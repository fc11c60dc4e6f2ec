"""`freight chance`: the share of a forecast's paths on which a value or an average ends above or below a level."""

import datetime as dt
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.report.formats import chance_text
from freight.core.runs.paths import paths_of
from freight.core.runs.periods import outcomes_of
from freight.core.runs.schema import SavedPaths

Period = str | int | dt.date
Level = float | str | None
WITH_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")  # as the answer writes it


@dataclass(frozen=True)
class Chance:
    chance: float
    origin: str
    period: str  # the contract, or the date of the period
    average: bool  # whether it is a contract
    above: float | None
    below: float | None
    series: str
    quoted: str | None = None  # the quote's trade date, where a level is the quote

    def __str__(self) -> str:
        sides = {"above": self.above, "below": self.below}
        limits = " and ".join(f"{side} {level:,.10g}" for side, level in sides.items() if level is not None)
        subject = f"the average of {self.period}" if self.average else f"the value for {self.period}"
        if self.series != "target":
            subject += f" for {self.series}" if self.average else f" of {self.series}"
        share = chance_text(self.chance)
        quote = f" The quote is from {self.quoted}." if self.quoted else ""
        return f"The chance that {subject} is {limits} is {share}, by the forecast from {self.origin}.{quote}"


def chance_of(series: Sequence[SavedPaths], name: str | None, of: Period, above: Level, below: Level) -> Chance:
    if (saved := paths_of(series, name)).withdrawn:
        raise _none_stands([saved])
    period, is_average, outcomes = outcomes_of(saved, of)
    low, high = (_number(level, saved, period) for level in (above, below))
    if low is None and high is None:
        raise InputError("Give a level: above, below, or both for a range.")
    if low is not None and high is not None and low >= high:
        raise InputError(f"No value is both above {low:,.10g} and below {high:,.10g}.")
    inside = (outcomes > (-np.inf if low is None else low)) & (outcomes < (np.inf if high is None else high))
    quoted = saved.quoted.get(period) if "quote" in map(_word, (above, below)) else None
    origin = str(saved.dates[-1].astype("datetime64[D]"))
    return Chance(float(inside.mean()), origin, period, is_average, low, high, saved.name, quoted)


def paths_table(series: Sequence[SavedPaths]) -> pd.DataFrame:
    """A row for each coming date, and a column for each path. With several targets, the index is (series, date)."""
    tables = {
        saved.name: pd.DataFrame(saved.paths, pd.DatetimeIndex(saved.coming[:-1].astype("datetime64[D]"), name="date"))
        for saved in series
        if not saved.withdrawn
    }
    if not tables:
        raise _none_stands(series)
    return pd.concat(tables, names=["series"]) if len(series) > 1 else tables[series[0].name]


def _none_stands(series: Sequence[SavedPaths]) -> InputError:
    return InputError(
        f"No forecast of {', '.join(saved.name for saved in series):.200} stands, since the price that it was made "
        "from has been corrected or dropped. Settle the morning's alarm, and run `freight forecast` again."
    )


def _word(level: Level) -> str:
    return str(level).strip().lower()


def _number(level: Level, saved: SavedPaths, period: str) -> float | None:
    if level is None:
        return None
    text = _word(level)
    if text == "latest":
        return float(saved.values[-1])
    if text == "quote":
        if period not in saved.quotes:
            raise InputError(f"The forecast had no quote for {period}. Ask about a quoted contract, or give a number.")
        return saved.quotes[period]
    try:
        if math.isfinite(number := float(text.replace(",", "") if WITH_THOUSANDS.fullmatch(text) else text)):
            return number
    except ValueError:
        pass
    raise InputError(f'"{level}" is no level. Write a number such as 20000 or 98.5, "latest" or "quote".')
