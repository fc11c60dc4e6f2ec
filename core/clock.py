"""The only reading of the clock. Everything below the morning is handed its dates."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np


def now() -> np.datetime64:
    """In UTC."""
    return np.datetime64(dt.datetime.now(dt.UTC).replace(tzinfo=None), "us")


def today(zone: str = "Pacific/Auckland") -> np.datetime64:
    """By default the latest date that it is in any market."""
    return np.datetime64(dt.datetime.now(ZoneInfo(zone)).date())
