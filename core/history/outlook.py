"""A contract's average as the market settles it: the plain mean of its months' means, over its calendar's periods."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from freight.core.contract.frequency import Frequency, Stamp
from freight.core.contract.views import Days, Floats, Ints
from freight.core.history.contracts import Contract
from freight.core.history.series import Series


class Missing(NamedTuple):
    """A period up to the origin that the calendar has and the file lacks."""

    date: np.datetime64
    weight: float
    gap: int  # the same for all that are missing in a row
    distance: int  # from the nearest published value, in periods


@dataclass(frozen=True)
class Average:
    """A contract's average, as a weighted sum of the periods up to the origin and of some steps to come."""

    published: int
    missing: list[Missing]
    so_far: float  # what those two add to it, with a straight line across each gap
    steps: slice
    weights: Floats  # of the steps

    @property
    def remaining(self) -> int:
        """The values that are not known."""
        return len(self.missing) + len(self.weights)

    def forecast(self, points: Floats) -> float:
        return float(self.so_far + self.weights @ points[self.steps])

    def outcomes(self, paths: Floats) -> Floats:
        """What it comes to on each of the paths (steps, paths)."""
        return self.so_far + self.weights @ paths[self.steps] + self.errors_in_gaps(paths)

    def errors_in_gaps(self, paths: Floats) -> Floats:
        """By how much `so_far` is off on each path.

        A missing value is as uncertain as a forecast of it from the nearest published one. Each gap takes such errors
        from another path, so that it errs independently of the others and of the future. Within a gap they go together,
        as they do in a market with momentum.
        """
        total = np.zeros(paths.shape[1])
        for period in self.missing:
            step = min(period.distance, len(paths))
            errors = (paths[step - 1] - paths[step - 1].mean()) * np.sqrt(period.distance / step)
            total += period.weight * np.roll(errors, 1 + period.gap)
        return total


@dataclass(frozen=True)
class Outlook:
    """What lies behind and ahead of one origin."""

    frequency: Frequency
    dates: Days  # of the periods so far in the origin's year, which ends with the origin
    values: Floats  # as first published, like the averages that are forecast; NaN where the file lacks one
    coming: Days  # one more than there are steps, to tell whether a contract ends with the last
    stamped: Stamp | None = None

    @classmethod
    def of(cls, series: Series, steps: int, origin: int = -1) -> "Outlook":
        """It uses nothing after that row."""
        return next(cls.each(series, steps, np.array([origin % len(series)])))

    @classmethod
    def each(cls, series: Series, steps: int, origins: Ints) -> Iterator["Outlook"]:
        """The same for several rows, in order."""
        years = series.fixing_days[origins].astype("datetime64[Y]")
        for first in np.unique(years):
            year, rows = Contract.at("Y+0", first), origins[years == first]
            of_year = year.rows(series.fixing_days)
            dates, values = series.dates[of_year], series.first_release[of_year]
            places = dates.searchsorted(missing := missing_periods(series, year))
            dates, values = np.insert(dates, places, missing), np.insert(values, places, np.nan)
            stops = dates.searchsorted(series.dates[rows], side="right").tolist()
            coming = series.calendar.after_each(series.dates, series.frequency, rows + 1, steps + 1)
            for stop, ahead in zip(stops, coming, strict=True):
                yield cls(series.frequency, dates[:stop], values[:stop], ahead, series.stamped)

    @property
    def fixing_days(self) -> Days:
        """The days on which the periods so far count in a contract."""
        return self.frequency.fixing_days(self.dates, self.stamped)

    @property
    def coming_fixing_days(self) -> Days:
        return self.frequency.fixing_days(self.coming, self.stamped)

    @cached_property
    def _is_whole(self) -> bool:
        return not np.isnan(self.values).any()

    def average(self, contract: Contract) -> Average | None:
        """None if the steps do not reach the contract's end, or if one of its months has no period."""
        starts, months = _month_starts(contract.first_day, contract.months), _months(contract, self.frequency)
        behind, ahead = self.fixing_days.searchsorted(starts), self.coming_fixing_days.searchsorted(starts)
        past, steps = slice(behind.item(0), behind.item(-1)), slice(ahead.item(0), ahead.item(-1))
        passed, left = behind[1:] - behind[:-1], ahead[1:] - ahead[:-1]  # the periods in each month
        if steps.stop == len(self.coming) or np.count_nonzero(counts := passed + left) < months:
            return None
        shares = 1 / np.maximum(counts, 1)  # of its month, for each period in it
        values, missing, past_shares = self.values[past], list[Missing](), shares.repeat(passed)
        if not self._is_whole:
            values, missing = self._bridged(past, past_shares / months)
        so_far = float(past_shares @ values) / months
        return Average(len(values) - len(missing), missing, so_far, steps, (shares / months).repeat(left))

    def _bridged(self, rows: slice, weights: Floats) -> tuple[Floats, list[Missing]]:
        published, wanted = np.flatnonzero(~np.isnan(self.values)), np.arange(rows.start, rows.stop)
        missing = []
        for row in wanted[np.isnan(self.values[rows])].tolist():
            gap, distance = int(published.searchsorted(row)), int(np.abs(published - row).min())
            missing.append(Missing(self.dates[row], weights[row - rows.start], gap, distance))
        return np.interp(wanted, published, self.values[published]), missing


class Settlement(NamedTuple):
    actual: float  # of the values as first published
    naive: float  # what that would be if the value at the origin had stayed the same


def settlement(contract: Contract, series: Series, origin: int) -> Settlement | None:
    """None until its last value is in, if the file lacks any of them, or if a hole lies after that row."""
    rows, weights = contract.rows(series.fixing_days), settling_weights(contract, series)
    if origin < 0 or weights is None or not series.scorable(np.array([origin]), rows.stop - 1 - origin)[0]:
        return None
    held = series.first_release[np.arange(rows.start, rows.stop).clip(max=origin)]
    return Settlement(float(weights @ series.first_release[rows]), float(weights @ held))


def settling_weights(contract: Contract, series: Series) -> Floats | None:
    """Of its rows. None until its last value is in, or if the file lacks any of them."""
    rows = contract.rows(series.fixing_days)
    if (rows.stop == len(series) and contract.is_open(series)) or len(missing_periods(series, contract)):
        return None
    counts = np.diff(series.fixing_days.searchsorted(_month_starts(contract.first_day, contract.months)))
    weights = 1 / counts.repeat(counts) / _months(contract, series.frequency)
    return weights if weights.sum() > 0.999 else None


def missing_periods(series: Series, contract: Contract) -> Days:
    """The contract's periods that the series' calendar has, and its file lacks."""
    earliest = contract.first_day - dt.timedelta(days=6)  # A week of January may be dated in December.
    years = range(earliest.year, contract.first_day.year + 1)
    missing = np.concatenate([series.calendar.missing(series.dates, series.frequency, year) for year in years])
    return missing[contract.rows(series.fixing(missing))]


def _months(contract: Contract, frequency: Frequency) -> int:
    """Whose means make up its own. A quarterly value stands for all of its quarter's."""
    return max(contract.months // max(frequency.rules.months, 1), 1)


@cache
def _month_starts(first_day: dt.date, months: int) -> Days:
    """The first day of each of so many months, and of the one after them."""
    return np.asarray(np.datetime64(first_day, "M") + np.arange(months + 1), "datetime64[D]")
