"""Averages over a calendar month, which is how freight derivatives settle."""

import numpy as np
import pandas as pd

from freight.core.engine.paths.past import PastForecasts, around, errors_of, half_widths
from freight.core.history.series import Series


def month_averages(target: Series, past: PastForecasts) -> pd.DataFrame:
    """For the last period's month and the next, where the horizon reaches their ends.

    An average is of the values already published and the forecasts for the rest. Its interval comes from
    how far off the sum of those same steps has been.
    """
    forecast, last = past.forecasts[-1], len(target) - 1
    ahead = target.coming(len(forecast) + 1).astype("datetime64[M]")
    errors, rows = errors_of(target, past.first, past.forecasts), []
    for month in target.dates[-1].astype("datetime64[M]") + np.arange(2):
        published, steps = target.revised[target.dates.astype("datetime64[M]") == month], np.flatnonzero(ahead == month)
        if ahead[-1] <= month or target.frequency.rules.months or not (count := len(published) + len(steps)):
            continue
        mean = np.array([[(published.sum() + forecast[steps].sum()) / count]])
        own = errors[:, steps].sum(axis=1, keepdims=True) / count
        widths = half_widths(target, past.first, own, np.array([steps.max(initial=0) + 1]), past.start)
        columns = around(mean, {level: width[-1:] for level, width in widths.items()}, target.values, last)
        counts = {"month": str(month), "published": len(published), "remaining": len(steps)}
        rows.append(counts | {name: column.item() for name, column in columns.items()})
    return pd.DataFrame(rows)
