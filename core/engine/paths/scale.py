"""The scale on which errors from calm and wild years, and from high and low markets, can be compared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from freight.core.contract.views import Flags, Floats, Ints
from freight.core.history.series import Series

LEVEL_POWER = 0.6  # The moves of a positive series grow with its level to this power.
HALF_LIVES = (5, 30, 750)  # trading days, of the quick, the slow and the lasting average of its moves
FLOOR = 0.1  # The paths of a positive series stay above this share of its lowest value.
FLAT = 10  # After so many periods without a change, a series is no longer being assessed.


def in_periods(trading_days: float, target: Series) -> float:
    """A half-life for this frequency. Slower series get a longer time, or too few values would count."""
    return float(trading_days * (target.frequency.rules.year / 250) ** 0.7)


def flat_rows(target: Series) -> Flags:
    rows = np.arange(len(target))
    last_change = np.maximum.accumulate(np.where(np.diff(target.first_release, prepend=np.nan) == 0, 0, rows))
    flat: Flags = rows - last_change >= FLAT
    return flat


def lowest_so_far(target: Series) -> Floats:
    """(periods, 1). Its sign says whether zero is a floor, so a spread's is always negative."""
    lowest: Floats = np.minimum.accumulate(target.first_release).clip(max=-1 if target.is_spread else np.inf)
    return lowest[:, np.newaxis]


def lowered(points: Floats, distances: Floats, lowest: Floats) -> Floats:
    """The values at these distances below the points. `lowest` is the lowest value that the series has had.

    A positive series falls ever more slowly towards its floor, and one that has touched zero stops there.
    """
    positive, room = (lowest > 0) & (points > 0), _room(points, lowest)
    values = distances / -room
    np.exp(values, out=values)  # Each pass over these many numbers works in place.
    values *= room
    values += points - room
    if positive.all():
        return values
    return np.maximum(np.where(positive, values, points - distances), np.where((lowest < 0) | (points < 0), -np.inf, 0))


def distance_of(values: Floats, points: Floats, lowest: Floats) -> Floats:
    """How far the values lie above the points. Below them it is negative, and undoes `lowered`."""
    room, offsets = _room(points, lowest), values - points
    falls = room * np.log1p((offsets / room).clip(min=-0.999))
    return np.where((lowest > 0) & (points > 0) & (offsets < 0), falls, offsets)


def _room(points: Floats, lowest: Floats) -> Floats:
    return np.where((lowest > 0) & (points > 0), points - FLOOR * np.minimum(lowest, points), 1)


@dataclass(frozen=True)
class Volatility:
    """The usual size of one period's move, as known at each period, and as it bears on each key step."""

    lowest: Floats  # (periods, 1)
    gauge: Floats  # (periods, 1): the factor by which leaps have changed the series' level so far
    plain: Floats  # (periods, steps)
    by_level: Floats  # (periods, steps), of moves that were divided by the level's power

    @classmethod
    def of(cls, target: Series, steps: Ints) -> "Volatility":
        values, leaps, factors = target.first_release, target.leap_rows, np.ones(len(target))
        rescaling = leaps[(values[leaps] > 0) & (values[leaps - 1] > 0)]
        factors[rescaling] = values[rescaling] / values[rescaling - 1]
        steady = values / factors.cumprod()
        moves = np.abs(np.diff(steady, prepend=np.nan))
        moves[leaps] = moves[moves == 0] = np.nan
        size = np.where(steady == 0, 1, np.abs(steady))
        middle = (size + np.roll(size, 1)) / 2
        unmoved = 0.01 * size  # stands in until the series has moved at all
        return cls(
            lowest_so_far(target),
            factors.cumprod()[:, np.newaxis],
            _blend(moves, unmoved, target, steps),
            _blend(moves / middle**LEVEL_POWER, unmoved / size**LEVEL_POWER, target, steps),
        )

    def around(self, points: Floats) -> Floats:
        """In the series' own units, at the level of these forecasts (periods, steps)."""
        level = np.maximum(points, np.abs(self.lowest) / 2) / self.gauge
        return self.gauge * np.where(self.lowest > 0, self.by_level * level**LEVEL_POWER, self.plain)


def _blend(moves: Floats, unmoved: Floats, target: Series, steps: Ints) -> Floats:
    """The further the step, the less the latest moves say about it."""
    averages = (pd.Series(moves).ewm(halflife=in_periods(days, target), ignore_na=True).mean() for days in HALF_LIVES)
    quick, slow, lasting = (np.where(average.isna(), unmoved, average)[:, np.newaxis] for average in averages)
    days = steps * (250 / target.frequency.rules.year) ** 0.3
    quick_share, lasting_share = 0.3 * days**-0.45, np.minimum(1, 0.3 * days**0.3)
    blend: Floats = quick_share * quick + (1 - quick_share) * (slow + lasting_share * (lasting - slow))
    return blend
