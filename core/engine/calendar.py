"""The dates on which a series will next be published, as far as could be known at an origin."""

from functools import cache

import holidays
import numpy as np

from freight.core.reading.series import Series, month_ends
from freight.core.views import Days

RECENT = 60  # periods that show on which weekdays a series is published


def future_closes(series: Series, calendar: str | None, origin: int, horizon: int) -> Days:
    """The closing days of the periods after the origin."""
    recent, steps = series.dates[max(0, origin + 1 - RECENT) : origin + 1], np.arange(1, horizon + 1)
    if series.frequency == "monthly":
        return month_ends(recent[-1].astype("datetime64[M]") + steps)
    counts = np.bincount((recent.astype(np.int64) + 3) % 7, minlength=7)  # 1970-01-01 was a Thursday.
    future: Days
    if series.frequency == "weekly":
        # A holiday may have moved the last one by a day or two: it still stands for its own week.
        usual = np.arange(7) == counts.argmax()
        future = np.busday_offset(recent[-1] + 4, steps - 1, roll="forward", weekmask=usual)
    elif calendar == "baltic":
        future = np.busday_offset(recent[-1], steps, roll="backward", busdaycal=_baltic())
    else:
        future = np.busday_offset(recent[-1], steps, roll="backward", weekmask=counts > counts.max() / 3)
    return future


def as_published(series: Series, closes: Days) -> Days:
    """Future periods stamped as the series stamps its own: months by their first, last or usual day."""
    if series.frequency != "monthly":
        return closes
    recent = series.dates[-12:]
    offset = np.median(recent - recent.astype("datetime64[M]")).astype("timedelta64[D]")
    stamps: Days = closes if offset > np.timedelta64(24, "D") else closes.astype("datetime64[M]") + offset
    return stamps


@cache
def _baltic() -> np.busdaycalendar:
    years = range(1985, 2100)
    bank_holidays = holidays.country_holidays("GB", subdiv="ENG", years=years)
    year_ends = [np.datetime64(f"{year}-12-25") + day for year in years for day in range(8)]
    return np.busdaycalendar(holidays=[*map(np.datetime64, bank_holidays), *year_ends])
