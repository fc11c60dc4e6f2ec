from pathlib import Path

import numpy as np
import pytest

from freight.core import InputError
from freight.core.reading.labels import read_labels
from freight.core.reading.news import read_news
from freight.core.reading.times import Cutoff
from freight.core.spec.sources import LabelsSource, NewsSource


def news(content, **settings):
    Path("news.csv").write_text(content)
    return read_news(NewsSource(path="news.csv", **settings), Cutoff())[0]


def classes(*labels, **settings):
    Path("labels.csv").write_text("Text,Label\n" + "".join(f"text {row},{label}\n" for row, label in enumerate(labels)))
    return list(read_labels(LabelsSource(path="labels.csv", **settings), Cutoff())[0]["class"])


def test_headlines_come_oldest_first_and_empty_ones_are_counted(notices):
    read = news('date,headline\n2024-01-02T09:00Z,"b, c"\n2024-01-02T15:00+08:00,null\n2024-01-01, \n')
    assert list(read["text"]) == ["null", "b, c"]
    assert notices == ["news.csv: left out 1 rows with an empty text."]


@pytest.mark.parametrize(
    "stamp",
    [
        "20240102T233000",
        "20240102233000",
        "Tue Jan 02 18:30:00 -0500 2024",
        '"Tue, 02 Jan 2024 18:30:00 EST"',
        "45293.98",
        "1704238200",
        "2 Jan 2024 12:00:00 AM",
    ],
)
def test_stamps_of_feeds_and_padded_dates_fall_after_an_evening_cut_off(stamp):
    Path("news.csv").write_text(f"published,text\n{stamp},a\n")
    days = read_news(NewsSource(path="news.csv"), Cutoff(after=np.timedelta64(23, "h")))[0]["day"]
    assert list(days.astype(str)) == ["2024-01-03"]


def test_valid_utf_8_is_never_taken_for_another_encoding():
    assert list(news("date,text\n" + "2024-01-01,靖斑痘杠\n" * 4)["text"]) == ["靖斑痘杠"] * 4


def test_scores_made_elsewhere_are_mapped_from_their_range():
    content = "date,stars\n2024-01-01,1\n2024-01-02,4\n"
    assert list(news(content, score="stars", score_range=(1, 5))["score"]) == [-1, 0.5]
    with pytest.raises(InputError, match=r"news.csv:3: the score 4 is outside -1 to 1"):
        news(content, score="stars")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2024-01-02 09:00 CST,a\n", "news.csv:2: cannot read the time"),
        ('2024-01-01,"Rates\n2024-01-02,b\n2024-01-03,c\n', "news.csv:2: a quotation mark opens here"),
    ],
)
def test_news_that_would_be_misread_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        news("date,text\n" + rows)


@pytest.mark.parametrize(
    "labels",
    [("NEGATIVE", " Neutral", "positive"), (-1, 0, 1), ("Negative.", "０", "ｐｏｓ"), ("利空", "中性", "正面")],
)
def test_labels_as_people_write_them(labels):
    assert classes(*labels) == [0, 1, 2]


def test_other_labels_can_be_given_their_meaning():
    assert classes(0, 1, 2, classes={0: "neutral", 1: "negative", 2: "positive"}) == [1, 0, 2]


def test_overlapping_files_of_a_glob_count_a_headline_once():
    Path("a.csv").write_text("date,text\n2024-01-01,x\n2024-01-02,y\n2024-01-02,y\n")
    Path("b.csv").write_text("Title;Date\ny;2 Jan 2024\nz;3 Jan 2024\n")
    assert list(read_news(NewsSource(path="*.csv"), Cutoff())[0]["text"]) == ["x", "y", "y", "z"]


def test_zeros_and_ones_alone_are_negative_and_positive():
    assert classes(0, 1, 1) == [0, 2, 2]


@pytest.mark.parametrize(
    ("labels", "message"), [((0, 1, 2), 'labels.csv:4: "2" is not a label'), ((1, 1), "two classes")]
)
def test_unclear_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        classes(*labels)
