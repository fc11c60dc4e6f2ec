"""The default forecaster's examples as arrays, and the ridge regressions on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freight.core import Days, Examples, Floats, Ints, State, Window
from freight.plugins.forecasters.ahead import AheadTerms, effects_of
from freight.plugins.forecasters.auto.features import Readings
from freight.plugins.forecasters.ridge import ridge


@dataclass(frozen=True)
class Member:
    penalties: Mapping[str, float]  # by block of features, for ten years of examples
    half_life: float = 8  # years after which an example counts half

    def reading(self, penalties: Mapping[str, float]) -> "Member":
        """With these blocks too."""
        return Member({**self.penalties, **penalties}, self.half_life)


def ahead_terms(windows: Sequence[Window], setting: State) -> dict[str, Floats]:
    """By name: (windows, horizon, terms)."""
    each = {name: AheadTerms({name: centre}) for name, centre in setting["ahead"].items()}
    return {name: np.array([terms.by_step(window) for window in windows]) for name, terms in each.items()}


@dataclass(frozen=True)
class Sample:
    """Every array has a row for each example, in the order of their origins."""

    year: int
    blocks: dict[str, Floats]  # of features
    ahead: dict[str, Floats]
    changes: Floats  # (examples, horizon)
    curve: Floats  # the changes that the forward curve expected, or NaN
    volatility: Floats
    sizes: Floats  # what an error in `changes` costs in the series' own units, against the usual cost
    origins: Days
    ends: Days
    periods: Ints  # Examples of several series share a period.
    shares: Floats  # An example counts as 1, or as less if it is borrowed.
    curve_shares: Floats  # The same in what is learned about the curve, and 0 where there was none.

    @classmethod
    def of(cls, examples: Examples, readings: Readings, setting: State, logs: bool) -> "Sample":
        windows, curve = examples.windows, readings.curve_changes(logs)
        return cls(
            readings.tempo.year,
            readings.blocks(logs),
            ahead_terms(windows, setting),
            np.log(examples.targets / examples.latest) if logs else examples.targets - examples.latest,
            curve,
            readings.volatility(logs),
            examples.latest[:, 0] / examples.latest.mean() if logs else np.ones(len(windows)),
            examples.origins,
            examples.ends,
            np.arange(len(windows)),
            np.ones(len(windows)),
            np.isfinite(curve[:, 0]).astype(np.float64),
        )

    @cached_property
    def table(self) -> Floats:
        """(examples, features), with each feature's values together in memory, so that a few are quick to take."""
        return np.asfortranarray(np.hstack(list(self.blocks.values())))

    def importance(self, rows: slice, half_life: float, shares: Floats) -> Floats:
        """Recent and calm examples count for more. The mean is 1, unless none counts."""
        volatility, periods = self.volatility[rows], self.periods[rows]
        calm = 1 / np.sqrt(volatility + (0.3 * volatility.mean() or 1))
        weights: Floats = shares[rows] * calm * 0.5 ** ((periods[-1] - periods) / self.year / half_life)
        return weights / float(weights.mean() or 1)

    def effects(self, count: int) -> list[Floats]:
        """Of each value that is known ahead on a step's own change, from the first examples."""
        if not self.ahead:
            return []
        steps, roots = np.diff(self.changes[:count], prepend=0), np.sqrt(self.shares[:count, np.newaxis])
        return [effects_of(terms[:count] * roots[..., np.newaxis], steps * roots) for terms in self.ahead.values()]

    def ridge(self, count: int, member: Member, wanted: Floats, shares: Floats) -> Floats:
        """The coefficients (features, horizon) from the first examples. They are 0 for a block that it leaves out."""
        coefficients = np.zeros((self.table.shape[1], wanted.shape[1]))
        if shares[:count].any():
            widths = [block.shape[1] for block in self.blocks.values()]
            penalties = np.repeat([member.penalties.get(name, np.nan) for name in self.blocks], widths)
            read, importance = ~np.isnan(penalties), self.importance(slice(count), member.half_life, shares)
            worth = shares[:count].sum() ** 2 / (shares[:count] ** 2).sum()  # as many whole examples
            penalties = penalties[read] * np.sqrt(10 * self.year / worth)
            rows = slice(shares.astype(bool).argmax(), count)  # A curve often begins long after its series.
            coefficients[read] = ridge(self.table[rows, read], wanted[rows], penalties, importance[rows])
        return coefficients
