"""Windows and fits. Training examples, backtest forecasts and the live forecast all come from `window`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract import checks
from freight.core.contract.checks import blaming, finite
from freight.core.contract.events import timed
from freight.core.contract.views import Examples, Floats, State, Window, sealed
from freight.core.engine.experiment import Study
from freight.core.engine.inputs import Market, build_market
from freight.core.engine.modes import spread
from freight.core.engine.task import earliest_origin
from freight.core.history.series import spans
from freight.core.spec.keys import Model
from freight.core.store.state import as_saved


@dataclass(frozen=True)
class Fitted:
    """What the stages after the decomposer learned at one origin. Frozen until the next fit."""

    origin: str
    components: list[list[int]] = field(default_factory=list)  # the modes of each, slowest first
    groups: list[str] = field(default_factory=list)  # the group of each component
    fusion: State = field(default_factory=dict)
    forecaster: State = field(default_factory=dict)
    longest_window: int | None = None  # where the fit saw shorter windows than the forecaster reaches for


@dataclass(frozen=True)
class Pipeline:
    model: Model
    market: Market
    horizon: int
    seed: int

    @classmethod
    def of(cls, study: Study, scores: Floats) -> "Pipeline":
        return cls(study.spec.model, build_market(study, scores), study.plan.horizon, study.spec.seed)

    @cached_property
    def first_row(self) -> int:
        """From here on every signal is known, or need not be."""
        if self.model.tolerates_gaps:
            return 0
        return max(
            (int(np.isnan(own).nonzero()[0].max(initial=-1)) + 1 for own in self.market.signals.values()), default=0
        )

    @property
    def earliest(self) -> int:
        return earliest_origin(self.model, self.first_row)

    def window(self, origin: int, fitted: Fitted, fused: bool = True) -> Window:
        """What the forecaster is handed at an origin: cut first, then regrouped, split and fused."""
        model, market = self.model, self.market
        length = min(model.forecaster.reach + model.delay, origin + 1 - self.first_row)
        length = min(length, fitted.longest_window or length)
        known = slice(origin + 1 - length, origin + 1)
        components = self.components(origin, fitted.components, length).T
        names = ("low", "high") if model.splitter else ("all",)
        window = Window(
            dates=market.target.closes[known],
            target=market.target.shown(origin, length),
            groups={name: components[:, [group == name for group in fitted.groups]] for name in names},
            signals={name: market.signal(name, origin, length) for name in market.signals},
            future=market.calendar.after(market.target, origin, self.horizon),
        )
        if not (model.fusion and fused):
            return window
        with blaming(model.fusion, self._at(origin)):
            return checks.fused(model.fusion.fuse(fitted.fusion, window), window, model.delay)

    def components(self, origin: int, members: Sequence[Sequence[int]], length: int) -> Floats:
        """(components, periods). They add up to the target, since the residual joins the fastest.

        In the periods before the decomposer's window, the slowest component is the whole target.
        """
        target = self.market.target.shown(origin, length)
        if self.market.modes is None:
            return target[np.newaxis]
        modes = self._modes(origin)[:, -length:]
        parts, older = np.zeros((len(members), length)), length - modes.shape[1]
        parts[0, :older] = target[:older]
        parts[:, older:] = [modes[list(component)].sum(axis=0) for component in members]
        parts[-1] += target - parts.sum(axis=0)
        return parts

    @timed("fit")
    def fit(self, origin: int) -> Fitted:
        model, when = self.model, f"in the fit {self._at(origin)}"
        fitted = self._structure(origin)
        if model.fusion:
            examples = self.examples(origin, fitted, fused=False)
            with blaming(model.fusion, when):
                fitted = replace(fitted, fusion=as_saved(model.fusion.fit(examples)))
        examples = self.examples(origin, fitted)
        with blaming(model.forecaster, when):
            return replace(fitted, forecaster=as_saved(model.forecaster.fit(examples)))

    @timed("predict")
    def forecast(self, origins: Sequence[int], fitted: Fitted) -> tuple[Floats, list[dict[str, Floats]]]:
        """The forecasts (origins, horizon), and the parts that each one is made of.

        A series that has never been negative gets no negative forecast.
        """
        forecaster, forecasts, parts = self.model.forecaster, [], []
        with blaming(forecaster, "to load its state"):
            predict = forecaster.bind(fitted.forecaster)
        for origin in origins:
            window = self.window(origin, fitted)
            with blaming(forecaster, self._at(origin)):
                forecasts.append(finite(predict(window), (self.horizon,)))
                explained = forecaster.explain(fitted.forecaster, window)
                parts.append({name: finite(part, (self.horizon,)) for name, part in explained.items()})
            if forecasts[-1].min() < 0 and self.market.target.values[: origin + 1].min() >= 0:
                if explained:
                    parts[-1]["floor at zero"] = -forecasts[-1].clip(max=0)
                forecasts[-1] = forecasts[-1].clip(min=0)
        return np.array(forecasts), parts

    def sample(self, origin: int) -> range:
        """The training origins from whose windows the fit at this origin learns its structure."""
        return spread(range(self.earliest, origin - self.horizon + 1))

    def _structure(self, origin: int) -> Fitted:
        """Which modes make a component and which components a group, from the examples' own windows."""
        model, modes, date = self.model, self.market.modes, str(self.market.target.dates[origin])
        if modes is None:
            return Fitted(date, [], ["all"])
        _, count, length = modes.shape
        sample, when = (self.sample(origin), f"in the fit {self._at(origin)}")
        members = [[mode] for mode in range(count)]
        if model.regrouper:
            with blaming(model.regrouper, when):
                modes = sealed(np.array([self._modes(row) for row in sample]))
                members = checks.components(model.regrouper.regroup(modes), count)
        groups = ["all"] * len(members)
        if model.splitter:
            components = sealed(np.array([self.components(row, members, length) for row in sample]))
            with blaming(model.splitter, when):
                groups = checks.groups(model.splitter.split(components), len(members))
        return Fitted(date, members, groups)

    def examples(self, origin: int, fitted: Fitted, fused: bool = True) -> Examples:
        """Without those whose steps cross a hole or a leap, or whose origin lies on a signal's spike."""
        target, rows = self.market.target, np.arange(self.earliest, origin + 1)
        windows = [self.window(row, fitted, fused) for row in rows.tolist()]
        whole = rows[: -self.horizon]
        whole = whole[~spans(target.breaks, whole, self.horizon)]
        for leap in chain(*self.market.leaps.values()):
            if leap.back is not None and leap.back <= origin:
                whole = whole[(whole < leap.row) | (whole >= leap.back)]
        targets = sliding_window_view(target.values[1 : origin + 1], self.horizon)[whole]
        span = self._span(windows, origin)
        return Examples(tuple(windows[row] for row in whole - self.earliest), targets, span, self.seed)

    def _span(self, windows: Sequence[Window], origin: int) -> Window:
        """The windows as one, without the leaps between them."""
        span, market = _stitched(windows), self.market
        if not (market.leaps or (market.target.breaks <= origin).any()):
            return span
        length = len(span.target)
        target = market.target.shown(origin, length)
        signals = {
            name: market.signal(name, origin, length) if name in market.leaps else own
            for name, own in span.signals.items()
        }
        groups = {name: group.copy() for name, group in span.groups.items()}
        next(group for group in groups.values() if group.size)[:, 0] += target - span.target
        return replace(span, target=target, signals=signals, groups=groups)

    def _modes(self, origin: int) -> Floats:
        assert self.market.modes is not None
        modes: Floats = self.market.modes[origin - len(self.market.target)]
        return modes

    def _at(self, origin: int) -> str:
        return f"at the origin {self.market.target.dates[origin]}"


def _stitched(windows: Sequence[Window]) -> Window:
    """The first window, continued by the last row of each later one."""
    first, later = windows[0], windows[1:]
    return Window(
        dates=np.append(first.dates, [window.dates[-1] for window in later]),
        target=np.append(first.target, [window.target[-1] for window in later]),
        groups={
            name: np.vstack([group, *(window.groups[name][-1:] for window in later)])
            for name, group in first.groups.items()
        },
        signals={
            name: np.append(signal, [window.signals[name][-1] for window in later])
            for name, signal in first.signals.items()
        },
        future=windows[-1].future,
    )
