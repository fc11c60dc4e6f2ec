"""Walks the origins in order: fit, forecast until the next refit, and fit again."""

from dataclasses import dataclass

import numpy as np

from freight.core.engine.market import Market
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.plan import Plan, baseline
from freight.core.events import progress
from freight.core.spec.keys import BASELINES
from freight.core.views import Floats

CHUNK = 250  # origins between two moves of the progress bar


@dataclass(frozen=True)
class Outcome:
    forecasts: Floats  # (origins, horizon)
    parts: list[dict[str, Floats]]  # what each origin's forecast is made of, where the forecaster says


def backtest(pipeline: Pipeline, plan: Plan) -> Outcome:
    task, forecasts = f"Backtesting {pipeline.model.forecaster.use}", []
    parts: list[dict[str, Floats]] = []
    for stretch in plan.stretches:
        progress(task, len(parts), len(plan.origins))
        fitted = pipeline.fit(stretch[0])
        for start in range(0, len(stretch), CHUNK):
            values, explained = pipeline.forecast(stretch[start : start + CHUNK], fitted)
            forecasts.append(values)
            parts += explained
            progress(task, len(parts), len(plan.origins))
    return Outcome(np.vstack(forecasts), parts)


def baselines(market: Market, plan: Plan) -> dict[str, Outcome]:
    """They see the target alone, whatever the spec's own model sees."""
    bare = Market(market.target, market.calendar)
    return {name: backtest(Pipeline(baseline(name), bare, plan.horizon, 0), plan) for name in BASELINES}
