import importlib
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

import pytest
from markets import BDI_SYSTEM, ROOT, walk, write_news, write_prices, write_spec
from strangers import Slow

from freight import ablate
from freight.core import InputError
from freight.core.contract.errors import PluginError

DASK = Path(sys.executable).with_name("dask")


def waited(find):
    for _ in range(1200):
        if found := find():
            return found
        time.sleep(0.1)
    raise TimeoutError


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


def test_one_job_two_jobs_and_dask_give_the_same_table(cluster):
    write_news(write_prices(walk()))
    spec = write_spec(BDI_SYSTEM, ablation={"seeds": [0, 1], "variants": {"direct": {"model.fusion": "direct"}}})
    assert table_of(spec) == table_of(spec, jobs=2) == table_of(spec, scheduler=cluster[0])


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


def test_killing_a_dask_worker_at_work_loses_no_result(cluster, offer, tmp_path):
    address, workers = cluster
    offer("slow", Slow)
    write_prices(walk())
    spec = write_spec(
        {"forecaster": {"use": "slow", "folder": str(tmp_path)}},
        ablation={"grid": {"model.forecaster.shift": [1, 2, 3, 4]}},
    )
    with ThreadPoolExecutor(1) as pool:
        survived = pool.submit(copy_context().run, table_of, spec, scheduler=address)
        workers[int(waited(lambda: next(tmp_path.glob("*.pid"), None)).stem)].kill()
        assert survived.result(timeout=120) == table_of(spec)


def test_a_cluster_that_loses_its_last_worker_or_has_none_gives_an_error(cluster, offer, monkeypatch, tmp_path):
    address, workers = cluster
    monkeypatch.setattr("freight.core.engine.cluster.WAIT_FOR_WORKER", 0.2)
    offer("slow", Slow)
    write_prices(walk())
    spec = write_spec({"forecaster": {"use": "slow", "folder": str(tmp_path)}})
    with ThreadPoolExecutor(1) as pool:
        stranded = pool.submit(copy_context().run, table_of, spec, scheduler=address)
        waited(lambda: next(tmp_path.glob("*.pid"), None))
        for worker in workers.values():
            worker.kill()
        with pytest.raises(PluginError, match=r"lost its last worker.*Finished jobs are kept"):
            stranded.result(timeout=120)
    with pytest.raises(InputError, match="has no worker"):
        table_of(spec, scheduler=address)
