"""The instant at which a day's knowledge closes. Instants are in UTC."""

from dataclasses import dataclass

import numpy as np

from freight.core.contract.frequency import DAY
from freight.core.contract.views import Days, Ints

Instants = Days
MOMENT = np.timedelta64(1, "us")
END_OF_DAY = np.timedelta64(1, "D") - MOMENT


@dataclass(frozen=True)
class Cutoff:
    """A day's knowledge closes a fixed time after the day began in the target's time zone."""

    zone: str = "UTC"
    after: np.timedelta64 = END_OF_DAY

    @property
    def before_day_end(self) -> np.timedelta64:
        return max(END_OF_DAY - self.after, np.timedelta64(0, "us"))

    def on(self, days: Days) -> Instants:
        return instants_of(days + self.after, self.zone)

    def not_before(self, days: Days, instants: Instants) -> Instants:
        """Some vendors stamp a close with its session's opening time, so no value counts for a day before its own."""
        return np.maximum(instants, self.on(days - DAY) + MOMENT)

    def day_of(self, instants: Instants) -> Days:
        """The first day by whose cut-off each instant had passed."""
        days: Days = (local_times(instants, self.zone) - self.after + END_OF_DAY).astype("datetime64[D]")
        return days

    def later(self, instants: Instants, days: int | Ints) -> Instants:
        """The same time of day, so many days later."""
        shifted = instants_of(local_times(instants, self.zone) + np.asarray(days, "timedelta64[D]"), self.zone)
        return np.where(np.equal(days, 0), instants, shifted)


def instants_of(local: Days, zone: str) -> Instants:
    """In the hour that a clock change repeats, this takes the later instant: news is never early."""
    import pandas as pd  # Every spec has a cut-off, and reading a spec must stay quick.

    times = pd.DatetimeIndex(local).tz_localize(zone, ambiguous=np.zeros(len(local), bool), nonexistent="shift_forward")
    return times.tz_convert(None).to_numpy("datetime64[us]", copy=True)


def local_times(instants: Instants, zone: str) -> Days:
    import pandas as pd

    return pd.DatetimeIndex(instants, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
