"""Several sources of news, several scorers and named scores, on simulated files."""

import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import made_once, run_spec, walk, write_prices, write_spec

from freight import ablate, audit
from freight.core import Aggregator, InputError, Scorer, api
from freight.core.engine.text import choice
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile, parse_settings, plain
from freight.plugins.scorers.topics import Topics

DAYS = pd.date_range("2020-01-01", periods=130)
NEWS = ["wire.csv", {"name": "vendor", "path": "bought.csv", "score": ["supply", "demand"]}]
TODAY = {"use": "csi", "window": 0}
MODEL = {
    "scorers": ["lexicon", {"use": "topics", "count": 2}],
    "aggregators": [
        TODAY | {"name": "tone", "news": "wire", "score": "lexicon", "weight": "topics"},
        TODAY | {"name": "capes", "score": "lexicon", "include": "capesize"},
        TODAY | {"name": "bought", "score": ["supply", "demand"]},
        {"use": "count", "news": "vendor"},
    ],
    "forecaster": {"use": "ar", "lags": 1},
}
BACKTEST = {"horizon": 2, "start": "2020-04-01", "baselines": []}


def write_sources(days=DAYS):
    """Each day the wire has a rise of Capesize rates, and every third day a fall of grain prices."""
    wire = [(day, f"Capesize rates surge {day.day}") for day in days] + [
        (day, "Grain prices tumble") for day in days[::3]
    ]
    pd.DataFrame(wire, columns=["date", "text"]).to_csv("wire.csv", index=False)
    supply, demand = np.random.default_rng(0).uniform(-1, 1, (2, len(days))).round(3)
    bought = pd.DataFrame({"date": days, "supply": supply, "demand": np.where(days.day == 5, np.nan, demand)})
    bought.to_csv("bought.csv", index=False)
    return bought


@made_once
def a_run():
    write_sources()
    write_prices(walk(130)[:120], frequency="D")
    run_spec(MODEL, {"news": NEWS}, backtest=BACKTEST)


def morning(row, **changes):
    write_prices(walk(130)[: row + 1], frequency="D")
    return api.forecast(Path("out"), DAYS[row].date(), changes)


def spec_of(model, news=NEWS):
    return checked_spec(SpecFile(Path("spec"), plain({"data": {"target": "p.csv", "news": news}, "model": model})))


def test_each_signal_has_its_own_source_score_headlines_and_weight():
    a_run()
    signals, bought = pd.read_csv("out/series.csv").iloc[:, 2:], pd.read_csv("bought.csv")[:120].fillna(0)
    expected = {"tone_topics_1": 2 / 3, "tone_topics_2": -2 / 3 * (np.arange(120) % 3 == 0), "capes": 2 / 3}
    expected |= {"bought_supply": bought["supply"], "bought_demand": bought["demand"], "count": 1.0}
    pd.testing.assert_frame_equal(signals, pd.DataFrame(expected), atol=1e-4)
    assert "topics_2 (3%): grain, prices, tumble" in Path("out/learned.txt").read_text()


def test_the_morning_goes_on_as_a_run_would_and_credits_each_source():
    a_run()
    np.testing.assert_allclose(morning(119).next["forecast"], pd.read_csv("out/next.csv")["forecast"])
    Path("wire.csv").rename("moved.csv")
    today = morning(120, **{"data.news.0.path": "moved.csv"})
    causes = today.causes.groupby("cause")["change"].sum()
    assert today.alarms == []
    assert causes[["news: wire", "news: vendor"]].abs().min() > 1e-6
    assert causes["corrected data"] == pytest.approx(0, abs=1e-9)
    with pytest.raises(InputError, match="fitted on the news wire and vendor with demand, supply"):
        morning(121, **{"data.news.1.score": "supply"})


def test_a_dead_source_is_named_though_another_is_alive():
    a_run()
    pd.read_csv("wire.csv").query("date < '2020-05-01'").to_csv("wire.csv", index=False)
    (alarm,) = morning(129).alarms
    assert "no headline in wire from 2020-04-30 to 2020-05-09" in str(alarm)


def test_another_spec_takes_all_of_a_runs_scorers_or_one_but_not_from_before_what_they_saw():
    a_run()
    Path("out").rename("trained")
    shutil.rmtree("cache")
    taken = MODEL | {"scorers": [{"from": "trained"}]}
    again = run_spec(taken, {"news": NEWS}, backtest=BACKTEST | {"start": "2020-04-10"}).series
    np.testing.assert_allclose(again.iloc[:, 1:], pd.read_csv("trained/series.csv").iloc[:, 1:])
    one = {"scorer": {"from": "trained", "name": "topics"}, "aggregators": "csi"}
    assert spec_of(one, "wire.csv").signals == ("csi_topics_1", "csi_topics_2")
    with pytest.raises(InputError, match="headlines up to 2020-04-01, which is after the first origin, 2020-03-31"):
        run_spec(taken, {"news": NEWS}, backtest=BACKTEST | {"start": "2020-03-31"})
    with pytest.raises(InputError, match="came after this spec's cut-off"):
        run_spec(taken, {"news": NEWS}, backtest=BACKTEST | {"cutoff": "07:00"})
    with pytest.raises(InputError, match='has saved no scorer "tone"'):
        spec_of(one | {"scorer": {"from": "trained", "name": "tone"}}, "wire.csv")


def test_a_weight_from_a_file_keeps_its_zero_where_the_scores_scale_begins_there():
    write_prices(walk(130), frequency="D")
    pd.DataFrame({"date": DAYS, "mood": 90, "relevance": 10}).to_csv("bought.csv", index=False)
    news = {"path": "bought.csv", "score": ["mood", "relevance"], "score_range": [0, 100]}
    model = {"aggregators": [TODAY | {"score": "mood", "weight": "relevance"}], "forecaster": "auto"}
    np.testing.assert_allclose(run_spec(model, {"news": news}, backtest=BACKTEST).series["csi"], 0.8 * 0.1)


def test_a_score_that_is_blank_while_its_file_goes_on_is_missed_in_a_run_and_in_the_morning():
    a_run()
    bought = pd.read_csv("bought.csv")
    bought.assign(supply=bought["supply"][:110]).to_csv("bought.csv", index=False)
    (alarm,) = morning(125).alarms
    assert alarm.problem.startswith('Dead news feed: there is no headline in vendor that "bought_supply" can use')
    bought.assign(supply=bought["supply"][110:]).to_csv("bought.csv", index=False)
    with pytest.raises(InputError, match=r'"bought_supply" runs from .* no news to learn from'):
        run_spec(MODEL, {"news": NEWS}, backtest=BACKTEST)


def test_a_desk_with_news_and_an_index_has_its_morning():
    write_sources()
    write_prices(walk(130), frequency="D")
    write_prices(2 * walk(130), "index.csv", frequency="D")
    targets = {"ship": "prices.csv", "index": {"path": "index.csv", "tracks": {"ship": 2}}}
    today = run_spec(MODEL, {"target": None, "targets": targets, "news": NEWS}, backtest=BACKTEST).forecast(DAYS[-1])
    assert (today.alarms, set(today.next["series"])) == ([], {"ship", "index"})


def test_a_strangers_folder_may_read_no_file_outside_it_through_any_source(monkeypatch, tmp_path_factory):
    a_run()
    private = shutil.copy("bought.csv", tmp_path_factory.mktemp("private"))
    run_spec(MODEL, {"news": [NEWS[0], NEWS[1] | {"path": private}]}, backtest=BACKTEST)
    monkeypatch.setenv("FREIGHT_STATE", str(tmp_path_factory.mktemp("state")))
    with pytest.raises(InputError, match=r"(?s)not known to be your own.*private.*bought\.csv"):
        morning(120)


def test_score_and_check_go_by_name(freight):
    a_run()
    table = pd.read_csv(io.StringIO(freight("text", "score", "spec.yaml").stdout))
    assert list(table) == ["date", "source", "text", "supply", "demand", "lexicon", "topics_1", "topics_2"]
    assert table.groupby("source")["lexicon"].count().to_dict() == {"vendor": 0, "wire": 130 + 44}
    assert [check.score for check in api.check_moves("spec.yaml", "13:00")] == ["lexicon", "supply", "demand"]


def test_each_source_collects_into_its_own_file(freight):
    for name in "ab":
        Path(f"{name}.xml").write_text(f"<rss><channel><item><title>News of {name}</title></item></channel></rss>")
    news = [{"path": "a.csv", "feeds": "a.xml"}, "archive.csv", {"path": "b.csv", "feeds": "b.xml"}]
    assert "Added 2 headlines" in freight("collect", write_spec(data={"news": news})).stdout
    assert [list(pd.read_csv(f"{name}.csv")["text"]) for name in "ab"] == [["News of a"], ["News of b"]]


def test_a_signal_planted_in_one_score_of_one_source_is_found_there_and_nowhere_else():
    random, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=300)
    scores = random.uniform(-1, 1, (2, 300, 2))
    for name, own in zip("ab", scores, strict=True):
        pd.DataFrame(own, days.rename("date"), ["supply", "demand"]).to_csv(f"{name}.csv")
    moves = 0.01 * np.append(0, scores[1, :-1, 0]) + random.normal(0, 0.003, 300)
    write_prices(100 * np.exp(moves.cumsum()), frequency="D")
    news = [{"path": f"{name}.csv", "score": ["supply", "demand"]} for name in "ab"]
    variants = {
        f"{name} {score}": {"model.aggregators": TODAY | {"news": name, "score": score}}
        for name in "ab"
        for score in ("supply", "demand")
    }
    model = {"aggregators": [TODAY | {"name": name, "news": name} for name in "ab"]}
    ablation = {"placebo": 30, "variants": variants}
    backtest = {"horizon": 1, "test": 0.4, "baselines": []}
    ablate(write_spec(model | {"forecaster": "ar"}, {"news": news}, ablation=ablation, backtest=backtest), Path("out"))
    u = pd.read_csv("out/ablation.csv").set_index("variant")["u"]
    assert set(u.index[u < 0.6]) == {"base", "b supply"}  # At best 0.003 / √(0.003² + 0.01² / 3) = 0.46.
    assert u.drop(["base", "b supply"]).min() > 0.95


def test_the_audit_passes_topics_and_catches_them_once_they_have_seen_later_headlines(monkeypatch):
    a_run()
    assert not any(finding.stage for finding in audit("spec.yaml", origins=2))
    honest = choice._at_first_origin

    def leaky(desk, scorer):
        trained, texts = honest(desk, scorer), desk.earliest.history.news["text"]
        return replace(trained, state=scorer.fit_headlines(list(texts), 0))

    monkeypatch.setattr(choice, "_at_first_origin", leaky)
    first = next(iter(audit("spec.yaml", origins=2)))
    assert (first.stage, first.plugins) == ("scorer topics", ("topics",))


def test_a_scorer_is_handed_no_headline_from_after_the_first_origin():
    class Last(Scorer):
        learns_from_headlines = True

        def fit_headlines(self, texts, seed):
            return {"texts": list(texts)}

        def score(self, state, texts):
            return np.zeros(len(texts))

    pd.DataFrame({"date": write_prices(walk(120), frequency="D"), "text": DAYS[:120].strftime("on %F")}).to_csv(
        "news.csv"
    )
    run_spec({"scorer": plain(Last), "aggregators": "csi", "forecaster": "ar"}, backtest=BACKTEST)
    handed = json.loads(Path("out/model/scorer.json").read_text())["state"]["state"]["texts"]
    assert handed == list(pd.date_range("2020-01-01", "2020-04-01").strftime("on %F"))


def test_a_plugin_with_settings_of_the_shared_names_keeps_its_own_meaning():
    class Own(Aggregator):
        weight: float = 1
        score: str = "mine"

        def include(self):
            return 3

        def aggregate(self, news):
            return self.weight * self.include() * news.score[news.new].sum()

    class Named(Scorer):
        name: str = "a model"

        def score(self, state, texts):
            return np.full(len(texts), len(self.name) / 10)

    a_run()
    own = {"use": plain(Own), "name": "own", "weight": 2, "score": "yours", "news": "wire"}
    model = {"scorers": [{"use": plain(Named), "name": "four"}, "lexicon"], "aggregators": own, "forecaster": "ar"}
    run = run_spec(model, {"news": NEWS}, backtest=BACKTEST)
    assert list(run.series.iloc[1, 2:]) == pytest.approx([2 * 3 * 0.4, 2 * 3 * 2 / 3])
    pd.testing.assert_frame_equal(morning(119).next, run.next)


def test_an_aggregator_inside_another_cannot_pick_headlines_of_its_own():
    class Outer(Aggregator):
        of: Aggregator

        def aggregate(self, news):
            return self.of.aggregate(news)

    with pytest.raises(InputError, match=r"aggregators\.0\.of: it reads what"):
        spec_of({"aggregators": {"use": plain(Outer), "of": {"use": "csi", "news": "wire"}}})


def test_scorer_takes_the_place_of_a_lone_column_unless_that_is_named_and_scorers_never_does():
    news = {"path": "n.csv", "score": "tone"}
    assert spec_of({"scorer": "lexicon", "aggregators": "csi"}, news).signals == ("csi",)
    both = {"use": "csi", "score": ["lexicon", "tone"]}
    for model in ({"scorers": "lexicon", "aggregators": "csi"}, {"scorer": "lexicon", "aggregators": both}):
        assert spec_of(model, news).signals == ("csi_lexicon", "csi_tone")


def test_set_reaches_into_lists():
    settings = ["data.news=[a.csv, b.csv]", "data.news.1.sheet=1.10", "data.news.delay=3", "data.news.score=[a, b]"]
    assert list(parse_settings(settings).values()) == [["a.csv", "b.csv"], "1.10", 3, ["a", "b"]]
    assert parse_settings(["data.news.0.score=1"]) == {"data.news.0.score": "1"}


@pytest.mark.parametrize(
    ("model", "news", "message"),
    [
        ({"aggregators": {"use": "csi", "news": "wier"}}, NEWS, 'no news called "wier". Did you mean "wire"'),
        ({"aggregators": {"use": "csi", "news": "wire", "score": "supply"}}, NEWS, 'have no score "supply"'),
        ({"aggregators": {"use": "csi", "news": "wire"}}, NEWS, "no scores to aggregate"),
        ({"aggregators": {"use": "count", "weight": "supply"}}, NEWS, "reads no scores"),
        ({"scorers": "topics", "aggregators": {"use": "csi", "weight": "topics"}}, "a.csv", "no scores to aggregate"),
        ({"scorers": ["lexicon", "lexicon"]}, NEWS, 'scorers.1: two scores are called "lexicon"'),
        ({"scorers": {"use": "topics", "name": "supply"}}, NEWS, 'two scores are called "supply"'),
        ({"scorer": "lexicon", "scorers": "topics"}, NEWS, "Keep one"),
        ({}, ["a/news.csv", "b/news.csv"], 'two sources are called "news"'),
        ({}, [{"path": "a.csv", "cutoff": "18:00"}], "backtest.cutoff"),
        ({}, [f"{number}.csv" for number in range(21)], "the limit is 20"),
        ({"scorers": ["lexicon"] * 21}, NEWS, "the limit is 20"),
        ({"scorers": {"use": "topics", "count": 51}}, NEWS, "less than or equal to 50"),
        ({}, {"path": "a.csv", "score": list(map(str, range(101)))}, "101 scores, and the limit is 100"),
        (
            {"scorers": {"use": "topics", "count": 15}, "aggregators": TODAY | {"score": "topics", "weight": "topics"}},
            NEWS,
            "limit of 200",
        ),
    ],
)
def test_mistakes_and_limits_are_refused_before_any_file_is_read(model, news, message):
    with pytest.raises(InputError, match=message):
        spec_of(model, news)


@pytest.mark.parametrize("subjects", [("capesize iron ore", "wheat grain harvest"), ("铁矿石海岬型", "小麦谷物收成")])
def test_topics_find_two_subjects_and_give_unknown_words_no_share(subjects):
    texts = [
        f"{subject} {number}" for subject, count in zip(subjects, (20, 10), strict=True) for number in range(count)
    ]
    topics = Topics(count=2)
    shares = topics.score(topics.fit_headlines(texts, 0), [*subjects, " ".join(subjects), "the unheard"])
    np.testing.assert_allclose(shares, [[1, 0], [0, 1], [0.5, 0.5], [0, 0]], atol=0.1)
    with pytest.raises(InputError, match="2 topics cannot be learned from 1 different"):
        topics.fit_headlines(texts[:1] * 9, 0)
