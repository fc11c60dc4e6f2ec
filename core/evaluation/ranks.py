"""The models' mean ranks with Friedman's test, over stretches of time or over series.

The test needs blocks that are about independent. Two horizons of one series are not, so they share a block.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from freight.core.contract.views import Floats
from freight.core.evaluation.significance import LEVEL, ROUNDING, independent_stretches, most_stretches

MOST_STRETCHES = 20


@dataclass(frozen=True)
class Ranking:
    ranks: "pd.Series[float]"  # each model's mean rank, where 1 is the best
    blocks: int
    p_value: float  # that all rank alike; NaN with fewer than three blocks or models

    @classmethod
    def of(cls, blocks: pd.DataFrame) -> "Ranking":
        """`blocks` has a row for each block, and a column for each model, in which less is better."""
        ranks, p_value = friedman(blocks.to_numpy())
        return cls(pd.Series(ranks, blocks.columns), len(blocks), p_value)

    @property
    def critical_difference(self) -> float:
        return np.nan if np.isnan(self.p_value) else critical_difference(len(self.ranks), self.blocks)


def friedman(errors: Floats) -> tuple[Floats, float]:
    """Each model's mean rank, and the p-value that all rank alike. `errors` is (blocks, models)."""
    ranks = stats.rankdata(errors, axis=1)
    testable = min(errors.shape) >= 3 and np.ptp(ranks, axis=1).any()
    return ranks.mean(axis=0), float(stats.friedmanchisquare(*errors.T).pvalue) if testable else np.nan


def critical_difference(models: int, blocks: int) -> float:
    """Nemenyi's: two mean ranks that lie further apart differ by more than chance, allowing for all the pairs."""
    return float(
        stats.studentized_range.ppf(1 - LEVEL, models, np.inf) * np.sqrt(models * (models + 1) / (12 * blocks))
    )


def over_time(contests: Sequence[tuple[pd.DataFrame, int]]) -> Ranking:
    """From each contest's losses by origin, and its overlap. Only the models that all have are ranked.

    Markets move together, so all series share a block for each stretch of the calendar. The stretches are long enough
    for every contest's overlap, and for the persistence that the ranks show over shorter ones.
    """
    days = np.unique(np.concatenate([losses.index for losses, _ in contests]))
    most = MOST_STRETCHES
    for losses, overlap in contests:
        first, last = days.searchsorted(losses.index.to_numpy()[[0, -1]])
        most = min(most, most_stretches(len(losses), overlap) * len(days) // int(last - first + 1))

    def ranks_in(count: int) -> pd.DataFrame:
        firsts = [stretch[0] for stretch in np.array_split(days, min(count, len(days)))]
        means = (losses.groupby(np.searchsorted(firsts, losses.index, side="right")).mean() for losses, _ in contests)
        return _mean_ranks(pd.concat(means, join="inner"))

    independent = independent_stretches(ranks_in(4 * most).to_numpy())
    return Ranking.of(ranks_in(min(most, independent)))


def over_series(errors: Sequence[tuple[object, "pd.Series[float]"]]) -> Ranking:
    """From each contest's series, and its error by model. This is Demšar's design, with series for data sets."""
    table = pd.DataFrame([by_model for _, by_model in errors], [series for series, _ in errors]).dropna(axis=1)
    return Ranking.of(_mean_ranks(table))


def _mean_ranks(errors: pd.DataFrame) -> pd.DataFrame:
    """For each block, which is the index. Its contests count alike, whatever their units."""
    values = errors.to_numpy()
    order = values.argsort(axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    # Two models with the same forecasts tie, although their errors may differ in the last bits.
    rounding = ROUNDING * np.maximum(ordered, ROUNDING * ordered[:, -1:])
    places = np.cumsum(np.diff(ordered, prepend=-np.inf) > rounding, axis=1)
    tied = np.take_along_axis(places, order.argsort(axis=1), axis=1)
    return pd.DataFrame(tied, errors.index, errors.columns).rank(axis=1).groupby(level=0).mean()
