"""A forecaster inside another, which is handed what it would be handed on top."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from freight.core import Examples, Floats, Forecaster, InputError, Prediction, State, Window, blaming, finite
from freight.plugins.forecasters.answers import Answer


@dataclass(frozen=True)
class Member:
    """Its methods take the outer forecaster's windows and examples."""

    forecaster: Forecaster
    name: str = ""  # which goes before those of its parts

    def view(self, window: Window) -> Window:
        """The series that it forecasts. Override it, with `changes`, to show it another than the target."""
        return window

    def changes(self, examples: Examples) -> Floats | None:
        """(examples, horizon): what that series went on to do. None says that it is the target."""
        return None

    def fit(self, examples: Examples) -> State:
        return self._fit(self._examples(examples))

    def bind(self, state: State) -> Callable[[Window], Answer]:
        ask = self._bind(state)
        return lambda window: ask(self._window(window))

    def walk_forward(self, examples: Examples, first: int, folds: int) -> Floats:
        """Its errors (examples, horizon) from that example on, each by a fit on what was known before. Else NaN."""
        seen, errors = self._examples(examples), np.full(examples.targets.shape, np.nan)
        lost = len(examples.windows) - len(seen.windows)  # to gaps
        changes = seen.targets - seen.latest
        for fold in seen.walk_forward(max(0, first - lost), folds):
            if fold.training.stop >= self.forecaster.fewest_examples(examples.horizon):
                ask = self._bind(self._fit(seen.known_at(fold)))
                forecasts = [ask(window).change for window in seen.windows[fold.tested]]
                errors[lost:][fold.tested] = changes[fold.tested] - forecasts
        if np.isnan(errors).all():
            raise self._refusal("has too few examples for a walk forward")
        return errors

    def summarise(self, parts: Sequence[Mapping[str, Floats]]) -> str:
        """From the outer forecaster's parts."""
        start = self._start
        mine = [{name[len(start) :]: part for name, part in of.items() if name.startswith(start)} for of in parts]
        sentence = self.forecaster.summarise(mine) if all(mine) else ""
        return sentence and f"In {self.name or self.forecaster.use}: {sentence}"

    def describe(self, state: State) -> str:
        heading = self.name and f"{self.name}, by {self.forecaster.use}"
        return f"{heading}\n{self.forecaster.describe(state)}".strip()

    @property
    def _start(self) -> str:
        return self.name and f"{self.name}: "

    def _fit(self, seen: Examples) -> State:
        with blaming(self.forecaster, f"in the fit at the origin {seen.span.dates[-1]}"):
            return self.forecaster.fit(_of_one_step(seen) if self.forecaster.any_horizon else seen)

    def _bind(self, state: State) -> Callable[[Window], Answer]:
        with blaming(self.forecaster, "to load its state"):
            explain = self.forecaster.bind_explained(state)

        def ask(seen: Window) -> Answer:
            with blaming(self.forecaster, f"at the origin {seen.dates[-1]}"):
                result, explained = explain(seen)
                change = finite(result, seen.future.shape) - seen.target[-1]
                parts = {self._start + name: finite(part, change.shape) for name, part in explained.items()}
            stated = (result.quantile_offsets, result.path_offsets) if isinstance(result, Prediction) else (None, None)
            return Answer(change, parts or {self.name or self.forecaster.use: change}, *stated)

        return ask

    def _examples(self, whole: Examples) -> Examples:
        """Without those that reach back to a gap which it cannot take."""
        span = self._read(whole.span)
        whole_periods = self._periods_without_gaps(span)
        periods = span.dates.searchsorted(whole.origins, side="right") - (len(span.dates) - whole_periods)
        has_gaps = whole_periods < len(span.dates)
        kept = slice(int(periods.searchsorted(self.forecaster.history)) if has_gaps else 0, None)
        if has_gaps and len(periods[kept]) < self.forecaster.fewest_examples(whole.horizon):
            raise self._refusal(f"has too few examples after a signal's last gap, at {span.dates[-whole_periods - 1]}")
        windows, changes = tuple(map(self._window, whole.windows[kept])), self.changes(whole)
        targets = whole.targets[kept] if changes is None else [window.target[-1:] for window in windows] + changes[kept]
        by_component = whole.component_changes[kept if "components" in self._reads else slice(0)]
        seen = Examples(windows, targets, span.last(whole_periods), whole.seed, whole.ends[kept], (), by_component)
        borrows = whole.others and self.forecaster.borrows(seen)
        return replace(seen, others=tuple(self._lent(whole.others))) if borrows else seen

    def _lent(self, others: Sequence[Examples]) -> Iterator[Examples]:
        for other in others:
            try:
                yield self._examples(other)
            except InputError:  # Another target's gaps are no fault of this one's.
                continue

    def _window(self, whole: Window) -> Window:
        if not (window := self._recent(whole)):
            raise self._refusal(f"cannot forecast at {whole.dates[-1]}, since a signal has had no recent value")
        if not whole.earlier:
            return window
        newest_first = takewhile(bool, map(self._recent, whole.earlier[::-1][: self.forecaster.recalls]))
        return replace(window, earlier=tuple(filter(None, newest_first))[::-1])

    def _recent(self, whole: Window) -> Window | None:
        """None where a gap is too near."""
        window = self._read(whole).last(self._reach)
        periods = self._periods_without_gaps(window)
        return window.last(periods) if periods >= min(len(window.dates), self.forecaster.history) else None

    def _read(self, whole: Window) -> Window:
        """Without the signals that only other members read."""
        window = self.view(whole)
        unread = set() if self._reads & {"signals", "gates"} else set(window.signals)
        if not ("targets" in self._reads and self.forecaster.tolerates_gaps):
            unread |= set(window.other_targets)
        if not unread:
            return window
        signals, ahead = (
            {name: values for name, values in named.items() if name not in unread}
            for named in (window.signals, window.ahead)
        )
        return replace(window, signals=signals, ahead=ahead, other_targets=())

    def _periods_without_gaps(self, window: Window) -> int:
        """The newest ones, or all if it takes gaps."""
        signals = () if self.forecaster.tolerates_gaps else window.signals.values()
        last_gap = max((np.flatnonzero(np.isnan(signal)).max(initial=-1) for signal in signals), default=-1)
        return len(window.dates) - 1 - int(last_gap)

    @cached_property
    def _reads(self) -> frozenset[str]:
        return self.forecaster.reads

    @cached_property
    def _reach(self) -> int:
        return self.forecaster.reach

    def _refusal(self, problem: str) -> InputError:
        return InputError(
            f'the inner forecaster "{self.forecaster.use}" {problem}. Fill in the covariates, add history, or choose '
            "another forecaster.",
            "model.forecaster",
        )


def _of_one_step(examples: Examples) -> Examples:
    windows, others = tuple(window.up_to(1) for window in examples.windows), tuple(map(_of_one_step, examples.others))
    targets, changes = examples.targets[:, :1], examples.component_changes[:, :1]
    return Examples(windows, targets, examples.span.up_to(1), examples.seed, examples.ends, others, changes)
