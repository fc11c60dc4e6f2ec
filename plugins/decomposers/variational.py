"""What the two implementations of variational mode decomposition share."""

from abc import abstractmethod

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from freight.core import Decomposer, Floats


class Variational(Decomposer):
    modes: int = Field(6, ge=1, le=64)
    alpha: PositiveFloat = Field(1000, description="A mode's filter is 1 / (1 + alpha (ω − ωk)²).")
    tolerance: NonNegativeFloat = Field(1e-7, description="It stops when the modes change by less.")

    @property
    def count(self) -> int | None:
        return self.modes

    @abstractmethod
    def solve(self, values: Floats, count: int) -> tuple[Floats, Floats]:
        """The modes and centre frequencies, in any order, of values with mean 0 and deviation 1."""

    def decompose(self, values: Floats) -> Floats:
        mean, deviation = values.mean(), values.std()
        if deviation <= 1e-12 * abs(mean):
            modes = np.zeros((self.modes, len(values)))
        else:
            modes, centres = self.solve((values - mean) / deviation, self.modes)
            modes = deviation * modes[centres.argsort()]
        modes[0] += mean
        return modes
