"""The model of a target that follows from others. A sum is their weighted sum, and an index changes as that does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from freight.core.contract.calibration import PATHS
from freight.core.contract.errors import InputError
from freight.core.contract.frequency import DAY
from freight.core.contract.stages import Calibrator
from freight.core.contract.views import Days, Floats, Ints
from freight.core.engine.horizons import handed_over
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.calibration import calibrated
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.paths.order import renewals
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.paths.sums import SumOfPaths, Term
from freight.core.engine.pipeline import Fitted, Parts
from freight.core.engine.task import Task
from freight.core.history.cutoff import Instants
from freight.core.history.history import Histories, History
from freight.core.history.series import Series, known_by
from freight.core.spec.keys import Spec

SAME_CALENDAR = 10  # Two series whose last so many dates agree will go on to agree.


def weights_of(spec: Spec, history: History) -> dict[str, float]:
    """Of the targets that this one is a sum of. There are none if a pipeline forecasts it."""
    return spec.data.targets_by_key[history.key].tracks


def key_of_weights(history: History) -> str:
    return f"data.{history.key}.tracks"


def summed_names(spec: Spec) -> set[str]:
    return {name for source in spec.data.targets_by_key.values() for name in source.tracks}


def parts_first(spec: Spec, histories: Histories) -> list[str]:
    """The targets' names, with every sum after its parts."""
    return sorted(histories, key=lambda name: bool(weights_of(spec, histories[name])))


def as_read(spec: Spec, history: History) -> History:
    """What its model reads of it. A sum follows from its parts alone."""
    return replace(history, covariates={}, news=None, labels=None) if weights_of(spec, history) else history


@dataclass(frozen=True)
class SummedPart:
    target: Series
    past: PastForecasts

    def origins_at(self, instants: Instants) -> Ints:
        """The row of its newest forecast by each."""
        return np.asarray(np.minimum(known_by(self.target.known_at, instants), self.past.stop) - 1)

    def changes(self, index: Series, rows: Ints, task: Task) -> Floats:
        """(rows, steps): its forecast change by each step from these rows of the index. NaN before its first one."""
        origins = self.origins_at(index.known_at[rows])
        made, changes = origins >= self.past.first, np.full((len(rows), task.steps), np.nan)
        if not made.any():
            return changes
        rows, origins = rows[made], origins[made]
        values = np.column_stack([_latest(self.target, origins), self.past.forecasts[origins - self.past.first]])
        # Where the part has no value on one of the index's days, its forecast for that day stands in.
        wanted, given = _on_one_scale(index, rows, task.steps, self.target, origins, values.shape[1] - 1)
        # Within the horizon, the index may not lean on steps that the part has only for the contracts.
        near, far = (
            np.array(list(map(np.interp, wanted[:, steps], given[:, steps], values[:, steps])))
            for steps in (slice(task.horizon + 1), slice(None))
        )
        changes[made] = handed_over(near[:, 1:], far[:, 1:]) - near[:, :1]
        return changes

    def steps_for(self, total: Series, rows: Ints, steps: int) -> tuple[Ints, Ints]:
        """Its origin at each of a sum's rows, and its step to the date of each of the sum's. 0 is its latest value."""
        origins, horizon = self.origins_at(total.known_at[rows]), self.past.horizon
        given = _days_ahead(self.target, origins, self.past.forecasts.shape[1])
        found = np.array(list(map(np.searchsorted, given[:, :-1], _days_ahead(total, rows, steps)[:, 1:])))
        # Within the horizon, the sum may not lean on steps that the part has only for the contracts.
        return origins, np.hstack([found[:, :horizon].clip(max=horizon), found[:, horizon:]])

    def changes_within(self, total: Series, rows: Ints, task: Task) -> Floats:
        """(rows, steps): from its share of a sum's value at each to its own forecast for each of the sum's dates."""
        origins, steps = self.steps_for(total, rows, task.steps)
        shares = self.target.period_ends.searchsorted(total.period_ends[_last_known(total, rows)])
        known = zip(map(self.target.as_of, total.known_at[rows]), np.column_stack([origins, shares]), strict=True)
        latest, share = np.array([then.latest_release[places] for then, places in known]).T
        values = np.column_stack([latest, self.past.forecasts[origins - self.past.first]])
        return np.asarray(np.take_along_axis(values, steps, axis=1) - share[:, np.newaxis])


def sum_of_paths(
    total: Series, past: PastForecasts, weights: Mapping[str, float], calibrator: Calibrator, seed: int
) -> SumOfPaths:
    """Around a sum's forecasts, from `past.start` on."""
    points, terms = past.between(past.start, past.stop).forecasts, []
    for name, weight in weights.items():
        part = SummedPart(*past.parts[name])
        origins, steps = part.steps_for(total, np.arange(past.start, past.stop), points.shape[1])
        distribution = calibrated(calibrator, part.past, part.target, seed, name)
        places = (origins - part.past.start).clip(min=0)
        terms.append(Term(weight, distribution, places, steps, part.target.first_release[origins]))
    return SumOfPaths(points, terms[0].distribution.key_steps, tuple(terms))


@dataclass(frozen=True)
class OrderOfParts:
    """Ranks an index's paths by the weighted sums of its parts' paths, anew whenever a part's order is renewed."""

    index: Series
    past: PastForecasts
    weights: Mapping[str, float]
    calibrator: Calibrator
    seed: int
    _picks: dict[int, Ints] = field(default_factory=dict)  # only the newest

    def picks(self, origin: int, links: Floats) -> Ints:
        if (renewed := int(self._renewals[self._renewals <= origin].max(initial=self.past.start))) not in self._picks:
            sums = sum(
                weight * self._paths(name, np.array([renewed]), len(links)) for name, weight in self.weights.items()
            )
            places = np.argsort(sums, axis=1, kind="stable").argsort(axis=1)
            self._picks.clear()
            self._picks[renewed] = places + PATHS * np.arange(len(links))[:, np.newaxis]
        return self._picks[renewed]

    @cached_property
    def _renewals(self) -> Ints:
        """As rows of the index."""
        instants = [part.known_at[renewals(part, past.start)] for part, past in self.past.parts.values()]
        return self.index.known_at.searchsorted(np.unique(np.concatenate(instants)))

    @cached_property
    def _distributions(self) -> dict[str, Distribution]:
        parts = self.past.parts.items()
        return {name: calibrated(self.calibrator, past, part, self.seed, name) for name, (part, past) in parts}

    def _paths(self, name: str, row: Ints, steps: int) -> Floats:
        """A part's, at each step from that one row of the index."""
        part = SummedPart(*self.past.parts[name])
        origin = part.origins_at(self.index.known_at[row]).clip(min=part.past.start)
        paths = self._distributions[name].paths(origin.item() - part.past.start)
        (wanted,), (given,) = _on_one_scale(self.index, row, steps, part.target, origin, len(paths))
        return np.asarray(paths[given[1:-1].searchsorted(wanted[1:])])


def _on_one_scale(
    index: Series, rows: Ints, index_steps: int, part: Series, origins: Ints, part_steps: int
) -> tuple[Ints, Ints]:
    """From each origin of both, its period and so many steps: by number, or by day where the calendars differ."""
    alike = (_recent_days(index, rows) == _recent_days(part, origins)).all(axis=1, keepdims=True)
    wanted = np.where(alike, np.arange(index_steps + 1), _days_ahead(index, rows, index_steps))
    return wanted, np.where(alike, np.arange(part_steps + 1), _days_ahead(part, origins, part_steps))


def _last_known(series: Series, rows: Ints) -> Ints:
    """Each row itself, unless later ones were published with it."""
    return np.asarray(known_by(series.known_at, series.known_at[rows]) - 1)


def _latest(series: Series, rows: Ints) -> Floats:
    """The newest value as it stood at each row."""
    return np.array([series.as_of(instant).latest_release[-1] for instant in series.known_at[rows]])


def _recent_days(series: Series, rows: Ints) -> Days:
    return series.period_ends.take(_last_known(series, rows)[:, np.newaxis] - np.arange(SAME_CALENDAR), mode="clip")


def _days_ahead(series: Series, rows: Ints, steps: int) -> Ints:
    """(rows, 1 + steps): the last day of the newest period at each, and of each coming one, in days since 1970."""
    last = _last_known(series, rows)
    coming = series.closing(series.calendar.after_each(series.dates, series.frequency, last + 1, steps))
    return np.column_stack([series.period_ends[last], coming]).astype(np.int64)


@dataclass(frozen=True)
class WeightedSum:
    """A target's model that is made of other targets' forecasts. It learns nothing, and reaches as far as they do."""

    weights: Mapping[str, float]
    inputs: Inputs
    task: Task
    exact: bool  # whether it is the sum itself, and no index of it
    parts: Mapping[str, SummedPart] = field(default_factory=dict)  # by target, once they have been forecast

    name = "the sum"

    @property
    def target(self) -> Series:
        return self.inputs.history.target

    def fit(self, origin: int) -> Fitted:
        return Fitted(str(self.target.dates[origin]))

    def forecast(self, origins: Sequence[int], fitted: Fitted) -> tuple[PastForecasts, list[Parts]]:
        """The forecasts, and what each part adds to each of them within the horizon."""
        parts, horizon, rows = self._summed(), self.task.horizon, np.array(origins)
        changes = SummedPart.changes_within if self.exact else SummedPart.changes
        added = {name: self.weights[name] * changes(part, self.target, rows, self.task) for name, part in parts.items()}
        forecasts = _latest(self.target, rows)[:, np.newaxis] + sum(added.values())
        explained = [{name: shares[place, :horizon] for name, shares in added.items()} for place in range(len(rows))]
        summed = {name: (part.target, part.past) for name, part in parts.items()}
        return PastForecasts(origins[0], origins[0], horizon, forecasts, parts=summed), explained

    def stretches(self, pieces: int = 1) -> list[Task]:
        """The tasks that make up its backtest, which begins as early as all of its parts' do."""
        begun = max(part.target.known_at[part.past.first] for part in self._summed().values())
        before = self.task.at(int(self.target.known_at.searchsorted(begun)), self.task.origins[0] - 1)
        return [*([before] if before.origins else []), *self.task.stretches(self.target, pieces)]

    def _summed(self) -> dict[str, SummedPart]:
        if not self.weights.keys() <= self.parts.keys():
            raise InputError("it has no forecast of one of this index's parts")
        return {name: self.parts[name] for name in self.weights}


def after_its_parts(index: Series, task: Task, begun: np.datetime64) -> Task:
    """A sum's task, from the instant by which all of its parts' backtests have begun."""
    first = max(task.origins[0], int(index.known_at.searchsorted(begun)))
    if first not in task.origins:
        raise InputError(f"{index.name} has no origin at which all of its parts have a forecast.")
    return task.at(first, task.origins[-1])


def check_parts(index: Series, parts: Sequence[Series], weights: Mapping[str, float], origin: int) -> None:
    """Raises InputError unless the parts last as long as the index, and explained its last year before that origin."""
    for part in parts:
        if part.frequency is not index.frequency:
            raise InputError(f"{part.name} is {part.frequency}, but {index.name} is {index.frequency}.")
        if part.period_ends[-1] + index.frequency.rules.hole_days * DAY < index.period_ends[-1]:
            raise InputError(
                f"{part.name} ends on {part.dates[-1]}, long before {index.name}. Update it, or set the index's `end`."
            )
    instants = index.known_at[max(0, origin - max(index.frequency.rules.year, 24)) : origin + 1]
    rows = [known_by(part.known_at, instants) - 1 for part in parts]
    shared = np.min(rows, axis=0) >= 0
    moves = np.diff([part.first_release[at[shared]] for part, at in zip(parts, rows, strict=True)]).T
    changes = np.diff(index.first_release[index.known_at.searchsorted(instants[shared])])

    def explain_little(candidates: Floats) -> bool:
        return bool(np.abs(changes - moves @ candidates).mean() > 0.8 * np.abs(changes).mean())

    if len(changes) < 10 or not explain_little(np.array(list(weights.values()))):
        return
    best = np.linalg.lstsq(moves, changes)[0]
    suggested = ", ".join(f"{name}: {weight:.2g}" for name, weight in zip(weights, best, strict=True))
    advice = f"A weight is the index's change for one unit of a part's change. The data suggest {{{suggested}}}."
    if explain_little(best):
        advice = "No other weights would. Add the parts that are missing, or remove `tracks`."
    raise InputError(
        f"with these weights, the parts explain little of how {index.name} moved up to {index.dates[origin]}. {advice}"
    )
