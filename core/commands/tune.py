"""Chooses among candidate settings by walk-forward validation, on data cut at the first origin."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from freight.core.contract.addresses import redacted_values
from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import notice, progress
from freight.core.engine.experiment import Study, open_study
from freight.core.engine.inputs import scores_for
from freight.core.engine.jobs import Job, Workers
from freight.core.engine.pipeline import Pipeline
from freight.core.sources.read import Reader
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import combinations


def tuned_study(file: SpecFile, read: Reader, workers: Workers) -> tuple[Study, pd.DataFrame]:
    """The study with the best candidate's settings, and each candidate's error. Empty without `tuning`."""
    study = open_study(file, read)
    if not (tuning := study.spec.tuning):
        return study, pd.DataFrame()
    candidates, where = combinations(tuning.grid), file.where("tuning")
    inner = file.changed({"backtest.test": tuning.validation}, where)
    try:
        trials = [
            open_study(inner.changed(changes, where), lambda sources: read(sources).until(study.cutoff))
            for changes in candidates
        ]
    except InputError as error:
        raise InputError(
            f"{error}\nThis is in tuning, which sees the data up to {study.cutoff} only, "
            "and tests on the share tuning.validation of it."
        ) from error

    def jobs() -> Iterator[tuple[int, Job]]:
        for place, trial in enumerate(trials):
            plan = replace(trial.plan, refit=math.ceil(len(trial.plan.origins) / tuning.folds))
            with file.locating():
                yield place, Job(Pipeline.of(trial, scores_for(trial).scores), plan)

    rmse = np.empty(len(trials))
    for done, (place, forecasts) in enumerate(workers.finish(jobs()), start=1):
        if isinstance(forecasts, str):
            raise PluginError(f"In tuning with {label(candidates[place])}: {forecasts}")
        trial = trials[place]
        rmse[place] = np.sqrt(
            ((forecasts[trial.plan.scored(trial.data.target)] - trial.actuals) ** 2).mean(axis=0)
        ).mean()
        progress("Tuning", done, len(trials))
    best = int(rmse.argmin())
    notice(f"Tuning on {len(trials[0].plan.origins):,} origins up to {study.cutoff} chose {label(candidates[best])}.")
    table = pd.DataFrame({"candidate": map(label, candidates), "rmse": rmse, "chosen": np.arange(len(rmse)) == best})
    return open_study(file.changed(candidates[best], where), read), table


def label(changes: dict[str, Any]) -> str:
    """As --set would write them."""
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in redacted_values(changes).items()
    )
