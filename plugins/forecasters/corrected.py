"""Error correction: a second forecaster learns the first one's errors."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field, field_validator

from freight.core import Examples, Floats, Forecaster, Layout, Plugin, State, Window
from freight.plugins.forecasters.composite import Answer, Composite, Member

MOST_PERIODS = 64  # that the corrector reads, unless it needs more. Each costs a forecast in the morning.


class Corrected(Composite):
    """Adds to one forecaster what a second expects its error to be.

    The corrector is shown the series as if it had moved only by the first one's errors at one step, and learns each
    step's error from a walk forward through the training span.
    """

    forecaster: Forecaster = Field("auto", validate_default=True, description="Written as in `model`.")
    corrector: Forecaster = Field("ar", validate_default=True, description="It forecasts the errors of the first.")
    folds: int = Field(3, ge=1, le=50, description="Fits in that walk, over the newest half of the examples.")

    @field_validator("corrector")
    @classmethod
    def _can_forecast_errors(cls, corrector: Forecaster) -> Forecaster:
        if corrector.reads & {"components", "curve"} or corrector.recalls:
            raise ValueError(f'"{corrector.use}" needs more than a series of errors. Choose another, such as ar')
        return corrector

    def members_in(self, state: State) -> Sequence[Member]:
        return Member(self.forecaster), Member(self.corrector, "correction")

    @property
    def _periods(self) -> int:
        return max(self.corrector.history, min(self.corrector.reach, MOST_PERIODS))

    @property
    def history(self) -> int:
        return max(super().history, 2)

    @property
    def recalls(self) -> int:
        return self.forecaster.recalls + self._periods - 1

    @property
    def reads(self) -> frozenset[str]:
        return self.forecaster.reads | (self.corrector.reads & {"signals", "targets"})

    @property
    def tells_groups_apart(self) -> bool:
        return self.forecaster.tells_groups_apart

    def layout_for(self, inner: Plugin, layout: Layout) -> Layout:
        return layout if inner is self.forecaster else Layout(layout.signals, decomposed=False, modes=None)

    def fewest_examples(self, horizon: int) -> int:
        first, second = (inner.fewest_examples(horizon) for inner in (self.forecaster, self.corrector))
        return 2 * max(first + horizon, second + self.corrector.history)

    def borrows(self, examples: Examples) -> bool:
        return self.forecaster.borrows(examples)

    def fit(self, examples: Examples) -> State:
        first, corrector = self.members_in({})
        errors = first.walk_forward(examples, len(examples.windows) // 2, self.folds)
        states = [first.fit(examples), corrector.fit(self._examples_of(errors, examples))]
        # The final fit has seen these outcomes, so its own errors there would be too small.
        newest = np.flatnonzero(np.isfinite(errors[:, 0]))[-self._periods :]
        return {"states": states, "errors": {str(examples.origins[k]): float(errors[k, 0]) for k in newest}}

    def _examples_of(self, errors: Floats, examples: Examples) -> Examples:
        """The corrector's. An error that no example shows, as at a leap, counts as none."""
        span, tested = examples.span, np.flatnonzero(np.isfinite(errors[:, 0]))
        rows = span.dates.searchsorted(examples.origins)
        start, stop = rows[tested[0]], rows[tested[-1]] + 2
        by_row = np.zeros(len(span.dates))  # each at the period that shows it
        by_row[rows[tested] + 1] = errors[tested, 0]
        kept = tested[self.corrector.history - 1 :]
        known = (by_row[max(start, rows[k] + 1 - self._periods) + 1 : rows[k] + 1] for k in kept)
        windows = [_moved_by(seen, examples.windows[k]) for k, seen in zip(kept, known, strict=True)]
        signals = {name: signal[:stop] for name, signal in span.signals.items()}
        walked = replace(span, dates=span.dates[:stop], target=span.target[:stop], signals=signals)
        targets = examples.latest[kept] + errors[kept]
        return Examples(
            windows, targets, _moved_by(by_row[start + 1 : stop], walked), examples.seed, examples.ends[kept]
        )

    def bind_answer(self, state: State) -> Callable[[Window], Answer]:
        first, corrector = (member.bind(fit) for member, fit in self._fitted(state))
        first_steps: dict[int, float] = {}  # Neighbouring origins recall the same windows.

        def error(windows: Sequence[Window], following: Window) -> float:
            """At one step from the last of the windows."""
            if (origin := str(windows[-1].dates[-1])) in state["errors"]:
                return float(state["errors"][origin])
            if (key := _content_hash(windows[-1])) not in first_steps:
                first_steps[key] = first(replace(windows[-1], earlier=tuple(windows[:-1]))).change[0]
            return float(np.diff(following.target[-2:])[0] - first_steps[key])

        def answer(window: Window) -> Answer:
            forecast, windows = first(window), (*window.earlier, window)
            first_steps[_content_hash(window)] = forecast.change[0]
            later = range(max(1, len(windows) + 1 - self._periods), len(windows))
            errors = [error(windows[:k], windows[k]) for k in later]
            padded = np.pad(errors, (max(0, self.corrector.history - 1 - len(errors)), 0))
            return self.combine(state, window, [forecast, corrector(_moved_by(padded, window))])

        return answer

    def combine(self, state: State, window: Window, answers: Sequence[Answer]) -> Answer:
        """Where the corrector has quantiles, they are those of what is left of the error."""
        forecast, correction = answers
        total = Answer.total(answers)
        return replace(
            correction if correction.states_uncertainty else forecast, change=total.change, parts=total.parts
        )


def _moved_by(errors: Floats, window: Window) -> Window:
    """A series that ends at the window's last value, and whose changes are the errors. It has no curve."""
    values = window.target[-1] - np.append(errors[::-1].cumsum()[::-1], 0)[-len(window.dates) :]
    rows = slice(-len(values), None)
    signals = {name: signal[rows] for name, signal in window.signals.items()}
    ahead = {name: known for name, known in window.ahead.items() if name in signals}
    rest = window.series, window.frequency, window.other_targets
    return Window(window.dates[rows], values, {"all": values[:, np.newaxis]}, signals, window.future, ahead, *rest)


def _content_hash(window: Window) -> int:
    arrays = (
        window.dates,
        window.target,
        window.components,
        window.year_curve,
        *window.groups.values(),
        *window.signals.values(),
    )
    return hash(tuple(array.tobytes() for array in (*arrays, *window.ahead.values())))
