"""Packages are installed by pip, like any stranger's, into a folder that only the commands here can see."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from markets import BLANK_CHARTS, ROOT, call, walk, write_prices

from freight.core.contract.stages import KINDS


def install(*folders):
    command = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        "site",
    ]
    subprocess.run([*command, *(f"./{folder}" for folder in folders)], check=True, capture_output=True)


def python(*arguments):
    return call(sys.executable, *arguments, PYTHONPATH=os.pathsep.join([str(Path("site").resolve()), *sys.path]))


def commands(*lines):
    """In one process, to load the libraries once, and with blank charts."""
    calls = "".join(f"assert not app({line.split()}, standalone_mode=False)\n" for line in lines)
    return python("-c", f"{BLANK_CHARTS}from freight.cli.app import app\n{calls}")


def test_for_each_kind_new_install_check_and_run_work_with_no_edit(freight):
    names = [f"my-{kind}" for kind in KINDS]
    for name, kind in zip(names, KINDS, strict=True):
        assert freight("plugins", "new", name, "--kind", kind).exit_code == 0
        assert len(Path(name, f"freight_my_{kind}", "__init__.py").read_text().splitlines()) <= 20
    install(*names)
    said = commands(
        *(line for name in names for line in (f"plugins check {name}", f"run {name}/spec.yaml", f"plugins show {name}"))
    )
    assert "Of the drift that is carried on." in said
    assert sorted(path.parent.name for path in Path("runs").glob("*/next.csv")) == sorted(names)
    assert "9 passed" in python("-m", "pytest", "-q", *names)


def test_new_overwrites_nothing(freight):
    Path("mine").mkdir()
    assert [freight("plugins", "new", name, "--kind", "scorer").exit_code for name in ("mine", "vmd", "../up")] == [
        2
    ] * 3


@pytest.mark.slow
def test_the_example_package_gives_an_eemd_gru():
    shutil.copytree(ROOT / "examples/freight-eemd", "eemd")
    install("eemd")
    assert "2 passed" in python("-m", "pytest", "-q", "eemd")
    write_prices(walk(120), frequency="MS")
    quick = "--set data.target=../prices.csv --set model.decomposer.trials=1 --set model.forecaster.epochs=1"
    commands(f"run eemd/eemd-gru.yaml {quick}")
    assert len(pd.read_csv("runs/eemd-gru/components.csv")) == 4
