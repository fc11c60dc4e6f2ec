from pathlib import Path

import pytest
from markets import prices_in

from freight.core.history.cutoff import Cutoff
from freight.core.sources.decoding import EncodingError
from freight.core.sources.labels import read_labels
from freight.core.sources.news import read_news
from freight.core.spec.sources import LabelsSource, NewsSource, SeriesSource

ROWS = "2024-01-11,1,3\n2024-01-12,2,4\n"


def prices(**settings):
    return list(prices_in(SeriesSource(path="file.csv", **settings)).rows["value"])


def news(**settings):
    return list(read_news(NewsSource(path="file.csv", **settings), Cutoff())[0]["text"])


def labels(**settings):
    return list(read_labels(LabelsSource(path="file.csv", **settings), Cutoff())[0]["text"])


@pytest.mark.parametrize(
    ("read", "text", "encoding", "line", "expected"),
    [
        (news, "date,text\n2024-01-11,a\n2024-01-12,Møller-Mærsk\n", "cp1252", 3, ["a", "Møller-Mærsk"]),
        (news, "日期,标题\n2024-01-11,a\n", "gb18030", 1, ["a"]),
        (news, "date,时间,text\n2024-01-11,10:00,a\n2024-01-11,09:00,b\n", "gb18030", 1, ["b", "a"]),
        (labels, "日期,text,label\n2024-01-12,a,1\n2024-01-11,b,-1\n", "gb18030", 1, ["b", "a"]),
        (labels, "text,label\na,利好\nb,利空\n", "gb18030", 2, ["a", "b"]),
        (prices, "日期,开盘,收盘\n" + ROWS, "gb18030", 1, [3, 4]),
        (prices, "Date,Value,收盘\n" + ROWS, "gb18030", 1, [3, 4]),
        (prices, "Title\nDate,Prix,Clôture\n" + ROWS, "cp1252", 2, [3, 4]),
        (prices, "date,value\n2024-01-11,1 €\n2024-01-12,2 €\n", "cp1252", 2, [1, 2]),
        (prices, "date;value\nŞub 21;1\nMar 21;2\nNis 21;3\n", "cp1254", 2, [1, 2, 3]),
    ],
)
def test_a_byte_that_is_used_and_not_utf_8_asks_for_the_encoding(read, text, encoding, line, expected):
    Path("file.csv").write_bytes(text.encode(encoding))
    with pytest.raises(EncodingError, match=rf"file.csv:{line}: .*`encoding`.*gb18030.*cp1252"):
        read()
    assert read(encoding=encoding) == expected


@pytest.mark.parametrize(
    "text",
    [
        "运价指数\ndate,value,other\n" + ROWS,
        "日期,Close,开盘\n" + ROWS,
        "日期,收盘\n2024-01-11,1\n2024-01-12,2\n",
        "date,value,备注\n2024-01-11,1,上涨\n2024-01-12,2,\n来源：无\n",
    ],
)
def test_a_byte_that_is_not_used_does_no_harm(text):
    Path("file.csv").write_bytes(text.encode("gb18030"))
    file = prices_in(SeriesSource(path="file.csv"))
    assert list(file.rows["value"]) == [1, 2]
    assert (file.date_column + file.value_column).isascii()


def test_a_column_named_in_the_spec_may_hide_behind_the_encoding():
    Path("file.csv").write_bytes(("date,好望角,other\n" + ROWS).encode("gb18030"))
    with pytest.raises(EncodingError, match=r"file.csv:1"):
        prices(value="好望角")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_utf_8_and_marked_files_need_no_setting(encoding):
    Path("file.csv").write_bytes("date,text\n2024-01-11,运价 \ufffd\n".encode(encoding))
    assert news() == news(encoding=encoding) == ["运价 \ufffd"]


@pytest.mark.parametrize(("saved", "setting"), [("cp1252", "utf-8"), ("utf-8", "ascii"), ("utf-8-sig", "cp1252")])
def test_a_set_encoding_never_gives_way_to_another(saved, setting):
    Path("file.csv").write_bytes("date,text\n2024-01-11,Café talk\n".encode(saved))
    with pytest.raises(EncodingError):
        news(encoding=setting)
