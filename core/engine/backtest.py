"""Walks the origins in order: fit, forecast until the next refit, and fit again."""

from dataclasses import dataclass

import numpy as np

from freight.core.contract.events import progress
from freight.core.contract.views import Floats
from freight.core.engine.experiment import Study
from freight.core.engine.inputs import Market
from freight.core.engine.intervals import bounds
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.task import Plan, baseline
from freight.core.history.calendar import Calendar
from freight.core.history.series import Series, spans
from freight.core.spec.keys import BASELINES

CHUNK = 250  # origins between two moves of the progress bar
TAIL = {"daily": 250, "weekly": 104, "monthly": 36}  # the most training origins held out to seed the intervals


@dataclass(frozen=True)
class Outcome:
    forecasts: Floats  # (origins, horizon)
    parts: list[dict[str, Floats]]  # what each origin's forecast is made of, where the forecaster says
    fits: list[Fitted]


@dataclass(frozen=True)
class Record:
    """Out-of-sample forecasts at consecutive origins. Those before `start` only seed the intervals."""

    first: int
    start: int
    forecasts: Floats

    def extended(self, forecasts: Floats) -> "Record":
        return Record(self.first, self.start, np.vstack([self.forecasts, forecasts]))

    def columns(self, target: Series) -> dict[str, Floats]:
        return bounds(target, self.first, self.forecasts, self.start)


def backtest(pipeline: Pipeline, plan: Plan) -> Outcome:
    task, forecasts, fits = f"Backtesting {pipeline.model.forecaster.use}", [], []
    parts: list[dict[str, Floats]] = []
    for stretch in plan.stretches:
        progress(task, len(parts), len(plan.origins))
        fits.append(pipeline.fit(stretch[0]))
        for start in range(0, len(stretch), CHUNK):
            values, explained = pipeline.forecast(stretch[start : start + CHUNK], fits[-1])
            forecasts.append(values)
            parts += explained
            progress(task, len(parts), len(plan.origins))
    return Outcome(np.vstack(forecasts), parts, fits)


def seed_record(pipeline: Pipeline, start: int) -> Record:
    """Forecasts of the training span's tail, by one extra fit that holds it out.

    A fit needs most of the examples, so a short series has a short tail; naive forecasts then come before it.
    """
    horizon, target = pipeline.horizon, pipeline.market.target
    examples = start - horizon + 1 - pipeline.earliest
    wanted = TAIL[target.frequency] + horizon
    tail = min(wanted, examples // 3)
    lost = int(spans(target.breaks, np.arange(pipeline.earliest, start - horizon + 1), horizon).sum())
    tail = min(tail, examples - lost - pipeline.model.forecaster.fewest_examples(horizon))
    first = max(0, start - wanted)
    record = Record(first, start, np.tile(target.values[first : start - tail, np.newaxis], horizon))
    if not tail:
        return record
    return record.extended(backtest(pipeline, Plan(range(start - tail, start), horizon, None)).forecasts)


def baselines(study: Study) -> dict[str, Pipeline]:
    """They see the target alone, whatever the spec's own model sees."""
    bare = Market(study.data.target, Calendar.of(study.spec))
    return {name: Pipeline(baseline(name), bare, study.plan.horizon, 0) for name in BASELINES}
