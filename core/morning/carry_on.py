"""Carries a saved model on from its fit to today, through the same engine as the backtest."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, PluginError
from freight.core.engine.desk import parts_first
from freight.core.engine.experiment import baseline
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Parts, Pipeline
from freight.core.engine.task import Task
from freight.core.engine.text.choice import with_scores
from freight.core.engine.text.trained import TrainedScorer
from freight.core.engine.tracks import IndexPart, index_forecasts
from freight.core.history.history import Histories, History
from freight.core.history.market import Market
from freight.core.morning import alarms
from freight.core.runs.model import LoadedModel, LoadedSeries, load_scorer
from freight.core.sources.read import Failures
from freight.core.spec.keys import Spec


@dataclass(frozen=True)
class CarriedOn:
    pipeline: Pipeline
    past: PastForecasts  # the backtest's, and those from every origin since the fit
    parts: Parts  # of the last one


def saved_scorer(run: Path, spec: Spec, histories: Histories) -> TrainedScorer | None:
    """None where nothing needs scoring."""
    unscored = any(history.news is not None and "score" not in history.news for history in histories.values())
    return load_scorer(run) if spec.scores_headlines and unscored else None


def with_standing_signals(model: LoadedModel, spec: Spec) -> LoadedModel:
    """For a scorer that has changed since the fit. The periods up to the fit keep the signals that it learned from."""
    names = tuple(aggregator.signal for aggregator in spec.model.aggregators if aggregator.needs_scores)
    return replace(model, series={name: replace(saved, standing=names) for name, saved in model.series.items()})


def carried_on(model: LoadedModel, spec: Spec, histories: Histories, failures: Failures) -> dict[str, CarriedOn]:
    """Of the targets that have not failed. One that fails here joins those, and so does an index of it."""
    done: dict[str, CarriedOn] = {}
    for name in parts_first(spec, histories):
        history, saved = histories[name], model.series[name]
        weights = spec.data.targets_by_key[history.key].tracks
        with noting_failure(name, failures):
            if lost := [part for part in weights if part in failures]:
                raise alarms.PartError(f"It follows from {label_of(model, spec, lost[0])}, which has none.")
            if name not in failures:
                parts = {
                    part: IndexPart(weight, done[part].pipeline.target, done[part].past)
                    for part, weight in weights.items()
                }
                done[name] = _index(saved, history, parts) if parts else _modelled(saved, spec, history)
    return {name: done[name] for name in histories if name in done}


@contextmanager
def noting_failure(name: str, failures: Failures) -> Iterator[None]:
    """An error raised inside costs only this target its forecast."""
    try:
        yield
    except (InputError, PluginError) as error:
        failures.setdefault(name, error)


def label_of(model: LoadedModel, spec: Spec, name: str) -> str:
    return spec.data.targets_by_key[model.series[name].saved.key].label_of(name)


def row_of_the_fit(model: LoadedSeries, history: History) -> int:
    return int(history.target.dates.searchsorted(model.target.dates[-1]))


def forecasts_since(
    model: LoadedSeries, spec: Spec, history: History, first: int
) -> tuple[Pipeline, PastForecasts, list[Parts]]:
    """From that row and every later one."""
    task = Task(range(first, len(history.target)), model.saved.past.horizon)
    pipeline = _pipeline(model, spec, history, task)
    since, parts = pipeline.forecast(task.origins, model.fitted)
    if model.second_fit:
        since = since.lengthened(pipeline.reaching(model.steps).forecast(task.origins, model.second_fit)[0])
    return pipeline, since, parts


def _modelled(model: LoadedSeries, spec: Spec, history: History) -> CarriedOn:
    """The errors at the origins since the fit bring the intervals up to date."""
    pipeline, since, parts = forecasts_since(model, spec, history, fit := row_of_the_fit(model, history))
    return CarriedOn(pipeline, _past_forecasts(model, fit).extended(since), parts[-1])


def _index(model: LoadedSeries, history: History, parts: Mapping[str, IndexPart]) -> CarriedOn:
    task = Task(range(row_of_the_fit(model, history), len(history.target)), model.saved.past.horizon)
    since, explained = index_forecasts(history.target, parts, task.origins, model.steps, task.horizon)
    pipeline = Pipeline(baseline("naive"), Inputs.bare(history, Market.of(history)), task)
    return CarriedOn(pipeline, _past_forecasts(model, task.origins[0]).extended(since), explained[-1])


def with_recent_scores(scorer: TrainedScorer | None, spec: Spec, history: History, fit: int) -> History:
    """With only the headlines that the windows reach from that row on, and those that have come since the last."""
    if (news := history.news) is None:
        return history
    # One period more than a window's, since a period's news begins at the cut-off before it.
    oldest = history.target.period_ends[max(0, fit - spec.model.forecaster.reach - spec.model.delay)]
    frequency = history.target.frequency
    days = max(
        frequency.rules.gaps[1], *(aggregator.for_frequency(frequency).days for aggregator in spec.model.aggregators)
    )
    return with_scores(replace(history, news=news[news["day"] >= oldest - days]), scorer)


def _pipeline(model: LoadedSeries, spec: Spec, history: History, task: Task) -> Pipeline:
    fit = task.origins[0]
    inputs = Inputs.of(spec, history, Market.of(history), model.decomposer, fit)
    signals = dict(inputs.history.covariates)
    for name in model.standing:
        saved = pd.Series(model.saved.signals[name], model.target.dates).reindex(signals[name].dates).to_numpy()
        signals[name] = replace(
            signals[name], first_release=np.where(np.isnan(saved), signals[name].first_release, saved)
        )
    pipeline = Pipeline(
        spec.model, replace(inputs, history=replace(inputs.history, covariates=signals)), task, spec.seed
    )
    for name in () if spec.model.tolerates_gaps else history.covariates:
        if np.isnan(pipeline.inputs.signals[name][fit:]).any():
            raise alarms.StaleError(
                f'The covariate "{name}" has had no value for too long, and this model cannot forecast without one.'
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
