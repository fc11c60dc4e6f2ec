import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import run_spec, walk, write_prices
from strangers import Spy

from freight.core import Decomposer, Forecaster, InputError
from freight.core.contract.registry import entries, find, stage_of
from freight.core.contract.stages import KINDS
from freight.plugins.forecasters.naive import Naive


def install(name, files, entry=None):
    """Lays a package out as pip would."""
    info = {
        f"{name}-1.dist-info/METADATA": f"Name: {name}\nVersion: 1\n",
        f"{name}-1.dist-info/entry_points.txt": f"[freight]\n{name} = {entry or name}\n",
    }
    for path, text in {**files, **info}.items():
        Path("site", path).parent.mkdir(parents=True, exist_ok=True)
        Path("site", path).write_text(text)


def test_packages_are_listed_without_being_imported_and_a_broken_one_is_named():
    manifest = "forecaster: {%s: {class: 'x:Y', summary: Hello.}}"
    install("lazy", {"lazy/__init__.py": "raise SystemExit(9)", "lazy/registry.yaml": manifest % "mine"})
    install("broken", {"broken/__init__.py": "", "broken/registry.yaml": "forecaster: ["})
    hook = "from freight.core import *\n@hookimpl\ndef freight_plugins(): return [Entry('fusion', 'coded', '', '', '')]"
    install("coded", {"coded.py": hook})
    command = [Path(sys.executable).with_name("freight"), "plugins", "list", "--json"]
    listed = subprocess.run(
        command, env={**os.environ, "PYTHONPATH": "site"}, capture_output=True, text=True, check=True
    )
    assert {"mine", "coded", "vmd"} <= {entry["name"] for entry in json.loads(listed.stdout)}
    assert '"broken" is broken' in listed.stderr


def test_two_plugins_of_one_name_are_an_error_that_names_both(offer):
    offer("twin", Spy)
    offer("twin", Naive)
    with pytest.raises(InputError, match=r"strangers:Spy from tests.*Naive from tests"):
        entries()


def test_an_installed_plugin_takes_the_place_of_a_built_in_of_its_name_and_kind(offer, notices):
    offer("arima", Spy)
    offer("vmd", Spy)
    assert [find(Forecaster, "arima"), find(Forecaster, "vmd"), find(Decomposer, "vmd").kind] == [
        Spy,
        Spy,
        "decomposer",
    ]
    assert notices == [
        'The forecaster "arima" from tests takes the place of the built-in one, which is now "built-in-arima".'
    ]
    assert stage_of("vmd") is Forecaster


class Up(Forecaster):
    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] + 50)


def test_the_naive_baseline_repeats_the_last_value_whoever_has_its_name(offer):
    offer("naive", Up)
    offer("ar", Up)
    prices = pd.Series(walk(), write_prices(walk()))
    rows = run_spec({"forecaster": "naive"}, name="mine").forecasts
    lifts = (rows["forecast"] - prices[rows["origin"]].to_numpy()).groupby(rows["model"]).mean()
    assert lifts[["mine", "naive"]].to_list() == pytest.approx([50, 0])
    assert abs(lifts["built-in-ar"]) < 5


def test_a_saved_model_is_not_handed_to_a_namesake(offer):
    write_prices(walk())
    run = run_spec({"forecaster": "naive"}, name="mine")
    offer("naive", Up)
    with pytest.raises(InputError, match=r'"naive" from freight-forecast.*from tests'):
        run.forecast()


@pytest.mark.parametrize("entry", entries(), ids=lambda entry: entry.name)
def test_every_built_in_loads_as_its_kind(entry):
    assert find(KINDS[entry.kind], entry.name).kind == entry.kind
