"""Chooses among a spec's settings by a walk forward on the history up to the first origin."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice, progress
from freight.core.engine.backtest_cache import BacktestCache
from freight.core.engine.desk import Desk
from freight.core.engine.driver import forecast_desk, only_points
from freight.core.engine.jobs import Failure, Workers
from freight.core.engine.models import with_models
from freight.core.engine.target import Target
from freight.core.engine.task import Task
from freight.core.engine.text.choice import scored_histories
from freight.core.evaluation.metrics import score
from freight.core.evaluation.rows import point_rows
from freight.core.history.history import Histories
from freight.core.sources.read import Reader
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec, combinations
from freight.core.spec.variants import label

# These say when a source's rows became known.
TIMING = ("delay", "released", "stamped", "ahead", "timezone", "date", "time")


def tuned(
    desk: Desk, file: SpecFile, read: Reader, workers: Workers, open_desk: Callable[[SpecFile, Reader], Desk]
) -> Desk:
    """The desk that has been opened from that file, with the settings of the best candidate if it has `tuning`."""
    if not (tuning := desk.spec.tuning):
        return desk
    candidates, where, first = combinations(tuning.grid), file.where("tuning"), desk.earliest
    span = {"backtest.test": tuning.validation, "backtest.skip": 0}
    files = [file.changed(span | changes, where) for changes in candidates]
    _refuse_other_timing([desk.spec, *(candidate.spec() for candidate in files)])
    day, names = first.series.period_ends[first.task.origins[0]], _judges(desk)

    def known(spec: Spec) -> Histories:
        return {name: read(spec)[name].as_of(first.first_instant) for name in names}

    try:
        trials = [open_desk(candidate, known) for candidate in files]
    except InputError as error:
        raise InputError(
            f"{error}\nThis is in tuning, which sees the data up to {day} only, "
            "and tests on the share tuning.validation of it."
        ) from error

    def in_folds(target: Target) -> Task:
        """On the origins that all have. A short target begins later for a candidate that needs more history."""
        start = max(trial.targets[target.name].task.origins[0] for trial in trials)
        task = target.task.at(start, target.task.origins[-1])
        return replace(task, refit=math.ceil(len(task.origins) / tuning.folds), for_paths=False)

    trials = [trial.with_tasks(in_folds) for trial in trials]

    def targets() -> Iterator[Target]:
        for place, trial in enumerate(trials):
            with file.locating():
                for target in with_models(trial, scored_histories(trial)[0]):
                    yield replace(target, arm=place, log_names=(desk.spec.name, "tuning", label(candidates[place])))

    rmse = pd.DataFrame(np.nan, range(len(trials)), names)
    for done, (target, made) in enumerate(
        forecast_desk(targets(), only_points, workers, cache=BacktestCache()), start=1
    ):
        if isinstance(made, Failure):
            made.args = (f"In tuning with {label(candidates[target.arm])}: {made}",)
            raise made
        rmse.loc[target.arm, target.name] = score(point_rows(target, target.counted(made.forecasts)))["rmse"]["mean"]
        progress("Tuning", done, rmse.size)
    best = int(np.log(rmse.to_numpy().clip(min=1e-300)).mean(axis=1).argmin())  # Each target counts alike.
    origins = sum(len(target.scored) for target in trials[0].targets.values())
    notice(f"Tuning on {origins:,} origins up to {day} chose {label(candidates[best])}.")
    table = pd.DataFrame({"candidate": map(label, candidates), "rmse": np.nan, "chosen": rmse.index == best})
    tables = {name: table.assign(rmse=rmse[name]) for name in names}
    return replace(open_desk(file.changed(candidates[best], where), read), tuning=tables)


def _judges(desk: Desk) -> list[str]:
    """The modelled targets that had half as many periods by the first origin as the one whose backtest begins there."""
    first = desk.earliest
    periods = {target.name: len(target.series.as_of(first.first_instant)) for target in desk.modelled}
    return [name for name, count in periods.items() if 2 * count > first.task.origins[0]]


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
