"""Carries a saved model on from its fit to today, through the same engine as the backtest."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.frequency import DAY
from freight.core.contract.stages import Scorer
from freight.core.engine.backtest import Forecasts
from freight.core.engine.driver import first_model, forecast_desk
from freight.core.engine.inputs import Inputs
from freight.core.engine.jobs import Failure
from freight.core.engine.models import weighted_sum
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.target import Target
from freight.core.engine.task import Task
from freight.core.engine.text.choice import with_scores
from freight.core.engine.text.trained import TrainedScorer
from freight.core.engine.weighted_sum import summed_names
from freight.core.history.headlines import scores_in
from freight.core.history.history import Histories, History
from freight.core.morning import alarms
from freight.core.runs.model import LoadedModel, LoadedSeries, load_scorers
from freight.core.sources.read import Failures
from freight.core.spec.keys import Spec


def saved_scorers(run: Path, spec: Spec, histories: Histories) -> list[TrainedScorer]:
    """None are loaded where the files have every score that is read."""
    given = {name for history in histories.values() if history.news is not None for name in scores_in(history.news)}
    named = spec.model.named_scores
    return load_scorers(run) if histories and spec.scores_headlines and (named - given or not given) else []


def with_frozen_signals(model: LoadedModel, spec: Spec, changed: Sequence[Scorer]) -> LoadedModel:
    """For scorers that have changed since the fit. The periods up to the fit keep the signals that it learned from."""
    names = tuple(plugin.signal for plugin in spec.model.aggregators if any(map(plugin.reads_scorer, changed)))
    return replace(model, series={name: replace(saved, frozen_signals=names) for name, saved in model.series.items()})


def carried_on(
    model: LoadedModel, spec: Spec, histories: Histories, failures: Failures
) -> list[tuple[Target, Forecasts, Distribution]]:
    """Of the targets that have not failed. One that fails here joins those, and so does an index of it.

    The forecasts are the backtest's and those from every origin since, whose errors bring the intervals up to date.
    """

    def targets() -> Iterator[Target]:
        for name, history in histories.items():
            if name not in failures:
                with noting_failure(name, failures):
                    saved, fit = model.series[name], row_of_the_fit(model.series[name], history)
                    yield resumed(saved, spec, history, _past_forecasts(saved, fit))

    done = {}
    for target, outcome in forecast_desk(targets(), _with_paths):
        if lost := [part for part in target.weights if part in failures]:
            failures[target.name] = alarms.PartError(
                f"It follows from {label_of(model, spec, lost[0])}, which has none."
            )
        elif isinstance(outcome, Failure):
            failures[target.name] = outcome
        else:
            done[target.name] = target, *outcome
    return [done[name] for name in histories if name in done]


def _with_paths(target: Target, forecasts: Mapping[str, Forecasts]) -> tuple[Forecasts, Distribution]:
    made = first_model(target, forecasts)
    return made, target.distribution(made.past)


@contextmanager
def noting_failure(name: str, failures: Failures) -> Iterator[None]:
    """An error raised inside costs only this target its forecast."""
    try:
        yield
    except (InputError, PluginError) as error:
        failures.setdefault(name, error)


def label_of(model: LoadedModel, spec: Spec, name: str) -> str:
    return spec.data.targets_by_key[model.series[name].key].label_of(name)


def row_of_the_fit(model: LoadedSeries, history: History) -> int:
    return int(history.target.dates.searchsorted(model.target.dates[-1]))


def resumed(model: LoadedSeries, spec: Spec, history: History, past: PastForecasts | None = None) -> Target:
    """Today's target with the saved fits. It goes on from those forecasts, or else has only its last origin."""
    last, steps = len(history.target) - 1, model.forecasts.past.forecasts.shape[1]
    past = past or PastForecasts(last, last, model.forecasts.past.horizon, np.empty((0, steps)))
    target = Target.of(spec, history, Task(range(past.stop, last + 1), past.horizon, reach=steps))
    models = {spec.name: weighted_sum(target) if target.weights else _pipeline(model, spec, target)}
    saved, is_part = replace(model.forecasts, past=past), history.name in summed_names(spec)
    return replace(target, tenors=model.tenors, untested=model.untested, is_part=is_part, models=models, saved=saved)


def with_recent_scores(scorers: Sequence[TrainedScorer], spec: Spec, history: History, fit: int) -> History:
    """With only the headlines that the windows reach from that row on, and those that have come since the last."""
    if (news := history.news) is None:
        return history
    # One period more than a window's, since a period's news begins at the cut-off before it.
    forecaster = spec.model.forecaster
    oldest = history.target.period_ends[max(0, fit - forecaster.recalls - forecaster.reach - spec.model.delay)]
    frequency = history.target.frequency
    days = max(
        frequency.rules.gaps[1], *(aggregator.for_frequency(frequency).days for aggregator in spec.model.aggregators)
    )
    return with_scores(replace(history, news=news[news["day"] >= oldest - days * DAY]), scorers, spec.model.aggregators)


def _pipeline(model: LoadedSeries, spec: Spec, target: Target) -> Pipeline:
    task, fit = target.task, target.task.origins[0]
    read_by_the_fit = {name: other for name, other in target.history.others.items() if name in model.signals}
    history = replace(target.history, others=read_by_the_fit)
    inputs = Inputs.of(spec, history, target.market, model.decomposer, max(0, fit - spec.model.forecaster.recalls))
    signals = dict(inputs.history.covariates)
    for name in model.frozen_signals:
        saved = pd.Series(model.signals[name], model.target.dates).reindex(signals[name].dates).to_numpy()
        signals[name] = replace(
            signals[name], first_release=np.where(np.isnan(saved), signals[name].first_release, saved)
        )
    pipeline = Pipeline(
        spec.model, replace(inputs, history=replace(inputs.history, covariates=signals)), task, spec.seed
    )
    for name in history.covariates if spec.model.needs_every_value else ():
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
    past, shift = model.forecasts.past, fit - (len(model.target) - 1)
    return replace(past, first=past.first + shift, start=max(0, past.start + shift)).between(
        max(0, past.first + shift), fit
    )
