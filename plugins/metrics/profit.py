"""What following the forecasts against the quotes would have made."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from freight.core import Floats, Metric

if TYPE_CHECKING:
    from pandas import DataFrame


class Profit(Metric):
    """The mean profit of a trade against the quote, after its cost, per day of the contract. An assessment is no price
    to deal at, so real trades would have made less.

    At each origin with a fresh quote, it buys at the quote if the forecast lies above it by more than the cost, sells
    if it lies as far below, and holds until the contract settles. It is in the quote's units, such as $/day. With
    quotes but no trade, it is 0.
    """

    cost: float = Field(0, ge=0, allow_inf_nan=False, description="Of each trade, in the quote's units, such as $/day.")

    def by_row(self, rows: "DataFrame") -> Floats:
        gap, move = (rows[["forecast", "actual"]].sub(rows["quote"], axis=0)).to_numpy(float).T
        # A forecast that repeats the quote but for rounding is no call.
        trades = np.abs(gap) > self.cost + 1e-9 * rows["quote"].abs().to_numpy(float)
        return np.where(trades, np.sign(gap) * move - self.cost, np.nan)

    def measure(self, rows: "DataFrame") -> float:
        if np.isnan(profits := self.by_row(rows)).all():
            return 0 if rows["quote"].notna().any() else np.nan
        return float(np.nanmean(profits))
