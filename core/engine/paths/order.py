"""Which path takes which of a step's values, so that the targets' paths move together as their errors have.

Each path gives every past date a random weight, the same for all targets, and is high where the weighted sum of the
errors from those dates is high. So no target needs to know of another. Those sums are bent as little as it takes
for one target's steps to hang together as its calibrator says.
"""

import zlib
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Protocol

import numpy as np

from freight.core.contract.calibration import PATHS, TrackRecord
from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Days, Floats, Ints
from freight.core.history.series import Series

YEARS = 5  # of errors that show how the targets move together
OWN_SHARE = 0.001  # of a step's variance, which is the target's alone. It is all of it where no error has been seen.
BLOCK = 256  # dates whose weights are drawn at once


class Order(Protocol):
    def picks(self, origin: int, links: Floats) -> Ints:
        """(steps, paths): where each path's values lie in a table whose rows hold them in order.

        `links` are each step's correlation with the one before.
        """


@dataclass(frozen=True)
class OrderOfErrors:
    record: TrackRecord
    links: Floats  # (origins from the record's start, steps)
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
        """(steps, half of the paths), which are standard normal whatever the errors were."""
        record = self.record.at(origin)
        first = max(0, origin - YEARS * max(record.frequency.rules.year, 12))
        steps = np.arange(1, record.forecasts.shape[1] + 1)
        errors = np.nan_to_num(record.outcomes(steps, first) - record.points(steps, first))
        errors /= np.linalg.norm(errors, axis=0).clip(min=1e-300)
        draws = np.random.default_rng([self.seed, zlib.crc32(self.name.encode())]).normal(size=(len(steps), PATHS // 2))
        weights = np.vstack([*_weights(self.period_ends[first : origin + 1], record.frequency, self.seed), draws])
        return np.asarray(_nearest_shocks(errors, self.links[origin - record.start], record.steps).T @ weights)


def _nearest_shocks(errors: Floats, links: Floats, key_steps: Ints) -> Floats:
    """(dates and then a target's own draws, steps): the shocks with which the chain comes nearest to these errors.

    From one key step to the next they are independent of each other and of the score that they set out from, so there
    the chain holds exactly. They may undo earlier ones, or else the first days' errors, which targets hardly share,
    would weigh on the far steps, and every spread's range would be too wide. They may not add to earlier ones: where
    the naive forecast stands in for a model's, all of its far errors have the origin's value in common.
    """
    chain = _chained(np.eye(len(links)), links)  # (steps, shocks)
    wanted = np.vstack([errors, np.sqrt(OWN_SHARE) * chain.T])
    shocks = np.zeros_like(wanted)
    for first, last in pairwise([0, *key_steps.tolist()]):
        block = wanted[:, first:last] @ chain[first:last, first:last]
        if first:
            latest, earlier = (
                shocks[:, :first] @ mix[:first] for mix in (chain[first - 1], chain[:first].mean(axis=0))
            )
            earlier -= latest * (latest @ earlier)
            block -= np.outer(latest, latest @ block)
            block -= np.outer(earlier, (earlier @ block).clip(min=0) / (earlier @ earlier + 1e-12))
        # The nearest matrix with orthonormal columns, as in Procrustes' problem.
        left, _, right = np.linalg.svd(block, full_matrices=False)
        shocks[:, first:last] = left @ right
    return shocks


def _chained(shocks: Floats, links: Floats) -> Floats:
    """A score for each step, which has its link as its correlation with the one before."""
    scores = shocks[: len(links)].copy()
    for step, link in enumerate(links[1:], 1):
        scores[step] = link * scores[step - 1] + np.sqrt(1 - link**2) * scores[step]
    return scores


def renewals(target: Series, start: int) -> Ints:
    """For each row, the first of its year, or the first origin. So targets that begin apart go by the same years."""
    years = target.period_ends.astype("datetime64[Y]")
    return np.maximum(years.searchsorted(years), np.where(np.arange(len(years)) < start, 0, start))


def _ranked(shocks: Floats, links: Floats) -> Ints:
    """Every path has its mirror image, which halves the noise."""
    scores = _chained(shocks, links)
    # A path and its image have the same place, one from the bottom and the other from the top.
    places = np.empty(scores.shape, np.int64)
    np.put_along_axis(places, (-np.abs(scores)).argsort(axis=1), np.arange(PATHS // 2), axis=1)
    places = np.where(scores > 0, PATHS - 1 - places, places)
    return np.hstack([places, PATHS - 1 - places]) + PATHS * np.arange(len(links))[:, np.newaxis]


def _weights(period_ends: Days, frequency: Frequency, seed: int) -> list[Floats]:
    """Blocks of (periods, half of the paths). To a weekly series, the days from Monday to Sunday are one date."""
    days = (period_ends - np.datetime64("0001-01-01")).astype(np.int64)
    blocks, rows = np.divmod(days // 7 if frequency is Frequency.WEEKLY else days, BLOCK)
    return [_block(seed, frequency, block)[rows[blocks == block]] for block in np.unique(blocks).tolist()]


@lru_cache(maxsize=32)
def _block(seed: int, frequency: Frequency, block: int) -> Floats:
    return np.random.default_rng([seed, frequency.rules.year, block]).normal(size=(BLOCK, PATHS // 2))
