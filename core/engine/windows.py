"""Cuts what a forecaster is handed. Training examples, backtest forecasts and the live one all come from here."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from freight.core.contract import checks
from freight.core.contract.checks import blaming
from freight.core.contract.views import CURVE, Days, Floats, Window
from freight.core.engine.inputs import Inputs
from freight.core.engine.signals import at_rows, first_row_without_gaps, over_periods
from freight.core.engine.task import Task
from freight.core.history.history import History
from freight.core.history.series import Series
from freight.core.spec.keys import Model

if TYPE_CHECKING:
    from freight.core.engine.pipeline import Fitted

Cuts = dict[int, tuple[Series, Days]]  # by origin: the target as it was known, and its coming periods' ends


@dataclass(frozen=True)
class Windows:
    """Those of one target, for one set of stages."""

    stages: Model
    inputs: Inputs
    task: Task
    _: KW_ONLY
    cuts: Cuts = field(default_factory=dict, repr=False)  # which all of a target's pipelines may share
    # By horizon and by origin, for as long as the components and their groups stay the same.
    _built: dict[int, dict[str, dict[int, Window]]] = field(default_factory=dict, repr=False)

    def __getstate__(self) -> dict[str, object]:
        """Another process builds its own windows."""
        return vars(self) | {"cuts": {}, "_built": {}}

    @property
    def target(self) -> Series:
        return self.inputs.history.target

    @cached_property
    def first_row(self) -> int:
        """From here on every signal is known, or need not be."""
        return 0 if self.stages.tolerates_gaps else first_row_without_gaps(self.inputs.signals.values())

    def earliest(self, origin: int) -> int:
        """The origin of the oldest example for a fit at this one."""
        return self.stages.earliest_origin(self.first_row, self.task.oldest(origin))

    def window(self, origin: int, fitted: "Fitted") -> Window:
        """What is known at an origin, regrouped and split. It is built once."""
        windows = self._built.setdefault(self._steps(fitted), {})
        if fitted.structure not in windows:
            windows.clear()
        if origin not in (built := windows.setdefault(fitted.structure, {})):
            length = min(self.stages.forecaster.reach + self.stages.delay, origin + 1 - self.first_row)
            built[origin] = self._cut(origin, fitted, min(length, fitted.longest_window or length))
        return built[origin]

    def _steps(self, fitted: "Fitted") -> int:
        return fitted.horizon or self.task.steps

    def _known(self, origin: int, steps: int) -> tuple[Series, Days]:
        """The target is cut once, for every model and horizon. Only one model has signals, and cuts those itself."""
        if origin not in self.cuts or len(self.cuts[origin][1]) < steps:
            known = self.target.as_of(self.target.known_at[origin])
            self.cuts[origin] = known, known.closing(known.next_dates(max(steps, self.task.steps)))
        known, future = self.cuts[origin]
        return known, future[:steps]

    def _cut(self, origin: int, fitted: "Fitted", length: int) -> Window:
        target, future = self._known(origin, self._steps(fitted))
        history, rows = self.inputs.history, slice(-length, None)
        signals = {name: signal.as_of(self.target.known_at[origin]) for name, signal in history.covariates.items()}
        values = target.without_leaps[rows]
        components = self._components(origin, fitted.components, values).T
        groups = {"all": components}
        if splitter := self.stages.splitter:
            groups = {name: components[:, [group == name for group in fitted.groups]] for name in splitter.group_names}
        ahead = {
            name: over_periods(signal, signal.without_leaps, future, target.frequency)
            for name, signal in signals.items()
            if signal.ahead
        }
        if market := self.inputs.market:
            ahead[CURVE] = market.path(origin, len(future))
        window = Window(
            dates=target.period_ends[rows],
            target=values,
            groups=groups,
            signals={name: at_rows(signal, signal.without_leaps, target, rows) for name, signal in signals.items()},
            future=future,
            ahead=ahead,
            series=history.name,
            frequency=target.frequency,
            other_targets=self.inputs.other_targets,
            year_curve=market.path(origin, target.frequency.rules.year) if market else np.empty(0),
        )
        if not self.stages.reads_components:
            return window
        decomposed = self.inputs.decomposer.window if self.inputs.decomposer else length
        return replace(window, components=components[-decomposed:], component_groups=tuple(fitted.groups))

    def handed(self, origin: int, fitted: "Fitted") -> Window:
        """What the forecaster is handed."""
        rows = self._recalled(origin, self.stages.earliest_origin(self.first_row))
        return with_earlier([self.fused(self.window(row, fitted), fitted) for row in rows])

    def _recalled(self, origin: int, earliest: int) -> range:
        """The origins that the forecaster recalls at this one, and itself. Those before a leap were in other units."""
        if not (count := self.stages.forecaster.recalls):
            return range(origin, origin + 1)
        leaps = (leap.back or leap.row for leap in self._known(origin, 1)[0].leaps)
        return range(min(origin, max(origin - count, earliest, *leaps)), origin + 1)

    def fused(self, window: Window, fitted: "Fitted") -> Window:
        if not (fusion := self.stages.fusion):
            return window
        with blaming(fusion, f"at the origin {window.dates[-1]}"):
            return checks.fused(fusion.fuse(fitted.fusion, window), window, fusion.delay)

    def components(self, origin: int, members: Sequence[Sequence[int]]) -> Floats:
        """(components, periods), over the decomposer's window."""
        assert self.inputs.decomposer
        return self._components(
            origin, members, self.inputs.history.at(origin).target.without_leaps[-self.inputs.decomposer.window :]
        )

    def _components(self, origin: int, members: Sequence[Sequence[int]], values: Floats) -> Floats:
        """They add up to the values, since the residual joins the fastest.

        In the periods before the decomposer's window, the slowest component is the whole value.
        """
        if not self.inputs.decomposer:
            return values[np.newaxis]
        modes = self.inputs.modes_at(origin)[:, -len(values) :]
        parts, older = np.zeros((len(members), len(values))), len(values) - modes.shape[1]
        parts[0, :older] = values[:older]
        parts[:, older:] = [modes[list(component)].sum(axis=0) for component in members]
        parts[-1] += values - parts.sum(axis=0)
        return parts


def with_earlier(windows: Sequence[Window]) -> Window:
    return replace(windows[-1], earlier=tuple(windows[:-1])) if len(windows) > 1 else windows[0]


def span_of(windows: Sequence[Window], known: History) -> Window:
    """The first window, continued by the last row of each later one, and without the leaps between them."""
    first, later = windows[0], windows[1:]
    values = np.append(first.target, [window.target[-1] for window in later])
    groups = {
        name: np.concatenate([channels, *(window.groups[name][-1:] for window in later)])
        for name, channels in first.groups.items()
    }
    signals = {
        name: np.append(signal, [window.signals[name][-1] for window in later])
        for name, signal in first.signals.items()
    }
    components = np.concatenate(
        [first.components, *(window.components[-1:] for window in later if first.components.size)]
    )
    target, rows = known.target, slice(-len(values), None)
    if target.leaps:
        next(group for group in groups.values() if group.size)[:, 0] += target.without_leaps[rows] - values
        values = target.without_leaps[rows]
        components = _adding_up_to(values[-len(components) :], components) if components.size else components
    leaping = {name: signal for name, signal in known.covariates.items() if signal.leaps and name in signals}
    signals |= {name: at_rows(signal, signal.without_leaps, target, rows) for name, signal in leaping.items()}
    dates = target.period_ends[rows]
    return replace(windows[-1], dates=dates, target=values, groups=groups, signals=signals, components=components)


def _adding_up_to(values: Floats, components: Floats) -> Floats:
    """A leap rescales all components with the series. One through zero moves the slowest alone."""
    sums = components.sum(axis=1)
    if (values > 0).all() and (sums > 0).all():
        return np.asarray(components * (values / sums)[:, np.newaxis])
    return np.column_stack([components[:, 0] + values - sums, components[:, 1:]])
