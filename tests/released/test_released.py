"""What users stored with a release, and what they wrote from its manual, goes on working."""

import datetime as dt
import json
import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import call, write_news, write_prices
from strangers import Spy
from tiny import labelled

import freight
from freight.core import api

pytestmark = pytest.mark.charts("svg")

HERE = Path(__file__).parent
RUNS = sorted(path.parent.relative_to(HERE).as_posix() for path in HERE.glob("format-*/*/expected.json"))


def stored(case):
    """A copy of the case, with the forecasts that its own release made from it."""
    shutil.copytree(HERE / case, case)
    return freight.load(f"{case}/run"), json.loads(Path(case, "expected.json").read_text())


def needs_its_scikit_learn():
    if not version("scikit-learn").startswith("1.9."):
        pytest.skip("an estimator opens only in the release of scikit-learn that fitted it")


@pytest.mark.parametrize("case", RUNS)
def test_a_run_folder_opens_whole(case):
    run, _ = stored(case)
    assert run.verdict == json.loads((run.folder / "run.json").read_text())["verdict"]
    assert run.report.html == (run.folder / "report.html").read_text("utf-8")
    for path in run.folder.glob("*.csv"):
        if path.stem not in ("ledger", "calibration", "crps", "latest_components"):
            written, table = pd.read_csv(path), getattr(run, path.stem)
            assert list(table) == list(written)
            numbers = written.select_dtypes("float")
            np.testing.assert_allclose(table[numbers.columns], numbers)


@pytest.mark.parametrize("case", ["auto", "network", "wmvfts", "short-window"])
def test_a_format_1_model_gives_the_same_points_and_keeps_its_ledger(case):
    run, expected = stored(f"format-1/{case}")
    ledger = run.folder / "ledger.csv"
    before = ledger.read_bytes()
    for day, points in expected.items():
        today = run.forecast(day)
        assert today.alarms == []
        np.testing.assert_allclose(today.next["forecast"], points, rtol=1e-6 if case == "network" else 1e-9)
    assert ledger.read_bytes().startswith(before)
    assert list(pd.read_csv(ledger)["origin"].unique()) == ["2023-03-27", "2023-03-29", "2023-03-31", "2023-04-07"]
    assert len(today.scored) == 9


@pytest.mark.parametrize("case", ["desk", "quarters", "ensemble", "per-component", "sklearn"])
def test_a_format_2_model_gives_the_same_points_and_keeps_its_ledger(case):
    if case == "sklearn":
        needs_its_scikit_learn()
    run, expected = stored(f"format-2/{case}")
    assert run.chance("D+1", above="latest", series="large" if case == "desk" else None) == expected["chance"]
    ledger = run.folder / "ledger.csv"
    before = ledger.read_bytes()
    # That release weighed a quarter's days alike, and not its months. Its path jumped at the end of the horizon.
    tolerances = {"next": 1e-3 if case == "quarters" else 1e-9, "averages": 2e-3}
    for day, tables in expected["forecasts"].items():
        today = run.forecast(day)
        assert today.alarms == []
        for name, points in tables.items():
            np.testing.assert_allclose(getattr(today, name).get("forecast", []), points, rtol=tolerances[name])
    assert ledger.read_bytes().startswith(before)
    assert list(pd.read_csv(ledger)["origin"].unique()) == ["2023-03-27", "2023-03-29", "2023-03-31", "2023-04-28"]
    assert len(today.scored) == (27 if case == "desk" else 9)


def test_a_format_2_note_that_was_marked_as_outdated_is_not_marked_twice():
    run, _ = stored("format-2/quarters")
    note = run.folder / "live/latest/note.txt"
    text = note.read_text("utf-8")
    note.write_text(f"NOT UPDATED: an earlier trouble.\n{text}", "utf-8")
    with pytest.raises(freight.InputError):
        api.forecast(run.folder, dt.date(2023, 3, 31), {"data.nothing": 1})
    warning, _, rest = note.read_text("utf-8").partition("\n")
    assert (warning[:22], rest) == ("NOT UPDATED: this note", text)


@pytest.mark.parametrize("folder", ["ablation", "comparison"])
def test_a_format_2_study_is_made_again_in_its_folder_with_the_same_errors(folder):
    shutil.copytree(HERE / "format-2/studies", ".", dirs_exist_ok=True)
    before = pd.read_csv(f"{folder}/{folder}.csv")
    if folder == "ablation":
        freight.ablate("spec.yaml", folder)
    else:
        freight.compare("run", "broker.csv", out=folder)
    after = pd.read_csv(f"{folder}/{folder}.csv")
    assert set(before) <= set(after)
    np.testing.assert_allclose(after[["rmse", "mae", "u"]], before[["rmse", "mae", "u"]], rtol=1e-9)


@pytest.mark.parametrize(
    ("folder", "entry_points"),
    [
        ("documented", "documented = freight_documented\nlistener = listener"),
        ("documented-2", "documented = freight_documented_2"),
    ],
    ids=["0.1.0", "0.2.0"],
)
def test_plugins_and_a_script_from_a_released_manual_work(folder, entry_points):
    start = pd.bdate_range(end=pd.Timestamp.now("UTC").date(), periods=300)[0]
    write_news(write_prices(1000 + 2 * np.arange(300.0), start=start))
    labelled()
    # The package is laid out as pip would install it.
    Path("site/documented-1.dist-info").mkdir(parents=True)
    Path("site/documented-1.dist-info/METADATA").write_text("Name: documented\nVersion: 1\n")
    Path("site/documented-1.dist-info/entry_points.txt").write_text(f"[freight]\n{entry_points}\n")
    path = os.pathsep.join(filter(None, [str(Path("site").resolve()), os.environ.get("PYTHONPATH")]))
    assert "All as documented." in call(sys.executable, HERE / folder / "script.py", PYTHONPATH=path)


def test_a_released_model_is_not_handed_to_a_namesake_of_its_plugin(offer):
    needs_its_scikit_learn()
    run, _ = stored("format-2/sklearn")
    offer("sklearn", Spy)
    with pytest.raises(freight.InputError, match='"sklearn" from freight-forecast'):
        run.forecast()


def test_a_model_that_a_weekly_covariate_leaked_into_asks_for_a_new_run_or_its_key():
    run, expected = stored("format-1/weekly-covariate")
    with pytest.raises(freight.InputError, match=r"run the spec again.*--set data.covariates.weekly.stamped=end"):
        run.forecast("2023-03-31")
    today = api.forecast(run.folder, dt.date(2023, 3, 31), {"data.covariates.weekly.stamped": "end"})
    np.testing.assert_allclose(today.next["forecast"], expected["2023-03-31"], rtol=1e-9)


def test_a_model_whose_encoding_was_guessed_names_the_key_to_set():
    run, expected = stored("format-1/guessed-encoding")
    with pytest.raises(freight.InputError, match=r"gb18030.*--set data.news.encoding="):
        run.forecast("2023-03-31")
    today = api.forecast(run.folder, dt.date(2023, 3, 31), {"data.news.encoding": "gb18030"})
    np.testing.assert_allclose(today.next["forecast"], expected["2023-03-31"], rtol=1e-9)
