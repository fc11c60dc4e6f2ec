"""Finds the forecasts that the sides share, and makes a contest of them for each series and tenor."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from freight.core.commands.compare.outcomes import Outcomes
from freight.core.commands.compare.sides import Side
from freight.core.contract.views import Floats
from freight.core.evaluation.contest import Contest, Entry
from freight.core.evaluation.formatting import levels_of
from freight.core.history.contracts import months_spanned

Place = tuple[str, str]  # a series, and a tenor or "" for dates


@dataclass(frozen=True)
class Shared:
    """For one series and tenor. The tables have the same forecasts in the same order, by the origin's row and step."""

    place: Place
    models: dict[str, pd.DataFrame]
    baselines: dict[str, pd.DataFrame]


def shared_forecasts(sides: Mapping[str, Side], outcomes: Outcomes) -> Iterator[Shared]:
    """A side takes part wherever it has any forecast that can be scored, and a contest needs two."""
    rows = {name: _by_place(side.rows) for name, side in sides.items()}
    plain = {name: {model: _by_place(own) for model, own in side.baselines.items()} for name, side in sides.items()}
    order = list(outcomes.series)

    def position(place: Place) -> tuple[int, int, str]:
        """Each series' dates come first, and then its tenors from the nearest to the furthest."""
        series, tenor = place
        return order.index(series), months_spanned(tenor) if tenor else 0, tenor

    for place in sorted({place for own in rows.values() for place in own}, key=position):
        present = {name: own[place] for name, own in rows.items() if place in own}
        cells = reduce(pd.Index.intersection, (own.index for own in present.values())).sort_values()
        if len(present) < 2 or cells.empty:
            continue
        first, baselines = next(iter(present.values())).loc[cells], dict[str, pd.DataFrame]()
        for name in sorted(present, key=lambda name: bool(sides[name].hindsight)):
            for model, own in plain[name].items():
                if place in own and cells.isin(own[place].index).all():
                    baselines.setdefault(model, own[place].loc[cells])
        baselines = {"naive": pd.DataFrame({"forecast": first["naive"]})} | baselines
        yield Shared(place, {name: own.loc[cells] for name, own in present.items()}, baselines)


def _by_place(rows: pd.DataFrame) -> dict[Place, pd.DataFrame]:
    usable = rows[rows["reason"] == ""].astype({"row": int, "step": int}).set_index(["row", "step"])
    return {(str(series), str(tenor)): own for (series, tenor), own in usable.groupby(["series", "tenor"])}


def contest_of(shared: Shared, labels: Mapping[str, str], outcomes: Outcomes, hindsight: Mapping[str, str]) -> Contest:
    """`hindsight` says for each model whether it used the future."""
    first = next(iter(shared.models.values()))
    cells = first.index.to_frame()
    origins, rows = np.unique(cells["row"], return_inverse=True)
    steps, columns = np.unique(np.ones(len(cells), int) if shared.place[1] else cells["step"], return_inverse=True)

    def spread(values: "pd.Series[float]") -> Floats:
        """(origins, steps)"""
        grid = np.full((len(origins), len(steps)), np.nan)
        grid[rows, columns] = values
        return grid

    def entry(table: pd.DataFrame, used: str = "") -> Entry:
        whole = table.dropna(axis=1)  # Bounds count only if every shared forecast has them.
        levels = [level for level in levels_of(whole) if f"upper_{level}" in whole]
        names = [
            "forecast",
            *["crps"] * ("crps" in whole),
            *(f"{end}_{own}" for own in levels for end in ("lower", "upper")),
        ]
        ranked = used in ("", hindsight[next(iter(shared.models))])
        return Entry({name: spread(whole[name])[np.newaxis] for name in names}, hindsight=used, ranked=ranked)

    # A run's own naive average knew only the calendar of its origin, and U must agree with that run's.
    naive = shared.baselines["naive"]["forecast"] if shared.place[1] else first["naive"]
    ends = origins + cells["step"].groupby(rows).max().to_numpy()
    return Contest(
        labels,
        outcomes.series[shared.place[0]].dates[origins],
        steps,
        spread(first["actual"]),
        naive=np.nanmax(spread(naive), axis=1, keepdims=True),  # It is the same at each step.
        overlap=int((origins.searchsorted(ends) - np.arange(len(origins))).max()),
        models={name: entry(own, hindsight[name]) for name, own in shared.models.items()},
        baselines={name: entry(own) for name, own in shared.baselines.items()},
        follows_others=shared.place[0] in outcomes.indices,
    )
