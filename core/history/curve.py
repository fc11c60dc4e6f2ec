"""A target's forward quotes. Each is about a month, a quarter or a year, and became known at an instant."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from freight.core.contract.views import Days, Floats, Ints
from freight.core.history.cutoff import Instants
from freight.core.history.series import known_by


@dataclass(frozen=True)
class Curve:
    """The quotes are in the order in which they became known. A contract has at most one for each trade date."""

    name: str  # of its file
    dates: Days  # on which each was traded
    known_at: Instants
    first_months: Days  # of each one's contract, as datetime64[M]
    months: Ints  # that its contract lasts: 1, 3 or 12
    values: Floats

    def as_of(self, instant: np.datetime64) -> "Curve":
        known = slice(known_by(self.known_at, instant))
        return replace(self, **{name: column[known] for name, column in vars(self).items() if name != "name"})

    @property
    def table(self) -> pd.DataFrame:
        """A row for each quote, with a column for each field."""
        return pd.DataFrame({name: column for name, column in vars(self).items() if name != "name"})
