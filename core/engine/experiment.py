"""A spec with its data and its origins: everything that is checked before any training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract.views import Floats, Ints
from freight.core.engine import hindsight
from freight.core.engine.task import Plan, plan_backtest
from freight.core.sources.read import Data, Reader
from freight.core.spec.combination import check_combination
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec


@dataclass(frozen=True)
class Study:
    spec: Spec
    data: Data
    plan: Plan

    @property
    def cutoff(self) -> np.datetime64:
        """The last day known at the first origin."""
        cutoff: np.datetime64 = self.data.target.closes[self.plan.origins[0]]
        return cutoff

    @cached_property
    def scored(self) -> Ints:
        """The target's rows at the origins that are scored."""
        return self.plan.origins[0] + self.plan.scored(self.data.target)

    @property
    def actuals(self) -> Floats:
        """(origins, horizon)"""
        return sliding_window_view(self.data.target.values[1:], self.plan.horizon)[self.scored]

    @property
    def latest(self) -> Floats:
        """The value at each origin: (origins, 1)."""
        return self.data.target.values[self.scored, np.newaxis]


def checked_spec(file: SpecFile) -> Spec:
    with file.locating():
        spec = file.spec()
        check_combination(spec)
    return spec


def open_study(file: SpecFile, read: Reader) -> Study:
    spec = checked_spec(file)
    with file.locating():
        data = read(spec.sources)
        if "interpolate" in spec.backtest.hindsight:
            data = hindsight.interpolated(data)
        return Study(spec, data, plan_backtest(spec, data))
