"""Backtests in the cache, each under all that it depends on."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from freight.core.contract.events import notice
from freight.core.contract.stages import Calibrator, Plugin, Scorer
from freight.core.engine.backtest import Forecasts, TargetModel, backtest
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.target import Target
from freight.core.history.series import Series
from freight.core.store import cache
from freight.core.store.code import code_of


def entry_of(target: Target) -> Path:
    return cache.entry("backtests", code_of(backtest.__module__), *map(_facts_of, target.models.values()))


def load(entry: Path) -> list[Forecasts]:
    """Of each of a target's models, or of none. What their fits pointed out is said again."""
    if not (stored := cache.load(entry)):
        return []
    for message in stored["notices"]:
        notice(message)
    return [Forecasts(PastForecasts(**past)) for past in stored["pasts"]]


def store(entry: Path, pasts: Iterable[PastForecasts], notices: list[str]) -> None:
    cache.store(entry, {"pasts": list(map(vars, pasts)), "notices": notices})


def _facts_of(pipeline: TargetModel) -> list[object]:
    assert isinstance(pipeline, Pipeline)  # A sum is quicker to make than to find.
    # The scorer's work is among the inputs, and the calibrator's comes after the backtest.
    stages = (plugin for _, plugin in pipeline.stages if not isinstance(plugin, Scorer | Calibrator))
    plugins = (plugin for plugin in stages if isinstance(plugin, Plugin))
    inputs = [_what_was_read(reader.inputs) for reader in (pipeline, *pipeline.lenders)]
    return [list(map(cache.fingerprint, plugins)), inputs, repr(pipeline.task), pipeline.seed]


def _what_was_read(inputs: Inputs) -> list[object]:
    """All of the inputs that a backtest depends on, as values that the cache can hash."""
    history, curve = inputs.history, inputs.market and inputs.market.curve
    quotes = (curve.known_at, curve.first_months, curve.months, curve.values) if curve else ()
    facts = [_facts(series) for series in (history.target, *history.covariates.values())]
    names = [history.name, list(history.covariates), list(inputs.other_targets)]
    return [names, facts, inputs.modes, [column.view(np.int64) for column in quotes]]


def _facts(series: Series) -> list[object]:
    arrays = (series.dates, series.known_at, series.first_release, *(series.revisions or ()))
    rules = series.frequency, series.stamped, series.calendar, series.ahead, series.leaps, series.may_begin_weeks
    return [repr((rules, series.before_day_end)), *(array.view(np.int64) for array in arrays)]
