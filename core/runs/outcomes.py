"""The values that a run folder knows of its targets, which other forecasts can be scored against."""

import datetime as dt
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.frequency import Frequency, Stamp
from freight.core.contract.views import Days, Floats
from freight.core.history.calendar import Calendar
from freight.core.history.series import Series
from freight.core.runs.ledger import same_series
from freight.core.runs.live import LiveFolder
from freight.core.runs.record import RunFolder
from freight.core.sources.spacing import frequency_of


def known_values(folder: Path, run: RunFolder) -> dict[str, Series]:
    """By target: those that the run read and those of its latest morning. Where both have a say, the later counts."""
    sources, values = run.sources, run.tables["series"]
    known = {name: _series(name, values[values["series"] == name], run) for name in sources}
    for name, forecast in LiveFolder.read(folder).forecasts(sources).items():
        series, published = known[name], forecast.tables["published"]
        morning = _with(series, published["date"].to_numpy("datetime64[D]"), published["target"].to_numpy(float))
        if same_series(series, morning):
            if forecast.paths:  # The run's model has made it, so it came after the run.
                before = series.dates < morning.dates[0]
                series = _with(series, series.dates[before], series.first_release[before])
            known[name] = merged(series, morning)
    return known


def merged(series: Series, other: Series) -> Series:
    """With the other's values for the dates that it lacks."""
    values = pd.Series(series.first_release, series.dates).combine_first(pd.Series(other.first_release, other.dates))
    return _with(series, values.index.to_numpy("datetime64[D]"), np.asarray(values, np.float64))


def _series(name: str, rows: pd.DataFrame, run: RunFolder) -> Series:
    source, dates = run.sources[name], rows["date"].to_numpy("datetime64[D]")

    def days(key: str) -> tuple[dt.date, ...]:
        written = (day.get(name) if isinstance(day, dict) else day for day in source[key])
        return tuple(map(dt.date.fromisoformat, filter(None, written)))

    calendar = Calendar(source["calendar"], days("closed"), days("drop"))
    frequency = frequency_of(name, dates)
    stamped = _stamp_of(name, run) if frequency is Frequency.WEEKLY else None
    return replace(Series.of(name, frequency, dates, rows["target"].to_numpy(float), stamped), calendar=calendar)


def _stamp_of(name: str, run: RunFolder) -> Stamp | None:
    """A mean is dated by its period's end, and a sum as its first part is."""
    source = run.sources[name if run.sources[name]["path"] else run.parts[name][0]]
    return None if source["average"] else source["stamped"]


def _with(series: Series, dates: Days, values: Floats) -> Series:
    return replace(Series.of(series.name, series.frequency, dates, values, series.stamped), calendar=series.calendar)
