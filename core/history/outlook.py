"""A contract's average as the market settles it: the plain mean of its months' means, over its calendar's periods."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Days, Floats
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
        """What it comes to on each of the paths (steps, paths).

        A missing value is as uncertain as a forecast of it from the nearest published one. Each gap takes such errors
        from another path, so that it errs independently of the others and of the future. Within a gap they go together,
        as they do in a market with momentum.
        """
        outcomes: Floats = self.so_far + self.weights @ paths[self.steps]
        for period in self.missing:
            step = min(period.distance, len(paths))
            errors = (paths[step - 1] - paths[step - 1].mean()) * np.sqrt(period.distance / step)
            outcomes += period.weight * np.roll(errors, 1 + period.gap)
        return outcomes


@dataclass(frozen=True)
class Outlook:
    """What lies behind and ahead of one origin."""

    frequency: Frequency
    dates: Days  # of the periods so far in the origin's year, which ends with the origin
    values: Floats  # as first published, like the averages that are forecast; NaN where the file lacks one
    coming: Days  # one more than there are steps, to tell whether a contract ends with the last

    @classmethod
    def of(cls, series: Series, steps: int, origin: int = -1) -> "Outlook":
        """It uses nothing after that row."""
        known, year = series.dates[: origin % len(series) + 1], Contract.at("Y+0", series.dates[origin])
        dates, values = known[year.rows(known)], series.first_release[year.rows(known)]
        missing = missing_periods(series, year)
        if len(missing := missing[missing < known[-1]]):
            places = dates.searchsorted(missing)
            dates, values = np.insert(dates, places, missing), np.insert(values, places, np.nan)
        return cls(series.frequency, dates, values, series.calendar.after(known, series.frequency, steps + 1))

    @cached_property
    def shares(self) -> Floats:
        """Of its month, for each of the dates and then each of the coming ones."""
        return _shares(np.concatenate([self.dates, self.coming]))

    def average(self, contract: Contract) -> Average | None:
        """None if the steps do not reach the contract's end, or if one of its months has no period."""
        past, steps = contract.rows(self.dates), contract.rows(self.coming)
        past_shares, step_shares = self.shares[past], self.shares[len(self.dates) :][steps]
        months = _months(contract, self.frequency)
        if steps.stop == len(self.coming) or round(past_shares.sum() + step_shares.sum()) < months:
            return None
        values, missing = self.values[past], list[Missing]()
        if np.isnan(values).any():
            values, missing = self._bridged(past, months)
        so_far = float(past_shares @ values) / months
        return Average(len(values) - len(missing), missing, so_far, steps, step_shares / months)

    def _bridged(self, rows: slice, months: int) -> tuple[Floats, list[Missing]]:
        published, wanted = np.flatnonzero(~np.isnan(self.values)), np.arange(rows.start, rows.stop)
        missing = []
        for row in np.setdiff1d(wanted, published).tolist():
            gap, distance = int(published.searchsorted(row)), int(np.abs(published - row).min())
            missing.append(Missing(self.dates[row], self.shares[row] / months, gap, distance))
        return np.interp(wanted, published, self.values[published]), missing


class Settlement(NamedTuple):
    actual: float  # of the values as first published
    naive: float  # what that would be if the value at the origin had stayed the same


def settlement(contract: Contract, series: Series, origin: int) -> Settlement | None:
    """None until its last value is in, if the file lacks any of them, or if a hole lies after that row."""
    rows, weights = contract.rows(series.dates), settling_weights(contract, series)
    if origin < 0 or weights is None or not series.scorable(np.array([origin]), rows.stop - 1 - origin)[0]:
        return None
    held = series.first_release[np.arange(rows.start, rows.stop).clip(max=origin)]
    return Settlement(float(weights @ series.first_release[rows]), float(weights @ held))


def settling_weights(contract: Contract, series: Series) -> Floats | None:
    """Of its rows. None until its last value is in, or if the file lacks any of them."""
    rows = contract.rows(series.dates)
    if (rows.stop == len(series) and contract.is_open(series)) or len(missing_periods(series, contract)):
        return None
    weights = _shares(series.dates[rows]) / _months(contract, series.frequency)
    return weights if weights.sum() > 0.999 else None


def missing_periods(series: Series, contract: Contract) -> Days:
    """The contract's periods that the series' calendar has, and its file lacks."""
    missing = series.calendar.missing(series.dates, series.frequency, contract.first_day.year)
    return missing[contract.rows(missing)]


def _months(contract: Contract, frequency: Frequency) -> int:
    """Whose means make up its own. A quarterly value stands for all of its quarter's."""
    return max(contract.months // max(frequency.rules.months, 1), 1)


def _shares(dates: Days) -> Floats:
    """One over the number of these ordered dates in each one's month."""
    if not len(dates):
        return np.empty(0)
    first, last = dates[[0, -1]].astype("datetime64[M]")
    counts = np.diff(dates.searchsorted(np.arange(first, last + 2).astype("datetime64[D]")))
    return 1 / counts.repeat(counts)
