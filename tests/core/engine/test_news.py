"""When a headline counts, for which target, and scores that were made elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import run_desk, run_spec, walk, write_news, write_prices, write_spec
from scipy.signal import lfilter

from freight import ablate, audit
from freight.core import InputError
from freight.plugins.scorers.lexicon import Lexicon

SIGNALS = {"aggregators": [{"use": "csi", "window": 7, "decay": 0.1}, "count"], "forecaster": "ar"}
SCORED = {"news": {"path": "news.csv", "score": "score"}}


def test_a_headline_counts_from_when_it_was_seen_ages_from_its_stated_time_and_a_backlog_is_not_new():
    write_prices(walk(100), frequency="D")
    Path("news.csv").write_text(
        "published,first_seen,text,score\n"
        "2020-01-10T12:00Z,2020-01-14T12:00Z,Backdated,1\n"
        "2019-06-01T12:00Z,2020-01-14T12:00Z,Backlog,1\n"
        "2020-02-01T22:00Z,2020-02-02T07:00Z,Overnight,1\n"
        "2020-02-20T12:00Z,2020-02-18T12:00Z,Embargoed,1\n"
        "2020-03-10T12:00Z,,Typed in,1\n"
    )
    signals = run_spec(SIGNALS, SCORED).series.set_index("date")
    assert list(signals["csi"]["2020-01-13":"2020-01-18"]) == pytest.approx([0, *np.exp(-0.1 * np.arange(4, 8)), 0])
    assert signals["csi"]["2020-02-02"] == pytest.approx(np.exp(-0.1))
    assert list(signals.index[signals["count"] > 0].strftime("%m-%d")) == ["02-02", "02-20", "03-10"]


@pytest.mark.parametrize(("rule", "months", "decay"), [("MS", 1, 0.03), ("QS", 3, 0.01)])
def test_by_default_csi_reads_the_whole_month_or_quarter_and_a_set_window_is_kept(rule, months, decay):
    firsts = write_prices(walk(80), start="2000-01-01", frequency=rule)
    pd.DataFrame({"date": firsts, "score": 1}).to_csv("news.csv", index=False)
    aggregators = ["csi", {"use": "csi", "name": "short", "window": 7}]
    run = run_spec({"aggregators": aggregators, "forecaster": "ar"}, SCORED)
    ages = (firsts + pd.offsets.MonthEnd(months) - firsts).days
    np.testing.assert_allclose(run.series["csi"], np.exp(-decay * ages))
    assert (run.series["short"] == 0).all()
    assert [notice[:7] for notice in run.notices if "reads only the last" in notice] == ['"short"']


def test_a_target_reads_only_the_headlines_with_its_keywords():
    dates = write_prices(walk(80), "a.csv")
    pd.DataFrame({"date": dates.repeat(3), "text": ["Capesize up", "Tankers up", "Tanker up"] * 80}).to_csv("news.csv")
    targets = {"a": {"path": "a.csv", "include": "capesize"}, "b": {"path": "a.csv", "include": "tanker"}, "c": "a.csv"}
    model = {"aggregators": "count", "forecaster": "ar"}
    assert run_desk(targets, model).series.groupby("series")["count"].mean().to_dict() == {"a": 1, "b": 2, "c": 3}
    with pytest.raises(InputError, match=r"targets\.a\.include: no headline has one"):
        run_desk(targets | {"a": {"path": "a.csv", "include": "grain"}}, model)


@pytest.mark.parametrize(("ahead", "implausible"), [(0, False), (1, True), (3, True)])
def test_scores_made_elsewhere_are_called_unchecked_and_those_from_the_future_implausible(freight, ahead, implausible):
    prices = pd.Series(100 + lfilter([1], [1, -0.8], np.random.default_rng(0).normal(0, 0.1, 300)).cumsum())
    move = prices.shift(-ahead) - prices if ahead else prices.diff()  # Today's move foretells tomorrow's honestly.
    pd.DataFrame({"date": write_prices(prices), "score": np.sign(move)}).to_csv("news.csv", index=False)
    for command in (("run",), ("audit", "--origins", 2)):
        said = freight(*command, write_spec(SIGNALS, SCORED)).stderr
        assert ("neither a run nor the audit can check" in said, "implausibly well" in said) == (True, implausible)


def test_after_a_scorer_has_changed_the_saved_signals_stand_and_later_periods_are_scored_anew(monkeypatch):
    write_prices(walk(100))
    write_news(dates := pd.bdate_range("2020-01-01", periods=110))
    run = run_spec({"scorer": "lexicon", "aggregators": "csi", "forecaster": "ar"})
    write_prices(walk(110))
    unchanged = run.forecast(dates[109], dry_run=True)
    score = Lexicon.score
    monkeypatch.setattr(Lexicon, "revision", lambda _: "new rules")
    monkeypatch.setattr(Lexicon, "score", lambda *arguments: -score(*arguments))
    at_the_fit, later = (run.forecast(dates[row]) for row in (99, 109))
    pd.testing.assert_frame_equal(at_the_fit.next, run.next)
    assert (later.alarms, later.entry) == ([], "Added to the ledger.")
    assert not later.next.equals(unchanged.next)
    assert any("To refit on the new scores, run: freight run spec.yaml" in notice for notice in later.notices)


@pytest.mark.parametrize(
    ("average", "rule", "whole"), [("weekly", "W-FRI", slice(1, -1)), ("monthly", "ME", slice(-1))]
)
def test_an_average_is_of_whole_periods(average, rule, whole):
    prices = pd.Series(walk(1201), write_prices(walk(1201)))  # from a Wednesday, 1 January, to a Wednesday
    series = run_spec({"forecaster": "naive"}, {"target": {"path": "prices.csv", "average": average}}).series
    means = prices.resample(rule).mean()[whole]
    assert list(series["date"]) == list(means.index)
    np.testing.assert_allclose(series["target"], means)
    write_prices(walk(1201) * np.where(np.arange(1201) == 500, 10, 1))
    with pytest.raises(InputError, match="slipped decimal"):
        run_spec(None, {"target": {"path": "prices.csv", "average": average}})


@pytest.mark.parametrize(("days_kept", "is_hole"), [(0, True), (1, True), (10, True), (18, False)])
def test_a_month_that_lacks_many_of_its_days_has_no_mean_and_is_a_hole(days_kept, is_hole):
    prices = pd.Series(walk(1201), write_prices(walk(1201)).rename("date"), name="value")
    prices.drop(prices["2024-04"].index[days_kept:]).to_csv("prices.csv")
    data = {"target": {"path": "prices.csv", "average": "monthly"}}
    run = run_spec({"forecaster": "naive"}, data, backtest={"horizon": 1, "start": "2024-01-01"})
    assert list(run.forecasts["date"].dt.month.unique()) == ([2, 3, 6, 7] if is_hole else [2, 3, 4, 5, 6, 7])


@pytest.mark.parametrize(
    ("old", "said"), [("2020-01-10", "cannot test the news"), ("2007-01-10", "had been collected")]
)
def test_one_collected_headline_does_not_hide_that_the_older_ones_miss_the_backtest(old, said):
    write_prices(walk(200))
    Path("news.csv").write_text(f"published,first_seen,text,score\n{old},,Old,1\n2025-01-01,2025-01-01,New,1\n")
    assert any(said in notice for notice in run_spec({"aggregators": "csi"}, SCORED).notices)


def test_weekly_means_give_no_monthly_average_since_their_weeks_straddle_the_months():
    write_prices(walk(1201))
    data = {"target": {"path": "prices.csv", "average": "weekly"}}
    run = run_spec({"forecaster": "naive"}, data, backtest={"horizon": 10})
    assert run.averages.empty
    with pytest.raises(InputError, match="Ask about a date"):
        run.chance("M+1", above=100)
    with pytest.raises(InputError, match="Remove `average`"):
        run_spec(None, data, backtest={"contracts": ["M+1"]})


def test_a_gap_that_a_delay_makes_is_pointed_out_unless_it_is_a_placebos(notices):
    write_news(write_prices(walk()))
    model, gap = {"scorer": "lexicon", "aggregators": "csi", "forecaster": "ar"}, "Periods outside the news"
    spec = write_spec(model, ablation={"placebo": 60})
    ablate(spec)
    audit(spec, origins=2)
    assert gap not in " ".join(notices)
    delayed = run_spec(model, {"news": {"path": "news.csv", "delay": 60}})
    assert f"{gap} count as having none: with its 60-day delay" in " ".join(delayed.notices)
