"""The plainest plugins that complete a spec around one that is being checked."""

from itertools import product
from pathlib import Path

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.stages import Aggregator, Decomposer, Forecaster, Plugin, Splitter
from freight.core.contract.views import Floats, News, State, Window
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile, plain
from freight.core.spec.keys import Spec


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
    names: tuple[str, ...] = ("low", "high")

    @property
    def group_names(self) -> tuple[str, ...]:
        return self.names

    def split(self, components: Floats) -> list[str]:
        return [self.names[min(place, len(self.names) - 1)] for place in range(components.shape[1])]


class CompanionForecaster(Forecaster):
    """Whatever an earlier stage hands it shows in its forecast."""

    most_groups = 3

    @property
    def history(self) -> int:
        return 6

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"groups", "signals", "gates"})

    def predict(self, state: State, window: Window) -> Floats:
        handed = np.column_stack([window.channels, *window.signals.values()])
        return np.full(len(window.future), window.target[-1] + np.tanh(handed).mean())


def smallest_spec(plugin: Plugin) -> Spec:
    """The first that takes the plugin, of specs with ever more stages."""
    modes: dict[str, Plugin] = {"decomposer": CompanionDecomposer(window=max(32, getattr(plugin, "history", 0)))}
    splitters = CompanionSplitter(), CompanionSplitter(names=("low", "mid", "high"))
    ever_more = [{}, modes, *(modes | {"splitter": splitter} for splitter in splitters)]
    key, refusals = "aggregators" if isinstance(plugin, Aggregator) else plugin.kind, []
    for curve, stages, signals in product((None, "simulated"), ever_more, ([CompanionAggregator()], [])):
        model = {"forecaster": CompanionForecaster(), "aggregators": signals, **stages, key: plugin}
        data = {"target": {"path": "simulated", "curve": curve}, "news": {"path": "simulated", "score": "score"}}
        try:
            return checked_spec(SpecFile(Path("check"), {"data": data, "model": plain(model)}))
        except InputError as refusal:
            refusals.append(refusal)
    raise max(refusals, key=lambda refusal: any(place.startswith(f"model.{key}") for place in refusal.placed))
