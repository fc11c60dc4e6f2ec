"""What a morning note is made from."""

import datetime as dt
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency
from freight.core.evaluation.formatting import main_level
from freight.core.history.contracts import Contract
from freight.core.report.formats import Row, decimals_for, interval_text, number, shown_change, signed
from freight.core.runs.schema import Json

LONGEST_COMMENTARY = 50_000  # bytes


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
        """By the range's width too, so that a spread gains no digits as it crosses zero."""
        coming = self.tables["next"]
        size = (coming[f"upper_{self.level}"] - coming[f"lower_{self.level}"]).max()
        return decimals_for(max(abs(self.latest), coming["forecast"].abs().max(), size))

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

    def change_in(self, line: Row) -> str:
        return self.signed(shown_change(line, self.decimals))

    def range_of(self, line: Row) -> str:
        return interval_text(line, self.level, self.decimals)

    @cached_property
    def lines(self) -> list[Row]:
        """The rows of the averages, and that of the `date`. What does not apply is NaN.

        Each has its `period` as the tables write it, and its `title` as the note does. The gap and the chance are
        given only for a quote that is as old as the forecast.
        """
        averages, coming = self.tables["averages"], self.tables["next"]
        blank = dict.fromkeys([*averages, "quote", "quote_change", "gap", "so_far", "view"], math.nan) | {"call": ""}

        def line(period: str, title: str, row: Row) -> Row:
            previous, settled = self.said.get(period, math.nan), row.get("remaining") == 0
            title += " (untested)" if row.get("untested") else ""
            return {**blank, **row, "period": period, "title": title, "previous": previous, "settled": settled}

        contracts = [line(row["contract"], contract_title(row["contract"]), row) for row in averages.to_dict("records")]
        on_the_date = coming[coming["date"] == self.date].to_dict("records")
        return [*contracts, *(line(f"{row['date']:%F}", self.title_of(row["date"]), row) for row in on_the_date)]

    def has(self, column: str) -> bool:
        """Whether any line has such a number."""
        return any(not math.isnan(line[column]) for line in self.lines)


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
    backtest: str  # its result, in one sentence
    calls: pd.DataFrame  # their record, by tenor
    spec: Json
    fitted: str  # the origin of the model's fit

    @property
    def origin(self) -> pd.Timestamp:
        return max(section.origin for section in self.sections)

    @property
    def dated(self) -> str:
        return max(self.sections, key=lambda section: section.origin).title_of(self.origin)

    @cached_property
    def since(self) -> str:
        """The newest origin of the last note, if there was one."""
        earlier = [(section.before[0], section.since) for section in self.sections if section.before]
        return max(earlier)[1] if earlier else ""

    @cached_property
    def has_quotes(self) -> bool:
        return any(section.has("quote") for section in self.sections)

    @cached_property
    def has_views(self) -> bool:
        return any(section.has("view") for section in self.sections)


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
