"""Which path takes which of a step's values, so that the targets' paths move together as their errors have.

Each path gives every past date a random weight, the same for all targets, and is high where the weighted sum of the
errors from those dates is high. So no target needs to know of another. Those sums are first made independent from step
to step, which leaves it to the calibrator how one target's steps hang together.
"""

import zlib
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import numpy as np

from freight.core.contract.calibration import PATHS, TrackRecord
from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Days, Floats, Ints
from freight.core.history.series import Series

YEARS = 5  # of errors that show how the targets move together
OWN_SHARE = 0.01  # of a step's variance, which is the target's alone. It is all of it where no error has been seen.
BLOCK = 256  # dates whose weights are drawn at once


class Order(Protocol):
    def picks(self, origin: int, links: Floats) -> Ints:
        """(steps, paths): where each path's values lie in a table whose rows hold them in order.

        `links` are each step's correlation with the one before.
        """


@dataclass(frozen=True)
class OrderOfErrors:
    record: TrackRecord
    period_ends: Days
    name: str  # of the target
    seed: int
    # Neighbouring origins share both, so each holds only the newest.
    _shocks: dict[int, Floats] = field(default_factory=dict)
    _picks: dict[tuple[int, bytes], Ints] = field(default_factory=dict)

    def picks(self, origin: int, links: Floats) -> Ints:
        renewed = int(self.record.renewed[origin])
        if renewed not in self._shocks:
            self._shocks.clear()
            self._shocks[renewed] = self._shocks_at(renewed)
        if (key := (renewed, links.tobytes())) not in self._picks:
            self._picks.clear()
            self._picks[key] = _ranked(self._shocks[renewed], links)
        return self._picks[key]

    def _shocks_at(self, origin: int) -> Floats:
        """(steps, half of the paths), which are independent and standard normal whatever the errors were."""
        record = self.record.at(origin)
        first = max(0, origin - YEARS * max(record.frequency.rules.year, 12))
        steps = np.arange(1, record.forecasts.shape[1] + 1)
        news = np.nan_to_num(np.diff(record.outcomes(steps, first) - record.points(steps)[first:], prepend=0))
        news /= np.linalg.norm(news, axis=0).clip(min=1e-300)
        own = np.random.default_rng([self.seed, zlib.crc32(self.name.encode())]).normal(size=(len(steps), PATHS // 2))
        sums = news.T @ _weights(self.period_ends[first : origin + 1], record.frequency, self.seed)
        root = np.linalg.cholesky(news.T @ news + OWN_SHARE * np.eye(len(steps)))
        return np.linalg.solve(root, sums + np.sqrt(OWN_SHARE) * own)


def renewals(target: Series, start: int) -> Ints:
    """For each row, the first of its year, or the first origin. So targets that begin apart go by the same years."""
    years = target.period_ends.astype("datetime64[Y]")
    return np.maximum(years.searchsorted(years), np.where(np.arange(len(years)) < start, 0, start))


def _ranked(shocks: Floats, links: Floats) -> Ints:
    """Every path has its mirror image, which halves the noise."""
    scores = shocks[: len(links)].copy()
    for step, link in enumerate(links[1:], 1):
        scores[step] = link * scores[step - 1] + np.sqrt(1 - link**2) * scores[step]
    # A path and its image have the same place, one from the bottom and the other from the top.
    places = np.empty(scores.shape, np.int64)
    np.put_along_axis(places, (-np.abs(scores)).argsort(axis=1), np.arange(PATHS // 2), axis=1)
    places = np.where(scores > 0, PATHS - 1 - places, places)
    return np.hstack([places, PATHS - 1 - places]) + PATHS * np.arange(len(links))[:, np.newaxis]


def _weights(period_ends: Days, frequency: Frequency, seed: int) -> Floats:
    """(periods, half of the paths). The days of a week, which begins on Monday, are one date to a weekly series."""
    days = (period_ends - np.datetime64("0001-01-01")).astype(np.int64)
    blocks, rows = np.divmod(days // 7 if frequency is Frequency.WEEKLY else days, BLOCK)
    return np.vstack([_block(seed, frequency, block)[rows[blocks == block]] for block in np.unique(blocks).tolist()])


@lru_cache(maxsize=32)
def _block(seed: int, frequency: Frequency, block: int) -> Floats:
    return np.random.default_rng([seed, frequency.rules.year, block]).normal(size=(BLOCK, PATHS // 2))
