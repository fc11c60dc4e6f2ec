import numpy as np
import pandas as pd
import pytest
from markets import series_in

from freight import InputError

WEEKS = pd.date_range("2021-01-04", periods=40, freq="W-MON")


def read(*dates):
    days = pd.DatetimeIndex(np.concatenate([pd.DatetimeIndex(part).as_unit("s") for part in dates])).sort_values()
    return series_in(pd.Series(1.0, days))


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ((WEEKS, pd.bdate_range("2021-10-05", periods=9)), "from weekly to daily on 2021-10-04.*`start`"),
        ((WEEKS, pd.bdate_range("2021-10-05", periods=200)), "from weekly to daily on 2021-10-04.*`start`"),
        ((pd.bdate_range(end="2021-01-01", periods=200), WEEKS), "from daily to weekly on 2021-01-04"),
        ((pd.date_range(end="2020-12-01", periods=9, freq="MS"), WEEKS), "from monthly to weekly on 2021-01-04"),
        ((pd.date_range("2021-01-01", periods=40, freq="10D"),), "about 10 days apart"),
    ],
)
def test_a_series_has_one_frequency_throughout(dates, message):
    with pytest.raises(InputError, match=message):
        read(*dates)


@pytest.mark.parametrize("extra", ["2021-10-08", "2021-10-05", "2021-03-03", "2021-03-06", "2021-01-06"])
def test_a_second_row_in_a_week_is_no_week(extra):
    assert list(read(WEEKS, [extra]).dates) == list(WEEKS)


@pytest.mark.parametrize("days", [-3, 1, 3])
def test_a_week_that_a_holiday_moved_stays(days):
    moved = WEEKS + pd.to_timedelta(days * (np.arange(40) == 20), "D")
    assert list(read(moved).dates) == list(moved)


@pytest.mark.parametrize("seed", range(20))
def test_a_few_extra_rows_never_make_a_weekly_file_daily(seed):
    days = pd.bdate_range(WEEKS[20], WEEKS[23]).difference(WEEKS)
    series = read(WEEKS, np.random.default_rng(seed).choice(days, 2 + seed % 3, replace=False))
    assert list(series.dates) == list(WEEKS)
