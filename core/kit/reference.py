"""A plugin and its settings, as its class describes them."""

import inspect
import json
from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic_core import to_jsonable_python

from freight.core.contract.registry import Entry, entries, find, stage_of
from freight.core.contract.settings import Settings
from freight.core.spec.file import validated
from freight.core.spec.location import Location

HEADER = ("setting", "default", "meaning")


def setting_rows(settings: type[Settings]) -> list[list[str]]:
    rows = []
    for name, field in settings.model_fields.items():
        if name != "use":
            default = field.get_default(call_default_factory=True)
            default = getattr(default, "use", None) if isinstance(default, Settings | Location) else default
            shown = "required" if field.is_required() else json.dumps(to_jsonable_python(default)).replace('"', "")
            choices = ", ".join(_choices(field.annotation))
            # A subclass that only changes a default keeps its parent's words.
            fields = (getattr(parent, "__pydantic_fields__", {}).get(name) for parent in settings.__mro__)
            words = next((field.description for field in fields if field and field.description), None)
            meaning = " ".join(filter(None, [words, choices and f"Values: {choices}."]))
            rows.append([field.alias or name, "" if shown in ("null", "[]", "{}") else shown, meaning])
    return rows


def about(entry: Entry, plugin: type[Settings]) -> list[str]:
    """Paragraphs: the manifest's summary, and the class's own docstring."""
    paragraphs = inspect.cleandoc(plugin.__doc__ or "").split("\n\n")
    return list(
        dict.fromkeys(filter(None, [entry.summary, *(" ".join(paragraph.split()) for paragraph in paragraphs)]))
    )


def description(name: str) -> tuple[list[str], list[Sequence[str]]]:
    """One plugin's paragraphs, and the table of its settings with its header."""
    plugin = validated(name, lambda name: find(stage_of(name), name), "plugins show")
    entry = next(entry for entry in entries() if (entry.kind, entry.name) == (plugin.kind, name))
    return [f"{name}: {entry.kind} from {entry.package}", *about(entry, plugin)], [HEADER, *setting_rows(plugin)]


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(map(str, get_args(annotation))) if len(get_args(annotation)) > 1 else []
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]
