"""Split-conformal intervals: the model's own out-of-sample errors are the calibration set."""

import numpy as np
from pydantic import Field

from freight.core import Calibrator, Floats, TrackRecord

FEWEST = 19  # With fewer errors, no finite interval holds the next one 95% of the time.


class Conformal(Calibrator):
    """An interval of coverage c reaches, on both sides, the ⌈c (n + 1)⌉-th smallest of the n absolute errors."""

    window: int | None = Field(
        None, ge=FEWEST, description="The newest errors that count at each step; by default all."
    )

    def quantiles(self, record: TrackRecord, step: int, shares: Floats) -> Floats | None:
        sizes = np.sort(np.abs(record.errors(step)[-(self.window or 0) :]))
        if len(sizes) < FEWEST:
            return None
        ranks = np.ceil(np.round(np.abs(2 * shares - 1) * (len(sizes) + 1), 9)).astype(int)
        return np.asarray(np.sign(shares - 0.5) * sizes[ranks - 1])
