"""Signals as channels, section 3.2.1 of the BDI paper."""

from dataclasses import replace

import numpy as np
from pydantic import Field, NonNegativeInt

from freight.core import Fusion, State, Window


class Direct(Fusion):
    """Adds each signal to each group that has components."""

    most_groups = 3

    def fuse(self, state: State, window: Window) -> Window:
        # What rolls round to the front lands in the first `delay` rows, which the engine drops.
        channels = np.roll(np.column_stack(list(window.signals.values())), self.delay, axis=0)
        groups = {name: np.hstack([group, channels]) if group.size else group for name, group in window.groups.items()}
        return replace(window, groups=groups, signals={})


class Lagged(Direct):
    """Adds each signal, some periods late, to each group that has components."""

    lag: NonNegativeInt = Field(14, description="Periods by which each signal is delayed.")

    @property
    def delay(self) -> int:
        return self.lag
