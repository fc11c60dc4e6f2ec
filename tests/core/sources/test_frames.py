import re
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from markets import prices_in

from freight.core.history.cutoff import Cutoff
from freight.core.sources.news import read_news
from freight.core.spec.sources import NewsSource, SeriesSource

DAYS = pd.to_datetime(["2024-01-11", "2024-01-12", "2024-01-15"])
VALUES = [1.125, 980, 1.101]  # As text, 980 would make the points look like marks for thousands.


@pytest.fixture(params=["frame", "parquet"])
def stored(request):
    def path(frame):
        if request.param == "frame":
            return frame
        frame.to_parquet("file.parquet")
        return "file.parquet"

    return path


def read(path, **settings):
    rows = prices_in(SeriesSource(path=path, **settings)).rows
    return list(rows["day"]), list(rows["value"])


@pytest.mark.parametrize("kind", ["float64", "float32", "Float32", "Float64", "float32[pyarrow]", "decimal"])
def test_numbers_stay_numbers(stored, kind):
    values = (
        [*(Decimal(str(value)) for value in VALUES), None] if kind == "decimal" else pd.array([*VALUES, None], kind)
    )
    frame = pd.DataFrame({"date": [*DAYS, pd.Timestamp("2024-01-16")], "value": values})
    assert read(stored(frame)) == (list(DAYS), VALUES)


def test_settings_for_text_leave_a_workbooks_numbers_and_dates_alone():
    pd.DataFrame({"value": VALUES}, index=DAYS).to_excel("file.xlsx")
    assert read("file.xlsx") == read("file.xlsx", decimal=",", date_format="%d/%m/%Y") == (list(DAYS), VALUES)


def test_a_workbook_whose_zip_file_gives_each_member_two_times_is_read():
    pd.DataFrame({"value": VALUES}, index=DAYS).to_excel("file.xlsx")
    in_1981 = re.sub(rb"(?s)(PK\x01\x02.{8}).{4}", rb"\1\0\0!\002", Path("file.xlsx").read_bytes())  # in its directory
    Path("file.xlsx").write_bytes(in_1981)
    assert read("file.xlsx") == (list(DAYS), VALUES)


@pytest.mark.parametrize(
    "index",
    [
        DAYS,
        DAYS.tz_localize("Asia/Shanghai"),
        DAYS.to_period("D"),
        pd.Index(DAYS.date),
        pd.Index([20240111, 20240112, 20240115]),
        pd.MultiIndex.from_arrays([["BDI"] * 3, DAYS]),
    ],
)
def test_dates_may_be_the_index_in_any_type(stored, index):
    assert read(stored(pd.DataFrame({"value": VALUES}, index=index))) == (list(DAYS), VALUES)


@pytest.mark.parametrize(("frequency", "first"), [("M", "2024-01-01"), ("W-FRI", "2024-01-12")])
def test_a_month_is_dated_by_its_start_and_a_week_by_its_end(stored, frequency, first):
    frame = pd.DataFrame({"date": pd.period_range("2024-01-10", periods=3, freq=frequency), "value": VALUES})
    assert read(stored(frame))[0][0] == pd.Timestamp(first)


def test_columns_of_two_levels_are_read_as_yfinance_gives_them(stored):
    columns = pd.MultiIndex.from_product([["Open", "Close"], ["BZ=F", "CL=F"]], names=["Price", "Ticker"])
    frame = pd.DataFrame(7.0, index=DAYS.rename("Date"), columns=columns)
    frame["Close", "CL=F"] = VALUES
    assert read(stored(frame), value="CL=F") == read(stored(frame.iloc[:, 1::2])) == (list(DAYS), VALUES)


def test_text_columns_are_still_read_as_text(stored):
    frame = pd.DataFrame({"date": DAYS.strftime("%d.%m.%Y"), "value": ["1.460,5", "1.125", "980"]}, index=[4, 9, 2])
    assert read(stored(frame)) == (list(DAYS), [1460.5, 1125, 980])


def test_times_keep_their_zone_and_texts_their_quotes(stored):
    text = '"Rates fall\n2024-01-12,b'
    frame = pd.DataFrame({"time": [pd.Timestamp("2024-01-11 20:00", tz="America/New_York")], "text": text})
    news = read_news(NewsSource(path=stored(frame)), Cutoff())[0]
    assert (news["day"][0], news["text"][0]) == (pd.Timestamp("2024-01-12"), text)
