import json

import pytest
from jsonschema import Draft202012Validator, ValidationError
from markets import ROOT
from strangers import Faulty

from freight.core import Entry, hookimpl
from freight.core.contract.events import listening
from freight.core.spec.file import read_spec


def test_the_schema_takes_every_example_and_third_parties_and_refuses_a_misspelt_key(freight, offer):
    offer("faulty", Faulty)
    validator = Draft202012Validator(json.loads(freight("schema").stdout))
    for path in (ROOT / "examples").glob("*.yaml"):
        validator.validate(read_spec(path).raw)
    validator.validate(
        {"data": {"target": "a.csv"}, "model": {"aggregators": "csi", "forecaster": {"use": "faulty", "fault": "x"}}}
    )
    with pytest.raises(ValidationError):
        validator.validate({"data": {"target": "a.csv"}, "model": {"decomposer": {"use": "vmd", "mode": 3}}})


def test_a_plugin_that_fails_to_import_is_named_and_leaves_the_rest_working(freight):
    class Broken:
        @hookimpl
        def freight_plugins(self):
            return [Entry("forecaster", "broken", "no_such_module:Model", "", "a-stranger")]

    with listening(Broken()):
        schema, shown = freight("schema"), freight("plugins", "show", "broken")
    assert (schema.exit_code, shown.exit_code) == (0, 2)
    assert all('"broken" from a-stranger could not be imported' in result.stderr for result in (schema, shown))
