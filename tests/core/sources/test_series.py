import gzip
import io
import json
import zipfile
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import prices_in, series_in
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from freight.core import InputError
from freight.core.commands.inspect import inspect_file
from freight.core.spec.sources import SeriesSource

DAYS = pd.to_datetime(["2024-01-11", "2024-01-12", "2024-01-15", "2024-01-16"])
VALUES = [1460.5, 1360, -980.25, 1324]
CLEAN = "date,value\n2024-01-11,1460.5\n2024-01-12,1360\n2024-01-15,-980.25\n2024-01-16,1324\n"


def read(content, **settings):
    Path("prices.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return series_in("prices.csv", **settings)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def kind_of(value):
    """Keeps long contents out of the tests' names."""
    return type(value).__name__


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("01-11", "01-11 (p)"),
        CLEAN.replace("\n", ",9\n").replace("date,value,9", "Date,Close,Value"),
        CLEAN.replace("\n", ",9\n").replace("date,value,9", "日期,收盘,开盘"),
        CLEAN.replace("2024-01-11", "11-Jan-24").replace("2024-01-12", '"Jan 12, 2024"').replace("2024-01-16", "45307"),
        CLEAN.replace("2024-01-16", "16/01/2024"),
        CLEAN.replace("\n", f",{'word; ' * 30_000}\n", 2),
        gzip.compress(CLEAN.encode(), mtime=0),
        zipped({"data/": "", "data/prices.csv": CLEAN, "__MACOSX/data/._prices.csv": "x"}),
        "Month,Route,Date,Price\n" + "".join(f"Feb-24,C5,{line}\n" for line in CLEAN.splitlines()[1:]),
        CLEAN.replace("1", "１"),
        CLEAN.removeprefix("date,value\n"),
        "Price,Close,Open\nTicker,X,X\nDate,,\n" + CLEAN.removeprefix("date,value\n").replace("\n", ",1\n"),
        ",date,bdi\n" + "".join(f"{row},{line}\n" for row, line in enumerate(CLEAN.splitlines()[1:])),
        CLEAN + "2024-01-17,One week lag\nAverage,791.06\n",
        "date,value\n45302,1460.5\n45303,1360\n45306,(980.25)\n45307,$1 324\n",
        "Date;Dernier\n11 janv. 2024;1 460,5\n12 janv. 2024;1 360\n15 janv. 2024;-980,25\n16 janv. 2024;1 324\n",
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
    ids=kind_of,
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    series = read(content)
    assert (list(series.dates), list(series.first_release)) == (list(DAYS), VALUES)


@pytest.mark.parametrize(
    "form",
    ["%Y%m%d", "%d-%b-%y", "%B %d, %Y", "%a %d %b %Y", "%Y年%m月%d日", "%Y/%m/%d 00:00", "%y/%m/%d", "%FT00:00-05:00"],
)
def test_dates_in_any_usual_spelling(form):
    assert list(read(pd.DataFrame({"date": DAYS.strftime(form), "value": 1}).to_csv(index=False)).dates) == list(DAYS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "2024-01-12,1361\n", r"prices.csv:6: 2024-01-12 has the value 1361 here, but 1360 on line 3"),
        (CLEAN + "2024-02-30,1\n", r'prices.csv:6: cannot read "2024-02-30"'),
        (CLEAN + "2024-01-17,12o\n", r'prices.csv:6: cannot read "12o"'),
        (CLEAN.replace("2024-01-11", "2024-O1-11"), r'prices.csv:2: cannot read "2024-O1-11"'),
        (CLEAN + "2024-01-17,1e99\n", "prices.csv:6: this number is past the limit"),
        (CLEAN + "2024-01-17,1,324\n", r"prices.csv:6: this row has 3 cells"),
        ("date,value\n03/04/2024,1\n04/04/2024,2\n", "day-first or month-first"),
        ("date;value\n2024-01-11;1.460\n2024-01-12;1.360\n", "decimals or for thousands"),
        ("date,bid,ask\n2024-01-11,1,2\n", 'Set `value` to one of: "bid", "ask"'),
        ("date,value\n2024-01-01,1\n2024-07-01,2\n", "182 days apart"),
        ("Date,Price,Volume\n2024-01-11,WS140,5\n2024-01-12,WS141,6\n", 'cannot read "WS140"'),
        ('Datum,Zuletzt\n"22.01.2024","1.400"\n"23.01.2024","1.410"\n', "decimals or for thousands"),
        ("date,value\n2023-12-31 23:00Z,1\n2024-01-31 23:00Z,2\n2024-02-29 23:00Z,3\n", "saved in UTC"),
        ("<!DOCTYPE html><p>Sign in", "a web page"),
        ("date,value\n", "no rows"),
        (CLEAN.replace("2024-01-12", ""), "prices.csv:3: the date is missing"),
        (CLEAN + "\0", "prices.csv:6: this line holds a zero byte"),
        ("date,value,note\n2024-01-11,12,374\n2024-01-12,12,418\n", "prices.csv:2: this row has a cell too many"),
        ("date,value,by\n2024-01-11,998,\n2024-01-12,1,018\n", "prices.csv:3: this row has a cell too many"),
        ("date,value,note\n2024-01-11,12,5\n2024-01-12,13,25\n", "prices.csv:2: this row has a cell too many"),
        ('date,value\n2024-01-11,"1,374"\n2024-01-12,"1,418"\n2024-01-15,1\n2024-01-16,"1,420"', "or for thousands"),
        ("date,value\n2024-01-11,1.125\n2024-01-12,1.126\n2024-01-15,999\n2024-01-16,1.127", "or for thousands"),
        ("date,value\n02-Jan,1\n03-Jan,2\n04-Jan,3\n", "have no year"),
        ("date,value\nJan 05,1\nJan 12,2\nJan 19,3\n", "have no year"),
        ("date,value\n01-Jan,1\n01-Feb,2\n01-Mar,3\n", "have no year"),
        ("date,value\n1/30,1\n1/31,2\n2/1,3\n", "have no year"),
        (CLEAN + "01/02/2024,1\n", 'prices.csv:6: "01/02/2024" can be read as two dates'),
        (CLEAN + "Feb 2024,1\n", 'prices.csv:6: cannot read "Feb 2024"'),
        ("date,value\n2024-11-01,1\n2024-12-01,2\n01/15/2024,3\n", "swaps day and month"),
        ("date,value\n2024-01-11 09:00,1\n2024-01-11 10:00,2\n", "hourly"),
        ("date,time,value\n2024-01-11,09:00,1\n2024-01-11,10:00,2\n", "hourly"),
        (
            "date,route,value\n2024-01-11,C3,1\n2024-01-11,C5,2\n2024-01-12,C3,1\n2024-01-12,C5,2\n",
            '"route" seems to name',
        ),
        ("A title\n" * 100 + CLEAN, "prices.csv:102: .* limit of 100 rows"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), r"zip archive of 2 files \(a.csv, b.csv\)"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be unpacked"),
    ],
    ids=kind_of,
)
def test_a_file_that_is_wrong_or_ambiguous_is_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ('date,value\n2024-01-11,"1,374"\n2024-01-12,0\n', [1374, 0]),
        ("date;value\n2024-01-11;1.374\n2024-01-12;0\n2024-01-15;998\n", [1374, 0, 998]),
        ("date,value,scrap\n2024-01-11,95,450\n2024-01-12,96,455\n", [95, 96]),
    ],
)
def test_numbers_that_look_like_thousands_are_told_by_their_neighbours(content, values):
    assert list(read(content).first_release) == values


def test_an_archive_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("freight.core.sources.cells.MAX_UNPACKED", 50)
    for content in (gzip.compress(CLEAN.encode()), zipped({"prices.csv": CLEAN})):
        with pytest.raises(InputError, match="past the limit"):
            read(content)


def test_a_date_format_without_a_year_is_refused():
    with pytest.raises(InputError, match="has no year"):
        read("date,value\n02-Jan,1\n03-Jan,2\n", date_format="%d-%b")


@pytest.mark.parametrize("form", ["%Y%m%d", "%F"])
@pytest.mark.parametrize("weekly_first", [False, True])
def test_tables_side_by_side_keep_their_own_dates_and_lengths(form, weekly_first):
    days, weeks = pd.bdate_range("2024-01-01", periods=30), pd.date_range("2023-01-02", periods=6, freq="7D")
    tables = [
        pd.DataFrame({"date": dates.strftime(form), name: 100.5 + np.arange(len(dates))})
        for name, dates in (("ore", days), ("scrap", weeks))
    ]
    content = pd.concat(tables[:: -1 if weekly_first else 1], axis=1).to_csv(index=False)
    assert list(read(content, value="ore").dates) == list(days)
    assert list(read(content, value="scrap").dates) == list(weeks)


def test_a_volume_that_looks_like_a_month_dates_nothing():
    content = "date,open,volume,close\n2024-01-11,1,202401,5\n2024-01-12,1,199911,6\n"
    assert list(read(content, value="close").dates) == list(DAYS[:2])


def test_any_row_above_the_data_may_name_a_column():
    top = "Name,North,South\nUnit,t,t\nCode,N1,S1\nCurrency,USD,USD\nDate,c,c\n"
    content = top + "2024-01-11,1,3\n2024-01-12,2,4\n"
    assert [list(read(content, value=name).first_release) for name in ("North", "S1")] == [[1, 2], [3, 4]]


@pytest.mark.parametrize("ships", [["Panamax"], ["Capesize", "Panamax"], ["Panamax", *"ABCDE"]])
@pytest.mark.parametrize("saved", ["xlsx", "csv"])
def test_a_merged_name_means_the_close_below_it(ships, saved):
    columns = pd.MultiIndex.from_product([ships, ["Open", "High", "Low", "Close"]])
    frame = pd.DataFrame(7, index=DAYS, columns=columns)
    frame["Panamax", "Close"], frame["Panamax", "Low"] = VALUES, 5
    frame.to_excel(book := io.BytesIO())
    content = (
        book.getvalue()
        if saved == "xlsx"
        else pd.read_excel(book, header=None, engine="openpyxl").to_csv(index=False, header=False)
    )
    assert list(read(content, value="Panamax").first_release) == VALUES
    assert list(read(content, value="Panamax Low").first_release) == [5] * 4


def test_a_merged_name_over_no_close_asks():
    with pytest.raises(InputError, match='one of: "Bid", "Ask"'):
        read("Date,Panamax,\n,Bid,Ask\n2024-01-11,1,2\n2024-01-12,1,2\n", value="Panamax")


def test_day_numbers_count_from_1904_in_a_workbook_that_says_so():
    book = Workbook()
    book.epoch = CALENDAR_MAC_1904
    for row in [["Date", "Close"], *zip((DAYS - pd.Timestamp("1904-01-01")).days, VALUES, strict=True)]:
        book.active.append(row)
    book.save(content := io.BytesIO())
    assert list(read(content.getvalue()).dates) == list(DAYS)


def test_a_date_format_settles_the_order():
    series = read("date,value\n03/04/2024,1\n04/04/2024,2\n", date_format="%d/%m/%Y")
    assert series.dates[0] == np.datetime64("2024-04-03")


@pytest.mark.parametrize(
    "months",
    [
        "Out 21,Nov 21,Dez 21",
        "2021M10,2021M11,2021M12",
        "Okt 2021,Nov 2021,Dez 2021",
        "2021年10月,2021年11月,2021年12月",
    ],
)
def test_months_in_other_languages(months):
    series = read("month;value\n" + "".join(f"{month};1\n" for month in months.split(",")))
    assert list(series.dates.astype(str)) == ["2021-10-01", "2021-11-01", "2021-12-01"]


def test_over_a_year_of_first_days_can_only_be_months():
    months = pd.date_range("2020-01-01", periods=14, freq="MS")
    for form in ("%d/%m/%Y", "%m/%d/%Y"):
        assert list(read(pd.DataFrame({"date": months.strftime(form), "value": 1}).to_csv()).dates) == list(months)


def test_a_two_digit_year_is_not_decades_ahead():
    months = pd.date_range("1968-06-01", periods=14, freq="MS")
    assert list(read(pd.DataFrame({"date": months.strftime("%b-%y"), "value": 1}).to_csv()).dates) == list(months)


def test_a_name_in_the_row_above_the_units_finds_its_column():
    rows = "".join(f"{line},7\n" for line in CLEAN.splitlines()[1:])
    assert (
        list(read(f",Baltic Dry Index,Capesize\nDate,Index,$/day\n{rows}", value="Baltic Dry Index").first_release)
        == VALUES
    )


def workbook(*sheets):
    book = Workbook()
    for place, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Part {place}")
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_workbook_with_titles_units_and_a_second_table_beside_the_first():
    top = [["Freight"], [DAYS[0], 9, 9], [], ["Date", "Gulf", "Pacific", None, "Date", "Gulf"], [None, "$/t", "$/t"]]
    rows = [[day, value, 1, None, day + pd.Timedelta(days=700), 2] for day, value in zip(DAYS, VALUES, strict=True)]
    series = read(workbook([*top, *rows, ["Source: none"]]), value="gulf")
    assert (list(series.dates), list(series.first_release)) == (list(DAYS), VALUES)


def test_parquet_reads_like_csv():
    series = read(pd.DataFrame({"close": VALUES}, index=DAYS).to_parquet())
    assert (list(series.dates), list(series.first_release)) == (list(DAYS), VALUES)


LONDON = pd.bdate_range("2024-03-27", periods=5, tz="Europe/London")
SHIFTED = [["Date", "Close"], *([day, 1] for day in LONDON.tz_convert(None))]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ([SHIFTED, SHIFTED], "Set `sheet` to one of: Part 0, Part 1"),
        ([SHIFTED], "local midnights saved in UTC"),
        ([[["Date", "Close"], ["02/13/2024", 1], [DAYS[0], 2]]], "swaps day and month"),
        ([[["Date", "Close"], *[[]] * 99_999, [None] * 999 + [1]]], "past the limit"),
    ],
)
def test_a_workbook_that_would_be_misread_is_refused(sheets, message):
    with pytest.raises(InputError, match=message):
        read(workbook(*sheets))


def test_a_time_zone_mends_midnights_saved_in_utc():
    assert list(read(workbook(SHIFTED), timezone="Europe/London").dates) == list(LONDON.tz_localize(None))


def test_a_small_workbook_that_unpacks_to_gigabytes_is_refused_unopened():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = 3 * 10**9
    with pytest.raises(InputError, match="past the limit"):
        read(content.getvalue())


def test_real_exports_give_their_answers(real_data):
    for answer in json.loads((real_data / "exports/answers.json").read_bytes()):
        path = real_data / "exports" / answer["file"]
        source = SeriesSource(path=path, encoding=answer.get("encoding"), **answer["options"])
        if answer.get("may_refuse"):
            with pytest.raises(InputError, match=r"swaps day and month|saved in UTC"):
                prices_in(source)
        else:
            keys = ("rows", "first_date", "first_value", "last_date", "last_value")
            facts = inspect_file(source.model_dump())
            assert itemgetter(*keys)(facts) == itemgetter(*keys)(answer), answer["file"]
            assert "btc" in answer["file"] or facts["suspects"] == []


@pytest.mark.parametrize("like_dates", [2010.5, 2010, 201005])
@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%Y%m%d"])
def test_prices_that_look_like_dates_lose_no_row_when_they_stand_first(like_dates, date_format):
    days, values = pd.bdate_range("2020-01-01", periods=60), [1.07 * like_dates] * 5 + [like_dates] * 55
    rows = (f"{value:.10g},{day:{date_format}}\n" for value, day in zip(values, days, strict=True))
    assert list(read("close,date\n" + "".join(rows)).first_release) == pytest.approx(values)
