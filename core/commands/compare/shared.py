"""Finds the forecasts that the sides share, and makes a contest of them for each series and tenor."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from freight.core.commands.compare.outcomes import Outcomes, scorable
from freight.core.commands.compare.sides import Side
from freight.core.contract.views import CURVE
from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.formatting import levels_of
from freight.core.history.contracts import Contract, months_spanned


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
    quotes: "pd.Series[float]"  # a contract's fresh ones, where a run had any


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
        quotes = pd.Series(np.nan, cells)
        for name in sorted(present, key=lambda name: bool(sides[name].hindsight)):
            for model, by_subject in baseline_rows[name].items():
                if subject in by_subject and cells.isin(by_subject[subject].index).all():
                    baselines.setdefault(model, by_subject[subject].loc[cells])
            if subject.tenor and (curve := baseline_rows[name].get(CURVE, {}).get(subject)) is not None:
                quotes = quotes.fillna(curve["forecast"][curve["fresh"] == 1])
        models = {name: table.loc[cells] for name, table in present.items()}
        naive = pd.DataFrame({"forecast": next(iter(models.values()))["naive"]})
        yield Shared(subject, models, {"naive": naive} | baselines, quotes)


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
    (name, tenor), (base, first) = shared.subject, next(iter(shared.models.items()))
    dates, (rows, steps) = outcomes.series[name].dates, first.index.to_frame().to_numpy().T
    place = pd.DataFrame({"origin": dates[rows], "step": steps, "date": dates[rows + steps]})
    if tenor:
        place = place.assign(tenor=tenor, contract=[str(Contract.at(tenor, origin)) for origin in dates[rows]])
    # A run's own naive average knew only the calendar of its origin, and U must agree with that run's.
    naive = shared.baselines["naive"]["forecast"] if tenor else first["naive"]

    def entry(table: pd.DataFrame, note: str = "") -> Contestant:
        whole = table.dropna(axis=1)  # Bounds count only if every shared forecast has them.
        columns = {"forecast": whole["forecast"], "actual": first["actual"], "naive": naive, "quote": shared.quotes}
        columns |= {"crps": whole["crps"]} if "crps" in whole else {}
        for level in levels_of(whole):
            if f"upper_{level}" in whole:
                columns |= {key: whole[key] for key in (f"lower_{level}", f"upper_{level}")}
        scored = place.assign(**{key: column.to_numpy(float) for key, column in columns.items()})
        return Contestant([scored], hindsight=note, ranked=note in ("", hindsight[base]))

    # The overlap is the most origins that lie between one of them and the last outcome that it forecasts.
    ends = pd.Series(rows + steps).groupby(rows).max()
    overlaps = ends.index.searchsorted(ends) - np.arange(len(ends))
    return Contest(
        labels,
        overlap=int(overlaps.max()),
        models={model: entry(table, hindsight[model]) for model, table in shared.models.items()},
        baselines={model: entry(table) for model, table in shared.baselines.items()},
        follows_others=name in outcomes.indices,
        rivals=outcomes.rivals,
        metrics=list(outcomes.metrics.values()),
    )
