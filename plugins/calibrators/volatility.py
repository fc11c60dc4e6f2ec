"""The scale on which errors from calm and wild years, and from high and low markets, can be compared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core import Floats, TrackRecord

LEVEL_POWER = 0.6  # The moves of a positive series grow with its level to this power.
HALF_LIVES = (5, 30, 750)  # trading days, of the quick, the slow and the lasting average of its moves


def in_periods(trading_days: float, record: TrackRecord) -> float:
    """A half-life for this frequency. Slower series get a longer time, or too few values would count."""
    return float(trading_days * (record.frequency.rules.year / 250) ** 0.7)


@dataclass(frozen=True)
class Volatility:
    """The usual size of one period's move, as known at each period, and as it bears on each key step."""

    lowest: Floats  # (periods, 1)
    gauge: Floats  # (periods, 1): the factor by which leaps have changed the series' level so far
    plain: Floats  # (periods, steps)
    by_level: Floats  # (periods, steps), of moves that were divided by the level's power

    @classmethod
    def of(cls, record: TrackRecord) -> "Volatility":
        values, leaps, factors = record.target, np.flatnonzero(record.leaps), np.ones(len(record.target))
        rescaling = leaps[(values[leaps] > 0) & (values[leaps - 1] > 0)]
        factors[rescaling] = values[rescaling] / values[rescaling - 1]
        steady = values / factors.cumprod()
        moves = np.abs(np.diff(steady, prepend=np.nan))
        moves[leaps] = moves[moves == 0] = np.nan
        size = np.where(steady == 0, 1, np.abs(steady))
        middle = (size + np.roll(size, 1)) / 2
        unmoved = 0.01 * size  # stands in until the series has moved at all
        return cls(
            record.lowest,
            factors.cumprod()[:, np.newaxis],
            _blend(moves, unmoved, record),
            _blend(moves / middle**LEVEL_POWER, unmoved / size**LEVEL_POWER, record),
        )

    def around(self, points: Floats) -> Floats:
        """In the series' own units, at the level of these forecasts (periods, steps)."""
        level = np.maximum(points, np.abs(self.lowest) / 2) / self.gauge
        return self.gauge * np.where(self.lowest > 0, self.by_level * level**LEVEL_POWER, self.plain)


def _blend(moves: Floats, unmoved: Floats, record: TrackRecord) -> Floats:
    """The further the step, the less the latest moves say about it."""
    averages = (pd.Series(moves).ewm(halflife=in_periods(days, record), ignore_na=True).mean() for days in HALF_LIVES)
    quick, slow, lasting = (np.where(average.isna(), unmoved, average)[:, np.newaxis] for average in averages)
    days = record.steps * (250 / record.frequency.rules.year) ** 0.3
    quick_share, lasting_share = 0.3 * days**-0.45, np.minimum(1, 0.3 * days**0.3)
    blend: Floats = quick_share * quick + (1 - quick_share) * (slow + lasting_share * (lasting - slow))
    return blend
