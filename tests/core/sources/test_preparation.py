import pandas as pd
import pytest

from freight.core.sources.preparation import prepare_news
from freight.core.spec.sources import NewsSource


def prepared(texts, days=None, **settings):
    news = pd.DataFrame({"day": days or 0, "text": texts})
    return list(prepare_news(news, NewsSource(path="news.csv", **settings))["text"])


@pytest.mark.parametrize(
    ("removal", "expected"),
    [
        ("links", "The index isn't up 3.5% on #ore"),
        ("numbers", "The index isn't up % on #ore http://x.co/a"),
        ("special", "The index isn't up 3 5 on ore http x co a1"),
        ("stopwords", "index isn't up 3.5% #ore http://x.co/a1"),
    ],
)
def test_each_cleaning_removes_its_own_kind_and_keeps_the_direction(removal, expected):
    assert prepared(["The index isn't up 3.5% on #ore http://x.co/a1"], clean=[removal]) == [expected]


def test_the_run_says_how_many_rows_each_setting_removed(notices):
    texts = ["Ports jam", "ports JAM!", "A report", "Port chief interview", "港口拥堵", "http://port.example"]
    settings = {"include": ["port", "港口"], "exclude": ["interview"], "drop_repeats": "ever", "clean": ["links"]}
    assert prepared(texts, **settings) == ["Ports jam", "港口拥堵"]
    assert notices == [
        "news.csv: include removed 1 of 6 rows.",
        "news.csv: exclude removed 1 of 5 rows.",
        "news.csv: drop_repeats removed 1 of 4 rows.",
        "news.csv: clean: links changed 1 texts and removed 1 of 3 rows.",
    ]


@pytest.mark.parametrize(("setting", "kept"), [(None, 3), ("same-day", 2), ("ever", 1)])
def test_repeats_are_dropped_only_as_asked(setting, kept):
    assert len(prepared(["Rates rise"] * 3, [1, 1, 2], drop_repeats=setting)) == kept


def test_a_sign_or_a_decimal_point_makes_another_headline():
    assert len(prepared(["BDI +5%", "BDI -5%", "$1.5 million", "$15 million"], drop_repeats="ever")) == 4


def test_keywords_and_repeats_go_by_the_plain_form_of_a_character():
    texts = ["ＢＤＩ上涨", "BDI上涨", "Vale’s output falls", "Tankers rise"]
    assert prepared(texts, include=["bdi", "VALE'S"]) == texts[:3]
    assert prepared(["İzmir", "FIRTINA", "İhracat"], include=["izmir", "fırtına", "hracat"]) == ["İzmir", "FIRTINA"]
    assert prepared(["STRASSE", "Straße", "kişler"], include=["straße", "İş"]) == ["STRASSE", "Straße"]
    assert prepared(texts, exclude=["ｂｄｉ"]) == texts[2:]
    assert prepared(texts, drop_repeats="ever") == [texts[0], *texts[2:]]
