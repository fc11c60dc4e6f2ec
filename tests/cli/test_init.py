import json
from pathlib import Path

import holidays
import pandas as pd
import pytest
from markets import walk, write_curve, write_news, write_prices
from ruamel.yaml import YAML


@pytest.fixture
def init(freight):
    """Calls `freight init`, and returns the spec that it wrote."""

    def written(*arguments):
        Path("spec.yaml").unlink(missing_ok=True)
        result = freight("init", *arguments)
        assert result.exit_code == 0, result.output
        return YAML(typ="safe").load(Path("spec.yaml"))

    return written


def write_ships(*names, periods=90):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        dates = write_prices(walk(periods), name)
    return dates


def write_curves(dates, *names):
    for name in names:
        write_curve(dates, lambda row, month: 100 + row / 100 + month.month / 10, name)


def write_long_table(*names):
    dates = pd.bdate_range("2020-01-01", periods=90)
    pd.concat(pd.DataFrame({"date": dates, "route": name, "value": walk(90)}) for name in names).to_csv(
        "routes.csv", index=False
    )
    return dates


def test_inspect_says_how_a_file_is_read(freight):
    Path("bdi.csv").write_text("Day;Bid;Ask\n04.03.2024;2,5;3\n01.03.2024;1,5;2\n")
    refused = freight("inspect", "bdi.csv")
    assert refused.exit_code == 2
    assert '"Bid", "Ask"' in refused.stderr
    facts = json.loads(
        freight("inspect", "bdi.csv", "--value", "bid", "--set", "date_format=%d.%m.%Y", "--json").stdout
    )
    assert {
        "rows": 2,
        "first_date": "2024-03-01",
        "first_value": 1.5,
        "last_date": "2024-03-04",
        "last_value": 2.5,
    }.items() <= facts.items()


@pytest.mark.parametrize("frequency", ["B", "W", "MS"])
def test_the_spec_that_init_writes_runs_as_it_is_though_the_news_begins_late(freight, frequency):
    write_news(write_prices(walk(), "my: #prices.csv", frequency=frequency)[170:])
    Path("specs").mkdir()
    assert freight("init", "my: #prices.csv", "news.csv", "--out", "specs/a.yaml").exit_code == 0
    assert "freight schema" in Path("specs/a.yaml").read_text()
    assert freight("run", "specs/a.yaml").exit_code == 0
    assert "csi" in pd.read_csv("runs/my-prices/series.csv")


def test_init_names_the_calendar_that_the_dates_follow_and_overwrites_nothing(freight):
    days = pd.bdate_range("2022-01-01", "2023-12-31", freq="C", holidays=holidays.NYSE(years=[2022, 2023]))
    pd.DataFrame({"date": days, "value": walk(len(days))}).to_csv("wti.csv", index=False)
    freight("init", "wti.csv")
    assert 'calendar: "NYSE"' in Path("spec.yaml").read_text()
    assert freight("init", "wti.csv").exit_code == 2


def test_a_vendors_export_gives_a_report_in_two_commands(freight, real_data):
    assert freight("init", real_data / "exports/investing_en_us_bdi.csv", "--set", "start=2023-01-01").exit_code == 0
    assert freight("run", "spec.yaml").exit_code == 0
    assert "Forecast from 2024-06-14" in Path("runs/investing_en_us_bdi/report.html").read_text()


def test_files_of_several_frequencies_with_news_and_a_curve_give_a_spec_that_runs(freight, init):
    dates = write_prices(walk(120), "cape_rate.csv", start="2020-01-01")
    write_prices(walk(80), "box_rate.csv", start="2018-12-07", frequency="W-FRI")
    write_news(pd.bdate_range("2018-12-01", dates[-1]))
    write_curves(dates, "ffa_cape.csv")
    spec = init("cape_rate.csv", "box_rate.csv", "news.csv", "--curve", "ffa_cape.csv", "--set", "cape.unit=$/day")
    assert spec["data"] == {
        "targets": {
            "cape": {"path": "cape_rate.csv", "curve": {"path": "ffa_cape.csv"}, "unit": "$/day"},
            "box": {"path": "box_rate.csv"},
        },
        "news": {"path": "news.csv"},
    }
    assert "horizon" not in spec["backtest"]
    result = freight("run", "spec.yaml")
    assert result.exit_code == 0, result.output
    assert set(pd.read_csv("runs/cape-box/metrics.csv")["series"]) == {"cape", "box"}


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["baltic_cape_rate.csv", "baltic_pmx_rate.csv"], ["cape", "pmx"]),
        (["east/spot.csv", "west/spot.csv"], ["east", "west"]),
        (["bdi_2023.csv", "bdi_2024.csv"], ["bdi_2023", "bdi_2024"]),
        (["curve.csv", "c5.v2.csv", "2024.csv", "null.csv"], ["curve_prices", "c5_v2", "2024_prices", "null"]),
        (["a-b.csv", "a b.csv", "好望角.csv", "किराया.csv"], ["a_b", "a_b_2", "好望角", "किराया"]),
    ],
)
def test_each_file_gets_a_short_name_of_its_own(init, files, names):
    write_ships(*files)
    assert list(init(*files)["data"]["targets"]) == names


def test_columns_name_their_targets_and_their_specs(init):
    pd.DataFrame(
        {"date": pd.bdate_range("2020-01-01", periods=90), "Cape (C5TC)": walk(90), "P5.TC": walk(90, 1)}
    ).to_csv("spot.csv", index=False)
    assert [init("spot.csv", "--value", column)["name"] for column in ("Cape (C5TC)", "P5.TC")] == [
        "spot-Cape-C5TC",
        "spot-P5-TC",
    ]
    assert init("spot.csv", "--value", "Cape (C5TC)", "--value", "P5.TC")["data"]["targets"] == {
        "C5TC": {"path": "spot.csv", "value": "Cape (C5TC)"},
        "P5_TC": {"path": "spot.csv", "value": "P5.TC"},
    }
    Path("spot.csv").rename(long := "x" * 70 + ".csv")
    assert init(long, "--value", "Cape (C5TC)")["name"] != init(long, "--value", "P5.TC")["name"]


def test_a_long_table_stays_one_entry_unless_a_series_needs_its_own(init):
    write_curves(write_long_table("C5", "C3"), "c3.csv")
    assert init("routes.csv", "--set", "series=route")["data"] == {"target": {"path": "routes.csv", "series": "route"}}
    assert init("routes.csv", "--series", "route", "--curve", "c3.csv")["data"]["targets"] == {
        "C5": {"path": "routes.csv", "where": {"route": "C5"}},
        "C3": {"path": "routes.csv", "where": {"route": "C3"}, "curve": {"path": "c3.csv"}},
    }
    write_long_table("C5", "origin")
    assert list(init("routes.csv", "--series", "route")["data"]["targets"]) == ["C5", "origin_prices"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["one.csv", "two.csv"], ["one.csv", "two.csv"]),
        (["ffa_pmx.csv", "ffa_cape.csv"], ["ffa_cape.csv", "ffa_pmx.csv"]),
        (["pmx=ffa_cape.csv"], [None, "ffa_cape.csv"]),
    ],
)
def test_a_curve_goes_to_the_target_that_is_named_or_else_in_order(init, given, expected):
    write_curves(write_ships("cape.csv", "pmx.csv"), *(option.split("=")[-1] for option in given))
    spec = init("cape.csv", "pmx.csv", *(f"--curve={option}" for option in given), "--set", "curve.value=price")
    curves = [target.get("curve") for target in spec["data"]["targets"].values()]
    assert curves == [path and {"path": path, "value": "price"} for path in expected]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("cape.csv pmx.csv --curve ffa.csv", "Write --curve NAME=ffa.csv, where NAME is one of: cape, pmx."),
        ("cape.csv pmx.csv --curve smx=ffa.csv", 'there is no target "smx"'),
        ("cape.csv --curve ffa.csv --curve ffa.csv", "a target has only one curve"),
        ("cape.csv --set curve.value=price", "Give its file with --curve"),
        ("cape.csv --set news.timezone=Asia/Tokyo", "Give its file with --news"),
        ("cape.csv ffa.csv", "ffa.csv holds forward quotes, not a price series. Give it with --curve."),
        ("ffa.csv cape.csv", "ffa.csv holds forward quotes"),
        ("news.csv cape.csv", "news.csv holds news"),
        ("cape.csv cape.csv", "cape.csv is given twice"),
        ("cape.csv broken.csv", "broken.csv:3: 2020-01-01 has the value 2 here"),
        ("cape.csv stories.csv", "stories.csv: which column holds the text?"),
    ],
)
def test_a_mistake_in_the_files_is_told_by_its_cause(freight, arguments, said):
    dates = write_ships("cape.csv", "pmx.csv")
    write_curves(dates, "ffa.csv")
    write_news(dates)
    Path("broken.csv").write_text("date,value\n2020-01-01,1\n2020-01-01,2\n")
    Path("stories.csv").write_text("date,story\n2020-01-01,Rates rise in the Pacific\n2020-01-02,Rates fall again\n")
    result = freight("init", *arguments.split())
    assert result.exit_code == 2
    assert said in result.stderr
    assert not Path("spec.yaml").exists()


def test_news_is_known_by_a_glob_a_key_an_option_or_its_scores_which_no_scorer_replaces(init):
    dates = write_ships("cape.csv")
    write_news(dates)
    for column in ("score", "mood"):
        pd.DataFrame({"date": dates, column: [0.5, -0.5] * 45}).to_csv(f"{column}.csv", index=False)
    assert init("cape.csv", "new*.csv")["data"]["news"] == {"path": "new*.csv"}
    assert init("cape.csv", "--news", "news.csv")["model"]["scorer"] == "lexicon"
    assert init("cape.csv", "score.csv")["data"]["news"] == {"path": "score.csv", "score": "score"}
    spec = init("cape.csv", "mood.csv", "--set", "news.score=mood")
    assert spec["data"]["news"] == {"path": "mood.csv", "score": "mood"}
    assert "scorer" not in spec["model"]


def test_the_contracts_are_those_that_some_target_can_carry(init):
    write_prices(walk(200), "daily.csv")
    write_prices(walk(80), "quarterly.csv", frequency="QS")
    assert init("quarterly.csv")["backtest"]["contracts"] == ["Q+1", "Q+2"]
    assert init("quarterly.csv", "daily.csv")["backtest"]["contracts"] == ["Q+1", "Q+2"]


def test_no_address_with_a_key_is_written_out_for_any_target_or_curve(freight, monkeypatch):
    write_curves(write_ships("cape.csv", "pmx.csv"), "ffa.csv")
    monkeypatch.setattr("freight.core.sources.download.download", lambda location, _: Path(location.name).read_bytes())
    cape, pmx, curve = (f"http://127.0.0.1/{name}.csv?key=hunter2" for name in ("cape", "pmx", "ffa"))
    said = freight("init", cape, pmx, "--curve", f"pmx={curve}").output
    text = Path("spec.yaml").read_text()
    assert "hunter2" not in said + text
    assert all(f"${{{name}}}" in text for name in ("PRICES_URL_1", "PRICES_URL_2", "CURVE_URL"))


@pytest.mark.parametrize(("text", "switched_on"), [("Capesize rates rise", True), ("Tankers rise", False)])
def test_a_known_market_gets_keywords_which_count_if_enough_headlines_have_one(init, text, switched_on):
    pd.DataFrame({"date": write_prices(walk(220), "C5TC.csv"), "text": text}).to_csv("news.csv", index=False)
    assert ("include" in init("C5TC.csv", "news.csv")["data"]["target"]) == switched_on
    assert any('include: ["capesize"' in path.read_text("utf-8") for path in Path().glob("*.yaml"))


def test_each_sheet_of_a_workbook_gives_a_spec_of_its_own(init):
    with pd.ExcelWriter("ships.xlsx") as book:
        for sheet, periods in {"Capesize": 90, "Panamax": 95}.items():
            prices = pd.DataFrame({"date": pd.bdate_range("2020-01-01", periods=periods), "value": walk(periods)})
            prices.to_excel(book, sheet_name=sheet, index=False)
    names = [init("ships.xlsx", "--sheet", sheet)["name"] for sheet in ("Capesize", "Panamax")]
    assert names == ["ships-Capesize", "ships-Panamax"]
    assert "95 daily values" in Path("spec.yaml").read_text()


def test_inspect_and_init_read_yaml_in_a_setting(freight, init):
    dates = pd.bdate_range("2024-01-01", periods=120).strftime("%d/%m/%Y")
    routes = [pd.DataFrame({"date": dates, "route": name, "2024": walk(120, seed)}) for seed, name in enumerate("AB")]
    pd.concat(routes).to_csv("long.csv", index=False)
    settings = ["--set=where={route: B}", "--set=value=2024", "--set=date_format=%d/%m/%Y", "--set=accept=[2024-02-01]"]
    assert f"{walk(120, 1)[-1]:.6f}"[:-1] in freight("inspect", "long.csv", *settings).stdout
    target = init("long.csv", *settings)["data"]["target"]
    assert (target["where"], target["value"], target["accept"]) == ({"route": "B"}, "2024", ["2024-02-01"])
