"""What is to be forecast: from which origins, how far ahead, and with how many fits."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.views import Fold, Ints, walk_forward
from freight.core.history.series import Series
from freight.core.spec.keys import Backtest


@dataclass(frozen=True)
class Task:
    origins: range  # rows of the target
    horizon: int
    refit: int | None = None  # origins between two fits; None for one fit only
    window: int | None = None  # the newest periods that a fit learns from; None for all

    @classmethod
    def of(cls, backtest: Backtest, target: Series) -> "Task":
        horizon = backtest.horizon or target.frequency.rules.horizon
        end = backtest.end
        stop = int(target.dates.searchsorted(np.datetime64(end), side="right")) if end else len(target)
        if backtest.start:
            first = int(target.dates.searchsorted(np.datetime64(backtest.start)))
        else:  # In floating point, (1 − 0.9) × 100 falls just short of 10.
            first = max(math.floor((1 - Fraction(str(backtest.test or 0.2))) * stop) - 1, 0)
        if first >= stop and end:
            raise InputError(
                f"{target.name} has no origin from the start up to {end}. Set a later end.", "backtest.end"
            )
        if not (origins := range(first, min(stop, len(target) - horizon))):
            raise InputError(
                f"too little data: {target.name} ends on {target.dates[-1]}, {max(len(target) - 1 - first, 0)} "
                f"periods after the first origin, but the horizon is {horizon}. Set an earlier start, "
                "a larger test or a shorter horizon.",
                "backtest",
            )
        return cls(origins, horizon, None if backtest.refit == "never" else backtest.refit, backtest.window)

    def at(self, first: int, last: int) -> "Task":
        """The same task at other origins."""
        return replace(self, origins=range(first, last + 1))

    def folds(self, target: Series) -> list[Fold]:
        """Each fit's training rows, and the origins that it serves."""
        closes, fits = target.period_ends, self.origins[:: self.refit or len(self.origins)]
        return walk_forward(closes[: self.origins.stop], closes[self.horizon :], closes[fits])

    def oldest(self, origin: int) -> int:
        """The first row that a fit at this origin may read."""
        return max(0, origin + 1 - self.window) if self.window else 0

    def scored(self, target: Series) -> Ints:
        """The origins whose forecasts count."""
        origins = np.array(self.origins)
        return origins[target.scorable(origins, self.horizon)]
