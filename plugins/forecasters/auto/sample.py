"""The default forecaster's examples as arrays, and the ridge regression on them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from freight.core import Days, Examples, Floats, Ints, State
from freight.plugins.forecasters.auto.features import TEMPOS, Features, Tempo, ahead_terms, levels_of

# By part, as shares of a feature's mean square, for ten years of examples. The others count as signals.
PENALTIES = {"momentum": 0.05, "mean reversion": 0.05, "curve": 0.05, "season": 0.3}
SIGNAL_PENALTY = 0.15
HALF_LIFE = 8  # years after which an example counts half


@dataclass(frozen=True)
class Sample:
    """Every array has a row for each example. A change over several steps is the sum of as many examples' moves.

    So each step learns from all the examples, however many steps are asked for, and all steps share one Gram matrix.
    """

    tempo: Tempo
    parts: list[str]  # of the features
    table: Floats  # (examples, features)
    curve: Floats  # (examples, tested steps): the changes that the quotes implied, or NaN
    moves: Floats  # to the next period, less the effects of what was known ahead
    runs: Ints  # the examples in a row from this one on, up to a hole, a leap or the end
    origins: Days
    weights: Floats  # Calm and recent examples count for more.
    shares: Floats  # An example is worth 1, or less if it is borrowed.
    effects: list[Floats]  # of each value that is known ahead

    @classmethod
    def of(cls, examples: Examples, setting: State, logs: bool) -> "Sample":
        windows, origins, tempo = examples.windows, examples.origins, TEMPOS[setting["tempo"]]
        features = Features.of(windows, setting, levels_of(examples.span, logs), logs, tested_steps(tempo))
        table, latest, following = features.table, examples.latest[:, 0], examples.targets[:, 0]
        moves, effects = np.log(following / latest) if logs else following - latest, []
        for terms in ahead_terms(windows, setting).values():
            effects.append(_effects(terms[:, 0], table[:, 0], moves))
            moves = moves - terms[:, 0] @ effects[-1]
        rows = np.arange(len(windows))
        follows = [window.dates[-2] == before.dates[-1] for before, window in pairwise(windows)]
        stops = np.flatnonzero(np.logical_not([*follows, False])) + 1
        calm = 1 / (features.volatility + (0.3 * features.volatility.mean() or 1))
        weights = calm / calm.mean() * 0.5 ** ((origins[-1] - origins).astype(np.int64) / 365.25 / HALF_LIFE)
        runs = stops[stops.searchsorted(rows, side="right")] - rows
        return cls(
            tempo, features.parts, table, features.curve, moves, runs, origins, weights, np.ones(len(rows)), effects
        )

    def changes(self, steps: Ints, known: Floats | float = 1) -> Floats:
        """(examples, steps). A move that is not known counts as none, so a step with few examples adds little."""
        sums, rows = np.append(0, (known * self.moves).cumsum()), np.arange(len(self.moves))[:, np.newaxis]
        return np.asarray(sums[rows + np.minimum(steps, self.runs[:, np.newaxis])] - sums[rows])

    @cached_property
    def _weighted(self) -> Floats:
        return self.table.T * (self.weights * self.shares)

    def gram(self, rows: slice | Ints) -> Floats:
        return self._weighted[:, rows] @ self.table[rows]

    def penalties(self, parts: list[str], examples: float) -> Floats:
        penalties = np.array([PENALTIES.get(part, SIGNAL_PENALTY) for part in parts])
        return np.asarray(penalties * np.sqrt(10 * self.tempo.year / examples))

    def ridge(self, gram: Floats, steps: Ints, known: Floats) -> Floats:
        """The coefficients (features, steps), from the examples that are marked 1, whose Gram matrix that is."""
        squares = gram.diagonal()
        scale = np.sqrt(np.where(squares > 1e-24, squares, np.inf))[:, np.newaxis]  # What is always 0 gets 0.
        shrunk = gram / scale / scale.T + np.diag(self.penalties(self.parts, float(self.shares @ known)))
        return np.asarray(np.linalg.solve(shrunk, self._weighted @ self.changes(steps, known) / scale) / scale)


def tested_steps(tempo: Tempo) -> Ints:
    """1, 2, 4 and so on. Neighbouring steps err alike, so these stand for all."""
    return 2 ** np.arange(round(np.log2(tempo.steps)) + 1)


def _effects(terms: Floats, last_moves: Floats, moves: Floats) -> Floats:
    """Of the terms on the move, beyond momentum's. Each is shrunk by its own t-statistic, as by James and Stein."""
    table = np.column_stack([terms, last_moves])
    scale = np.linalg.norm(table, axis=0) + 1e-300
    inverse = np.linalg.pinv((table / scale).T @ (table / scale), 1e-9) / scale / scale[:, np.newaxis]
    effects = inverse @ (moves @ table)
    variances = inverse.diagonal() * np.sum((moves - table @ effects) ** 2) / max(len(moves) - len(scale), 1e-9)
    return np.asarray(effects * (1 - 3 * variances / (effects**2 + 1e-300)).clip(0))[:-1]
