"""Finds the forecasts that the sides share, and makes a contest of them for each series and tenor."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from freight.core.commands.compare.outcomes import Outcomes, scorable
from freight.core.commands.compare.sides import Side
from freight.core.contract.views import Floats
from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.formatting import levels_of
from freight.core.history.contracts import months_spanned


class Subject(NamedTuple):
    """What a contest's forecasts are of."""

    series: str
    tenor: str  # It is empty for forecasts of dates.


@dataclass(frozen=True)
class Shared:
    """For one series and tenor. The tables have the same forecasts in the same order, by the origin's row and step."""

    subject: Subject
    models: dict[str, pd.DataFrame]
    baselines: dict[str, pd.DataFrame]


def shared_forecasts(sides: Mapping[str, Side], outcomes: Outcomes) -> Iterator[Shared]:
    """A side takes part wherever it has any forecast that can be scored, and a contest needs two."""
    rows = {name: _by_subject(side.rows) for name, side in sides.items()}
    baseline_rows = {
        name: {model: _by_subject(table) for model, table in side.baselines.items()} for name, side in sides.items()
    }
    for subject in _in_order(
        {subject for by_subject in rows.values() for subject in by_subject}, list(outcomes.series)
    ):
        present = {name: by_subject[subject] for name, by_subject in rows.items() if subject in by_subject}
        cells = reduce(pd.Index.intersection, (table.index for table in present.values())).sort_values()
        if len(present) < 2 or cells.empty:
            continue
        # Each baseline comes from the first run that has it for all these cells, and from an honest run if one does.
        baselines: dict[str, pd.DataFrame] = {}
        for name in sorted(present, key=lambda name: bool(sides[name].hindsight)):
            for model, by_subject in baseline_rows[name].items():
                if subject in by_subject and cells.isin(by_subject[subject].index).all():
                    baselines.setdefault(model, by_subject[subject].loc[cells])
        models = {name: table.loc[cells] for name, table in present.items()}
        naive = pd.DataFrame({"forecast": next(iter(models.values()))["naive"]})
        yield Shared(subject, models, {"naive": naive} | baselines)


def _by_subject(rows: pd.DataFrame) -> dict[Subject, pd.DataFrame]:
    usable = scorable(rows).astype({"row": int, "step": int}).set_index(["row", "step"])
    return {Subject(str(series), str(tenor)): table for (series, tenor), table in usable.groupby(["series", "tenor"])}


def _in_order(subjects: set[Subject], series: list[str]) -> list[Subject]:
    """For each series its dates, and then its tenors from the nearest."""

    def key(subject: Subject) -> tuple[int, int, str]:
        months = months_spanned(subject.tenor) if subject.tenor else 0
        return series.index(subject.series), months, subject.tenor

    return sorted(subjects, key=key)


def contest_of(shared: Shared, labels: Mapping[str, str], outcomes: Outcomes, hindsight: Mapping[str, str]) -> Contest:
    """`hindsight` says for each model whether it used the future."""
    series, tenor = shared.subject
    base, first = next(iter(shared.models.items()))
    cells = first.index.to_frame()
    origins, rows = np.unique(cells["row"], return_inverse=True)
    steps, columns = np.unique(np.ones(len(cells), int) if tenor else cells["step"], return_inverse=True)

    def as_grid(values: "pd.Series[float]") -> Floats:
        """(origins, steps), with NaN where the models share no forecast."""
        grid = np.full((len(origins), len(steps)), np.nan)
        grid[rows, columns] = values
        return grid

    def entry(table: pd.DataFrame, note: str = "") -> Contestant:
        whole = table.dropna(axis=1)  # Bounds count only if every shared forecast has them.
        names = ["forecast", "crps"] if "crps" in whole else ["forecast"]
        for level in levels_of(whole):
            if f"upper_{level}" in whole:
                names += [f"lower_{level}", f"upper_{level}"]
        ranked = note in ("", hindsight[base])
        return Contestant({name: as_grid(whole[name])[np.newaxis] for name in names}, hindsight=note, ranked=ranked)

    # A run's own naive average knew only the calendar of its origin, and U must agree with that run's.
    naive = shared.baselines["naive"]["forecast"] if tenor else first["naive"]
    # The overlap is the most origins that lie between one of them and the last outcome that it forecasts.
    ends = origins + cells["step"].groupby(rows).max().to_numpy()
    overlaps = origins.searchsorted(ends) - np.arange(len(origins))
    return Contest(
        labels,
        outcomes.series[series].dates[origins],
        steps,
        as_grid(first["actual"]),
        naive=np.nanmax(as_grid(naive), axis=1, keepdims=True),  # It is the same at every step.
        overlap=int(overlaps.max()),
        models={name: entry(table, hindsight[name]) for name, table in shared.models.items()},
        baselines={name: entry(table) for name, table in shared.baselines.items()},
        follows_others=series in outcomes.indices,
    )
