"""Cuts what a forecaster is handed. Training examples, backtest forecasts and the live one all come from here."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from freight.core.contract import checks
from freight.core.contract.checks import blaming
from freight.core.contract.stack import Stack, concatenated
from freight.core.contract.views import CURVE, NO_DAYS, Floats, Ints, Window
from freight.core.engine.inputs import Inputs
from freight.core.engine.signals import at_rows, first_row_without_gaps, over_periods
from freight.core.engine.task import Task
from freight.core.history.cutoff import Instants
from freight.core.history.history import History
from freight.core.history.series import Series, known_by
from freight.core.spec.keys import Model

if TYPE_CHECKING:
    from freight.core.engine.pipeline import Fitted

CUT_AHEAD = 250  # origins at least


class _Built(NamedTuple):
    """Windows that later fits use again, for as long as the components and their groups stay the same."""

    structure: str
    origins: range
    stack: Stack


@dataclass(frozen=True)
class Windows:
    """Those of one target, for one set of stages."""

    stages: Model
    inputs: Inputs
    task: Task
    _: KW_ONLY
    _built: dict[int, _Built] = field(default_factory=dict, repr=False)  # by horizon

    def __getstate__(self) -> dict[str, object]:
        """Another process builds its own windows."""
        return vars(self) | {"_built": {}}

    @property
    def target(self) -> Series:
        return self.inputs.history.target

    @property
    def reach(self) -> int:
        """The periods in a window, where the data goes back so far."""
        return self.stages.forecaster.reach + self.stages.delay

    @cached_property
    def first_row(self) -> int:
        """From here on every signal is known, or need not be."""
        return 0 if self.stages.tolerates_gaps else first_row_without_gaps(self.inputs.signals.values())

    def earliest(self, origin: int) -> int:
        """The origin of the oldest example for a fit at this one."""
        return self.stages.earliest_origin(self.first_row, self.task.oldest(origin))

    def windows(self, origins: range, fitted: "Fitted") -> Stack:
        """What is known at each origin, regrouped and split. Later ones are cut with them, for the fits to come."""
        built = self._built.get(steps := self._steps(fitted))
        if not (
            built
            and built.structure == fitted.structure
            and origins[0] in built.origins
            and origins[-1] in built.origins
        ):
            wanted = range(origins.start, min(origins.stop + max(len(origins), CUT_AHEAD), len(self.target)))
            restatements = known_by(self._restated_at, self.target.known_at[wanted])
            alike = np.split(np.array(wanted), 1 + np.flatnonzero(np.diff(restatements)))
            stack = concatenated([self._cut(run, fitted) for run in alike])
            built = self._built[steps] = _Built(fitted.structure, wanted, stack)
        return built.stack[origins.start - built.origins.start : origins.stop - built.origins.start]

    def window(self, origin: int, fitted: "Fitted") -> Window:
        return self.windows(range(origin, origin + 1), fitted)[0]

    def _steps(self, fitted: "Fitted") -> int:
        return fitted.horizon or self.task.steps

    @cached_property
    def _restated_at(self) -> Instants:
        every = (self.target, *self.inputs.history.covariates.values())
        return np.unique(np.concatenate([series.restated_at for series in every]))

    def _cut(self, origins: Ints, fitted: "Fitted") -> Stack:
        """Nothing is restated between these origins, so each one's rows are among those of the last."""
        stages, inputs, steps = self.stages, self.inputs, self._steps(fitted)
        known = inputs.history.at(origins[-1])
        target, frequency, market = known.target, known.target.frequency, inputs.market
        longest = min(self.reach, fitted.longest_window or self.reach)
        stops = known_by(target.known_at, target.known_at[origins])
        starts = stops - np.minimum(longest, origins + 1 - self.first_row)
        futures = target.closing(target.calendar.after_each(target.dates, frequency, stops, steps))

        spanned = slice(first := starts.min(), None)
        starts, stops = starts - first, stops - first
        dates, values = target.period_ends[spanned], target.without_leaps[spanned]
        signals = {
            name: at_rows(signal, signal.without_leaps, target, spanned) for name, signal in known.covariates.items()
        }
        components = values[:, np.newaxis]
        if inputs.decomposer:  # Each window has a decomposition of its own, so they share no rows.
            each = list(map(np.arange, starts, stops))
            components = np.vstack(
                [
                    self._components(at, fitted.components, values[rows]).T
                    for at, rows in zip(origins, each, strict=True)
                ]
            )
            rows, lengths = np.concatenate(each), stops - starts
            dates, values, signals = dates[rows], values[rows], {name: signal[rows] for name, signal in signals.items()}
            starts, stops = lengths.cumsum() - lengths, lengths.cumsum()
        groups = {"all": components}
        if splitter := stages.splitter:
            groups = {name: components[:, [group == name for group in fitted.groups]] for name in splitter.group_names}
        ahead = {
            name: over_periods(signal, signal.without_leaps, futures, frequency)
            for name, signal in known.covariates.items()
            if signal.ahead
        }
        year, paths = frequency.rules.year, np.empty((len(origins), 0))
        if market:
            paths = market.paths(origins.tolist(), max(steps, year))
            ahead[CURVE] = paths[:, :steps]
        window = Window(dates, values, groups, signals, NO_DAYS, {}, known.name, frequency, inputs.other_targets)
        if stages.reads_components:
            window = replace(window, components=components, component_groups=tuple(fitted.groups))
        component_periods = inputs.decomposer.window if inputs.decomposer else self.reach
        return Stack(window, starts, stops, futures, ahead, paths[:, :year], component_periods)

    def handed(self, origins: Sequence[int], fitted: "Fitted") -> Sequence[Window]:
        """What the forecaster is handed at each."""
        rows = np.array(origins)
        first = self._first_recalled(rows, self.stages.earliest_origin(self.first_row)).min()
        return self.with_earlier(self.fused(self.windows(range(first, rows[-1] + 1), fitted), fitted), first, rows)

    def with_earlier(self, windows: Sequence[Window], first: int, origins: Ints) -> Sequence[Window]:
        """Of the windows from the origin `first` on, those at these origins, each with those that it recalls."""
        if isinstance(windows, Stack) and not self.stages.forecaster.recalls:
            return windows[origins - first]
        windows = tuple(windows)
        places = zip((self._first_recalled(origins, first) - first).tolist(), (origins - first).tolist(), strict=True)
        return tuple(
            replace(windows[place], earlier=windows[start:place]) if start < place else windows[place]
            for start, place in places
        )

    def _first_recalled(self, origins: Ints, earliest: int) -> Ints:
        """The first origin that the forecaster recalls at each, or itself. Those before a leap were in other units."""
        leaps, known_at = self.target.leap_rows, self.target.known_at
        last_leaps = np.append(0, leaps)[known_by(known_at[leaps], known_at[origins])]
        first = np.maximum(origins - self.stages.forecaster.recalls, last_leaps).clip(earliest)
        return np.asarray(np.minimum(origins, first))

    def fused(self, windows: Stack, fitted: "Fitted") -> Sequence[Window]:
        if not (fusion := self.stages.fusion):
            return windows
        results = []
        for window in windows:
            with blaming(fusion, f"at the origin {window.dates[-1]}"):
                results.append(checks.fused(fusion.fuse(fitted.state_of(fusion), window), window, fusion.delay))
        return results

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
        modes = self.inputs.modes_at(origin)[:, -len(values) :]
        parts, older = np.zeros((len(members), len(values))), len(values) - modes.shape[1]
        parts[0, :older] = values[:older]
        parts[:, older:] = [modes[list(component)].sum(axis=0) for component in members]
        parts[-1] += values - parts.sum(axis=0)
        return parts


def span_of(windows: Sequence[Window], known: History) -> Window:
    """The first window, continued by the last row of each later one, and without the leaps between them."""
    first, rest = windows[0], Stack.of(windows).last_rows
    values = np.append(first.target[:-1], rest.target)
    groups = {name: np.vstack([channels[:-1], rest.groups[name]]) for name, channels in first.groups.items()}
    signals = {name: np.append(signal[:-1], rest.signals[name]) for name, signal in first.signals.items()}
    components = np.vstack([first.components[:-1], rest.components])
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
