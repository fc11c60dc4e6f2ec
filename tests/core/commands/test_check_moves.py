import pandas as pd
import pytest

from freight.core import api

DAYS = pd.bdate_range("2021-06-01", "2021-07-30")
# It rises by 10 on Monday 5 July, falls by 30 on Tuesday, holds on Wednesday, and rises by 5 on Thursday and Friday.
MOVES = {"2021-07-05": 10, "2021-07-06": -30, "2021-07-07": 0, "2021-07-08": 5, "2021-07-09": 5}
PRICES = pd.DataFrame(
    {"date": DAYS, "value": 1000 + pd.Series([MOVES.get(f"{day:%F}", 7 * (-1) ** day.day) for day in DAYS]).cumsum()}
)
WEEK = {
    "2021-07-05T15:00Z": "Index rises",
    "2021-07-06T15:00Z": "Index gains",
    "2021-07-07T15:00Z": "Index flat",
    "2021-07-08T15:00Z": "Index in the news",
    "2021-07-09T15:00Z": "Index climbs",
}


def spec(headlines, prices=PRICES, **news):
    prices.to_csv("prices.csv", index=False)
    pd.DataFrame(headlines.items(), columns=["time", "text"]).to_csv("news.csv", index=False)
    data = {"target": {"path": "prices.csv", "timezone": "Europe/London"}, "news": {"path": "news.csv", **news}}
    return {"data": data, "model": {"scorer": "lexicon"}, "backtest": {"horizon": 1}}


def test_silence_is_not_right_and_an_unchanged_day_is_not_judged():
    (check,) = api.check_moves(spec(WEEK), "13:00")
    assert check.shares == {"right": 0.5, "wrong": 0.25, "silent": 0.25, "commoner": 0.75}
    assert list(check.misses["text"]) == ["Index gains", "Index in the news"]


@pytest.mark.parametrize("news", [{}, {"cutoff": "18:00"}])
def test_a_headline_reports_the_newest_value_published_before_it(news):
    times = ["2021-07-06T11:59Z", "2021-07-06T12:01Z", "2021-07-07T09:00+08:00", "2021-07-12T09:00+08:00"]
    (check,) = api.check_moves(spec(dict.fromkeys(times, "Index rises"), **news), "13:00")  # 12:00 UTC in summer
    assert list(check.headlines["move"]) == [10, -30, -30, 5]


def test_headlines_before_after_and_in_a_hole_of_the_prices_are_left_out(notices):
    earlier = PRICES.assign(date=DAYS - pd.Timedelta(weeks=30))
    times = ["2020-01-06T15:00Z", "2021-03-01T15:00Z", "2021-06-01T15:00Z", "2021-08-02T15:00Z", "2021-07-05T15:00Z"]
    (check,) = api.check_moves(spec(dict.fromkeys(times, "Index rises"), pd.concat([earlier, PRICES])), "13:00")
    assert list(check.headlines["move"]) == [10]
    assert "Left out 4 headlines from times for which prices.csv shows no move." in notices


def test_headlines_that_the_scorer_may_have_learned_are_left_out():
    labels = pd.DataFrame({"text": [f"Rates {word} {n}" for n in range(10) for word in ("up", "down")]})
    labels = labels.assign(label=["positive", "negative"] * 10)
    labels.loc[0, "text"] = "Index rises"
    labels.to_csv("labels.csv", index=False)
    (check,) = api.check_moves(spec(WEEK), "13:00", {"data.labels": "labels.csv", "model.scorer": "tfidf"})
    assert list(check.headlines["move"]) == [-30, 0, 5, 5]


def test_news_from_other_dates_and_a_bad_time_are_refused():
    with pytest.raises(api.InputError, match="no headline follows a move"):
        api.check_moves(spec({"2019-01-07T15:00Z": "Index rises"}), "13:00")
    with pytest.raises(api.InputError, match=r"--published.*write a time"):
        api.check_moves(spec(WEEK), "noon")


def test_the_command_prints_the_shares_and_the_worst_miss(freight, tmp_path):
    (tmp_path / "spec.yaml").write_text(str(spec(WEEK)))
    printed = " ".join(freight("text", "check", "spec.yaml", "--published", "13:00", "--misses", 1).stdout.split())
    assert "prices.csv 4 50.0% 25.0% 25.0% 75.0%" in printed
    assert "2021-07-06 Index gains -30 +0.67" in printed
    assert "Index in the news" not in printed
