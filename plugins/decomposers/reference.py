"""Variational mode decomposition by vmdpy, the reference for the fast kernel."""

import numpy as np
from pydantic import Field
from vmdpy import VMD

from freight.core import Floats
from freight.plugins.decomposers.variational import Variational


class Vmdpy(Variational):
    """Its stopping test is absolute, so it is given standardised values. It stops at 499 iterations."""

    window: int = Field(256, ge=8, le=10_000, description="Periods up to each origin that are decomposed.")

    def solve(self, values: Floats, count: int) -> tuple[Floats, Floats]:
        # vmdpy drops the newest point of an odd-length input, so pad the old end.
        even = np.pad(values, (len(values) % 2, 0), mode="edge")
        modes, _, centres = VMD(even, self.alpha, tau=0, K=count, DC=False, init=1, tol=self.tolerance)
        return modes[:, -len(values) :], centres[-1]
