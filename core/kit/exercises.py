"""Small simulated inputs for each kind of plugin, behind one way to fit it and to ask it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract import checks, stages
from freight.core.contract.examples import Examples
from freight.core.contract.frequency import MONTH, Frequency
from freight.core.contract.views import CURVE, Floats, Labelled, News, State, Window, sealed
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.calibration import spread_of, track_record
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.paths.shape import stated_shape
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.task import Task
from freight.core.history.curve import Curve
from freight.core.history.history import History
from freight.core.history.market import Market
from freight.core.history.series import Series
from freight.core.kit.companions import CompanionForecaster
from freight.core.spec.keys import Model

Predicted = tuple[Floats, Floats | None]  # a forecaster's points, and the shape of any uncertainty that it states
HORIZON = 3
WAYS = ("fall", "are reviewed", "rise")
SHIPS = ("Capesize", "Panamax", "Supramax", "Tanker", "Container", "Coal", "Grain", "Iron ore")


@dataclass(frozen=True)
class Exercise:
    training: Any  # whatever `fit` hands the plugin
    questions: Sequence[Any]  # two inputs to ask it with
    fit: Callable[[], State]
    ask: Callable[[State, Any], Any]  # raises ValueError where the answer breaks the stage's contract
    learned: Callable[[State], State] = lambda state: state  # what `describe` is handed after that fit
    cross_check: Callable[[State], None] = lambda state: None  # raises ValueError where its methods disagree


def exercise(plugin: stages.Plugin, case: str) -> Exercise:
    """The case is "ordinary", or one of the odd inputs that the checks list."""
    return BUILDERS[stages.KINDS[plugin.kind]](plugin, case)


def prices(periods: int, case: str = "ordinary") -> Floats:
    walk: Floats = np.random.default_rng(0).normal(size=periods).cumsum()
    return {"constant": np.full(periods, 7.0), "negative": walk - float(walk.mean())}.get(case, 200 + walk)


def simulated_history(periods: int, case: str = "ordinary", signals: bool = False) -> History:
    days = np.datetime64("2020-01-01") + np.arange(periods)
    mood = Series.of("simulated", Frequency.DAILY, days, np.sin(np.arange(periods)) * (case != "constant"))
    return History(replace(mood, first_release=prices(periods, case)), {"mood": mood} if signals else {})


def simulated_curve(target: Series) -> Curve:
    """Each day, next month is quoted a little above that day's value."""
    months = target.dates.astype("datetime64[M]") + MONTH
    return Curve(
        "simulated", target.dates, target.known_at, months, np.ones(len(target), np.int64), target.first_release + 2
    )


def _scorer(plugin: stages.Scorer, case: str) -> Exercise:
    texts = [f"{ship} rates {way} {when}" for when in ("today", "again") for ship in SHIPS for way in WAYS]
    classes = np.arange(len(texts)) % 3
    training = Labelled(tuple(texts[6:]), classes[6:]), Labelled(tuple(texts[:6]), classes[:6])
    odd = {"short": ("a",), "constant": (texts[0],) * 3, "empty": ("?", "运价上涨", "word " * 600)}

    def ask(state: State, asked: Sequence[str]) -> Floats:
        return checks.scores(plugin.score(state, asked), len(asked), len(plugin.score_parts))

    questions = odd.get(case, tuple(texts[:3])), (*texts[:3], "Rates rise and rise " * 5, "Port")
    if plugin.learns_from_headlines:
        return Exercise(texts, questions, lambda: plugin.fit_headlines(tuple(texts), seed=0), ask)
    return Exercise(training, questions, lambda: plugin.fit(*training, seed=0), ask)


def _aggregator(plugin: stages.Aggregator, case: str) -> Exercise:
    def news(scores: Floats) -> News:
        ages = np.arange(len(scores))[::-1] // 2
        return News(scores, ages, ages == 0)

    mixed = np.sin(np.arange(9))
    odd = {"short": mixed[1:2], "constant": np.ones(9), "negative": -np.ones(9), "empty": mixed[:0]}
    old = News(mixed, np.full(9, 3), np.zeros(9, dtype=bool))  # nothing in the period itself
    questions = news(odd.get(case, mixed)), old if case == "empty" else news(-mixed[2:])
    return Exercise(None, questions, dict, lambda _, asked: checks.finite(plugin.aggregate(asked), ()))


def _decomposer(plugin: stages.Decomposer, case: str) -> Exercise:
    plugin = plugin.model_copy(update={"window": 9}) if case == "short" else plugin
    windows = sealed(sliding_window_view(prices(plugin.window + 20, case), plugin.window)[::10])

    def ask(state: State, values: Floats) -> Floats:
        settled = plugin.model_validate(plugin.model_dump() | state)
        count = settled.count or len(settled.decompose(windows[1]))
        return checks.finite(settled.decompose(values), (count, len(values)))

    return Exercise(
        windows,
        [sealed(windows[0]), sealed(windows[-1])],
        lambda: plugin.fit(windows),
        ask,
        lambda state: plugin.model_dump() | state,
    )


def _parts(case: str, count: int) -> Sequence[Floats]:
    """Two samples of (windows, parts, periods): a series, and ever faster and smaller waves."""
    length = 8 if case == "short" else 64
    series = sliding_window_view(prices(length + 5, case), length)
    waves = [np.sin(series * 0 + np.arange(length) * 0.4 * k) * (case != "constant") / k for k in range(1, count)]
    sample = np.stack([series, *waves], axis=1)
    return sealed(sample), sealed(3 * sample[2:, :, ::-1])


def _regrouper(plugin: stages.Regrouper, case: str) -> Exercise:
    def ask(_: State, modes: Floats) -> list[list[int]]:
        return checks.components(plugin.regroup(modes), 6)

    samples = _parts(case, 6)
    return Exercise(None, samples, dict, ask, lambda state: {"components": ask(state, samples[0])})


def _splitter(plugin: stages.Splitter, case: str) -> Exercise:
    def ask(_: State, components: Floats) -> list[str]:
        return checks.groups(plugin.split(components), 3, plugin.group_names)

    samples = _parts(case, 3)
    return Exercise(None, samples, dict, ask, lambda state: {"groups": ask(state, samples[0])})


def _examples(model: Model, case: str, signals: bool) -> tuple[Examples, Sequence[Window]]:
    horizon = {"short": 1, "negative": 5}.get(case, HORIZON)
    needed = model.history + horizon + model.forecaster.fewest_examples(horizon) - 1
    fit = needed - 1 + (0 if case == "short" else 80)
    history, task = simulated_history(fit + 10, case, signals), Task(range(fit, fit + 1), horizon)
    market = Market(simulated_curve(history.target), history.target) if CURVE in model.forecaster.reads else None
    pipeline, fitted = Pipeline(model, Inputs(history, market=market), task), Fitted("")
    learning = replace(pipeline, task=replace(task, horizon=1)) if model.forecaster.any_horizon else pipeline
    examples = learning.examples(fit, fitted, fused=False)
    origins = fit, fit + 9
    windows = (
        [pipeline.window(origin, fitted) for origin in origins] if model.fusion else pipeline.handed(origins, fitted)
    )
    # A stack would make its windows later, out of sight of the checks.
    examples, windows = replace(examples, windows=tuple(examples.windows)), list(windows)
    if case != "empty":
        return examples, windows

    def split(window: Window) -> Window:
        halves = np.column_stack([0.9 * window.target, 0.1 * window.target])
        groups = ("high",) * len(window.component_groups)
        both = {"low": halves[:, :0], "high": halves}
        return replace(window, groups=both, component_groups=groups, earlier=tuple(map(split, window.earlier)))

    examples = replace(examples, windows=list(map(split, examples.windows)), span=split(examples.span))
    return examples, list(map(split, windows))


def _fusion(plugin: stages.Fusion, case: str) -> Exercise:
    examples, windows = _examples(Model(fusion=plugin, forecaster=CompanionForecaster()), case, signals=True)

    def ask(state: State, window: Window) -> Window:
        return checks.fused(plugin.fuse(state, window), window, plugin.delay)

    return Exercise(examples, windows, lambda: plugin.fit(examples), ask)


def _forecaster(plugin: stages.Forecaster, case: str) -> Exercise:
    examples, windows = _examples(Model(forecaster=plugin), case, "signals" in plugin.reads)

    def answer(result: Floats, window: Window) -> Predicted:
        return checks.finite(result, window.future.shape), stated_shape(result, len(window.future))

    def ask(state: State, window: Window) -> Predicted:
        result, parts = plugin.bind_explained(state)(window)
        forecast, shape = answer(result, window)
        if parts and not np.allclose(window.target[-1] + sum(parts.values()), forecast):
            raise ValueError("the parts from explain do not add up to the forecast's distance from the last value")
        return forecast, shape

    def cross_check(state: State) -> None:
        forecast, shape = ask(state, window := windows[0])
        for points, spread in (
            answer(way(window), window) for way in (partial(plugin.predict, state), plugin.bind(state))
        ):
            if not (np.allclose(points, forecast) and _alike(spread, shape)):
                what = "quantiles or paths" if np.allclose(points, forecast) else "forecasts"
                raise ValueError(f"predict, bind and bind_explained give different {what}. Make them agree")
        if plugin.any_horizon and not np.allclose(ask(state, window.up_to(1))[0], forecast[:1]):
            raise ValueError("its first step depends on how many follow. Mend that, or remove any_horizon")

    return Exercise(examples, windows, lambda: plugin.fit(examples), ask, cross_check=cross_check)


def _alike(one: Floats | None, other: Floats | None) -> bool:
    return one is other if one is None or other is None else np.allclose(one, other, equal_nan=True)


def _calibrator(plugin: stages.Calibrator, case: str) -> Exercise:
    periods, horizon = {"short": (3, 1), "negative": (120, 5)}.get(case, (120, HORIZON))
    series = simulated_history(periods, case).target
    naive = np.tile(series.first_release[:, np.newaxis], horizon)
    first = periods - 2 if case == "empty" else 0  # From there on, no error has been seen at the far steps.
    pasts = (PastForecasts(first, periods - 2, horizon, naive[first:] + bias) for bias in (0, 1))
    return Exercise(
        None, [track_record(past, series) for past in pasts], dict, lambda _, asked: spread_of(plugin, asked)
    )


def _metric(plugin: stages.Metric, case: str) -> Exercise:
    series = simulated_history(2 if case == "short" else 61, case).target
    naive, actual = series.first_release[:-1], series.first_release[1:]
    forecast = (3 * naive + actual[::-1]) / 4
    spread = np.abs(actual - forecast).mean()
    bounds = {
        f"{side}_{level}": forecast + sign * width * spread
        for level, width in ((80, 1.6), (95, 2.5))
        for side, sign in (("lower", -1), ("upper", 1))
    }

    def rows(step: float, tenor: str, quote: Floats | float) -> pd.DataFrame:
        what = {"origin": pd.DatetimeIndex(series.dates[:-1]), "step": step, "tenor": tenor}
        return pd.DataFrame(what | {"forecast": forecast, "actual": actual, "naive": naive, "quote": quote} | bounds)

    questions = rows(np.nan, "M+1", np.nan if case == "empty" else (naive + actual[::-1]) / 2), rows(1, "", np.nan)

    def measured(_: State, asked: pd.DataFrame) -> Floats:
        by_row = checks.measures_by_row(plugin.by_row(asked.copy()), len(asked)) if plugin.is_tested else np.empty(0)
        return np.append(checks.measure(plugin.measure(asked.copy())), by_row)

    return Exercise(None, questions, dict, measured)


BUILDERS: dict[type[stages.Plugin], Callable[[Any, str], Exercise]] = {
    stages.Scorer: _scorer,
    stages.Aggregator: _aggregator,
    stages.Decomposer: _decomposer,
    stages.Regrouper: _regrouper,
    stages.Splitter: _splitter,
    stages.Fusion: _fusion,
    stages.Forecaster: _forecaster,
    stages.Calibrator: _calibrator,
    stages.Metric: _metric,
}
