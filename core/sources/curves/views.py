"""The desk's own forecasts of contracts. They are written like a curve, but may be wrong, sparse or old."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice
from freight.core.contract.frequency import DAY
from freight.core.history.curve import Curve
from freight.core.history.history import Histories, History
from freight.core.sources.curves.faults import CONTRACT, one_for_each_day
from freight.core.sources.curves.read import as_curve, curve_table, dated_quotes
from freight.core.sources.curves.rolling import in_months
from freight.core.sources.sums import with_summed_views
from freight.core.sources.table import EmptyError, FileTable, Habits, folded
from freight.core.spec.keys import Spec
from freight.core.spec.sources import CurveSource, TargetSource


def with_views(
    spec: Spec,
    histories: Histories,
    today: np.datetime64,
    earlier: Mapping[str, Mapping[str, Habits]],
    leniently: bool = False,
) -> Histories:
    """A sum that names none has its parts'. A morning reads `leniently`, since no view may cost it a forecast."""
    sources, found = spec.data.targets_by_key, dict(histories)
    tables = cache(lambda key: _tables(sources[key]))  # The series of a long table share one file.
    for name, history in histories.items():
        source, key = sources[history.key], f"{history.key}.view"
        if not source.view:
            continue
        try:
            with located(f"data.{key}"):
                by_name = tables(history.key)
                if not (table := by_name.get(None) or by_name.get(folded(name))):
                    raise EmptyError(f'{source.view.path} has no rows for "{name}".')
                table = replace(table, earlier_habits=earlier.get(name, {}).get(key, {}), habits={})
                view = _read_view(table, source.view.for_series(name), history, today)
        except EmptyError as error:
            if not source.series:  # A desk has a view of only a few of those.
                notice(f"There is no view of {history.target.name} so far.", str(error))
        except InputError as error:
            if not leniently:
                raise
            notice(f"The view in {source.view.path.name} is left out, since it cannot be read.", str(error))
        else:
            if source.end:  # Or the forecast from that day would be shown beside later views.
                view = view.as_of(history.cutoff.on(np.array([source.end], "datetime64[D]"))[0])
            files = history.files | {key: table.habits | {"sha256": table.sha256}}
            found[name] = replace(history, view=view, files=files)
    return with_summed_views(spec, found)


def _tables(source: TargetSource) -> dict[str | None, FileTable]:
    """By each series' folded name, or under None if the file is of one series."""
    assert source.view
    whole, column = curve_table(source.view), source.view.series or source.series
    return {folded(name): table for name, table in whole.split(column).items()} if column else {None: whole}


def _read_view(table: FileTable, source: CurveSource, history: History, today: np.datetime64) -> Curve:
    """A rolling code counts from the month of its date, since so few rows would not show an early roll."""
    views = dated_quotes(table, source, history.cutoff, keep_zeros=history.target.is_spread)
    if (coming := views["day"] > today + DAY).any():  # It may be tomorrow already in the desk's zone.
        first = views["day"][coming].min()
        notice(f"{table.path.name}: left out {coming.sum():,} views whose dates are still to come, from {first:%F}.")
    views = in_months(views[~coming], views["day"][~coming].to_numpy().astype("datetime64[M]").astype(np.int64))
    views = one_for_each_day(table, views.sort_values(["known_at", *CONTRACT], kind="stable"), history.target)
    return as_curve(table.path.name, views)
