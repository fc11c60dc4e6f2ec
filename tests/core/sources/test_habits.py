from pathlib import Path

import pytest
from markets import prices_in

from freight.core import InputError
from freight.core.history.cutoff import Cutoff
from freight.core.sources.news import read_news
from freight.core.spec.sources import NewsSource, SeriesSource


def read_after(earlier, today):
    Path("earlier.csv").write_text("date;value\n" + earlier)
    Path("today.csv").write_text("date;value\n" + today)
    habits = prices_in(SeriesSource(path="earlier.csv")).table.habits
    rows = prices_in(SeriesSource(path="today.csv"), habits=habits).rows
    return str(rows["day"].iloc[0].date()), rows["value"].iloc[0]


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        ("11/28/2024;1.5\n11/29/2024;2\n", ("2024-12-02", 1.298)),
        ("28.11.2024;1,5\n29.11.2024;2\n", ("2024-02-12", 1298)),
    ],
)
def test_a_few_ambiguous_rows_are_read_as_the_earlier_file_was(earlier, expected):
    assert read_after(earlier, "12/02/2024;1.298\n12/03/2024;1.237\n") == expected


def test_a_clear_file_in_another_format_is_read_by_itself():
    assert read_after("11/28/2024;1.5\n11/29/2024;2\n", "12/12/2024;1,25\n13/12/2024;2\n") == ("2024-12-12", 1.25)


@pytest.mark.parametrize("today", ["12/02/24;1\n12/03/24;2\n", "2024-12-02;1.298\n2024-12-03;1.237\n"])
def test_an_earlier_file_that_never_had_to_choose_settles_nothing(today):
    with pytest.raises(InputError, match="could be"):
        read_after("2024-11-28;1\n2024-11-29;2\n", today)


def test_news_keeps_its_order_of_day_and_month():
    Path("earlier.csv").write_text("date,text\n28/11/2024,a\n")
    Path("today.csv").write_text("date,text\n02/12/2024,b\n")
    habits = read_news(NewsSource(path="earlier.csv"), Cutoff())[2]
    assert list(read_news(NewsSource(path="today.csv"), Cutoff(), habits)[0]["day"].astype(str)) == ["2024-12-02"]
