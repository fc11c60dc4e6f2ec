"""One forecast for each date, whichever contracts are listed.

Beyond the backtest's horizon, a model is fitted at fixed longer ones: half a year, two years, eight years. A step comes
from the shortest fit that reaches it. The contracts decide only how many of those fits are made.
"""

import numpy as np

from freight.core.contract.views import Floats, Ints
from freight.core.history.contracts import steps_spanning
from freight.core.history.series import Series
from freight.core.spec.keys import LONGEST_HORIZON

FIT_MONTHS = (6, 24, 96)  # The first reaches the end of Q+1, and the second that of Y+1.
HAND_OVER = 3  # The gap between two fits is closed over so many times the nearer one's horizon.


def longer_horizons(target: Series, horizon: int) -> list[int]:
    """Those of the further fits, in order."""
    every = {min(steps, LONGEST_HORIZON) for steps in (*steps_spanning(FIT_MONTHS, target), LONGEST_HORIZON)}
    return sorted(steps for steps in every if steps > horizon)


def key_steps(target: Series, horizon: int) -> Ints:
    """The steps that are calibrated: 1, 2, 4, 8 and so on, and each fit's horizon. Those in between follow smoothly.

    Forecasts go on to one of them, so that no bound depends on where the last contract ends.
    """
    return np.union1d(2 ** np.arange(LONGEST_HORIZON.bit_length()), [horizon, *longer_horizons(target, horizon)])


def handed_over(near: Floats, far: Floats) -> Floats:
    """The near forecasts (origins, steps), and then the far ones, which set out from where the near ones end."""
    last = near.shape[1]
    fading = (1 - np.arange(1, far.shape[1] - last + 1) / (HAND_OVER * last)).clip(min=0)
    return np.hstack([near, far[:, last:] + (near[:, -1:] - far[:, last - 1 : last]) * fading])
