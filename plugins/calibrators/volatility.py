"""The scale on which errors from calm and wild years, and from high and low markets, can be compared."""

import numpy as np
import pandas as pd

from freight.core import Floats, TrackRecord

QUICK, RECENT, LASTING = 5, 50, 2000  # the half-lives of every average here, in trading days
LEVEL_POWER = 0.7  # The moves of a positive series grow with its level to this power.
# An error exceeds the typical size by this factor once in ten times, on either side. It would be 1.9 for normal errors
# whose size is known.
TENTH_OVER_TYPICAL = 2


def in_periods(trading_days: float, record: TrackRecord) -> float:
    return trading_days * record.frequency.rules.year / 250


def first_guess(record: TrackRecord) -> Floats:
    """(periods, key steps): the error that a random walk would exceed once in ten times, on either side."""
    values, leaps, factors = record.target, np.flatnonzero(record.leaps), np.ones(len(record.target))
    rescaling = leaps[(values[leaps] > 0) & (values[leaps - 1] > 0)]
    factors[rescaling] = values[rescaling] / values[rescaling - 1]
    gauge = factors.cumprod()[:, np.newaxis]  # by which leaps have changed the series' level so far
    steady = values / gauge[:, 0]
    moves = np.where(record.leaps, 0, np.diff(steady, prepend=steady[0]))
    return np.asarray(TENTH_OVER_TYPICAL * gauge * _volatility(record, steady, moves) * np.sqrt(record.steps))


def _volatility(record: TrackRecord, values: Floats, moves: Floats) -> Floats:
    """The usual size of one period's move. The further the step, the less the latest moves say about it."""
    days = record.steps / in_periods(1, record)
    quick_share, lasting_share = 0.5 * days**-0.45, np.minimum(1, 0.3 * days**0.3)
    sizes, level = np.where(moves == 0, np.nan, np.abs(moves)), np.where(values == 0, 1, np.abs(values))

    def at_power(power: float) -> Floats:
        scaled = pd.Series(sizes / ((level + np.roll(level, 1)) / 2) ** power)
        means = (
            scaled.ewm(halflife=in_periods(life, record), ignore_na=True).mean() for life in (QUICK, RECENT, LASTING)
        )
        # A hundredth of the level stands in until the series has moved at all.
        quick, recent, lasting = (
            np.where(mean.isna(), level / 100, mean * level**power)[:, np.newaxis] for mean in means
        )
        return np.asarray(quick_share * quick + (1 - quick_share) * (recent + lasting_share * (lasting - recent)))

    return np.where(record.lowest > 0, at_power(LEVEL_POWER), at_power(0))
