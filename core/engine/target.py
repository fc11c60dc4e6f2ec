"""One series that a spec forecasts, with all that is needed to forecast it in any process."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract.stages import Calibrator
from freight.core.contract.views import Floats, Ints
from freight.core.engine.backtest import Forecasts, TargetModel
from freight.core.engine.paths.calibration import calibrated
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.task import Task
from freight.core.engine.weighted_sum import OrderOfParts, sum_of_paths, weights_of
from freight.core.history.contracts import steps_to_reach
from freight.core.history.history import History
from freight.core.history.market import Market
from freight.core.history.series import Series
from freight.core.spec.keys import Model, Spec
from freight.core.spec.sources import TargetSource


@dataclass(frozen=True)
class Target:
    source: TargetSource
    history: History
    market: Market | None
    task: Task
    tenors: tuple[str, ...]  # those of the spec's contracts that it can carry
    stages: Model | None  # None for a weighted sum, to which nothing is fitted
    weights: Mapping[str, float]  # of the targets that it is a sum of, if any
    calibrator: Calibrator  # of all its models
    seed: int
    baselines: Mapping[str, Model] = field(default_factory=dict)
    untested: tuple[str, ...] = ()  # the tenors of which the backtest has settled no contract, once that is known
    is_part: bool = False  # of a sum
    # By name, the spec's first. A pipeline's inputs are large, so a desk's targets get theirs only in their turn.
    models: Mapping[str, TargetModel] = field(default_factory=dict)
    saved: Forecasts | None = None  # The forecasts then go on from these with their last fit, and nothing is trained.
    stretch: Task | None = None  # the only part of its model's backtest that is wanted
    arm: Any = None  # tells apart the desks that are forecast together, as an ablation's are
    log_names: tuple[str, ...] = ()  # of the spec and the variant, for a training's log

    @classmethod
    def of(cls, spec: Spec, history: History, task: Task) -> "Target":
        source, weights = spec.data.targets_by_key[history.key], weights_of(spec, history)
        stages = None if weights else spec.model
        market, tenors, calibrator = Market.of(history), spec.backtest.contracts, spec.model.calibrator
        return cls(source, history, market, task, tenors, stages, weights, calibrator, spec.seed)

    def __getstate__(self) -> dict[str, object]:
        """A worker needs neither the news nor the labels: its models hold the signals."""
        return vars(self) | {"history": replace(self.history, news=None, labels=None)}

    @property
    def name(self) -> str:
        return self.history.name

    @property
    def series(self) -> Series:
        return self.history.target

    @property
    def model(self) -> TargetModel:
        return next(iter(self.models.values()))

    @property
    def first_instant(self) -> np.datetime64:
        instant: np.datetime64 = self.series.known_at[self.task.origins[0]]
        return instant

    @cached_property
    def scored(self) -> Ints:
        """The series' rows at the origins that are scored."""
        return self.task.scored(self.series)

    def counted(self, rows: Floats) -> Floats:
        """Of results at the task's origins, those that are scored."""
        return rows[self.scored - self.task.origins.start]

    @property
    def actuals(self) -> Floats:
        """(origins, horizon), as first published."""
        return sliding_window_view(self.series.first_release[1:], self.task.horizon)[self.scored]

    @property
    def latest(self) -> Floats:
        """The value at each origin: (origins, 1)."""
        return self.series.first_release[self.scored, np.newaxis]

    def distribution(self, past: PastForecasts) -> Distribution:
        """The paths around any model's forecasts of it, as far as the horizon or a contract reaches."""
        steps = steps_to_reach(self.tenors, self.series, self.task.horizon)
        if past.parts and self.source.is_sum:
            return sum_of_paths(self.series, past, self.weights, self.calibrator, self.seed).at(slice(None), steps)
        distribution = calibrated(self.calibrator, past, self.series, self.seed, self.name).at(slice(None), steps)
        if not past.parts:
            return distribution
        return replace(distribution, order=OrderOfParts(self.series, past, self.weights, self.calibrator, self.seed))
