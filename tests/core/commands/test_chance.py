import datetime as dt
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from markets import ROOT, made_once, run_spec, walk, write_curve, write_prices
from typer.testing import CliRunner

import freight
from freight.cli.app import app

PRICES = walk(320)


def naive(periods=300):
    write_prices(PRICES[:periods])  # 300 end on Tuesday 23 February 2021.
    return run_spec({"forecaster": "naive"}, backtest={"horizon": 26})


usual_run = made_once(naive)


def test_chances_agree_with_the_bounds():
    run = naive()
    step, march = run.next.iloc[4], run.averages.iloc[1]
    for day in (step["date"], dt.date(2021, 3, 2), "2021-03-02", "d+7"):
        assert run.chance(day, above=step["upper_80"]) == 0.1
    assert run.chance("D+7", above="Latest") == (run.paths.iloc[4] > run.series["target"].iloc[-1]).mean()
    assert run.chance("D+7", above="1,000") == 0
    assert run.chance("D+7", below=step["lower_95"]) == 0.025
    assert run.chance("2021-03", march["lower_80"], march["upper_80"]) == 0.8


@pytest.mark.parametrize(
    ("of", "levels", "message"),
    [
        ("2021-04", {"above": 1}, "2021-04 is out of reach.*ends on 2021-03-31.*Add M\\+2 to backtest.contracts"),
        ("2021Q3", {"above": 1}, r"2021-Q3 is out of reach.*Q\+2"),
        ("2021-04-01", {"above": 1}, "out of reach.*backtest.horizon"),
        ("2021-01", {"above": 1}, "2021-01 has settled"),
        ("2021-02-23", {"above": 1}, "not in a coming period"),
        ("2021-02-27", {"above": 1}, "2021-02-26 or 2021-03-01"),
        ("March", {"above": 1}, "no period. It has no year. Write it like March 21"),
        ("Mar-Jul 21", {}, "Write a strip by its ends"),
        ("Q1", {}, r"no year.*Q\+1"),
        ("FEFZ6", {}, "one digit"),
        ("Mar 5 2021", {}, "Write a date like"),
        ("M+0-M+1", {}, "give the second contract as `minus`"),
        ("Q1-21/Q2-21", {}, "Write a strip by its ends"),
        ("M+1..", {}, "no period"),
        ("M+1..M+0", {}, "2021-03..2021-02 runs backwards"),
        ("Jan..Mar 21", {}, "2021-01 has settled"),
        ("2020-12..2021-03", {}, "2020-12 has settled"),
        ("M+1..M+6", {}, r"2021-03..2021-08 is out of reach.*Add M\+6"),
        ("2021-03-01..2021-03-05", {}, "ends of a strip are contracts"),
        ("M+1", {"minus": "Mar-21"}, "Both legs of the spread are 2021-03"),
        ("M+1", {"minus": "M+0", "above": "latest"}, "no last value"),
        ("M+1", {"above": "quote"}, "no quote for 2021-03"),
        ("M+1", {"above": "98,5"}, "no level"),
        ("M+1", {"above": float("nan")}, "no level"),
        ("M+1", {"above": 2, "below": 1}, "No value is both"),
    ],
)
def test_a_question_without_an_answer_is_refused_with_its_cause(of, levels, message):
    usual_run()
    with pytest.raises(freight.InputError, match=message):
        freight.load("out").chance(of, **levels)


def test_a_date_stands_for_the_period_that_holds_it():
    write_prices(walk(100), start="2010-01-01", frequency="MS")  # They end with April 2018.
    run = run_spec({"forecaster": "naive"})
    assert {run.chance(of, below=run.next["lower_80"][1]) for of in ("2018-06-17", "2018-06", "M+2")} == {0.1}


def test_the_command_answers_from_the_latest_forecast_of_the_folders_own_model():
    def asked():
        result = CliRunner().invoke(app, ["chance", "out", "--of", "D+7", "--above", "latest", "--json"])
        return json.loads(result.stdout)

    run = naive()
    write_prices(PRICES)
    today = run.forecast("2021-03-01")
    assert today.chance("2021-03-08", above=today.next["upper_95"][4]) == 0.025
    assert asked() == pytest.approx(
        {
            "chance": (today.paths.iloc[4] > PRICES[303]).mean(),
            "series": "target",
            "origin": "2021-03-01",
            "period": "2021-03-08",
            "minus": None,
            "average": False,
            "above": PRICES[303],
            "below": None,
            **today.next.iloc[4][["forecast", "lower_80", "upper_80", "lower_95", "upper_95"]],
            **dict.fromkeys(["quote", "quoted", "gap", "implied"]),
            "untested": False,
        }
    )
    naive(299)
    assert asked()["origin"] == "2021-02-22"


def test_a_format_1_folder_answers_after_its_next_forecast():
    shutil.copytree(ROOT / "tests/released/format-1/auto", "old")
    run = freight.load("old/run")
    with pytest.raises(freight.InputError, match="freight forecast"):
        run.chance("D+3", above=0)
    step = run.forecast("2023-03-31").next.iloc[0]
    assert run.chance(step["date"], above=step["upper_80"]) == 0.1


def test_a_quote_that_is_older_than_the_forecast_has_its_date_and_no_gap():
    write_curve(write_prices(PRICES[:300])[:299], lambda row, _: PRICES[row])
    run_spec(
        {"forecaster": "naive"}, {"target": {"path": "prices.csv", "curve": "curve.csv"}}, backtest={"horizon": 26}
    )
    ask = ["chance", "out", "--of", "M+1", "--above"]
    assert "but from 2021-02-22" in CliRunner().invoke(app, [*ask, "quote"]).stdout
    answer = json.loads(CliRunner().invoke(app, [*ask, "quote", "--json"]).stdout)
    assert (answer["quoted"], answer["gap"]) == ("2021-02-22", None)
    assert answer["above"] == answer["quote"] == pytest.approx(PRICES[298])
    assert freight.load("out").chance("M+0..M+1")["implied"] is None


def test_format_2_paths_answer_with_their_mean_for_the_forecast():
    shutil.copytree(ROOT / "tests/released/format-2/desk", "old")
    run = freight.load("old/run")
    with pytest.warns(UserWarning, match="their mean stands in"):
        answer = run.chance("M+1", minus="M+0", series="large")
    march, april = pd.read_csv("old/run/live/latest/averages.csv").query("series == 'large'").to_dict("records")
    assert answer["quote"] == april["quote"] - march["quote"]
    assert answer["forecast"] == pytest.approx(april["forecast"] - march["forecast"], abs=0.002 * april["forecast"])


# The quarters disagree with their months, to show which were used. May's quote is a week old.
QUOTES = {"Mar-21": 90, "Apr-21": 93, "May-21": 80, "Jun-21": 99, "Q2 21": 97, "Q3 21": 103}
QUOTES |= {"Jul-21": 101, "Aug-21": 102, "Sep-21": 109}


@made_once
def quoted_run():
    dates = write_prices(PRICES[:300])
    rows = [(day, *quote) for day in dates[-20:] for quote in QUOTES.items() if quote[0] != "May-21" or day < dates[-4]]
    pd.DataFrame(rows, columns=["date", "contract", "price"]).to_csv("curve.csv", index=False)
    backtest = {"horizon": 3, "contracts": ["m+1", "+1Q", "Q + 2"], "levels": [50, 90]}
    backtest["start"] = "2020-07-01"  # Q+1 then settles once, in December, and Q+2 never.
    run_spec({"forecaster": "ar"}, {"target": {"path": "prices.csv", "curve": "curve.csv"}}, backtest=backtest)


def test_without_a_level_a_contract_has_its_row_of_the_averages():
    quoted_run()
    run = freight.load("out")
    assert run.averages["tenor"].tolist() == ["M+1", "Q+1", "Q+2"]
    numbers = ["forecast", "lower_50", "upper_50", "lower_90", "upper_90", "quote", "gap"]
    for row in run.averages.to_dict("records"):
        answer = run.chance(row["tenor"])
        assert answer[numbers].tolist() == pytest.approx([row[name] for name in numbers], rel=1e-12)
        assert (answer["period"], answer["untested"]) == (row["contract"], row["tenor"] == "Q+2")
        assert "chance" not in answer


def test_a_strip_is_the_mean_of_its_months_and_a_spread_their_difference_on_each_path():
    quoted_run()
    run = freight.load("out")
    months = run.paths.groupby(run.paths.index.month).mean()
    strip, spread = months.loc[3:8].mean(), months.loc[4:6].mean() - months.loc[7:9].mean()
    assert run.chance("M+1..M+6", above=PRICES[299]) == (strip > PRICES[299]).mean()
    assert run.chance("M+1..M+6")["upper_90"] == pytest.approx(np.sort(strip)[949:951].mean())
    assert run.chance("Q2-21", above="quote", minus="Q3-21") == (spread > 97 - 103).mean()
    assert run.chance("Q3-21", below=0, minus="D+1") == (months.loc[7:9].mean() < run.paths.iloc[0]).mean()
    assert run.chance("Q2..Q3")["forecast"] == pytest.approx(run.averages["forecast"][1:].mean(), rel=1e-12)


@pytest.mark.parametrize(
    ("of", "quote", "is_current"),
    [
        ("Jun-21", 99, True),  # No tenor of the spec names it.
        ("Jul-21..Sep-21", (101 + 102 + 109) / 3, True),
        ("Q2 21..Q3 21", (97 + 103) / 2, True),
        ("M+1..M+6", (90 + 3 * 97 + 101 + 102) / 6, True),  # The quarter is newer than one of its months.
        ("Mar..May", (90 + 93 + 80) / 3, False),
        ("M+0..M+1", None, False),
        ("Q+0", None, False),
        ("2021-03-15", None, False),
    ],
)
def test_a_period_is_quoted_by_the_contracts_that_cover_it_exactly(of, quote, is_current):
    quoted_run()
    answer = freight.load("out").chance(of)
    assert answer["quote"] == pytest.approx(quote)
    assert (answer["gap"] is not None) == is_current


def test_brokers_spellings_name_the_same_period():
    quoted_run()
    run = freight.load("out")
    spellings = {
        "2021-03": ["Mar-21", "Mar 21", "MAR21", "march 2021", "m+1", "+1MON", "2021M3"],
        "2021-Q2": ["Q2 21", "Q2-21", "2Q21", "2021Q2", "q+1", "+1Q"],
        "2021-03..2021-Q2": ["M+1..Q+1", "Mar 21 .. 2Q21", "mar..q2", "Mar..Q2 21", "Mar 21..Q2"],
    }
    for period, typed in spellings.items():
        assert {run.chance(text)["period"] for text in typed} == {period}
    for year in ("Cal 22", "Cal+1", "+1CAL", "Y+1", 2022):
        with pytest.raises(freight.InputError, match="2022 is out of reach"):
            run.chance(year)


def test_the_printed_answer_has_the_chance_the_range_the_quote_and_any_doubt():
    quoted_run()
    answer = freight.load("out").chance("Q+1", minus="Q+2")
    ask = ["chance", "out", "--of", "Q+1", "--minus", "Q+2", "--above", "quote"]
    chance, forecast, quote, doubt = CliRunner().invoke(app, ask).stdout.splitlines()
    assert chance.startswith("The chance that 2021-Q2 minus 2021-Q3 is above the quote is ")
    assert f"90%: {answer['lower_90']:.2f} to {answer['upper_90']:.2f}" in forecast
    slight = abs(answer["gap"]) < (answer["upper_90"] - answer["lower_90"]) / 10
    assert quote.startswith(f"The quote is -6.00, so the gap is {answer['forecast'] + 6:+.2f}.")
    assert ("too little to call" in quote) == slight
    assert "untested" in doubt
    assert "There is no quote" in CliRunner().invoke(app, ["chance", "out", "--of", "M+0..M+1"]).stdout


def test_a_strip_that_ends_inside_a_quoted_quarter_has_what_the_quotes_imply():
    dates = write_prices(np.append(PRICES[:299], 100))
    rows = [(dates[-1], contract, 100) for contract in ("Mar-21", "Q2 21")]
    pd.DataFrame(rows, columns=["date", "contract", "price"]).to_csv("curve.csv", index=False)
    data = {"target": {"path": "prices.csv", "curve": "curve.csv", "accept": [dates[-1].date()]}}
    run = run_spec({"forecaster": "naive"}, data, backtest={"horizon": 3, "contracts": ["Q+2"]})
    assert run.chance("Mar..May")[["quote", "implied"]].tolist() == [None, pytest.approx(100)]
    assert run.chance("Mar..Jul")["implied"] is None  # Nothing is quoted so far out.
    assert "Their path implies 100" in CliRunner().invoke(app, ["chance", "out", "--of", "Mar..May"]).stdout
