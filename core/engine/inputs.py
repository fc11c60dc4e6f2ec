"""Runs the stages that no refit changes: the aggregators and the decomposer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freight.core.contract.stages import Decomposer
from freight.core.contract.views import QUOTE_CHANGE, Floats
from freight.core.engine.modes import rolling_modes
from freight.core.engine.signals import aggregated, as_first_known
from freight.core.history.history import History
from freight.core.history.market import Market
from freight.core.history.series import Series
from freight.core.spec.keys import Spec


@dataclass(frozen=True)
class Inputs:
    """All that windows are cut from."""

    history: History  # Its covariates are all of the signals, those from the news first.
    decomposer: Decomposer | None = None  # with the settings that it chose
    modes: Floats | None = None  # (origins, modes, periods), ending with the last origin
    first_row: int = 0  # that any window reaches
    market: Market | None = None
    other_targets: tuple[str, ...] = ()  # the signals that stand for them

    @classmethod
    def of(
        cls, spec: Spec, history: History, market: Market | None, decomposer: Decomposer | None, first_origin: int = 0
    ) -> "Inputs":
        """For the windows at that origin and later. The history's news has its scores."""
        target, model = history.target, spec.model
        first_row = max(0, first_origin + 1 - model.forecaster.reach - model.delay)
        signals = {}
        if (news := history.relevant_news) is not None:
            signals = {
                aggregator.signal: aggregated(aggregator, news, target, history.cutoff, first_row)
                for aggregator in model.aggregators
            }
        signals |= history.covariates
        if spec.data.has_curve:  # A target without a curve has this signal too, so that one model fits them all.
            changes = market.changes(first_row) if market else np.zeros(len(target) - first_row)
            facts = target.dates[first_row:], target.known_at[first_row:], changes
            signals[QUOTE_CHANGE] = Series(QUOTE_CHANGE, target.frequency, *facts)
        modes = rolling_modes(decomposer, target, first_origin) if decomposer else None
        known = History(target, signals | history.others, name=history.name)
        return cls(known, decomposer, modes, first_row, market, tuple(history.others))

    @classmethod
    def bare(cls, history: History, market: Market | None = None) -> "Inputs":
        """The target without any signal."""
        return cls(History(history.target, name=history.name), market=market)

    @cached_property
    def signals(self) -> dict[str, Floats]:
        """Each at every origin, as it stood there. NaN where it is missing, and where no window reaches."""
        target = self.history.target
        reached = np.arange(len(target)) >= self.first_row
        return {
            name: np.where(reached, as_first_known(signal, target), np.nan)
            for name, signal in self.history.covariates.items()
        }

    def modes_at(self, origin: int) -> Floats:
        assert self.modes is not None
        modes: Floats = self.modes[origin - len(self.history.target)]
        return modes
