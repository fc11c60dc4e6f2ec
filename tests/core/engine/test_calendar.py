import datetime as dt

import numpy as np
import pandas as pd
import pytest

from freight.core.engine.calendar import Calendar
from freight.core.reading.series import Series


def following(dates, frequency="daily", calendar=None, closed=()):
    days = pd.DatetimeIndex(dates).to_numpy().astype("datetime64[D]")
    return str(Calendar(calendar, closed).after(Series("", days, np.ones(len(days)), frequency), len(days) - 1, 1)[0])


@pytest.mark.parametrize(
    ("calendar", "closed", "expected"),
    [("NYSE", (), "2024-07-05"), ("US", (dt.date(2024, 7, 5),), "2024-07-08"), ("SG", (), "2024-07-04")],
)
def test_a_country_an_exchange_and_days_closed_by_hand(calendar, closed, expected):
    assert following(pd.bdate_range(end="2024-07-03", periods=30), calendar=calendar, closed=closed) == expected


def test_a_date_that_never_had_a_value_stays_closed():
    days = pd.bdate_range("2019-01-01", "2023-04-28")
    assert following(days[days.strftime("%m-%d") != "05-01"]) == "2023-05-02"


@pytest.mark.parametrize(("last", "expected"), [("2024-12-24", "2025-01-02"), ("2023-05-05", "2023-05-09")])
def test_the_baltic_exchange_closes_for_bank_holidays_and_the_year_end(last, expected):
    assert following(pd.bdate_range(end=last, periods=30), calendar="baltic") == expected


def test_a_stray_sunday_does_not_open_sundays():
    assert following(pd.bdate_range(end="2024-03-08", periods=50).union([pd.Timestamp("2024-03-03")])) == "2024-03-11"


def test_a_week_published_a_day_early_is_followed_by_the_next_week():
    assert following(["2024-03-08", "2024-03-15", "2024-03-22", "2024-03-28"], "weekly") == "2024-04-05"
