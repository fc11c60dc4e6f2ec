"""A plugin's setting may be a plugin."""

import json
from pathlib import Path

import numpy as np
import pytest
from jsonschema import Draft202012Validator
from markets import forecasts_of, run_spec, walk, write_prices

from freight.core import Calibrator, Forecaster, InputError, SpecPath
from freight.core.contract.registry import create
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import parse_spec
from freight.core.store.cache import fingerprint
from freight.plugins.forecasters.ar import Autoregression


class Holder(Forecaster):
    first: Forecaster = "naive"
    maybe: Forecaster | None = None
    many: list[Forecaster] = []  # noqa: RUF012
    by_name: dict[str, Calibrator] = {}  # noqa: RUF012
    exact: Autoregression | None = None

    def predict(self, state, window):
        return self.first.predict(state, window)


class Reading(Forecaster):
    file: SpecPath

    def revision(self):
        return self.file.read_text()

    def predict(self, state, window):
        return np.full(len(window.future), window.target[-1] + float(self.revision()))


@pytest.fixture(autouse=True)
def offered(scratch, offer):
    offer("holder", Holder)
    offer("reading", Reading)


def test_a_name_a_mapping_and_an_object_give_the_same_plugin_which_survives_being_written():
    forms = ["ar", {"use": "ar"}, Autoregression()]
    holder = Holder(
        use="holder", many=forms, maybe={"use": "ar", "lags": 3}, by_name={"a": "adaptive"}, exact={"lags": 2}
    )
    assert holder.many == [Autoregression(use="ar")] * 3
    assert (holder.first.use, holder.exact.use) == ("naive", "ar")
    written = json.loads(holder.model_dump_json())
    assert written["maybe"] == {"use": "ar", "lags": 3, "penalty": 0.3}
    assert create(Forecaster, written).model_dump() == holder.model_dump()


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        ("{use: ar, lag: 3}", ' has no setting "lag". Did you mean "lags"'),
        ("{use: ar, lags: 0}", ".lags is 0, but should be greater than 0"),
        ("vmd", r': there is no forecaster "vmd" \(it is a plugin of kind decomposer\)'),
        ("per-component", ': "per-component" needs components'),
    ],
)
def test_a_mistake_inside_is_shown_at_its_own_line(inner, message):
    text = f"data: {{target: a.csv}}\nmodel:\n  forecaster:\n    use: holder\n    many:\n    - ar\n    - {inner}\n"
    with pytest.raises(InputError, match=f"spec.yaml:7: model.forecaster.many.1{message}"):
        checked_spec(parse_spec(text.encode(), Path("spec.yaml")))


def test_the_schema_knows_the_settings_of_a_plugin_inside(freight):
    validator = Draft202012Validator(json.loads(freight("schema").stdout))

    def valid(inner):
        model = {"forecaster": {"use": "holder", "maybe": "ar", "many": [inner]}}
        return validator.is_valid({"data": {"target": "a.csv"}, "model": model})

    assert list(map(valid, ["ar", {"use": "ar", "lags": 2}, {"use": "ar", "lag": 2}, "vmd"])) == [1, 1, 0, 0]


def test_the_cache_and_trust_see_the_file_of_a_plugin_inside(freight, tmp_path_factory, monkeypatch):
    (file := tmp_path_factory.mktemp("private") / "lift.txt").write_text("2")
    written = {"use": "holder", "first": {"use": "reading", "file": str(file)}}
    write_prices(walk(60))
    result, before = run_spec({"forecaster": written}), fingerprint(create(Forecaster, written))
    np.testing.assert_allclose(forecasts_of(result) - forecasts_of(result, "naive"), 2)
    file.write_text("3")
    assert fingerprint(create(Forecaster, written)) != before
    monkeypatch.setenv("FREIGHT_STATE", str(tmp_path_factory.mktemp("stranger")))
    assert str(file) in "".join(freight("trust", "out").output.split())
