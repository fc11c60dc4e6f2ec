"""A spec with its data and its origins: everything that is checked before any training."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.engine import hindsight
from freight.core.engine.plan import Plan, plan_backtest
from freight.core.reading.data import Data, Reader
from freight.core.spec.combination import check_combination
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec
from freight.core.views import Floats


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

    @property
    def actuals(self) -> Floats:
        """(origins, horizon)"""
        return sliding_window_view(self.data.target.values[1:], self.plan.horizon)[self.plan.origins]

    @property
    def latest(self) -> Floats:
        """The value at each origin: (origins, 1)."""
        return self.data.target.values[self.plan.origins, np.newaxis]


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
