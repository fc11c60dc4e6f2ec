import shutil
from pathlib import Path

import pandas as pd
import pytest
from markets import run_spec, walk, write_news, write_prices
from tiny import labelled

from freight.core import InputError

TFIDF = {"scorer": "tfidf", "aggregators": "csi"}
SAVED = {"scorer": {"from": "trained"}, "aggregators": "csi"}
LABELS = {"labels": "labels.csv"}


@pytest.fixture(autouse=True)
def market(scratch):
    write_news(write_prices(walk()))


def starting(day):
    return {"horizon": 3, "start": day}


def test_labels_after_the_first_origin_change_nothing(notices):
    labels = labelled()
    before = run_spec(TFIDF, LABELS, backtest=starting("2020-04-01")).series
    assert "The scorer learns from the 46 of 90 labels known by 2020-04-01." in notices

    shutil.rmtree("cache")
    labels.assign(label=labels["label"].where(labels["date"] <= "2020-04-01", "negative")).to_csv("labels.csv")
    assert run_spec(TFIDF, LABELS, backtest=starting("2020-04-01")).series.equals(before)
    assert not run_spec(TFIDF, LABELS, backtest=starting("2020-05-01")).series.equals(before)


def test_a_second_run_takes_the_trained_scorer_from_the_cache(notices):
    labelled()
    run_spec(TFIDF, LABELS)
    run_spec(TFIDF, LABELS, seed=1)
    assert not any("trained on these labels before" in notice for notice in notices)
    run_spec(TFIDF, LABELS)
    assert any("trained on these labels before" in notice for notice in notices)


def test_another_spec_can_use_a_trained_scorer_but_not_before_its_last_label():
    labelled()
    first = run_spec(TFIDF, LABELS, backtest=starting("2020-05-01")).series
    Path("out").rename("trained")
    shutil.rmtree("cache")
    assert run_spec(SAVED).series.equals(first)
    with pytest.raises(InputError, match="labels up to 2020-04-30, which is after the first origin, 2020-04-29"):
        run_spec(SAVED, backtest=starting("2020-04-29"))


def test_undated_labels_that_are_later_headlines_are_dropped(notices):
    labels = labelled(dated=False)
    later = pd.DataFrame({"date": ["2020-06-01", "2020-09-30"], "text": labels["text"][:2].str.upper()})
    later.to_csv("news.csv", mode="a", header=False, index=False)
    run_spec(TFIDF, LABELS)
    assert any("Dropped 1 whose text" in notice and "other 89 could not be checked" in notice for notice in notices)
    Path("out").rename("trained")
    with pytest.raises(InputError, match="learned from 1 of the headlines after the first origin"):
        run_spec(SAVED, backtest=starting("2020-05-01"))
