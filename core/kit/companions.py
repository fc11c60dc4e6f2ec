"""The plainest plugins that complete a spec around one that is being checked."""

from typing import Literal

import numpy as np

from freight.core.contract.stages import Aggregator, Decomposer, Forecaster, Splitter
from freight.core.contract.views import Floats, News, State, Window


class CompanionAggregator(Aggregator):
    def aggregate(self, news: News) -> float:
        return float(news.score[news.new].sum())


class CompanionDecomposer(Decomposer):
    """A straight line, the bend around it, and the rest."""

    def decompose(self, values: Floats) -> Floats:
        time = np.linspace(-1, 1, len(values))
        line, curve = (np.polyval(np.polyfit(time, values, degree), time) for degree in (1, 3))
        return np.array([line, curve - line, values - curve])


class CompanionSplitter(Splitter):
    def split(self, components: Floats) -> list[Literal["low", "high"]]:
        return ["high" if place else "low" for place in range(components.shape[1])]


class CompanionForecaster(Forecaster):
    """Whatever an earlier stage hands it shows in its forecast."""

    @property
    def history(self) -> int:
        return 6

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"groups", "signals", "gates"})

    def predict(self, state: State, window: Window) -> Floats:
        handed = np.column_stack([window.channels, *window.signals.values()])
        return np.full(len(window.future), window.target[-1] + np.tanh(handed).mean())
