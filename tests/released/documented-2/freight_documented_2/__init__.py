"""Plugins that use what the manual at aa6176c added. They must keep working unchanged."""

from typing import ClassVar

import numpy as np
from sklearn.linear_model import LinearRegression

from freight.core import Aggregator, Forecaster, Prediction, notice, progress


class Wary(Forecaster):
    """Gives its own quantiles, and keeps an estimator in its state."""

    takes_gpu: ClassVar[bool] = False
    imports_to_fit: ClassVar[tuple[str, ...]] = ("sklearn.linear_model",)

    @property
    def history(self):
        return 4

    def fits_slowly(self, examples):
        return False

    def fit(self, examples):
        assert examples.positive
        assert (examples.origins < examples.ends).all()
        for fold in examples.walk_forward(len(examples.windows) // 2, 2):
            assert examples.known_at(fold).ends[-1] <= examples.origins[fold.tested][0]
            assert len(examples.targets[fold.training])
        changes = [np.diff(window.target) for window in examples.windows]
        return {"line": LinearRegression().fit(changes, examples.targets - examples.latest)}

    def predict(self, state, window):
        points = window.target[-1] + state["line"].predict([np.diff(window.last(4).target)]).ravel()
        spread = np.sqrt(np.arange(1, len(points) + 1))
        return Prediction(points, quantiles={0.1: points - spread, 0.9: points + spread})


class Market(Forecaster):
    """Follows the curve where there is one, and looks at all that a desk hands it."""

    tolerates_gaps: ClassVar[bool] = True

    @property
    def reads(self):
        return frozenset({"signals", "targets"})

    def borrows(self, examples):
        return True

    def fit(self, examples):
        progress("Looking at the others", 1, 1)
        notice(f"{examples.span.series} borrows from {len(examples.others)}.")
        return {}

    def predict(self, state, window):
        assert window.frequency == "daily"
        assert set(window.other_targets) <= set(window.signals)
        assert len(window.ahead["holiday"]) == len(window.future)
        if window.curve is None:
            return np.full(len(window.future), window.target[-1])
        np.testing.assert_array_equal(window.curve, window.ahead["curve"])
        return np.array(window.curve)

    def bind_explained(self, state):
        def explained(window):
            points = self.predict(state, window)
            return points, {"market": points - window.target[-1]}

        return explained


class Shares(Forecaster):
    """Each component goes on by its mean change in training."""

    @property
    def reads(self):
        return frozenset({"components"})

    def fit(self, examples):
        changes = examples.targets - examples.latest
        np.testing.assert_allclose(examples.component_changes.sum(axis=2), changes, atol=1e-6)
        return {"changes": examples.component_changes.mean(axis=0)}

    def predict(self, state, window):
        assert len(window.component_groups) == window.components.shape[1]
        return (window.components[-1] + state["changes"]).sum(axis=1)


class Period(Aggregator):
    """The mean score of the last day, or of the last week for a slower target."""

    span: int = 1

    @property
    def days(self):
        return self.span

    def for_frequency(self, frequency):
        return self if frequency == "daily" else self.model_copy(update={"span": 7})

    def aggregate(self, news):
        recent = news.score[news.age <= self.span]
        return float(recent.mean()) if len(recent) else 0.0
