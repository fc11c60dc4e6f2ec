import json
import os
import platform
import sys
from importlib import metadata
from pathlib import Path

import pytest
import torch
from markets import run_spec, walk, write_prices, write_spec
from networks import Linear
from threadpoolctl import threadpool_limits

import freight
from freight.core import Entry, hookimpl
from freight.core.contract.events import listening
from freight.core.runs import provenance


def record(folder="out"):
    return json.loads(Path(folder, "run.json").read_text())


def test_a_run_records_its_machine_and_the_threads_in_force_but_no_host():
    write_prices(walk())
    with threadpool_limits(3):
        run_spec({"forecaster": "ar"})
    machine, threads = record()["machine"], record()["threads"]
    assert machine["system"].startswith(platform.system().replace("Darwin", "macOS"))
    assert 1 <= machine["cores"] <= os.cpu_count()
    assert machine["gpu"] is None
    assert {count for name, count in threads.items() if name in ("openblas", "openmp")} == {3}
    assert platform.node() not in machine.values()
    if sys.platform == "linux":
        kilobytes = int(Path("/proc/meminfo").read_text().split()[1])
        assert machine["memory_gb"] == pytest.approx(kilobytes * 1024 / 10**9, abs=0.1)


@pytest.fixture
def stranger(tmp_path, monkeypatch):
    """An installed package that offers the forecaster `theirs`, and needs pytest, and ruff for its developers."""
    (info := tmp_path / "site/their_package-1.5.dist-info").mkdir(parents=True)
    needs = ["pytest>=1", "not-installed", "ruff; extra == 'dev'"]
    lines = ["Name: their-package", "Version: 1.5", *(f"Requires-Dist: {line}" for line in needs)]
    (info / "METADATA").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(info.parent)

    class Provider:
        @hookimpl
        def freight_plugins(self):
            return [Entry("forecaster", "theirs", "freight.plugins.forecasters.naive:Naive", "", "their-package")]

    with listening(Provider()):
        yield


def test_what_a_plugin_needs_is_recorded_only_if_it_is_used_be_it_as_a_member_in_a_variant(stranger):
    write_prices(walk())
    variants = {"mixed": {"model.forecaster": {"use": "ensemble", "members": ["ar", "theirs"]}}}
    spec = write_spec({"forecaster": "ar"}, ablation={"variants": variants})
    freight.run(spec, Path("out"))
    freight.ablate(spec, Path("arms"))
    alone, with_theirs = record()["versions"], record("arms")["versions"]
    assert with_theirs == alone | {"their-package": "1.5", "pytest": metadata.version("pytest")}
    assert "pytest" not in alone


@pytest.mark.parametrize(("name", "named"), [("ar", False), ("own", True), ("transformer", True)])
def test_a_gpu_is_named_only_if_a_plugin_takes_it(monkeypatch, offer, name, named):
    """The GPU is only pretended."""
    offer("own", Linear)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Pretended")
    monkeypatch.setattr(torch.backends.cudnn, "version", lambda: 9)
    assert (provenance.machine([{"use": name}]).gpu or "").startswith("Pretended") == named


def test_a_networks_own_threads_are_recorded_beside_torchs():
    counts = provenance.threads([{"use": "dual-gated", "threads": 5}])
    assert (counts["dual-gated"], counts["torch"]) == (5, torch.get_num_threads())
