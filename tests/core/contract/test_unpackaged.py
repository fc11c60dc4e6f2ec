"""Plugins that are defined as a notebook defines them: in a namespace that no other process can import."""

import importlib
import threading
from pathlib import Path

import numpy as np
import pytest
from markets import forecasts_of, walk, write_news, write_prices

import freight
from freight.core import Forecaster
from freight.core.contract import registry
from freight.core.store.cache import fingerprint
from freight.plugins.forecasters.ensemble import Ensemble

CELL = """
import numpy as np
from freight.core import Aggregator, Forecaster

def helper():
    return STEP

class Shifted(Forecaster):
    times: float = 1

    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] + self.times * helper())

class Mood(Aggregator):
    needs_scores = False

    def aggregate(self, news):
        return helper()
"""


@pytest.fixture
def notebook():
    write_prices(walk())
    before, variables = dict(registry.unpackaged), {"__name__": "__main__", "STEP": 1}
    registry.unpackaged.clear()
    exec(CELL, variables)  # noqa: S102
    yield variables
    registry.unpackaged.clear()
    registry.unpackaged.update(before)


def spec_of(forecaster, **keys):
    return {"data": {"target": "prices.csv"}, "model": {"forecaster": forecaster}, "backtest": {"horizon": 2}, **keys}


def shifts(spec, **options):
    means = freight.ablate(spec, **options).forecasts.groupby("model")["forecast"].mean()
    return (means.drop(["naive", "ar"]) - means["naive"]).round(9).to_dict()


def test_a_run_forecasts_on_with_the_class_that_made_it_and_no_other_process_pretends_to(notebook):
    result = freight.run(spec_of(notebook["Shifted"](times=2)))
    assert np.allclose(forecasts_of(result) - forecasts_of(result, "naive"), 2)
    assert any("only this Python process" in notice for notice in result.notices)
    exec(CELL.replace("+ self.times", "- self.times"), notebook)  # noqa: S102
    assert np.allclose(freight.run(spec_of(notebook["Shifted"]()), "other").next["forecast"], walk()[-1] - 1)
    assert np.allclose(result.forecast("2020-10-06", dry_run=True).next["forecast"], walk()[-1] + 2)
    registry.unpackaged.clear()
    with pytest.raises(freight.InputError, match=r'"Shifted", which is not installed.*notebook.*freight plugins new'):
        freight.load(result.folder).forecast("2020-10-06")


def test_objects_serve_in_variants_grids_and_ensembles_and_in_other_processes(notebook):
    shifted = notebook["Shifted"]
    variants = {
        "setting": {"model.forecaster.times": 3},
        "written": {"model.forecaster": {"use": "ensemble", "members": [shifted(times=8), "naive"]}},
        "built": {"model.forecaster": Ensemble(members=(shifted(times=10), "naive"))},
    }
    ablation = {"variants": variants, "grid": {"model.forecaster": [shifted(times=6)]}}
    assert shifts(spec_of(shifted, ablation=ablation), jobs=2) == {
        "base": 1,
        "setting": 3,
        "written": 4,
        "built": 5,
        'model.forecaster={"use": "Shifted", "times": 6.0}': 6,
    }


def test_no_result_outlives_a_variable_that_a_member_reads(notebook):
    spec = spec_of({"use": "ensemble", "members": [notebook["Shifted"](), "naive"]})
    assert shifts(spec) == {"base": 0.5}
    notebook["STEP"] = 4
    assert shifts(spec) == {"base": 2}


def test_a_signal_keeps_its_name_and_not_its_values_when_its_class_is_defined_again(notebook):
    write_news(write_prices(walk()))
    for step in (1, 2):
        exec(f"{CELL}\nSTEP = {step}", notebook)  # noqa: S102
        changes = {"data.news": "news.csv", "model.aggregators": [notebook["Mood"]()]}
        assert set(freight.run(spec_of("ar"), changes=changes).series["Mood"]) == {step}


def test_a_plugin_that_cannot_travel_says_so(notebook):
    notebook["STEP"] = threading.Lock()
    with pytest.raises(freight.InputError, match=r'"Shifted" cannot be sent to another process.*lock'):
        freight.ablate(spec_of(notebook["Shifted"]()), jobs=2)


def test_what_a_saved_run_would_lose_is_refused(notebook):
    class Holding(Forecaster):
        thing: object = None
        _hidden: int = 0

        def predict(self, state, window): ...

    changed = Holding()
    changed._hidden = 1
    for plugin, reason in (
        (Holding(thing=object()), "cannot be written in a spec"),
        (changed, "_hidden would be lost"),
    ):
        with pytest.raises(freight.InputError, match=reason):
            freight.run(spec_of(plugin))


def test_a_module_that_is_edited_and_reloaded_meets_no_stale_result(monkeypatch):
    Path("reloaded.py").write_text(CELL)
    monkeypatch.syspath_prepend(".")
    module = importlib.import_module("reloaded")
    before = fingerprint(module.Shifted())
    assert fingerprint(module.Shifted()) == before
    Path("reloaded.py").write_text(f"{CELL}\nSTEP = 2")
    assert fingerprint(importlib.reload(module).Shifted()) != before
