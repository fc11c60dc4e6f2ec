"""Backtests in the cache, each under all that it depends on."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from freight.core.contract.events import notice
from freight.core.contract.stages import Calibrator, Plugin, Scorer
from freight.core.contract.views import State
from freight.core.engine.backtest import Forecasts, TargetModel, backtest
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.target import Target
from freight.core.history.series import Series
from freight.core.store import cache
from freight.core.store.code import code_of


@dataclass(frozen=True)
class BacktestCache:
    """Keeps each backtest as it ends, so that an interrupted command resumes."""

    with_fits: bool = False  # whether the last fit and the forecasts' parts are kept too
    entries: list[Path] = field(default_factory=list)  # those that have been asked for

    def entry_of(self, target: Target) -> Path:
        models = map(_facts_of, target.models.values())
        path = cache.entry("backtests", code_of(backtest.__module__), self.with_fits, repr(target.stretch), *models)
        self.entries.append(path)
        return path

    def forget(self) -> None:
        for entry in self.entries:
            with suppress(OSError):
                entry.unlink()


def load(entry: Path) -> list[Forecasts]:
    """Of each of a target's models, or of none. What their fits pointed out is said again."""
    if not (stored := cache.load(entry)):
        return []
    for message in stored["notices"]:
        notice(message)
    return list(map(_unpacked, stored["forecasts"]))


def store(entry: Path, forecasts: Iterable[Forecasts], notices: list[str]) -> None:
    cache.store(entry, {"forecasts": list(map(_packed, forecasts)), "notices": notices})


def _packed(forecasts: Forecasts) -> State:
    """All parts make one array, since each array costs an entry in the file's header."""
    parts = np.array([part for of_origin in forecasts.parts for part in of_origin.values()])
    names, fits = list(map(list, forecasts.parts)), [fitted.fields for fitted in forecasts.fits]
    return {"past": vars(forecasts.past), "names": names, "parts": parts, "fits": fits}


def _unpacked(stored: State) -> Forecasts:
    rows = iter(stored["parts"])
    parts = [{name: next(rows) for name in names} for names in stored["names"]]
    return Forecasts(PastForecasts(**stored["past"]), parts, list(map(Fitted.of, stored["fits"])))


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
    # The decomposer and the series decide the modes, which are large. The first window's show any hindsight.
    modes = (
        [cache.fingerprint(inputs.decomposer), inputs.modes[0]]
        if inputs.decomposer and inputs.modes is not None
        else []
    )
    return [names, facts, modes, [column.view(np.int64) for column in quotes]]


def _facts(series: Series) -> list[object]:
    arrays = (series.dates, series.known_at, series.first_release, *(series.revisions or ()))
    rules = series.frequency, series.stamped, series.calendar, series.ahead, series.leaps
    return [
        repr((rules, series.before_day_end, series.may_begin_weeks, series.may_come_late)),
        *(array.view(np.int64) for array in arrays),
    ]
