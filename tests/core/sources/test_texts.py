from pathlib import Path

import numpy as np
import pytest

from freight.core import InputError
from freight.core.history.cutoff import Cutoff
from freight.core.sources.labels import read_labels
from freight.core.sources.news import read_news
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


@pytest.mark.parametrize(
    ("stamp", "utc", "settings"),
    [
        ("Tue, 15 Jun 2021 17:30:00 CEST", "2021-06-15T15:30", {}),
        ("15.06.2021 17:30 (MESZ)", "2021-06-15T15:30", {}),
        ("2021-06-15 17:30 AEST", "2021-06-15T07:30", {}),
        ("2021-06-15 17:30 bst", "2021-06-15T16:30", {}),
        (" 7:15  PM ET Tue, 15 June 2021", "2021-06-15T23:15", {}),
        ("4:40 p.m. ET Thu,  4 Feb 2021", "2021-02-04T21:40", {}),
        ("12:10 AM Tue, 15 June 2021", "2021-06-15T00:10", {}),
        ("June 15, 2021 at 9:05 AM PT", "2021-06-15T16:05", {}),
        ("Tue Jun 15 09:05:00 CT 2021", "2021-06-15T14:05", {}),
        ("Tue Jun 15 2021 17:30:00 GMT+0800 (China Standard Time)", "2021-06-15T09:30", {}),
        ("2021-06-15 17:30 GMT+8", "2021-06-15T09:30", {}),
        ("2021-06-15 17:30 Asia/Kolkata", "2021-06-15T12:00", {}),
        ("2021-01-15 17:30 CST", "2021-01-15T09:30", {"timezone": "Asia/Shanghai"}),
        ("2021-01-15 17:30 CST", "2021-01-15T23:30", {"timezone": "America/Chicago"}),
        ("15/06/2021 17:30 GMT", "2021-06-15T17:30", {"timezone": "Asia/Tokyo", "date_format": "%d/%m/%Y %H:%M %Z"}),
        ("202106151730", "2021-06-15T17:30", {}),
    ],
)
def test_a_time_in_any_zone_counts_from_its_very_minute(stamp, utc, settings):
    Path("news.csv").write_text(f'Headlines,Time\na,"{stamp}"\n')
    day = np.datetime64(utc, "D")
    cutoffs = [Cutoff(after=np.datetime64(utc) - day - np.timedelta64(early, "m")) for early in (0, 1)]
    days = [read_news(NewsSource(path="news.csv", **settings), cutoff)[0]["day"][0] for cutoff in cutoffs]
    assert days == [day, day + np.timedelta64(1, "D")]


@pytest.mark.parametrize(
    "content",
    [
        'by,date,text\nA,2024-01-03,"Rates fall\nA,2024-01-04,b\nA,2024-01-08,Owner says "no"\nA,2024-01-09,c\n',
        'by,date,text\nA,2024-01-03,"Rates fall\nA B,2024-01-04,b, c\nA,2024-01-08,Pipes of 12"\n',
        'text,date\n"Rates fall,3 Jan 2024\nPipes of 12",14 Jan 2024\n',
        'text,label\n"Rates fall,-1\nPipes of 12",1\n',
        'label,text\nnegative,"Rates fall\npositive,Pipes of 12"\n',
        'date,text,by\n2024-01-03,"Rates fall,A',
    ],
)
def test_a_quotation_mark_left_open_is_refused_with_its_line(content):
    with pytest.raises(InputError, match=r"news.csv:2: a quotation mark opens here"):
        news(content)


def test_quoted_texts_may_have_several_lines_and_unquoted_ones_a_quotation_mark():
    texts = ['Rates fall, owners say\n1,200 ships wait, "idle"\n2024 was worse, though', 'Pipes of 12" sell']
    quoted = texts[0].replace('"', '""')
    assert list(news(f'date,text\n2024-01-03,"{quoted}"\n2024-01-04,{texts[1]}\n')["text"]) == texts


def test_a_long_text_matters_only_in_the_column_that_is_used():
    content = f'date,title,body\n2024-01-03,a,"{"Long, long. " * 20_000}"\n'
    assert list(news(content)["text"]) == ["a"]
    with pytest.raises(InputError, match=r"news.csv:2: this text is past the limit"):
        news(content, text="body")


def test_scores_made_elsewhere_are_mapped_from_their_range():
    content = "date,stars\n2024-01-01,1\n2024-01-02,4\n"
    assert list(news(content, score="stars", score_range=(1, 5))["score:stars"]) == [-1, 0.5]
    with pytest.raises(InputError, match=r"news.csv:3: the score 4 is outside -1 to 1"):
        news(content, score="stars")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2024-01-02 09:00 CST,a\n", "news.csv:2: cannot read the time .* CST is ambiguous"),
        ("2024-01-02 09:00 IST,a\n", "IST is ambiguous"),
        ("2024-01-02 09:00 XYZT,a\n", "XYZT is ambiguous or unknown"),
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


def test_a_last_row_that_is_taken_for_a_note_is_pointed_out(notices):
    Path("news.csv").write_text("text,date\nRates fall,2024-01-01\nRates rise,\n")
    assert list(read_news(NewsSource(path="news.csv"), Cutoff())[0]["text"]) == ["Rates fall"]
    assert notices == ["news.csv: took the rows from line 3 on for notes."]
