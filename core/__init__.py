"""The names that a plugin may import."""

from freight.core.contract.calibration import TAILS, Spread, TrackRecord, correlation_for, distance_of, usual_distances
from freight.core.contract.checks import blaming, finite
from freight.core.contract.errors import InputError, extra_hint, suggest
from freight.core.contract.events import hookimpl, notice, progress
from freight.core.contract.examples import Examples, Fold, walk_forward
from freight.core.contract.frequency import Frequency
from freight.core.contract.prediction import Prediction, stated_distances
from freight.core.contract.registry import Entry, plugins_by_key
from freight.core.contract.settings import ModelName, Settings, SpecPath
from freight.core.contract.stack import Stack
from freight.core.contract.stages import (
    KINDS,
    Aggregator,
    Calibrator,
    Classifier,
    Decomposer,
    Forecaster,
    Fusion,
    Layout,
    Metric,
    Plugin,
    Regrouper,
    Scorer,
    Splitter,
)
from freight.core.contract.text import caseless
from freight.core.contract.views import CLASSES, QUOTE_CHANGE, Days, Floats, Ints, Labelled, News, State, Window
from freight.core.contract.work_names import LOGS, work_names

__all__ = [
    "CLASSES",
    "KINDS",
    "LOGS",
    "QUOTE_CHANGE",
    "TAILS",
    "Aggregator",
    "Calibrator",
    "Classifier",
    "Days",
    "Decomposer",
    "Entry",
    "Examples",
    "Floats",
    "Fold",
    "Forecaster",
    "Frequency",
    "Fusion",
    "InputError",
    "Ints",
    "Labelled",
    "Layout",
    "Metric",
    "ModelName",
    "News",
    "Plugin",
    "Prediction",
    "Regrouper",
    "Scorer",
    "Settings",
    "SpecPath",
    "Splitter",
    "Spread",
    "Stack",
    "State",
    "TrackRecord",
    "Window",
    "blaming",
    "caseless",
    "correlation_for",
    "distance_of",
    "extra_hint",
    "finite",
    "hookimpl",
    "notice",
    "plugins_by_key",
    "progress",
    "stated_distances",
    "suggest",
    "usual_distances",
    "walk_forward",
    "work_names",
]
