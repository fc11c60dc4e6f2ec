"""Carries a saved model on from its fit to today, through the same engine as the backtest."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.commands.forecast import alarms
from freight.core.contract.errors import InputError
from freight.core.engine.desk import naming, parts_first
from freight.core.engine.experiment import baseline
from freight.core.engine.inputs import Inputs
from freight.core.engine.other_targets import with_other_targets
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Parts, Pipeline
from freight.core.engine.task import Task
from freight.core.engine.text.choice import with_scores
from freight.core.engine.text.trained import TrainedScorer
from freight.core.engine.tracks import Part, tracked
from freight.core.history.history import Histories, History
from freight.core.history.market import Market
from freight.core.runs.model import LoadedModel, LoadedSeries, load_scorer
from freight.core.spec.keys import Spec


@dataclass(frozen=True)
class CarriedOn:
    pipeline: Pipeline
    past: PastForecasts  # the backtest's, and those from every origin since the fit
    parts: Parts  # of the last one
    news: pd.DataFrame | None = None  # the recent headlines, with their scores


def carried_on(run: Path, model: LoadedModel, spec: Spec, histories: Histories) -> dict[str, CarriedOn]:
    histories, done = with_other_targets(spec, histories), dict[str, CarriedOn]()
    unscored = any(own.news is not None and "score" not in own.news for own in histories.values())
    scorer = load_scorer(run) if spec.scores_headlines and unscored else None
    for name in parts_first(spec, histories):
        history, saved = histories[name], model.series[name]
        with naming(name, histories):
            if weights := spec.data.targets_by_key[history.key].tracks:
                parts = {part: Part(own, done[part].pipeline.target, done[part].past) for part, own in weights.items()}
                done[name] = _index(saved, history, parts)
            else:
                done[name] = _modelled(saved, spec, history, scorer)
    return {name: done[name] for name in histories}


def _modelled(model: LoadedSeries, spec: Spec, history: History, scorer: TrainedScorer | None) -> CarriedOn:
    task = _since_the_fit(model, history)
    history = _with_recent_scores(scorer, spec, history, task.origins[0])
    pipeline = _pipeline(model, spec, history, task)
    since, parts = pipeline.forecast(task.origins, model.fitted)
    if model.second_fit:
        longer = pipeline.reaching(model.saved.past.forecasts.shape[1])
        since = since.lengthened(longer.forecast(task.origins, model.second_fit)[0])
    return CarriedOn(pipeline, _past_forecasts(model, task.origins[0]).extended(since), parts[-1], history.news)


def _index(model: LoadedSeries, history: History, parts: Mapping[str, Part]) -> CarriedOn:
    task = _since_the_fit(model, history)
    since, explained = tracked(history.target, parts, task.origins, model.saved.past.forecasts.shape[1], task.horizon)
    pipeline = Pipeline(baseline("naive"), Inputs.bare(history, Market.of(history)), task)
    return CarriedOn(pipeline, _past_forecasts(model, task.origins[0]).extended(since), explained[-1])


def _since_the_fit(model: LoadedSeries, history: History) -> Task:
    """The errors at these origins bring the intervals up to date."""
    fit = int(history.target.dates.searchsorted(model.target.dates[-1]))
    return Task(range(fit, len(history.target)), model.saved.past.horizon)


def _with_recent_scores(scorer: TrainedScorer | None, spec: Spec, history: History, fit: int) -> History:
    """With only the headlines that the windows since the fit reach."""
    if (news := history.news) is None:
        return history
    # One period more than a window's, since a period's news begins at the cut-off before it.
    oldest = history.target.closes[max(0, fit - spec.model.forecaster.reach - spec.model.delay)]
    days = max(history.target.frequency.rules.gaps[1], *(aggregator.days for aggregator in spec.model.aggregators))
    return with_scores(replace(history, news=news[news["day"] >= oldest - days]).at(-1), scorer)


def _pipeline(model: LoadedSeries, spec: Spec, history: History, task: Task) -> Pipeline:
    fit = task.origins[0]
    pipeline = Pipeline(
        spec.model, Inputs.of(spec, history, Market.of(history), model.decomposer, fit), task, spec.seed
    )
    for name in () if spec.model.tolerates_gaps else history.covariates:
        if np.isnan(pipeline.inputs.signals[name][fit:]).any():
            raise alarms.StaleError(
                f'The covariate "{name}" has had no value for too long, and this model cannot forecast without one. '
                "Update its file."
            )
    if pipeline.earliest(fit) > fit:
        raise InputError(
            f"the files must hold the {spec.model.history} periods up to the model's fit, at {model.fitted.origin}.",
            "data",
        )
    return pipeline


def _past_forecasts(model: LoadedSeries, fit: int) -> PastForecasts:
    """Those before the fit's origin, in today's rows: the file may have gained or lost earlier ones."""
    past, shift = PastForecasts(**dict(model.saved.past)), fit - (len(model.target) - 1)
    return replace(past, first=past.first + shift, start=max(0, past.start + shift)).between(
        max(0, past.first + shift), fit
    )
