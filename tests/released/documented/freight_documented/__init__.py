"""One plugin of each kind, written from the manual at 8f325a4. It must keep working unchanged."""

from dataclasses import replace

import numpy as np
import torch
from pydantic import Field

from freight.core import (
    Aggregator,
    Decomposer,
    Examples,
    Floats,
    Forecaster,
    Fusion,
    Regrouper,
    Scorer,
    Splitter,
    State,
    Window,
)
from freight.plugins.forecasters.neural import NeuralForecaster, Shape


class Drift(Forecaster):
    """The last value, and a share of each step's mean change in training."""

    share: float = Field(0.5, ge=0, le=1, description="Of the drift that is carried on.")

    def fit(self, examples: Examples) -> State:
        return {"drift": (examples.targets - examples.latest).mean(axis=0)}

    def predict(self, state: State, window: Window) -> Floats:
        return window.target[-1] + self.share * state["drift"]


class Thorough(Forecaster):
    """Uses every optional method, and every field of what it is handed."""

    @property
    def history(self):
        return 3

    @property
    def reach(self):
        return 10

    @property
    def reads(self):
        return frozenset({"groups", "signals"})

    def fewest_examples(self, horizon):
        return 5

    def check(self, layout):
        if not layout.decomposed:
            raise ValueError("it needs a decomposer")

    def revision(self):
        return "1"

    def fit(self, examples):
        span = examples.span
        assert len(examples.windows) == len(examples.targets)
        assert len(span.dates) == len(span.target) >= len(examples.windows)
        return {"slope": float(np.diff(span.target).mean()), "seed": examples.seed}

    def explain(self, state, window):
        assert 3 <= len(window.target) <= 10
        assert window.dates[-1] < window.future[0]
        assert all(len(part) == len(window.target) for part in (*window.groups.values(), *window.signals.values()))
        return {"slope": state["slope"] * np.arange(1, len(window.future) + 1)}

    def predict(self, state, window):
        return window.target[-1] + self.explain(state, window)["slope"]

    def describe(self, state):
        return f"The slope is {state['slope']:.1f}."


class Flat(torch.nn.Linear):
    def forward(self, channels, signals):
        return super().forward(torch.cat([channels, signals], dim=2).flatten(1))


class Linear(NeuralForecaster):
    def network(self, shape: Shape) -> torch.nn.Module:
        return Flat(shape.lookback * (sum(shape.groups) + shape.signals), shape.horizon)


class Words(Scorer):
    learns = True

    def fit(self, training, validation, seed):
        return {"texts": len(training.texts) + len(validation.texts)}

    def score(self, state, texts):
        return np.array([float("rise" in text) - float("fall" in text) for text in texts])


class Fresh(Aggregator):
    def aggregate(self, news):
        return float(news.score[news.new & (news.age < 5)].sum())


class Level(Decomposer):
    def decompose(self, values):
        return np.array([np.full(len(values), values.mean()), values - values.mean()])


class Apart(Regrouper):
    def regroup(self, modes):
        return [[mode] for mode in range(modes.shape[1])]


class FirstLow(Splitter):
    def split(self, components):
        return ["low"] + ["high"] * (components.shape[1] - 1)


class Beside(Fusion):
    def fuse(self, state, window):
        groups = {name: np.column_stack([group, *window.signals.values()]) for name, group in window.groups.items()}
        return replace(window, groups=groups, signals={})
