"""What users stored with a release, and what they wrote from its manual, goes on working."""

import datetime as dt
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import call, write_news, write_prices
from tiny import labelled

import freight
from freight.core import api

pytestmark = pytest.mark.charts("svg")

HERE = Path(__file__).parent
CASES = sorted(path.name for path in (HERE / "format-1").iterdir())


def stored(case):
    """A copy of the case, with the forecasts that its own release made from it."""
    shutil.copytree(HERE / "format-1" / case, case)
    return freight.load(f"{case}/run"), json.loads(Path(case, "expected.json").read_text())


@pytest.mark.parametrize("case", CASES)
def test_a_format_1_folder_opens_whole(case):
    run, _ = stored(case)
    assert run.verdict == json.loads((run.folder / "run.json").read_text())["verdict"]
    assert run.report.html == (run.folder / "report.html").read_text("utf-8")
    for path in run.folder.glob("*.csv"):
        if path.name != "ledger.csv":
            written, table = pd.read_csv(path), getattr(run, path.stem)
            assert list(table) == list(written)
            numbers = written.select_dtypes("float")
            np.testing.assert_allclose(table[numbers.columns], numbers)


@pytest.mark.parametrize("case", ["auto", "network", "wmvfts", "short-window"])
def test_a_format_1_model_gives_the_same_points_and_keeps_its_ledger(case):
    run, expected = stored(case)
    ledger = run.folder / "ledger.csv"
    before = ledger.read_bytes()
    for day, points in expected.items():
        today = run.forecast(day)
        assert today.alarms == []
        np.testing.assert_allclose(today.next["forecast"], points, rtol=1e-6 if case == "network" else 1e-9)
    assert ledger.read_bytes().startswith(before)
    assert list(pd.read_csv(ledger)["origin"].unique()) == ["2023-03-27", "2023-03-29", "2023-03-31", "2023-04-07"]
    assert len(today.scored) == 9


def test_plugins_and_a_script_from_the_released_manual_work():
    start = pd.bdate_range(end=pd.Timestamp.now("UTC").date(), periods=300)[0]
    write_news(write_prices(1000 + 2 * np.arange(300.0), start=start))
    labelled()
    # The package is laid out as pip would install it.
    Path("site/documented-1.dist-info").mkdir(parents=True)
    Path("site/documented-1.dist-info/METADATA").write_text("Name: documented\nVersion: 1\n")
    Path("site/documented-1.dist-info/entry_points.txt").write_text(
        "[freight]\ndocumented = freight_documented\nlistener = listener\n"
    )
    path = os.pathsep.join(filter(None, [str(Path("site").resolve()), os.environ.get("PYTHONPATH")]))
    assert "All as documented." in call(sys.executable, HERE / "documented/script.py", PYTHONPATH=path)


def test_a_model_that_a_weekly_covariate_leaked_into_asks_for_a_new_run_or_its_key():
    run, expected = stored("weekly-covariate")
    with pytest.raises(freight.InputError, match=r"run the spec again.*--set data.covariates.weekly.stamped=end"):
        run.forecast("2023-03-31")
    today = api.forecast(run.folder, dt.date(2023, 3, 31), {"data.covariates.weekly.stamped": "end"})
    np.testing.assert_allclose(today.next["forecast"], expected["2023-03-31"], rtol=1e-9)


def test_a_model_whose_encoding_was_guessed_names_the_key_to_set():
    run, expected = stored("guessed-encoding")
    with pytest.raises(freight.InputError, match=r"gb18030.*--set data.news.encoding="):
        run.forecast("2023-03-31")
    today = api.forecast(run.folder, dt.date(2023, 3, 31), {"data.news.encoding": "gb18030"})
    np.testing.assert_allclose(today.next["forecast"], expected["2023-03-31"], rtol=1e-9)
