from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from freight.core import InputError
from freight.core.reading.series import read_series
from freight.core.spec.sources import SeriesSource

DAYS = pd.to_datetime(["2024-01-11", "2024-01-12", "2024-01-15", "2024-01-16"])
VALUES = [1460.5, 1360, -980.25, 1324]
CLEAN = "date,value\n2024-01-11,1460.5\n2024-01-12,1360\n2024-01-15,-980.25\n2024-01-16,1324\n"


def read(content, **settings):
    Path("prices.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_series(SeriesSource(path="prices.csv", **settings))[0]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("date,value", " DATE , Close "),
        CLEAN.replace("date,value", ",BDI.BALT"),
        CLEAN.replace("date,value", "日期,收盘价").encode("gb18030"),
        "Baltic Dry Index,\nExported,2024-02-01\n\n" + CLEAN + ",\nSource: a vendor\n",
        CLEAN + "2024-01-16,1324\n2024-01-17,n/a\n2024-01-18,\n",
        'Date,Open,Price\n01/16/2024,1,"1,324"\n01/15/2024,1,−980.25\n01/12/2024,1,"1,360"\n01/11/2024,1,"1,460.50"',
        "Datum;Kurs\n11.01.24;1.460,5\n12.01.24;1.360\n15.01.24;-980,25\n16.01.24;1.324\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    series = read(content)
    assert (list(series.dates), list(series.values)) == (list(DAYS), VALUES)


@pytest.mark.parametrize("form", ["%Y%m%d", "%d-%b-%y", "%B %d, %Y", "%a %d %b %Y", "%Y年%m月%d日", "%Y/%m/%d 00:00"])
def test_dates_in_any_usual_spelling(form):
    assert list(read(pd.DataFrame({"date": DAYS.strftime(form), "value": 1}).to_csv(index=False)).dates) == list(DAYS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "2024-01-12,1361\n", r"prices.csv:6: 2024-01-12 has the value 1361 here, but 1360 on line 3"),
        (CLEAN + "2024-02-30,1\n", r'prices.csv:6: cannot read "2024-02-30"'),
        (CLEAN + "2024-01-17,12o\n", r'prices.csv:6: cannot read "12o"'),
        (CLEAN + "2024-01-17,inf\n", r'prices.csv:6: cannot read "inf"'),
        (CLEAN + "2024-01-17,1,324\n", r"prices.csv:6: this row has 3 cells"),
        ("date,value\n03/04/2024,1\n04/04/2024,2\n", "day-first or month-first"),
        ("date;value\n2024-01-11;1.460\n2024-01-12;1.360\n", "decimals or for thousands"),
        ("date,bid,ask\n2024-01-11,1,2\n", "Set `value` to one of: date, bid, ask"),
        ("date,value\n2024-01-01,1\n2024-04-01,2\n", "91 days apart"),
        (CLEAN.removeprefix("date,value\n"), "no header"),
        ("date,value\n", "no rows"),
    ],
)
def test_a_file_that_is_wrong_or_ambiguous_is_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_date_format_settles_the_order():
    series = read("date,value\n03/04/2024,1\n04/04/2024,2\n", date_format="%d/%m/%Y")
    assert series.dates[0] == np.datetime64("2024-04-03")
