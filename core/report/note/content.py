"""What a morning note is made from."""

import datetime as dt
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency
from freight.core.evaluation.formatting import decimals_for, main_level, number, signed
from freight.core.history.contracts import Contract
from freight.core.runs.schema import Json

LONGEST_COMMENTARY = 50_000  # bytes


class Line(NamedTuple):
    """A contract's average, or one date's value. What does not apply is NaN."""

    period: str  # as the tables write it
    title: str  # as the note does
    forecast: float
    lower: float
    upper: float
    quote: float
    gap: float  # Like the chance, it is given only for a quote that is as old as the forecast.
    chance_above: float
    quoted: pd.Timestamp
    previous: float
    settled: bool

    @property
    def change(self) -> float:
        return self.forecast - self.previous


@dataclass(frozen=True)
class Section:
    """One target's part."""

    name: str
    label: str
    frequency: Frequency
    unit: str
    sound: bool
    values: "pd.Series[float]"  # by date, up to the origin
    tables: dict[str, pd.DataFrame]
    ahead: pd.DataFrame  # by date: forecast, lower, upper and curve
    date: pd.Timestamp | None  # whose value stands beside the averages
    said: Mapping[str, float]  # by period, in the last note
    before: tuple[pd.Timestamp, float] | None  # the last note's origin, and the value there
    headlines: pd.DataFrame  # written, score, the day stated, and whether it has counted

    @property
    def origin(self) -> pd.Timestamp:
        return pd.DatetimeIndex(self.values.index)[-1]

    @property
    def latest(self) -> float:
        return float(self.values.iloc[-1])

    @property
    def level(self) -> int:
        return main_level(self.tables["next"])

    @cached_property
    def decimals(self) -> int:
        return decimals_for(max(abs(self.latest), self.tables["next"]["forecast"].abs().max()))

    def title_of(self, date: pd.Timestamp) -> str:
        """Of one of its periods: 3 Jun 2026, Jun 2026 or Q2 2026."""
        longer = {1: f"{date:%b %Y}", 3: f"Q{date.quarter} {date.year}"}
        return longer.get(self.frequency.rules.months) or day_title(date)

    @property
    def since(self) -> str:
        """The last note's origin, if there was one."""
        return self.title_of(self.before[0]) if self.before else ""

    def shown(self, value: float) -> str:
        return number(value, self.decimals)

    def signed(self, change: float) -> str:
        return signed(change, self.decimals)

    def rounded_change(self, line: Line) -> float:
        """The difference of the two forecasts as they are shown, so that a reader can check it."""
        return round(line.forecast, self.decimals) - round(line.previous, self.decimals)

    def change_in(self, line: Line) -> str:
        return self.signed(self.rounded_change(line))

    @cached_property
    def lines(self) -> list[Line]:
        def line(period: str, title: str, row: Mapping[Any, Any]) -> Line:
            numbers = (
                row.get(key, math.nan)
                for key in (
                    "forecast",
                    f"lower_{self.level}",
                    f"upper_{self.level}",
                    "quote",
                    "gap",
                    "chance_above",
                    "quoted",
                )
            )
            return Line(period, title, *numbers, self.said.get(period, math.nan), row.get("remaining") == 0)  # type: ignore[call-arg]

        averages = [
            line(row["contract"], contract_title(row["contract"]), row)
            for row in self.tables["averages"].to_dict("records")
        ]
        on_the_date = self.tables["next"][self.tables["next"]["date"] == self.date].to_dict("records")
        return [*averages, *(line(f"{row['date']:%F}", self.title_of(row["date"]), row) for row in on_the_date)]


class Commentary(NamedTuple):
    markdown: str
    written: dt.date


@dataclass(frozen=True)
class Note:
    title: str
    sections: list[Section]
    problems: list[str]  # of the alarms
    remarks: list[str]
    shocks: list[str]  # of a what-if
    commentary: Commentary | None
    record: str  # the track record, in one sentence
    spec: Json
    fitted: str  # the origin of the model's fit

    @property
    def origin(self) -> pd.Timestamp:
        return max(section.origin for section in self.sections)

    @property
    def dated(self) -> str:
        return max(self.sections, key=lambda section: section.origin).title_of(self.origin)


def contract_title(name: str) -> str:
    """Jun 2026, Q3 2026 or Cal 2027."""
    contract = Contract.named(name)
    assert contract
    month = pd.Timestamp(contract.first_month)
    return {1: f"{month:%b}", 3: f"Q{month.quarter}", 12: "Cal"}[contract.months] + f" {month.year}"


def day_title(day: dt.date) -> str:
    return f"{day.day} {day:%b %Y}"


def read_commentary(path: Path | None) -> Commentary | None:
    """A file that cannot be read must not cost the morning its note."""
    if not path:
        return None
    try:
        if (facts := path.stat()).st_size > LONGEST_COMMENTARY:
            raise OSError(0, f"it is larger than the limit of {LONGEST_COMMENTARY // 1000} kB")
        text = path.read_text("utf-8-sig").strip()
        return Commentary(text, dt.date.fromtimestamp(facts.st_mtime)) if text else None
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "save it as UTF-8"
        notice(f"The commentary {path.name} was left out: {cause}.")
        return None
