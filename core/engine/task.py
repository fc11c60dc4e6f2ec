"""What is to be forecast: from which origins, how far ahead, and with how many fits."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.views import Ints
from freight.core.history.series import Series
from freight.core.spec.keys import Backtest


@dataclass(frozen=True)
class Task:
    origins: range  # rows of the target
    horizon: int
    refit: int | None = None  # origins between two fits; None for one fit only
    window: int | None = None  # the newest periods that a fit learns from; None for all
    reach: int = 0  # the steps that reach the contracts' ends, where those are to be forecast
    until: int | None = None  # the last row to forecast from, if that is not the last of the origins that are scored
    for_paths: bool = True  # whether to forecast from before the first origin too, for errors that size the first paths
    skip: int = 0  # the first origins, which are not scored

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
        refit = None if backtest.refit == "never" else backtest.refit
        return cls(origins, horizon, refit, backtest.window, skip=backtest.skip)

    @property
    def steps(self) -> int:
        return max(self.horizon, self.reach)

    @property
    def last(self) -> int:
        return self.origins[-1] if self.until is None else self.until

    @property
    def folds(self) -> list[range]:
        """The origins that each fit serves. It is made at the first of them."""
        length = self.refit or len(self.origins)
        return [self.origins[start : start + length] for start in range(0, len(self.origins), length)]

    def at(self, first: int, last: int) -> "Task":
        """The same task at other origins."""
        return replace(self, origins=range(first, last + 1))

    def stretches(self, target: Series, pieces: int = 1) -> list["Task"]:
        """From its first origin to the last row, in so many pieces as far as there are refits at which to cut them.

        The forecast from the series' last period comes from a fit of its own, on everything.
        """
        final = [self.at(self.last, self.last)] if self.last == len(target) - 1 else []
        origins = range(self.origins[0], self.last + 1 - len(final))
        between_fits = self.refit or len(origins)
        length = between_fits * math.ceil(len(origins) / between_fits / pieces)
        return [*(replace(self, origins=origins[at : at + length]) for at in range(0, len(origins), length)), *final]

    def oldest(self, origin: int) -> int:
        """The first row that a fit at this origin may read."""
        return max(0, origin + 1 - self.window) if self.window else 0

    def scored(self, target: Series) -> Ints:
        """The origins whose forecasts count."""
        if not len(origins := np.array(self.origins[self.skip :])):
            raise InputError(
                f"{target.name} has {len(self.origins):,} origins, so none is left to score. Skip fewer, or start the "
                "backtest earlier.",
                "backtest.skip",
            )
        return origins[target.scorable(origins, self.horizon)]
