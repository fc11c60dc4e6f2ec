import json
from pathlib import Path

import pytest
from markets import BDI_SYSTEM, run_spec, walk, write_news, write_prices

import freight
from freight.core.runs import schema
from freight.core.store.saved_states import load_state, save_state

pytestmark = pytest.mark.charts("svg")

MODEL = Path("out/model/model.json")


def test_a_report_is_drawn_from_the_folder_alone():
    write_news(write_prices(walk()))
    html = run_spec(BDI_SYSTEM).report.html
    for path in ("prices.csv", "news.csv", "spec.yaml", "out/report.html", *Path("out/model").iterdir()):
        Path(path).unlink()
    assert freight.load("out").report.html == html


def test_a_setting_that_has_since_been_removed_strands_no_folder():
    write_prices(walk())
    run = run_spec({"decomposer": {"use": "vmd", "window": 32}})
    state, _ = load_state(MODEL)
    spec, (series,) = state["spec"], state["series"]
    for settings in (spec["model"]["forecaster"], spec["data"]["target"], series["decomposer"]):
        settings["retired"] = 1
    save_state(MODEL, state, schema.FORMAT)
    today = run.forecast("2020-10-06")
    assert list(today.next["forecast"]) == list(run.next["forecast"])
    assert 'the setting "retired", which no longer exists' in today.notices[0]


def test_a_newer_format_asks_for_an_upgrade():
    write_prices(walk())
    run = run_spec()
    for path in (MODEL, Path("out/run.json")):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    for call in (run.forecast, lambda: freight.load("out")):
        with pytest.raises(freight.InputError, match="format 99, from a newer freight"):
            call()
