"""The spec's JSON schema, made from the classes of every installed plugin."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from freight.core.contract.events import notice
from freight.core.contract.registry import Entry, entries, find
from freight.core.contract.stages import KINDS, Plugin
from freight.core.spec import sources
from freight.core.spec.keys import Spec


def loadable() -> Iterator[tuple[Entry, type[Plugin]]]:
    for entry in entries():
        try:
            yield entry, find(KINDS[entry.kind], entry.name)
        except ValueError as error:
            notice(f"Left out: {error}")


def spec_schema() -> dict[str, Any]:
    plugins = list(loadable())
    models: list[type[BaseModel]] = [Spec, *(plugin for _, plugin in plugins)]
    references, schema = models_json_schema([(model, "validation") for model in models])
    # A setting that holds a plugin has only named its kind.
    definitions = json.loads(json.dumps(schema["$defs"]).replace('"$kind": "', '"$ref": "#/$defs/any-'))

    def name_of(model: type[BaseModel]) -> str:
        return str(references[model, "validation"]["$ref"]).rpartition("/")[2]

    definitions |= {f"any-{kind}": {"anyOf": []} for kind in KINDS}
    for entry, plugin in plugins:
        described, use = definitions[name_of(plugin)], {"const": entry.name, "description": entry.summary}
        properties, required = described["properties"] | {"use": use}, [*described.get("required", []), "use"]
        definitions[f"any-{entry.kind}"]["anyOf"] += [use, described | {"properties": properties, "required": required}]
    for name, definition in definitions.items():
        if getattr(getattr(sources, name, None), "shorthand", None):
            definitions[name] = {"anyOf": [{"type": "string"}, definition]}
    root = definitions.pop(name_of(Spec)) | {"required": ["data"]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}
