import datetime as dt

import holidays
import pandas as pd
import pytest

from freight.core import Frequency
from freight.core.history.calendar import Calendar


def following(dates, frequency="daily", calendar=None, closed=()):
    days = pd.DatetimeIndex(dates).to_numpy().astype("datetime64[D]")
    return str(Calendar(calendar, closed).after(days, Frequency(frequency), 1)[0])


@pytest.mark.parametrize(
    ("calendar", "closed", "expected"),
    [("NYSE", (), "2024-07-05"), ("US", (dt.date(2024, 7, 5),), "2024-07-08"), ("SG", (), "2024-07-04")],
)
def test_a_country_an_exchange_and_days_closed_by_hand(calendar, closed, expected):
    assert following(pd.bdate_range(end="2024-07-03", periods=30), calendar=calendar, closed=closed) == expected


def test_a_date_that_never_had_a_value_stays_closed():
    days = pd.bdate_range("2019-01-01", "2023-04-28")
    assert following(days[days.strftime("%m-%d") != "05-01"]) == "2023-05-02"


GOOD_FRIDAYS = ["2021-04-02", "2022-04-15", "2023-04-07"]
ENGLAND_2023 = ["2023-05-29", "2023-08-28", "2023-12-25", "2023-12-26", "2024-01-01"]


@pytest.mark.parametrize(
    ("first", "closed", "last", "expected"),
    [
        ("2021-01-04", GOOD_FRIDAYS, "2024-03-28", "2024-04-01"),
        ("2021-01-04", [*GOOD_FRIDAYS, "2021-04-05", "2022-04-18", "2023-04-10"], "2024-03-28", "2024-04-02"),
        ("2021-01-04", ["2021-11-25", "2022-11-24", "2023-11-23"], "2024-11-27", "2024-11-29"),  # Thanksgiving
        ("2021-01-04", ["2021-05-13", "2022-05-26", "2023-05-18"], "2024-05-08", "2024-05-10"),  # Ascension Day
        ("2021-01-04", ["2021-11-04", "2022-10-24", "2023-11-13"], "2024-10-30", "2024-11-01"),  # Diwali in Singapore
        ("2023-05-09", [*ENGLAND_2023, "2023-12-27", "2023-12-28", "2023-12-29"], "2024-03-28", "2024-04-02"),
        ("2021-01-04", GOOD_FRIDAYS[-1:], "2024-03-28", "2024-03-29"),  # It was open twice.
        ("2023-01-02", GOOD_FRIDAYS[-1:], "2024-03-28", "2024-03-29"),  # One gap may be chance.
        ("2021-01-04", [], "2024-03-28", "2024-03-29"),
    ],
)
def test_holidays_that_move_are_learned_from_earlier_years(first, closed, last, expected):
    assert following(pd.bdate_range(first, last).difference(pd.to_datetime(closed))) == expected


def test_a_holiday_that_is_new_is_not_known_beforehand():
    days = pd.bdate_range(
        "2016-01-04", "2022-09-16", freq="C", holidays=list(holidays.GB(subdiv="ENG", years=range(2016, 2023)))
    )
    assert following(days[days < "2022-08-27"]) == "2022-08-30"
    assert following(days) == "2022-09-19"  # It became the day of the Queen's funeral.


@pytest.mark.parametrize(("last", "expected"), [("2024-12-24", "2025-01-02"), ("2023-05-05", "2023-05-09")])
def test_the_baltic_exchange_closes_for_bank_holidays_and_the_year_end(last, expected):
    assert following(pd.bdate_range(end=last, periods=30), calendar="baltic") == expected


def test_a_stray_sunday_does_not_open_sundays():
    assert following(pd.bdate_range(end="2024-03-08", periods=50).union([pd.Timestamp("2024-03-03")])) == "2024-03-11"


def test_a_week_published_a_day_early_is_followed_by_the_next_week():
    assert following(["2024-03-08", "2024-03-15", "2024-03-22", "2024-03-28"], "weekly") == "2024-04-05"


@pytest.mark.parametrize(
    ("calendar", "last", "expected"),
    [
        ("HK", "2024-03-08", "2024-03-11"),  # a weekend
        *((country, "2024-03-28", "2024-04-02") for country in ("HK", "GB", "CH", "DE")),  # Easter
        ("GB", "2024-08-23", "2024-08-27"),  # the summer bank holiday
        ("GB-SCT", "2024-08-23", "2024-08-26"),  # which Scotland has had earlier
        ("JP", "2023-12-29", "2024-01-04"),  # Banks close from 31 December to 3 January.
        ("CN", "2024-09-30", "2024-10-08"),  # Golden Week
        ("CN", "2024-10-11", "2024-10-14"),  # Markets stay closed on the Saturday that offices make up.
        ("SG", "2024-08-08", "2024-08-12"),  # National Day
        ("US", "2024-12-23", "2024-12-24"),  # Only the government had Christmas Eve off.
        ("AE", "2021-03-04", "2021-03-07"),  # The weekend was Friday and Saturday until 2022.
        ("AE", "2024-03-07", "2024-03-08"),
        ("NO", "2024-03-27", "2024-04-02"),  # from Maundy Thursday
        *((country, "2024-12-23", "2024-12-27") for country in ("NO", "DE", "DK", "SE")),  # from Christmas Eve
        ("DK", "2024-05-08", "2024-05-13"),  # Ascension Day and the Friday after it
        ("SE", "2024-06-19", "2024-06-20"),  # a half day
        ("GR", "2023-04-13", "2023-04-18"),  # Orthodox Easter
    ],
)
def test_a_country_closes_when_its_banks_and_markets_do(calendar, last, expected):
    assert following(pd.bdate_range(end=last, periods=30), calendar=calendar) == expected
