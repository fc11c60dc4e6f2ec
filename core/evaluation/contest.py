"""Several models' forecasts of the same outcomes. An ablation and a comparison both come down to these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from freight.core.contract.stages import Metric
from freight.core.contract.views import Days, Floats, Ints
from freight.core.evaluation.rows import as_grid, steps_of

COPY_TOLERANCE = 1e-6  # of the forecasts' mean size. A file of float32 keeps seven digits.

Labels = Mapping[str, str | int]


@dataclass(frozen=True)
class Contestant:
    """One model's forecasts."""

    rows: Sequence[pd.DataFrame] = ()  # a table of forecast rows for each seed. A failed model has none.
    failure: str = ""
    hindsight: str = ""  # If the model used the future, the words that say so.
    # False if it sees more of the future than the base does: it would push all others out of the confidence set.
    ranked: bool = True
    stages: tuple[str, ...] = ()  # Where they are known, the optional ones that it has, such as "splitter".
    contracts: Sequence[pd.DataFrame] = ()  # In an ablation, the rows for the contracts, likewise by seed.

    @property
    def contract_rows(self) -> Sequence[pd.DataFrame]:
        """In a comparison, each tenor is a contest of its own."""
        return self.contracts or [rows for rows in self.rows if "tenor" in rows]

    @cached_property
    def points(self) -> Floats:
        """(seeds, origins, steps)"""
        return np.array([as_grid(of_seed, of_seed["forecast"]) for of_seed in self.rows])


@dataclass(frozen=True)
class Contest:
    """The models' forecasts of one series, at one horizon or for one tenor. All have rows for the same outcomes."""

    labels: Labels  # its "series", and its "horizon" or its "tenor". Those are empty for the default, and for dates.
    overlap: int  # Origins fewer than so many apart share outcomes.
    models: Mapping[str, Contestant]  # The first is the base, which the others are tested against.
    baselines: Mapping[str, Contestant]
    # For a model that adds to the base, or to which the base adds: the names of the smaller and the larger one.
    nested: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    follows_others: bool = False  # The series is an index whose parts have contests too, so it adds no evidence.
    rivals: Sequence[str] = ("naive",)  # the baselines that every model is tested against
    metrics: Sequence[Metric] = ()
    view: Sequence[pd.DataFrame] = ()  # In an ablation, the rows of the desk's own view of the contracts.
    usual_move: float | None = None  # the scale of MASE, where the series' past is known

    @property
    def _outcomes(self) -> pd.DataFrame:
        return next(iter(self.finished.values())).rows[0]

    @cached_property
    def origins(self) -> Days:
        return np.unique(self._outcomes["origin"].to_numpy("datetime64[D]"))

    @cached_property
    def steps(self) -> Ints:
        return np.unique(steps_of(self._outcomes))

    @cached_property
    def actual(self) -> Floats:
        """(origins, steps), with NaN where the models share no forecast."""
        return as_grid(self._outcomes, self._outcomes["actual"])

    @property
    def counts(self) -> Ints:
        """The number of origins at each step."""
        return np.asarray(np.count_nonzero(~np.isnan(self.actual), axis=0))

    @property
    def base(self) -> str:
        return next(iter(self.models))

    @property
    def entries(self) -> dict[str, Contestant]:
        return {**self.models, **self.baselines}

    @property
    def finished(self) -> dict[str, Contestant]:
        return {name: entry for name, entry in self.entries.items() if not entry.failure}

    @property
    def has_quotes(self) -> bool:
        tables = (rows for entry in self.models.values() for rows in entry.contract_rows)
        return any(rows["quote"].notna().any() for rows in tables if len(rows))

    @cached_property
    def originals(self) -> dict[str, str]:
        """For each model that has forecasts, the first that made the same ones. For most, that is itself.

        A copy is no further evidence, so it counts in no test and takes its original's results. The base comes
        first here, and then the baselines.
        """
        entries = self.finished
        in_turn = sorted(entries, key=lambda name: (not entries[name].ranked, name != self.base, name in self.models))
        distinct: dict[str, Floats] = {}
        originals = {}
        for name in in_turn:
            points = entries[name].points
            rounding = COPY_TOLERANCE * np.nanmean(np.abs(points))
            same = (first for first in distinct if np.allclose(points, distinct[first], 0, rounding, equal_nan=True))
            originals[name] = next(same, name)
            distinct.setdefault(originals[name], points)
        return originals

    @property
    def copies(self) -> dict[str, str]:
        """Each model that repeats another's points, with its original."""
        return {name: original for name, original in self.originals.items() if name != original}

    @cached_property
    def recalibrated(self) -> set[str]:
        """The copies whose intervals are their own. Only the tests and ranks of the points take them for copies."""

        def differ(copy: Contestant, original: Contestant) -> bool:
            ours, theirs = (entry.rows[0].filter(regex="^(lower|upper)_") for entry in (copy, original))
            shared, rounding = ours.columns.intersection(theirs.columns), COPY_TOLERANCE * np.nanmean(abs(copy.points))
            return not np.allclose(ours[shared], theirs[shared], 0, rounding, equal_nan=True)

        return {name for name, original in self.copies.items() if differ(self.entries[name], self.entries[original])}

    @property
    def words(self) -> list[str]:
        """For each of its labels, such as "capesize" and "horizon 14"."""
        return [f"horizon {label}" if key == "horizon" else str(label) for key, label in self.labels.items()]

    @property
    def name(self) -> str:
        return ", ".join(filter(None, self.words))

    def squared_errors(self, model: str) -> Floats:
        """(origins, steps), as a mean over the seeds: more seeds are not more evidence about the market."""
        squares: Floats = np.mean((self.entries[model].points - self.actual) ** 2, axis=0)
        return squares
