"""The names that a plugin may import."""

from freight.core.errors import InputError, extra_hint, suggest
from freight.core.events import hookimpl, notice, progress
from freight.core.registry import Entry, named
from freight.core.settings import ModelName, Settings, SpecPath
from freight.core.stages import (
    Aggregator,
    Classifier,
    Decomposer,
    Forecaster,
    Fusion,
    Layout,
    Plugin,
    Regrouper,
    Scorer,
    Splitter,
)
from freight.core.views import CLASSES, Days, Examples, Floats, Ints, Labelled, News, State, Window

__all__ = [
    "CLASSES",
    "Aggregator",
    "Classifier",
    "Days",
    "Decomposer",
    "Entry",
    "Examples",
    "Floats",
    "Forecaster",
    "Fusion",
    "InputError",
    "Ints",
    "Labelled",
    "Layout",
    "ModelName",
    "News",
    "Plugin",
    "Regrouper",
    "Scorer",
    "Settings",
    "SpecPath",
    "Splitter",
    "State",
    "Window",
    "extra_hint",
    "hookimpl",
    "named",
    "notice",
    "progress",
    "suggest",
]
