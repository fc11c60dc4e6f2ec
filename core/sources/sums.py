"""The history of a target that has no file, and is the weighted sum of others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, located, suggest
from freight.core.contract.views import Days, Floats
from freight.core.history.calendar import Calendar
from freight.core.history.curve import Curve
from freight.core.history.cutoff import Instants
from freight.core.history.history import Histories, History
from freight.core.history.leaps import Leap
from freight.core.history.series import Revisions, Series
from freight.core.spec.keys import Spec

CONTRACT = ["first_months", "months"]


def check_names_of_parts(spec: Spec, histories: Histories) -> None:
    modelled = [name for name, history in histories.items() if not spec.data.targets_by_key[history.key].tracks]
    for key, source in spec.data.targets_by_key.items():
        for part in source.tracks:
            if part not in modelled:
                fault = f"is no target. {suggest(part, modelled):.300}"
                if part in histories or (part in spec.data.targets and spec.data.targets[part].is_sum):
                    fault = "is an index itself. Name its parts instead."
                raise InputError(f'"{part}" {fault}', f"data.{key}.tracks")


def with_sums(spec: Spec, histories: Histories) -> Histories:
    """With each sum whose parts are all among them, in the order of the spec. One that is there is made anew."""
    sources, found = spec.data.targets_by_key, dict(histories)
    for key, source in sources.items():
        if not (source.is_sum and source.tracks.keys() <= histories.keys()):
            continue
        name, parts = key.removeprefix("targets."), [histories[part] for part in source.tracks]
        with located(f"data.{key}.tracks"):
            target = _summed_series(source.label_of(name), [part.target for part in parts], [*source.tracks.values()])
            # Its day is over when the last of theirs is.
            cutoff = max((part.cutoff for part in parts), key=lambda cutoff: cutoff.on(target.dates[-1:])[0])
            history = histories.get(name, History(target, name=name, key=key, cutoff=cutoff))
            if history.key != key:
                raise InputError(f'two targets are called "{name}". Give one of them another name.')
        curve = _summed_quotes({part.name: part.curve for part in parts}, source.tracks)
        found[name] = replace(history, target=replace(target, is_spread=source.is_spread), curve=curve)
    places = {key: place for place, key in enumerate(sources)}
    return dict(sorted(found.items(), key=lambda item: places[item[1].key]))


def with_summed_views(spec: Spec, histories: Histories) -> Histories:
    """For each sum that names no view of its own."""
    sources, views = spec.data.targets_by_key, {name: history.view for name, history in histories.items()}
    return histories | {
        name: replace(history, view=_summed_quotes(views, source.tracks, carry_forward=True))
        for name, history in histories.items()
        if (source := sources[history.key]).is_sum and not source.view
    }


def _summed_series(name: str, parts: Sequence[Series], weights: Sequence[float]) -> Series:
    """In the periods that all of them have. Each is known with its last part, and revised with any."""
    first = parts[0]
    if other := next((part for part in parts if part.frequency is not first.frequency), None):
        raise InputError(f"{first.name} is {first.frequency}, but {other.name} is {other.frequency}.")
    period_ends = reduce(np.intersect1d, (part.period_ends for part in parts))
    if not len(period_ends):
        raise InputError(f"{' and '.join(part.name for part in parts):.200} have no date in common.")
    rows = [part.period_ends.searchsorted(period_ends) for part in parts]
    known_at = np.max([part.known_at[shared] for part, shared in zip(parts, rows, strict=True)], axis=0)

    def total(periods: Days, instants: Instants) -> Floats:
        terms = (weight * _as_known(part, periods, instants) for part, weight in zip(parts, weights, strict=True))
        return np.asarray(sum(terms))

    revisions, dates = None, first.dates[rows[0]]
    if revised := [(part.closing(part.revisions.dates), part.revisions.known_at) for part in parts if part.revisions]:
        periods, instants = map(np.concatenate, zip(*revised, strict=True))
        places = period_ends.searchsorted(periods).clip(max=len(period_ends) - 1)
        later = np.flatnonzero((period_ends[places] == periods) & (instants > known_at[places]))
        later = later[instants[later].argsort(kind="stable")]
        revisions = Revisions(dates[places[later]], instants[later], total(periods[later], instants[later]))
    series = Series(
        name,
        first.frequency,
        dates,
        known_at,
        total(period_ends, known_at),
        revisions,
        first.stamped,
        _shared_calendar([part.calendar for part in parts]),
        weekly_means=any(part.weekly_means for part in parts),
        before_day_end=min(part.before_day_end for part in parts),
        left_out=tuple(sorted({day for part in parts for day in part.left_out})),
    )
    # It leaps where a part does. Its own moves are not judged, since any move is large beside a spread near zero.
    leaps = {row: Leap(row) for row in series.holes.tolist()}
    for part, shared in zip(parts, rows, strict=True):
        for leap in part.leaps:
            row, back = shared.searchsorted([leap.row, leap.back or len(part)]).tolist()
            if 0 < row < back:
                leaps.setdefault(row, Leap(row, back).within(len(series)))
    return replace(series, leaps=tuple(leap for _, leap in sorted(leaps.items())))


def _as_known(part: Series, periods: Days, instants: Instants) -> Floats:
    """Its value for each of these periods, which go by their last days, as that stood at each instant."""
    values = part.first_release[part.period_ends.searchsorted(periods)]
    if not part.revisions:
        return values
    revised = pd.DataFrame({"period": part.closing(part.revisions.dates), "at": part.revisions.known_at})
    wanted = pd.DataFrame({"period": periods, "at": instants})
    found = pd.merge_asof(wanted, revised.assign(value=part.revisions.values), on="at", by="period")["value"]
    return np.where(found.isna(), values, found)


def _shared_calendar(calendars: Sequence[Calendar]) -> Calendar:
    """Where the parts name different ones, the sum's own dates show its holidays."""
    name = calendars[0].name if len({calendar.name for calendar in calendars}) == 1 else None
    closed = sorted({day for calendar in calendars for day in calendar.closed})
    return Calendar(name, tuple(closed), tuple(sorted({day for calendar in calendars for day in calendar.dropped})))


def _summed_quotes(
    curves: Mapping[str, Curve | None], weights: Mapping[str, float], carry_forward: bool = False
) -> Curve | None:
    """For each contract that all the parts have: on one trade date, or with `carry_forward` in views of any dates.

    Such a sum of views is as old as its oldest part.
    """
    parts = [(curve, weight) for name, weight in weights.items() if (curve := curves[name])]
    if len(parts) < len(weights):
        return None
    tables = (curve.table.assign(values=weight * curve.values, day=curve.dates) for curve, weight in parts)
    by_part = (table.set_index([*CONTRACT, "day"]) for table in tables)
    wide = pd.concat(by_part, axis=1, keys=range(len(parts))).sort_index().swaplevel(axis=1)
    if (wide := (wide.groupby(CONTRACT).ffill() if carry_forward else wide).dropna()).empty:
        return None
    rows = wide.index.to_frame(index=False).assign(
        dates=wide["dates"].to_numpy("datetime64[D]").min(axis=1),
        known_at=wide["known_at"].to_numpy("datetime64[us]").max(axis=1),
        values=wide["values"].to_numpy(np.float64).sum(axis=1),
    )
    rows = rows.sort_values(["known_at", *CONTRACT], kind="stable")
    return Curve(
        " and ".join(dict.fromkeys(curve.name for curve, _ in parts)),
        rows["dates"].to_numpy("datetime64[D]"),
        rows["known_at"].to_numpy("datetime64[us]"),
        rows["first_months"].to_numpy().astype("datetime64[M]"),
        rows["months"].to_numpy(np.int64),
        rows["values"].to_numpy(np.float64),
    )
