"""The default forecaster's examples as arrays, and the ridge regression on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from freight.core import Days, Examples, Floats, Ints, State
from freight.plugins.forecasters.ahead import AheadTerms, shrunk_effects
from freight.plugins.forecasters.auto.features import TEMPOS, Tempo, features_of, levels_of
from freight.plugins.forecasters.ridge import solved

# By part, as shares of a feature's mean square, for ten years of examples. Any other part is a signal's.
PENALTIES = {"momentum": 0.05, "mean reversion": 0.05, "curve": 0.05, "season": 0.3, "other targets": 0.15}
SIGNAL_PENALTY = 0.15
ENOUGH_YEARS = 6  # of examples. A series with fewer is short.
AT_ONCE = 16  # steps whose changes are worked out together, which the processor's cache can hold
HALF_LIFE = 8  # years after which an example counts half


@dataclass(frozen=True)
class Sample:
    """Every array has a row for each example. A change over several steps is the sum of as many examples' moves.

    So each step learns from all the examples, however many steps are asked for, and all steps share one Gram matrix.
    """

    tempo: Tempo
    parts: Sequence[str]  # of the features
    table: Floats  # (examples, features)
    # Both are less the effects of what was known ahead, which the market knows too.
    curve: Floats  # (examples, tested steps): the changes that the quotes implied, or NaN
    moves: Floats  # to the next period
    runs: Ints  # the examples in a row from this one on, up to a hole, a leap or the end
    origins: Days
    weights: Floats  # Calm and recent examples count for more.
    shares: Floats  # An example is worth 1, or less if it is borrowed.
    effects: Floats  # of the terms of the values that are known ahead

    @classmethod
    def of(cls, examples: Examples, setting: State, logs: bool) -> "Sample":
        windows, origins, tempo = examples.stack, examples.origins, TEMPOS[setting["tempo"]]
        levels = levels_of(examples.span, logs)
        table, parts, volatility, curve = features_of(windows, setting, levels, logs, tested_steps(tempo))
        latest, following = examples.latest[:, 0], examples.targets[:, 0]
        moves = np.log(following / latest) if logs else following - latest
        effects, foreseen = np.empty(0), np.zeros(len(moves))
        if setting["ahead"]:
            terms = AheadTerms(setting["ahead"]).by_window(windows)[:, 0]
            effects = shrunk_effects(np.column_stack([terms, table[:, 0]]), moves)[:-1]  # beyond the last move's
            foreseen = terms @ effects
        rows = np.arange(len(windows))
        left_out = examples.span.dates.searchsorted(origins) - rows  # It is the same throughout a run.
        runs = left_out.searchsorted(left_out, side="right") - rows
        calm, years = 1 / (volatility + (0.3 * volatility.mean() or 1)), (origins[-1] - origins).astype(float) / 365.25
        weights = calm / calm.mean() * 0.5 ** (years / HALF_LIFE)
        rest = cls(tempo, parts, table, curve, moves - foreseen, runs, origins, weights, np.ones(len(rows)), effects)
        return replace(rest, curve=curve - replace(rest, moves=foreseen).changes(tested_steps(tempo)))

    def changes(self, steps: Ints, known: Floats | float = 1) -> Floats:
        """(examples, steps). A move that is not known counts as none, so a step with few examples adds little."""
        sums, rows = np.append(0, (known * self.moves).cumsum()), np.arange(len(self.moves))[:, np.newaxis]
        return np.asarray(sums.take(np.minimum(rows + steps, rows + self.runs[:, np.newaxis])) - sums[rows])

    @cached_property
    def _weighted(self) -> Floats:
        return self.table.T * (self.weights * self.shares)

    @cached_property
    def _beginnings(self) -> Ints:
        """For each feature, the first example in which it is not 0."""
        return np.asarray((self.table != 0).argmax(axis=0))

    def gram(self, rows: slice | Ints) -> Floats:
        return self._weighted[:, rows] @ self.table[rows]

    def penalties(self, parts: Sequence[str], examples: Floats | float) -> Floats:
        penalties = np.array([PENALTIES.get(part, SIGNAL_PENALTY) for part in parts])
        # What turns only once or twice a year fits a few years by chance, however many periods they have.
        shortness = max(1, ENOUGH_YEARS * self.tempo.year / np.max(examples))
        penalties[[part in ("season", "mean reversion") for part in parts]] *= shortness**2
        return np.asarray(penalties * np.sqrt(10 * self.tempo.year / examples))

    def ridge(self, gram: Floats, steps: Ints, known: Floats) -> Floats:
        """The coefficients (features, steps), from the examples that are marked 1, whose Gram matrix that is."""
        # A curve or a signal that began late is judged by its own examples, and not by the zeros before them.
        since = (self.shares * known)[::-1].cumsum()[::-1].clip(1)
        examples = since[self._beginnings]
        penalties = self.penalties(self.parts, examples) * since[0] / examples
        # The rest is solved as if there were no signals, so that a useless one takes nothing from it.
        is_signal = np.array([part not in PENALTIES for part in self.parts])
        gram = gram * (is_signal[:, np.newaxis] >= is_signal)
        batches = (steps[start : start + AT_ONCE] for start in range(0, len(steps), AT_ONCE))
        return solved(gram, np.hstack([self._weighted @ self.changes(batch, known) for batch in batches]), penalties)


def tested_steps(tempo: Tempo) -> Ints:
    """1, 2, 4 and so on. Neighbouring steps err alike, so these stand for all."""
    return 2 ** np.arange(round(np.log2(tempo.steps)) + 1)
