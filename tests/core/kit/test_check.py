import re
from typing import ClassVar

import numpy as np
import pytest
from networks import Linear
from strangers import Careless, Centring
from tiny import QUICK, tiny_models

from freight.core import Forecaster, InputError, Metric, Prediction, Regrouper
from freight.core.contract.registry import entries
from freight.core.kit.check import check_plugin


@pytest.mark.parametrize("name", [entry.name for entry in entries()])
@pytest.mark.sampled(every=2)
def test_every_built_in_passes(name):
    tiny_models()
    check_plugin(name, **QUICK.get(name, {}))


def test_a_network_alone_makes_a_plugin_that_passes(offer):
    offer("linear", Linear)
    check_plugin("linear", epochs=1)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("write", "unchanged inputs: it changes its input"),
        ("write through a buffer", "unchanged inputs: it changes its input"),
        ("pop", "unchanged inputs: it changes its input"),
        ("shape", "shapes and finite values: it returned the shape (4,) instead of (3,)"),
        ("global seed", "no global random state: it seeds or draws"),
        ("memory", "no memory between calls: it remembers earlier calls"),
        ("no seed", "the same result from the same seed: two fits"),
        ("pickle", "state survives saving: its state does not"),
        ("outside the state", "state survives saving: its answer changes"),
        ("log", "short, constant, negative and empty input: on constant input"),
    ],
)
def test_a_careless_plugin_fails_for_the_right_reason(freight, offer, fault, reason):
    offer("careless", Careless)
    result = freight("plugins", "check", "careless", "--set", f"fault={fault}")
    assert result.exit_code == 1
    assert f"FAILED  {reason}" in result.stdout


def test_a_library_that_only_wants_a_writable_array_is_not_said_to_change_it(freight, offer):
    offer("careless", Careless)
    said = freight("plugins", "check", "careless", "--set", "fault=buffer").stdout
    assert "ok      unchanged inputs" in said
    assert re.search(r"FAILED .* strangers.py:\d+ raised TypeError: underlying buffer is not writable.*a copy", said)
    assert "changes its input" not in said


def test_an_object_is_checked_with_its_settings_and_a_write_is_shown_with_its_exception():
    with pytest.raises(AssertionError, match=r"changes its input.*ValueError: assignment destination is read-only"):
        check_plugin(Careless(fault="write"))


def test_a_stage_that_describes_itself_in_anything_but_text_fails():
    class Mute(Regrouper):
        def regroup(self, modes):
            return [range(modes.shape[1])]

        def describe(self, state):
            return state["components"]

    with pytest.raises(AssertionError, match="describe returned a list"):
        check_plugin(Mute())


class Level(Forecaster):
    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1])


class OtherwiseBound(Level):
    def bind(self, state):
        return lambda window: self.predict(state, window) + 50


class Stretching(Level):
    any_horizon = True

    def predict(self, state, window):
        return super().predict(state, window) + len(window.future)


class WidthOutside(Level):
    kept: ClassVar[dict] = {}

    def fit(self, examples):
        self.kept["width"] = 1 + abs(examples.latest.mean()) / 100
        return {}

    def predict(self, state, window):
        points = super().predict(state, window)
        return Prediction(points, {0.1: points - self.kept["width"], 0.9: points + self.kept["width"]})


class Speechless(Level):
    def describe(self, state):
        return state["slope"]


@pytest.mark.parametrize(
    ("faulty", "reason"),
    [
        (OtherwiseBound, "give different forecasts"),
        (Stretching, "depends on how many follow"),
        (WidthOutside, "changes once its state is saved"),
        (Speechless, "KeyError: 'slope'"),
    ],
)
def test_a_fault_beside_the_points_of_predict_is_found(faulty, reason):
    with pytest.raises(AssertionError, match=reason):
        check_plugin(faulty())


def test_a_metric_whose_column_is_taken_is_refused_as_in_a_run():
    with pytest.raises(InputError, match='the column "mase" is taken'):
        check_plugin(Sloppy(name="mase"))


def test_a_scorer_that_looks_at_other_texts_fails_the_pytest_helper(offer):
    offer("centring", Centring)
    with pytest.raises(AssertionError, match=r"no look-ahead.*Score each on its own"):
        check_plugin("centring")


class Sloppy(Metric):
    fault: str = ""

    def measure(self, rows):
        rows["error"] = rows["forecast"] - rows["actual"]  # The table is its own.
        if self.fault == "column":
            return rows["error"]
        return rows["error"].iloc[1] if self.fault == "second row" else rows["error"].mean() / rows["quote"].mean()


def test_a_metric_may_be_undefined_but_gives_one_number_for_any_rows():
    check_plugin(Sloppy())
    with pytest.raises(AssertionError, match="a Series instead of one number"):
        check_plugin(Sloppy(fault="column"))
    with pytest.raises(AssertionError, match=r"shortest input.*IndexError"):
        check_plugin(Sloppy(fault="second row"))
