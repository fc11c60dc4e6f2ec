import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

import pandas as pd
import pytest
from markets import BDI_SYSTEM, ROOT, waited, walk, write_market, write_news, write_prices, write_spec
from strangers import Chatty, Slow, Talkative

from freight import ablate, run
from freight.core import InputError
from freight.core.contract.errors import PluginError
from freight.core.contract.events import EventLog, listening
from freight.core.engine.jobs import Job, started_workers

DASK = Path(sys.executable).with_name("dask")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two workers on 127.0.0.1, in a folder that holds neither the data nor the cache."""
    from distributed import Client

    home = tmp_path_factory.mktemp("cluster")
    path = os.pathsep.join(filter(None, [str(ROOT / "tests"), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": path, "FREIGHT_CACHE": str(home / "cache")}
    local = [
        "--scheduler-file",
        home / "address.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    commands = [["scheduler", "--port", "0"], *[["worker", "--no-nanny", "--nthreads", "1"]] * 2]
    processes = [
        subprocess.Popen([DASK, *command, *local], cwd=home, env=environment, stderr=subprocess.DEVNULL)
        for command in commands
    ]
    try:
        with Client(scheduler_file=str(home / "address.json"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, {process.pid: process for process in processes[1:]}
    finally:
        for process in processes:
            process.kill()
            process.wait()


def table_of(spec, **options):
    shutil.rmtree("cache", ignore_errors=True)
    ablate(spec, Path("out"), **options)
    return Path("out/ablation.csv").read_text()


@pytest.mark.slow
def test_one_job_two_jobs_and_dask_give_the_same_table(cluster):
    write_news(write_prices(walk()))
    spec = write_spec(BDI_SYSTEM, ablation={"seeds": [0, 1], "variants": {"direct": {"model.fusion": "direct"}}})
    assert table_of(spec) == table_of(spec, jobs=2) == table_of(spec, scheduler=cluster[0])


def files_of(spec, **options):
    """Of a run, but for the report's PDFs and for the seconds that run.json counts."""
    for folder in ("cache", "out"):
        shutil.rmtree(folder, ignore_errors=True)
    run(spec, Path("out"), **options)
    files = {str(path): path.read_bytes() for path in Path("out").rglob("*.*") if path.suffix != ".pdf"}
    record = json.loads(files["out/run.json"])
    assert record["timings"]["fit"] > 0
    return files | {"out/run.json": record | {"timings": None}}


@pytest.mark.slow
def test_one_job_two_jobs_and_dask_give_the_same_run_of_a_tuned_desk_with_an_index_and_contracts(cluster):
    targets = {name: write_market(name, 160, seed) for seed, name in enumerate("ab")}
    write_prices(sum(pd.read_csv(f"{name}.csv")["value"] for name in "ab") / 2, "index.csv", start="2015-01-01")
    targets["index"] = {"path": "index.csv", "tracks": {"a": 0.5, "b": 0.5}}
    keys = {"backtest": {"horizon": 3, "contracts": "M+0"}, "tuning": {"grid": {"model.forecaster.lags": [1, 2]}}}
    spec = write_spec({"forecaster": "ar"}, {"target": None, "targets": targets}, **keys)
    alone = files_of(spec)
    assert {"out/contracts.csv", "out/tuning.csv", "out/model/model.safetensors"} <= set(alone)
    assert alone == files_of(spec, jobs=2) == files_of(spec, scheduler=cluster[0])


@pytest.mark.slow
def test_a_networks_fits_give_the_same_run_side_by_side(cluster):
    write_news(write_prices(walk()))
    spec = write_spec(BDI_SYSTEM, backtest={"horizon": 3, "refit": 15})
    assert files_of(spec) == files_of(spec, scheduler=cluster[0])


@pytest.mark.parametrize("names", ["a", "abc"], ids=["one target", "several"])
def test_workers_give_the_notices_and_the_first_error_of_one_job(cluster, offer, names):
    offer("talkative", Talkative)
    offer("chatty", Chatty)
    for seed, name in enumerate(names):
        write_prices(walk(100, seed), f"{name}.csv", start="2020-01-01" if name == "a" else "2020-06-01")
    model = {"decomposer": {"use": "chatty", "window": 8}}
    model["forecaster"] = {"use": "talkative", "fails_from": "2020-04-28" if names == "a" else "2020-06-01"}
    targets = {name: f"{name}.csv" for name in names}
    spec = write_spec(model, {"target": None, "targets": targets}, backtest={"horizon": 3, "refit": 5})

    def heard(**options):
        with listening(log := EventLog()), pytest.raises(PluginError, match="too late") as error:
            run(spec, **options)
        return log.notices, str(error.value)

    assert sum(task.startswith("Fitting") for task in heard()[0]) > 2
    assert heard() == heard(scheduler=cluster[0])


@pytest.mark.parametrize(("slow", "cores", "elsewhere"), [(False, 2, False), (True, 1, False), (True, 2, True)])
def test_by_default_only_slow_fits_on_several_cores_start_processes(
    freight, offer, monkeypatch, slow, cores, elsewhere
):
    monkeypatch.setattr("freight.core.engine.default_jobs.cpu_count", lambda: cores)
    offer("talkative", Talkative)
    write_prices(walk(100))
    assert freight("run", write_spec({"forecaster": {"use": "talkative", "slow": slow}})).exit_code == 0
    processes = {int(path.stem) for path in Path().glob("*.pid")}
    assert os.getpid() in processes
    assert (len(processes) > 1) == elsewhere


@pytest.mark.parametrize(("limit", "elsewhere"), [(108, True), (109, False)])
def test_by_default_a_desk_with_many_forecasts_starts_processes(freight, offer, monkeypatch, limit, elsewhere):
    """Two targets have 18 origins of 3 steps each."""
    monkeypatch.setattr("freight.core.engine.default_jobs.cpu_count", lambda: 2)
    monkeypatch.setattr("freight.core.engine.default_jobs.MANY_FORECASTS", limit)
    offer("talkative", Talkative)
    write_prices(walk(100))
    data = {"target": None, "targets": {"one": "prices.csv", "two": "prices.csv"}}
    assert freight("run", write_spec({"forecaster": "talkative"}, data)).exit_code == 0
    assert (len(list(Path().glob("*.pid"))) > 1) == elsewhere


def test_a_command_that_joins_in_does_the_first_of_every_three_jobs_and_keeps_their_order():
    with started_workers(3, joins_in=True) as workers:
        done = list(workers.in_order((place, Job(os.getpid)) for place in range(8)))
    assert [place for place, _ in done] == list(range(8))
    assert [place for place, process in done if process == os.getpid()] == [0, 3, 6]


def test_a_library_that_only_a_fit_imports_is_held_to_one_thread_too():
    script = """
from threadpoolctl import threadpool_info
from freight.core.engine.jobs import Job
from freight.core.spec.keys import Model
from freight.plugins.forecasters.naive import Naive

class Optimising(Naive):
    imports_to_fit = ("scipy.optimize",)

def threads():
    import scipy.optimize
    return {library["num_threads"] for library in threadpool_info()}

assert Job(threads, Model.model_construct(forecaster=Optimising()))() == {1}
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"OPENBLAS_NUM_THREADS": "2"}, check=True)


def test_a_plugins_traceback_comes_back_from_a_worker(offer):
    offer("talkative", Talkative)
    write_prices(walk(100))
    with pytest.raises(PluginError, match="too late") as caught:
        run(write_spec({"forecaster": {"use": "talkative", "fails_from": "2020-01-01"}}), "out", jobs=2)
    assert 'raise ValueError("too late")' in caught.value.__notes__[0]


@pytest.mark.skipif(os.name != "posix", reason="only there can a worker see that its parent has gone")
def test_a_busy_worker_ends_when_its_command_is_killed():
    script = """
import time
from freight.core.engine.jobs import Job, started_workers

def busy():
    print("busy", flush=True)
    time.sleep(40)

with started_workers(2) as workers:
    list(workers.in_order([(0, Job(busy))]))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as command:
        assert command.stdout.readline() == b"busy\n"
        command.kill()
        command.communicate(timeout=30)  # The pipe closes only when the workers have ended too.


def test_ctrl_c_is_left_to_the_command_and_a_worker_without_memory_gets_advice():
    def interrupted():
        signal.raise_signal(signal.SIGINT)
        return "went on"

    def greedy():
        raise MemoryError

    with started_workers(2) as workers:
        assert list(workers.in_order([(0, Job(interrupted))])) == [(0, "went on")]
        with pytest.raises(PluginError, match=r"MemoryError.*--jobs 1"):
            list(workers.in_order([(0, Job(greedy))]))


def test_a_local_worker_that_dies_ends_the_run_with_an_error_and_no_folder(offer):
    offer("talkative", Talkative)
    write_prices(walk(100))
    with pytest.raises(PluginError, match=r"A worker was lost.*--jobs 1"):
        run(write_spec({"forecaster": {"use": "talkative", "fails_from": "2020-01-01", "exits": True}}), "out", jobs=2)
    assert not Path("out").exists()


@pytest.mark.parametrize("lacking", ["scheduler", "worker"])
def test_a_part_of_the_cluster_that_lacks_a_plugin_is_named(cluster, offer, monkeypatch, tmp_path, lacking):
    from distributed import Client

    module = f"not_on_the_{lacking}"
    Path(f"{module}.py").write_text("from strangers import Spy\n\nclass Mine(Spy): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    offer("mine", importlib.import_module(module).Mine)
    if lacking == "worker":
        with Client(cluster[0]) as client:
            client.run_on_scheduler(lambda folder: sys.path.append(folder), str(tmp_path))
    write_prices(walk())
    with pytest.raises(InputError, match=rf"Dask {lacking} at tcp://127.0.0.1:\d+ cannot .* named '{module}'"):
        table_of(write_spec({"forecaster": "mine"}), scheduler=cluster[0])


# The tests from here on use up the cluster's workers, one each.


@pytest.mark.slow
def test_killing_a_dask_worker_at_work_loses_no_result(cluster, offer, tmp_path):
    address, processes = cluster
    offer("slow", Slow)
    write_prices(walk())
    spec = write_spec(
        {"forecaster": {"use": "slow", "folder": str(tmp_path)}},
        ablation={"grid": {"model.forecaster.shift": [1, 2, 3, 4]}},
    )
    with ThreadPoolExecutor(1) as pool:
        survived = pool.submit(copy_context().run, table_of, spec, scheduler=address)
        processes[int(waited(lambda: next(tmp_path.glob("*.pid"), None)).stem)].kill()
        assert survived.result(timeout=120) == table_of(spec)


def test_a_cluster_that_loses_its_last_worker_or_has_none_gives_an_error(cluster, offer, monkeypatch, tmp_path):
    address, processes = cluster
    monkeypatch.setattr("freight.core.engine.cluster.WAIT_FOR_WORKER", 0.2)
    offer("slow", Slow)
    write_prices(walk())
    spec = write_spec({"forecaster": {"use": "slow", "folder": str(tmp_path)}})
    with ThreadPoolExecutor(1) as pool:
        stranded = pool.submit(copy_context().run, table_of, spec, scheduler=address)
        waited(lambda: next(tmp_path.glob("*.pid"), None))
        for worker in processes.values():
            worker.kill()
        with pytest.raises(PluginError, match=r"lost its last worker.*Finished jobs are kept"):
            stranded.result(timeout=120)
    with pytest.raises(InputError, match="has no worker"):
        table_of(spec, scheduler=address)
