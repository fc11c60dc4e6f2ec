"""The desk's own forecasts of contracts. They are written like a curve, but may be wrong, sparse or old."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice
from freight.core.history.curve import Curve
from freight.core.history.history import Histories, History
from freight.core.sources.curves.faults import CONTRACT, one_for_each_day
from freight.core.sources.curves.read import as_curve, curve_table, dated_quotes
from freight.core.sources.curves.rolling import in_months
from freight.core.sources.sums import with_summed_views
from freight.core.sources.table import EmptyError, Habits, Table, folded
from freight.core.spec.keys import Spec
from freight.core.spec.sources import CurveSource


def with_views(
    spec: Spec,
    histories: Histories,
    today: np.datetime64,
    earlier: Mapping[str, Mapping[str, Habits]],
    leniently: bool = False,
) -> Histories:
    """A sum that names none has its parts'. A morning reads `leniently`, since no view may cost it a forecast."""
    sources, found = spec.data.targets_by_key, dict(histories)

    @cache
    def tables_at(key: str) -> dict[str | None, Table]:
        """By a series' folded name, or under None for a file that names no series."""
        source = sources[key]
        assert source.view
        whole, column = curve_table(source.view), source.view.series or source.series
        return {folded(name): table for name, table in whole.split(column).items()} if column else {None: whole}

    for name, history in histories.items():
        if not (source := sources[history.key].view):
            continue
        key = f"{history.key}.view"
        try:
            with located(f"data.{key}"):
                if table := tables_at(history.key).get(None) or tables_at(history.key).get(folded(name)):
                    table = replace(table, earlier_habits=earlier.get(name, {}).get(key, {}), habits={})
                    view = _read_view(table, source.for_series(name), history, today)
                    files = history.files | {key: table.habits | {"sha256": table.sha256}}
                    found[name] = replace(history, view=view, files=files)
        except EmptyError as error:
            notice(f"There is no view of {history.target.name} so far." + (f"\n{error}" if source.where else ""))
        except InputError as error:
            if not leniently:
                raise
            notice(f"The view in {source.path.name} is left out, since it cannot be read.\n{error}")
    return with_summed_views(spec, found)


def _read_view(table: Table, source: CurveSource, history: History, today: np.datetime64) -> Curve:
    """A rolling code counts from the month of its date, since so few rows would not show an early roll."""
    views = dated_quotes(table, source, history.cutoff)
    if (coming := views["day"] > today + 1).any():  # It may be tomorrow already in the desk's zone.
        first = views["day"][coming].min()
        notice(f"{table.path.name}: left out {coming.sum():,} views whose dates are still to come, from {first:%F}.")
    views = in_months(views[~coming], views["day"][~coming].to_numpy().astype("datetime64[M]").astype(np.int64))
    views = one_for_each_day(table, views.sort_values(["known_at", *CONTRACT], kind="stable"), history.target)
    return as_curve(table.path.name, views)
