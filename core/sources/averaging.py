"""A series' means over weeks or months."""

from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import DAY, Frequency
from freight.core.history.calendar import Calendar
from freight.core.history.cutoff import Cutoff
from freight.core.history.series import Series

LEAST_SHARE = 0.75  # of a period's values, without which it has no mean and is a hole


def averaged(series: Series, frequency: Frequency, cutoff: Cutoff) -> Series:
    """Each mean is dated by its period's last day. The first and the last period count only if they are whole."""
    if series.frequency.rules.year <= frequency.rules.year:
        raise InputError(f"{series.name} is {series.frequency}, so it has no {frequency} means. Remove `average`.")

    def period_of(days: np.typing.NDArray[np.datetime64]) -> np.typing.NDArray[np.datetime64]:
        weekly = frequency is Frequency.WEEKLY
        return np.busday_offset(days, 0, "forward", "Fri") if weekly else frequency.last_days(days, None)

    years = range(series.dates[0].item().year, series.dates[-1].item().year + 1)
    missing = np.concatenate([series.calendar.missing(series.dates, series.frequency, year) for year in years])
    values = pd.Series(np.append(series.first_release, np.full(len(missing), np.nan)))
    periods = values.groupby(period_of(np.append(series.period_ends, series.closing(missing))))
    enough = periods.count() >= LEAST_SHARE * periods.size()
    means, left_out = periods.mean()[enough], tuple(pd.DatetimeIndex(enough.index[~enough]).date)
    if left_out:
        notice(
            f"{series.name} lacks too many values for a mean in {len(left_out):,} of its "
            f"{frequency.rules.period}s, the last of which ends on {left_out[-1]}. Those are left out."
        )
    before = np.busday_offset(
        series.period_ends[:1] - (7 if series.frequency is Frequency.WEEKLY else 1) * DAY, 0, "backward"
    )
    partial = period_of(np.append(before, series.closing(series.next_dates(1))))
    if len(means := means[~means.index.isin(partial)]) < 2:
        raise InputError(f"{series.name} has fewer than two whole {frequency.rules.period}s to average.")
    days = means.index.to_numpy("datetime64[D]")
    thinned = np.setdiff1d(period_of(series.closing(np.array(series.calendar.dropped, "datetime64[D]"))), days)
    facts = days, cutoff.on(days), np.array(means, np.float64)
    made = Series(
        series.name,
        frequency,
        *facts,
        stamped="end",
        calendar=Calendar(dropped=tuple(thinned[thinned > days[0]].tolist())),  # with too few days left for a mean
        before_day_end=cutoff.before_day_end,
        is_spread=series.is_spread,
        left_out=left_out,
    )
    return replace(made, weekly_means=frequency is Frequency.WEEKLY).with_leaps((), target=True)
