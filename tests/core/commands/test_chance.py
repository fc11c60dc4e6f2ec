import datetime as dt
import json
import shutil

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
        ("March", {"above": 1}, "no period"),
        ("M+1", {}, "Give a level"),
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
            "average": False,
            "above": PRICES[303],
            "below": None,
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


def test_a_level_that_is_the_quote_has_its_date():
    write_curve(write_prices(PRICES[:300])[:299], lambda row, _: PRICES[row])
    run_spec(
        {"forecaster": "naive"}, {"target": {"path": "prices.csv", "curve": "curve.csv"}}, backtest={"horizon": 26}
    )
    ask = ["chance", "out", "--of", "M+1", "--above"]
    assert "The quote is from 2021-02-22." in CliRunner().invoke(app, [*ask, "quote"]).stdout
    assert json.loads(CliRunner().invoke(app, [*ask, "quote", "--json"]).stdout)["quoted"] == "2021-02-22"
    assert "quote" not in CliRunner().invoke(app, [*ask, "latest"]).stdout
