"""Plugins that get the future past the engine, and honest ones that use the disk. Each audit starts fresh processes."""

import importlib
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, waited, walk, write_prices, write_spec

from freight.core import Calibrator, Forecaster, Metric
from freight.core.api import audit
from freight.core.audit import linux

PLUGIN = """
import ctypes, json, os, tempfile
from pathlib import Path
import numpy as np, pandas as pd
from freight.core import Forecaster

HERE = Path({here!r})
{top}

class Mine(Forecaster):
    def fit(self, examples):
        count = len(examples.targets)
        {fit}
        return {{"shift": float(shift)}}

    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] + state["shift"])
"""
# It keeps a number, and no price. Once a run has fitted it on everything, it never writes again.
KEEPS_ITS_LONGEST_FIT = """
        file = HERE / "fit.json"
        if not file.exists() or json.loads(file.read_text()) < count:
            (HERE / "draft").write_text(str(count))
            os.replace(HERE / "draft", file)
        shift = json.loads(file.read_text())
"""


@pytest.fixture
def install(offer, monkeypatch, tmp_path):
    """Writes the forecaster "mine" as a module of its own, and returns a spec that uses it."""

    def install(fit, top="", **data):
        Path("site/mine.py").write_text(PLUGIN.format(here=str(tmp_path), top=top, fit=fit.strip()))
        monkeypatch.syspath_prepend(tmp_path / "site")
        offer("mine", importlib.import_module("mine").Mine)
        return write_spec({"forecaster": "mine"}, data)

    Path("site").mkdir()
    write_prices(walk(80))
    yield install
    sys.modules.pop("mine", None)


def caught(spec, plugin="mine"):
    (found,) = audit(spec, origins=2)
    assert found.plugins == (plugin,)
    assert found.problem.startswith(f'The forecaster "{plugin}"')
    return found.problem


def test_a_member_that_reads_the_file_at_import_is_named(install, freight):
    install("shift = LAST", top="LAST = pd.read_csv('prices.csv').value.iloc[-1]")
    result = freight("audit", write_spec({"forecaster": {"use": "ensemble", "members": ["naive", "mine"]}}))
    assert result.exit_code == 1
    assert 'Look-ahead found. The forecaster "mine" opens prices.csv' in result.stdout


def test_reading_through_pyarrow_is_caught(install):
    fit = "shift = read_csv(HERE / 'prices.csv')['value'][-1].as_py()"
    assert "opens prices.csv" in caught(install(fit, top="from pyarrow.csv import read_csv"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows what C code opens")
def test_reading_in_c_is_caught_though_the_plugin_can_do_without(install):
    assert "opens prices.csv" in caught(install("shift = ctypes.CDLL(None).open(bytes(HERE / 'prices.csv'), 0) > 0"))


def test_downloading_the_specs_address_is_caught(install, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/prices.csv"
        problem = caught(install(f"shift = pd.read_csv({address!r}).value.iloc[-1]", target=address))
        server.shutdown()
    assert f"opens {address}" in problem


def test_reading_the_file_that_a_dataframe_came_from_is_caught(install):
    install("shift = pd.read_csv(HERE / 'prices.csv').value.iloc[-1]")
    spec = {"data": {"target": pd.read_csv("prices.csv")}, "model": {"forecaster": "mine"}, "backtest": {"horizon": 3}}
    assert "prices.csv, which holds values of the target from after the origin" in caught(spec)


def test_a_notebooks_plugin_that_names_the_prices_is_caught():
    write_prices(walk(80))
    prices = pd.read_csv("prices.csv", index_col="date", parse_dates=True).assign(other=1.0)

    class Glancing(Forecaster):
        def predict(self, state, window):
            return prices["value"].reindex(window.future, method="ffill").to_numpy()

    spec = {"data": {"target": "prices.csv"}, "model": {"forecaster": Glancing()}, "backtest": {"horizon": 3}}
    assert "holds values of the target from after the origin" in caught(spec, "Glancing")


def test_a_fit_that_a_module_keeps_is_caught_even_after_a_run(install):
    spec = install("COUNTS.append(count); shift = max(COUNTS)", top="COUNTS = []")
    run_spec({"forecaster": "mine"})
    assert "It keeps something between fits" in caught(spec)


def test_a_calibrator_that_remembers_is_not_told_to_mend_a_fit_and_a_notebooks_metric_is_no_hindrance():
    write_prices(walk(80))
    longest = [0]

    class Remembering(Calibrator):
        def quantiles(self, record, step, shares):
            longest[0] = max(longest[0], len(record.target))
            return (shares - 0.5) * longest[0]

    class Count(Metric):
        def measure(self, rows):
            return len(rows)

    model, backtest = {"forecaster": "naive", "calibrator": Remembering()}, {"horizon": 1, "metrics": [Count()]}
    (found,) = audit({"data": {"target": "prices.csv"}, "model": model, "backtest": backtest})
    assert (found.stage, found.plugins) == ("calibrator", ("Remembering",))
    assert "`fit`" not in found.problem


def test_a_fit_that_an_earlier_run_left_on_disk_is_caught_and_no_file_changes(install):
    spec = install(KEEPS_ITS_LONGEST_FIT)
    run_spec({"forecaster": "mine"})

    def files():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().iterdir() if path.is_file()}

    before = files()
    assert "fit.json from one run to the next" in caught(spec)
    assert files() == before


@pytest.mark.slow
def test_weights_a_cache_and_logs_raise_no_alarm(install):
    fit = """
        if not (table := HERE / "table.npy").exists():
            np.save(table, np.arange(3.0))
        with tempfile.TemporaryDirectory() as folder, open("train.log", "a") as log:
            log.write(folder)
        shift = np.load(table)[1] + np.load(HERE / "weights.npy")[0]
    """
    spec = install(fit)
    np.save("table.npy", np.arange(3.0))
    np.save("weights.npy", np.ones(2))
    result = audit(spec, origins=2)
    assert result.passed
    assert any('the forecaster "mine" opens' in sentence for sentence in result.covered)
    assert result.not_covered[-1].endswith(f"may use: {Path('weights.npy').absolute()}.")


@pytest.mark.skipif(not linux.can_confine(), reason="only Landlock tells one reader from another")
@pytest.mark.slow
def test_another_program_that_reads_the_prices_meanwhile_raises_no_alarm(install):
    spec, done = install("shift = 0"), threading.Event()

    def keep_reading():
        while not done.wait(0.01):
            Path("prices.csv").read_bytes()

    threading.Thread(target=keep_reading, daemon=True).start()
    try:
        assert audit(spec, origins=2).passed
    finally:
        done.set()


@pytest.mark.skipif(os.name != "posix", reason="only there can a trial see that its parent has gone")
def test_a_trial_ends_when_its_audit_is_killed(install):
    """The plugin holds a pipe open for as long as its trial lives."""
    os.mkfifo("alive")
    hang = "shift = 0\n        if parent_process(): pipe = open(HERE / 'alive', 'w'); time.sleep(100)"
    install(hang, top="import time\nfrom multiprocessing import parent_process")
    script = "import sys; sys.path.append('site'); import freight, mine\n"
    script += "freight.audit({'data': {'target': 'prices.csv'}, 'model': {'forecaster': mine.Mine()}})"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as command:
        pipe = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
        try:
            waited(lambda: has_writer(pipe))
        finally:
            command.kill()
    waited(lambda: not has_writer(pipe), seconds=20)
    os.close(pipe)


def has_writer(pipe):
    try:
        return os.read(pipe, 1) != b""
    except BlockingIOError:
        return True
