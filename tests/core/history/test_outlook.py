from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from freight.core import Frequency
from freight.core.history.calendar import Calendar
from freight.core.history.contracts import Contract
from freight.core.history.outlook import Outlook, settlement
from freight.core.history.series import Series


def series_of(values, frequency="daily", calendar=None):
    series = Series.of(
        "prices.csv", Frequency(frequency), values.index.to_numpy("datetime64[D]"), values.to_numpy(float)
    )
    return replace(series, calendar=Calendar(calendar))


@pytest.mark.parametrize(("frequency", "rule"), [("daily", "B"), ("weekly", "W-FRI"), ("monthly", "MS")])
def test_a_year_weighs_its_months_alike_however_many_values_they_have(frequency, rule):
    dates = pd.date_range("2022-06-01", "2024-02-01", freq=rule)
    series, year = series_of(pd.Series(dates.month, dates), frequency), Contract.named("2023")
    assert settlement(year, series, 3).actual == pytest.approx(6.5)
    for origin in np.random.default_rng(0).integers(3, (dates.year < 2024).sum(), 5):
        outlook = Outlook.of(series, 400, origin)
        assert outlook.average(year).forecast(pd.DatetimeIndex(outlook.coming).month.to_numpy()) == pytest.approx(6.5)


def test_a_quarter_without_one_of_its_months_has_no_outcome():
    dates = pd.date_range("2022-02-01", "2024-02-01", freq="MS").drop("2023-05-01")
    series = series_of(pd.Series(1, dates), "monthly")
    outcomes = [settlement(Contract.named(name), series, 0) for name in ("2022-Q1", "2023-Q1", "2023-Q2", "2023-Q3")]
    assert [outcome and outcome.actual for outcome in outcomes] == [None, pytest.approx(1), None, pytest.approx(1)]


def test_ten_missing_days_are_as_uncertain_as_the_five_steps_from_either_side():
    days = pd.bdate_range("2024-11-01", "2024-11-29")
    series = series_of(pd.Series(100, days.delete(range(5, 15))), calendar="baltic")
    paths = 100 + np.random.default_rng(0).normal(size=(8, 4000)).cumsum(axis=0)
    outcomes = Outlook.of(series, 8).average(Contract.named("2024-11")).outcomes(paths)
    # A random walk's first five values add up to 5 times its first move, 4 times its second, and so on.
    assert (outcomes.mean(), outcomes.std()) == pytest.approx((100, 2 * np.sqrt(25 + 16 + 9 + 4 + 1) / 21), rel=0.05)


@pytest.mark.parametrize("calendar", [None, "baltic"])
def test_an_outlook_is_the_same_whatever_follows_its_origin(calendar):
    random, days = np.random.default_rng(1), pd.bdate_range("2021-01-04", "2024-12-31")
    days = days[random.random(len(days) // 3 + 1).repeat(3)[: len(days)] > 0.3]
    values = pd.Series(random.normal(size=len(days)), days)
    for origin in random.integers(1, len(days), 20):
        whole = Outlook.of(series_of(values, calendar=calendar), 30, origin)
        cut = Outlook.of(series_of(values[: origin + 1], calendar=calendar), 30)
        for name in ("dates", "values", "coming"):
            np.testing.assert_array_equal(getattr(whole, name), getattr(cut, name))
