"""The months, quarters and calendar years on whose averages freight is traded."""

import datetime as dt
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, cast
from unicodedata import normalize

import numpy as np

from freight.core.contract.frequency import MONTH, Frequency
from freight.core.contract.views import Days

if TYPE_CHECKING:  # A spec needs the tenors, and is read without pandas.
    from freight.core.history.series import Series

MONTHS = {"M": 1, "Q": 3, "Y": 12}
TENOR = re.compile(r"([MQY])\+(\d{1,2})")  # M+0 is the origin's month, and Q+1 the quarter after the origin's.
NAME = re.compile(r"(\d{4})(?:-(0[1-9]|1[0-2])|-?Q([1-4]))?")

# Tenors as people write them: m+1, Cal+1, CURMON, +1Q. sources/curves/names.py reads these and every other name.
GAP = r"[\s_./'’–-]{0,3}"
UNIT = r"(?P<unit>m(?:on|onths?)?|q(?:uarters?)?|cal|y(?:ears?)?)"
BALTIC_CODES = (rf"cur(?:rent|r)?{GAP}{UNIT}", rf"\+\s?(?P<ahead>\d\d?){GAP}{UNIT}")
UNIT_AND_NUMBER = rf"{UNIT}\s*\+\s*(?P<ahead>\d\d?)"


@dataclass(frozen=True)
class Contract:
    first_month: np.datetime64
    months: int

    @classmethod
    def at(cls, tenor: str, origin: np.datetime64) -> "Contract":
        months, month = MONTHS[tenor[0]], origin.astype("datetime64[M]")
        return cls(month + (months * int(tenor[2:]) - month.astype(np.int64) % months) * MONTH, months)

    @classmethod
    def named(cls, name: str) -> "Contract | None":
        """From 2026-06, 2026-Q3 or 2027."""
        if not (found := NAME.fullmatch(name)):
            return None
        year, month, quarter = found.groups()
        months = 1 if month else 3 if quarter else 12
        return cls(np.datetime64(year, "M") + months * (int(month or quarter or 1) - 1) * MONTH, months)

    def __str__(self) -> str:
        return self._name

    @cached_property
    def _name(self) -> str:
        year, month = str(self.first_month).split("-")
        return {1: f"{year}-{month}", 3: f"{year}-Q{int(month) // 3 + 1}", 12: year}[self.months]

    @cached_property
    def first_day(self) -> dt.date:
        return cast(dt.date, self.first_month.item())

    @property
    def last_day(self) -> dt.date:
        return cast(dt.date, _ends(self.first_day, self.months)[1].item()) - dt.timedelta(1)

    def tenor_at(self, origin: np.datetime64) -> str:
        letter = next(letter for letter, months in MONTHS.items() if months == self.months)
        return f"{letter}+{(self.first_month - self.at(f'{letter}+0', origin).first_month).astype(int) // self.months}"

    def rows(self, fixing_days: Days) -> slice:
        """Those of the ordered periods that it averages over."""
        return slice(*fixing_days.searchsorted(_ends(self.first_day, self.months)).tolist())

    def is_open(self, series: "Series") -> bool:
        """Whether any of its values is still to come."""
        return bool(self.rows(series.fixing(series.next_dates(1))).stop)


@dataclass(frozen=True)
class Strip(Contract):
    """All the months from the start of one contract to the end of another. It settles on their mean, as a year does."""

    first: Contract
    last: Contract

    @classmethod
    def between(cls, first: Contract, last: Contract) -> "Strip":
        return cls(
            first.first_month, int((last.first_month - first.first_month).astype(int)) + last.months, first, last
        )

    def __str__(self) -> str:
        return f"{self.first}..{self.last}"


def read_tenor(written: str) -> str | None:
    """As the tables write it, from any spelling."""
    text = normalize("NFKC", written).strip()
    found = (re.fullmatch(form, text, re.IGNORECASE) for form in (UNIT_AND_NUMBER, *BALTIC_CODES))
    return next(map(tenor_in, filter(None, found)), None)


def tenor_in(found: re.Match[str]) -> str:
    """From the match of one of those spellings."""
    letter = found["unit"][0].upper().replace("C", "Y")
    return f"{letter}+{int(found.groupdict().get('ahead', 0))}"


@cache
def _ends(first_day: dt.date, months: int) -> Days:
    """A contract's first day, and the day after its last."""
    return np.asarray(np.datetime64(first_day, "M") + np.array([0, months]), "datetime64[D]")


def months_spanned(tenor: str) -> int:
    """The most months from the start of an origin's month to the end of its contract."""
    return MONTHS[tenor[0]] * (int(tenor[2:]) + 1)


def steps_in_use(tenors: Sequence[str], series: "Series", horizon: int) -> int:
    """From the last period to the horizon, or to the end of the last of these contracts if that is later."""
    coming = series.fixing(series.next_dates(31 * max(map(months_spanned, tenors), default=0)))
    return max([horizon, *(Contract.at(tenor, series.fixing_days[-1]).rows(coming).stop for tenor in tenors)])


def steps_to_reach(tenors: Sequence[str], target: "Series", horizon: int) -> int:
    """The horizon, or the most steps from any origin to the end of one of these contracts."""
    return max(horizon, *steps_spanning([max(map(months_spanned, tenors))], target)) if tenors else horizon


def steps_spanning(months: Sequence[int], target: "Series") -> list[int]:
    """For each number of months, the most steps from an origin in the first to the end of the last."""
    if in_a_period := target.frequency.rules.months:
        return [count // in_a_period - 1 for count in months]
    weekdays = len(np.unique(target.next_dates(60).astype(np.int64) % 7)) if target.frequency is Frequency.DAILY else 1
    return [math.ceil((30.5 * count + 1.5) * weekdays / 7) for count in months]
