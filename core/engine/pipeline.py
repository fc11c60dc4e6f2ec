"""Fits a spec's stages to a target's windows, and forecasts from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract import checks
from freight.core.contract.checks import blaming, finite
from freight.core.contract.errors import InputError
from freight.core.contract.events import timed
from freight.core.contract.examples import Examples
from freight.core.contract.stages import Forecaster, Plugin, Regrouper, Splitter
from freight.core.contract.views import Floats, Ints, State, sealed
from freight.core.engine import hindsight
from freight.core.engine.component_changes import component_changes
from freight.core.engine.horizons import longer_horizons
from freight.core.engine.inputs import Inputs
from freight.core.engine.modes import even_sample, with_chosen_settings
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.paths.shape import stated_shape
from freight.core.engine.signals import known_to_others
from freight.core.engine.task import Task
from freight.core.engine.windows import Windows, span_of
from freight.core.history.history import History, naming
from freight.core.history.market import Market
from freight.core.history.series import known_by
from freight.core.spec.keys import Spec
from freight.core.store.state import as_saved

Parts = dict[str, Floats]  # what a forecast is made of, where the forecaster says


@dataclass(frozen=True)
class Fitted:
    """What the stages after the decomposer learned at one origin. Frozen until the next fit."""

    origin: str
    states: dict[str, State] = field(default_factory=dict)  # by kind of plugin. Each is saved, shown and audited.
    longest_window: int | None = None  # that it learned from. It is never handed a longer one.
    horizon: int | None = None  # the steps that it forecasts; None for as many as are wanted
    further: tuple["Fitted", ...] = ()  # at the same origin, and at the longer horizons that contracts need

    @classmethod
    def of(cls, fields: State) -> "Fitted":
        return replace(cls(**fields), further=tuple(map(cls.of, fields["further"])))

    @property
    def fields(self) -> State:
        return vars(self) | {"further": [fitted.fields for fitted in self.further]}

    def with_state(self, plugin: Plugin, state: State) -> "Fitted":
        return replace(self, states=self.states | {plugin.kind: state})

    def state_of(self, plugin: Plugin) -> State:
        return self.states.get(plugin.kind, {})

    @property
    def components(self) -> list[list[int]]:
        """The modes of each, slowest first."""
        return list(self.states.get(Regrouper.kind, {}).get("components", []))

    @property
    def groups(self) -> list[str]:
        """The group of each component."""
        return list(self.states.get(Splitter.kind, {}).get("groups", ["all"]))

    @property
    def structure(self) -> str:
        """Fits that agree in this share their windows."""
        return repr((self.components, self.groups, self.longest_window))


@dataclass(frozen=True)
class Pipeline(Windows):
    """A target's model that is made of a spec's stages."""

    seed: int = 0
    lenders: tuple["Pipeline", ...] = ()  # the other targets from whose examples a fit may borrow

    @classmethod
    def of(cls, spec: Spec, scored: History, market: Market | None, task: Task) -> "Pipeline":
        """`scored` is the target's history, with a score for each headline."""
        if (decomposer := spec.model.decomposer) and "decompose" in spec.backtest.hindsight:
            decomposer, modes = hindsight.decomposed(decomposer, scored.target)
            inputs = replace(Inputs.of(spec, scored, market, None), decomposer=decomposer, modes=modes)
            return cls(spec.model, inputs, task, spec.seed)
        if decomposer:
            first = task.origins[0]
            training = range(task.oldest(first) + decomposer.window - 1, first - task.horizon + 1)
            decomposer = with_chosen_settings(decomposer, scored.target, training)
        return cls(spec.model, Inputs.of(spec, scored, market, decomposer), task, spec.seed)

    @property
    def name(self) -> str:
        return self.stages.forecaster.use

    @timed("fit")
    def fit(self, origin: int) -> Fitted:
        if self.stages.forecaster.any_horizon:
            return self._reaching(1)._fit(origin, None)
        nearest, *further = (self._reaching(horizon)._fit(origin, horizon) for horizon in self._horizons(origin))
        return replace(nearest, further=tuple(further))

    def _horizons(self, origin: int) -> Iterator[int]:
        """Those of the fits at this origin. A long one is halved until there are enough examples for it."""
        yield (reached := self.task.horizon)
        for wanted in longer_horizons(self.inputs.history.at(origin).target, reached):
            halves = (wanted >> times for times in range(wanted.bit_length()) if wanted >> times > reached)
            if reached >= self.task.steps or not (horizon := next(filter(partial(self._can_fit, origin), halves), 0)):
                return
            yield (reached := horizon)
            if horizon < wanted:
                return

    def _can_fit(self, origin: int, horizon: int) -> bool:
        """Fewer examples than steps would all overlap, and show a single course of the market."""
        fewest = max(horizon, self.stages.forecaster.fewest_examples(horizon))
        return (
            not (self._learns or self.stages.fusion or self.inputs.decomposer)
            or len(self._reaching(horizon)._learnable(origin)) >= fewest
        )

    @property
    def _learns(self) -> bool:
        return type(self.stages.forecaster).fit is not Forecaster.fit

    def _fit(self, origin: int, steps: int | None) -> Fitted:
        model, when = self.stages, f"in the fit {self._at(origin)}"
        fitted = Fitted(str(self.target.dates[origin]), self._structure(origin, when), self.reach, steps)
        if model.fusion:
            examples = self.examples(origin, fitted, fused=False)
            with blaming(model.fusion, when):
                fitted = fitted.with_state(model.fusion, as_saved(model.fusion.fit(examples)))
        if not self._learns:
            return fitted
        examples = self.examples(origin, fitted)
        with blaming(model.forecaster, when):
            borrows = self.lenders and model.forecaster.borrows(examples)
        if borrows:
            lent = (lender.lent(self, origin, fitted) for lender in self.lenders)
            examples = replace(examples, others=tuple(borrowed for borrowed in lent if borrowed))
        with blaming(model.forecaster, when):
            return fitted.with_state(model.forecaster, as_saved(model.forecaster.fit(examples)))

    @timed("predict")
    def forecast(self, origins: Sequence[int], fitted: Fitted) -> tuple[PastForecasts, list[Parts]]:
        """The forecasts, and the parts of each. A series that has never been negative gets no negative one."""
        task = self.task
        past, parts = self._predicted(origins, fitted)
        for further in fitted.further:
            past = past.lengthened(self._predicted(origins, further)[0])
        if past.forecasts.shape[1] < task.steps:
            past = past.lengthened(replace(past, forecasts=self._beyond(origins, past.forecasts[:, -1:]), shapes=None))
        floors = np.where(np.minimum.accumulate(self.target.first_release)[origins, np.newaxis] < 0, -np.inf, 0)
        floored = np.maximum(past.forecasts, floors)
        lifts = (floored - past.forecasts)[:, : task.horizon]
        for place in np.flatnonzero(lifts.any(axis=1)):
            if parts[place]:  # They must still add up to the forecast.
                parts[place]["floor at zero"] = lifts[place]
        return replace(past, horizon=task.horizon, forecasts=floored).up_to(task.steps), parts

    def _predicted(self, origins: Sequence[int], fitted: Fitted) -> tuple[PastForecasts, list[Parts]]:
        """By that one fit."""
        forecaster, steps = self.stages.forecaster, self._steps(fitted)
        forecasts, shapes, parts = [], [], []
        with blaming(forecaster, "to load its state"):
            predict = forecaster.bind_explained(fitted.state_of(forecaster))
        for origin, window in zip(origins, self.handed(origins, fitted), strict=True):
            with blaming(forecaster, self._at(origin)):
                result, explained = predict(window)
                forecasts.append(finite(result, (steps,)))
                shapes.append(stated_shape(result, steps))
                parts.append(_checked_parts(explained, steps, self.task.horizon) if explained else {})
        return PastForecasts.of(origins[0], forecasts, shapes), parts

    def _beyond(self, origins: Sequence[int], last: Floats) -> Floats:
        """Where the history is too short for any fit: the curve's path, or else the last point (origins, 1)."""
        market, steps = self.inputs.market, self.task.steps
        paths = market.paths(origins, steps) if market else np.full((len(origins), steps), np.nan)
        return np.where(np.isnan(paths), last, paths)

    def stretches(self, pieces: int = 1) -> list[Task]:
        """The tasks that make up its backtest, in order. None of them depends on another."""
        return [*self._held_out(), *self.task.stretches(self.target, pieces)]

    def _held_out(self) -> list[Task]:
        """The training span's tail, for one extra fit that holds it out. Its errors size the first paths.

        A fit needs most of the examples, so a short series has a short tail, or none.
        """
        task, start, horizon = self.task, self.task.origins[0], self.task.horizon
        usable = self.target.learnable(np.arange(self.earliest(start), start - horizon + 1), horizon)
        wanted = self.target.frequency.rules.held_out + horizon
        tail = min(wanted, len(usable) // 3, int(usable.sum()) - self.stages.forecaster.fewest_examples(horizon))
        return [replace(task.at(start - tail, start - 1), refit=None)] if tail and task.for_paths else []

    def _reaching(self, horizon: int) -> "Pipeline":
        """For a fit on examples of that many steps."""
        if horizon == self.task.horizon:
            return self
        lenders = tuple(lender._reaching(horizon) for lender in self.lenders)
        return replace(self, task=replace(self.task, horizon=horizon, reach=self.task.steps), lenders=lenders)

    def lent(self, borrower: "Pipeline", origin: int, fitted: Fitted) -> Examples | None:
        """This target's examples as they stood at another's origin, with the components of that one's fit."""
        lender_origin = int(known_by(known_to_others(self.target), borrower.target.known_at[origin])) - 1
        modes, theirs = self.inputs.modes, borrower.inputs.modes
        other_modes = modes is not None and theirs is not None and modes[0].shape != theirs[0].shape
        lacks_components = borrower.stages.reads_components and not self.stages.reads_components  # as tuning may choose
        if not len(self._learnable(lender_origin)) or other_modes or lacks_components:
            return None
        return self._examples(lender_origin, fitted, fused=True)

    def sample(self, origin: int) -> range:
        """The training origins from whose windows the fit at this origin learns its structure."""
        return even_sample(range(self.earliest(origin), origin - self.task.horizon + 1))

    def _structure(self, origin: int, when: str) -> dict[str, State]:
        """Which modes make a component and which components a group, from the examples' own windows."""
        model, modes = self.stages, self.inputs.modes
        if modes is None:
            return {}
        count, sample = modes.shape[1], self.sample(origin)
        members = [[mode] for mode in range(count)]
        if model.regrouper:
            modes = sealed(np.array([self.inputs.modes_at(row) for row in sample]))
            with blaming(model.regrouper, when):
                members = checks.components(model.regrouper.regroup(modes), count)
        groups = ["all"] * len(members)
        if model.splitter:
            components = sealed(np.array([self.components(row, members) for row in sample]))
            with blaming(model.splitter, when):
                groups = checks.groups(model.splitter.split(components), len(members), model.group_names)
        return {Regrouper.kind: {"components": members}, Splitter.kind: {"groups": groups}}

    def examples(self, origin: int, fitted: Fitted, fused: bool = True) -> Examples:
        horizon = self.task.horizon
        if self.task.window and len(self._learnable(origin)) < self.stages.forecaster.fewest_examples(horizon):
            raise InputError(
                f"the fit {self._at(origin)} has too few examples of {horizon} steps that cross no hole or leap. "
                "Lengthen the window, or shorten the horizon.",
                "backtest.window",
            )
        return self._examples(origin, fitted, fused)

    def _learnable(self, origin: int) -> Ints:
        """The origins of the examples for a fit at this one. Their steps are known, and cross no hole or leap."""
        rows = np.arange(self.earliest(origin), origin - self.task.horizon + 1)
        return rows[self.inputs.history.at(origin).target.learnable(rows, self.task.horizon)]

    def _examples(self, origin: int, fitted: Fitted, fused: bool) -> Examples:
        """The examples for a fit at this origin, without those whose own origin lies on a signal's spike."""
        known, oldest, earliest = self.inputs.history.at(origin), self.task.oldest(origin), self.earliest(origin)
        stack = self.windows(range(earliest, origin + 1), fitted)
        if oldest:  # No example reaches back beyond the periods that the fit may learn from.
            stack = stack.shortened(np.arange(earliest, origin + 1) + 1 - oldest)
        windows = self.fused(stack, fitted) if fused else stack
        target, horizon = known.target, self.task.horizon
        rows = self._learnable(origin)
        for signal in known.covariates.values():
            for start, stop in (signal.known_at[[leap.row, leap.back]] for leap in signal.leaps if leap.back):
                rows = rows[(target.known_at[rows] < start) | (target.known_at[rows] >= stop)]
        targets = sliding_window_view(target.first_release[1:], horizon)[rows]
        span = span_of(windows, known)
        learned = self.with_earlier(windows, earliest, rows)
        examples = Examples(learned, targets, span, self.seed, target.period_ends[rows + horizon])
        if not self.stages.reads_components:
            return examples
        changes = component_changes(self.inputs, fitted.components, rows, targets - examples.latest)
        return replace(examples, component_changes=changes)

    def _at(self, origin: int) -> str:
        return f"at the origin {self.target.dates[origin]!s}{naming('of', self.inputs.history.name)}"


def _checked_parts(explained: Mapping[str, Floats], steps: int, horizon: int) -> Parts:
    """Up to the horizon. They are checked together, which is quicker than one by one."""
    for part in explained.values():
        if np.shape(part) != (steps,):
            finite(part, (steps,))  # It raises, and names the shape.
    rows = finite(list(explained.values()), (len(explained), steps))
    return dict(zip(explained, rows[:, :horizon].copy(), strict=True))
