"""From a spec's file to an experiment, tuned by walk-forward validation on the history cut at its first origin."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, PluginError, located
from freight.core.contract.events import notice, progress
from freight.core.engine.experiment import Experiment
from freight.core.engine.jobs import Job, Workers
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.choice import scored_history
from freight.core.engine.text.trained import TrainedScorer
from freight.core.runs.model import load_scorer
from freight.core.sources.read import Reader
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import SavedScorer, Spec, combinations
from freight.core.spec.variants import label

# These say when a source's rows became known.
TIMING = ("delay", "released", "stamped", "ahead", "timezone", "date", "time")


def open_experiment(file: SpecFile, read: Reader) -> Experiment:
    spec = checked_spec(file)
    with file.locating():
        return Experiment.of(spec, read(spec), saved_scorer(spec))


@located("model.scorer")
def saved_scorer(spec: Spec) -> TrainedScorer | None:
    return load_scorer(spec.model.scorer.run) if isinstance(spec.model.scorer, SavedScorer) else None


def tuned_experiment(file: SpecFile, read: Reader, workers: Workers) -> Experiment:
    """The experiment, with the settings of the best candidate, if the spec has `tuning`."""
    experiment = open_experiment(file, read)
    if not (tuning := experiment.spec.tuning):
        return experiment
    candidates, where, first = combinations(tuning.grid), file.where("tuning"), experiment.task.origins[0]
    files = [file.changed({"backtest.test": tuning.validation, **changes}, where) for changes in candidates]
    _refuse_other_timing([experiment.spec, *(own.spec() for own in files)])
    day = experiment.history.target.closes[first]
    try:
        trials = [
            open_experiment(own, lambda spec: read(spec).as_of(experiment.history.target.known_at[first]))
            for own in files
        ]
    except InputError as error:
        raise InputError(
            f"{error}\nThis is in tuning, which sees the data up to {day} only, "
            "and tests on the share tuning.validation of it."
        ) from error

    def jobs() -> Iterator[tuple[int, Job]]:
        for place, trial in enumerate(trials):
            task = replace(trial.task, refit=math.ceil(len(trial.task.origins) / tuning.folds))
            with file.locating():
                yield place, Job(Pipeline.of(replace(trial, task=task), scored_history(trial)[0]))

    rmse = np.empty(len(trials))
    for done, (place, forecasts) in enumerate(workers.finish(jobs()), start=1):
        if isinstance(forecasts, str):
            raise PluginError(f"In tuning with {label(candidates[place])}: {forecasts}")
        rmse[place] = np.sqrt(((trials[place].counted(forecasts) - trials[place].actuals) ** 2).mean(axis=0)).mean()
        progress("Tuning", done, len(trials))
    best = int(rmse.argmin())
    notice(f"Tuning on {len(trials[0].scored):,} origins up to {day} chose {label(candidates[best])}.")
    table = pd.DataFrame({"candidate": map(label, candidates), "rmse": rmse, "chosen": np.arange(len(rmse)) == best})
    return replace(open_experiment(file.changed(candidates[best], where), read), tuning=table)


def _refuse_other_timing(specs: Sequence[Spec]) -> None:
    """Tuning would always choose the timing that shows a value before it was known."""
    first: dict[tuple[object, ...], set[object]] = {}
    for spec in specs:
        timings: dict[tuple[object, ...], set[object]] = {("cutoff",): {spec.backtest.cutoff}}
        for (name, source), key in product(spec.data.by_key().items(), TIMING):
            # A series is the same under another name. One spec may read it twice, with two delays.
            for series in (name, source.model_dump_json(include={"sheet", "value", "where"})):
                timings.setdefault((key, source.path, series), set()).add(getattr(source, key, None))
        for place, values in timings.items():
            if not values <= first.setdefault(place, values):
                raise InputError(
                    f"`{place[0]}` cannot be tuned: when something was published is a fact, and tuning would choose "
                    "the value that looks furthest ahead. Set it in the spec.",
                    "tuning.grid",
                )
