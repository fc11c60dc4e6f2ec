import json
from pathlib import Path

import holidays
import pandas as pd
import pytest
from markets import walk, write_news, write_prices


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
    assert freight("init", real_data / "exports/investing_en_us_bdi.csv").exit_code == 0
    assert freight("run", "spec.yaml").exit_code == 0
    assert "Forecast from 2024-06-14" in Path("runs/investing_en_us_bdi/report.html").read_text()
