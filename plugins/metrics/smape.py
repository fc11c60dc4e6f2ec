"""The symmetric mean absolute percentage error."""

from typing import TYPE_CHECKING

from freight.core import Metric

if TYPE_CHECKING:
    from pandas import DataFrame


class Smape(Metric):
    """The mean of 200 |forecast − actual| / (|forecast| + |actual|), as in the M4 competition: from 0 to 200."""

    def measure(self, rows: "DataFrame") -> float:
        size = rows["forecast"].abs() + rows["actual"].abs()
        # Where both are zero, the forecast was right.
        return float((200 * (rows["forecast"] - rows["actual"]).abs() / size.mask(size == 0, 1)).mean())
