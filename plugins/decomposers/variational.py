"""What the two implementations of variational mode decomposition share."""

import math
from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from freight.core import Decomposer, Floats, State

MOST_AUTO = 12


class Variational(Decomposer):
    modes: Annotated[int, Field(ge=1, le=64)] | Literal["auto"] = Field(6, description="The number of modes, or auto.")
    spacing: float = Field(1.75, gt=1, description="For auto, the least ratio of two neighbouring centre frequencies.")
    alpha: PositiveFloat = Field(1000, description="A mode's filter is 1 / (1 + alpha (ω − ωk)²).")
    tolerance: NonNegativeFloat = Field(1e-7, description="It stops when the modes change by less.")

    @property
    def count(self) -> int | None:
        return None if self.modes == "auto" else self.modes

    def fit(self, windows: Floats) -> State:
        """As the BDI paper does by eye: add modes until two centre frequencies come close."""
        if self.modes != "auto":
            return {}
        moving = [(values - values.mean()) / values.std() for values in windows if np.ptp(values)]
        if not moving:
            return {"modes": 1}
        for count in range(3, MOST_AUTO + 1):
            centres = np.median([np.sort(self.solve(values, count)[1]) for values in moving], axis=0)
            if (centres[1:] < self.spacing * centres[:-1]).any():
                return {"modes": count - 1}
        return {"modes": MOST_AUTO}

    @abstractmethod
    def solve(self, values: Floats, count: int) -> tuple[Floats, Floats]:
        """The modes and centre frequencies, in any order, of values with mean 0 and deviation 1."""

    def decompose(self, values: Floats) -> Floats:
        assert self.modes != "auto", "The engine applies the settings from `fit` first."
        mean = values.sum() / len(values)
        centred = values - mean
        deviation = math.sqrt(
            (centred * centred).sum() / len(values)
        )  # NumPy's `std` takes a tenth of a window's time.
        if deviation <= 1e-12 * abs(mean):
            modes = np.zeros((self.modes, len(values)))
        else:
            modes, centres = self.solve(centred / deviation, self.modes)
            modes = deviation * modes[centres.argsort()]
        modes[0] += mean
        return modes
