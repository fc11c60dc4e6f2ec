"""All of a spec's targets, each with an experiment of its own, checked before any training."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, located, suggest
from freight.core.contract.events import notice
from freight.core.contract.views import CURVE
from freight.core.engine import hindsight
from freight.core.engine.contracts import reach_of, steps_to_reach
from freight.core.engine.experiment import Experiment, first_whole_row
from freight.core.engine.news_checks import point_out_outside_scores
from freight.core.engine.other_targets import INDEX, with_other_targets
from freight.core.engine.task import Task
from freight.core.engine.text.trained import TrainedScorer
from freight.core.engine.tracks import check_parts
from freight.core.history.contracts import MONTHS, months_spanned
from freight.core.history.history import Histories, History
from freight.core.spec.combination import RESERVED, check_size_of_paths
from freight.core.spec.keys import LONGEST_HORIZON, Spec

TAKEN_NAMES = (*RESERVED, "series", "origin", "step", "hindsight", INDEX, CURVE)  # by the columns of the tables


@dataclass(frozen=True)
class Desk:
    spec: Spec
    experiments: dict[str, Experiment]  # by the target's name, in the order of the spec
    saved_scorer: TrainedScorer | None = None  # the one that the spec takes from another run
    tuning: dict[str, pd.DataFrame] = field(default_factory=dict)  # by target: each candidate's error

    @classmethod
    def of(cls, spec: Spec, histories: Histories, saved_scorer: TrainedScorer | None = None) -> "Desk":
        """Raises InputError where the data is not enough."""
        _check_names(spec, histories)
        if "interpolate" in spec.backtest.hindsight:
            histories = {name: hindsight.interpolated(history) for name, history in histories.items()}
        histories = with_other_targets(spec, histories)
        experiments: dict[str, Experiment] = {}
        for name in parts_first(spec, histories):
            history = histories[name]
            with naming(name, histories):
                task = Task.of(spec.backtest, history.target)
                target_spec = spec
                if parts := spec.data.targets_by_key[history.key].tracks:
                    task = _after_its_parts(spec, history, task, experiments)
                    carried = [experiments[part].spec.backtest.contracts for part in parts]
                    target_spec = _with_tenors(
                        spec, [tenor for tenor in carried[0] if all(tenor in its for its in carried)]
                    )
                elif len(histories) > 1:
                    target_spec, task = _cut_to_its_history(spec, history, task)
                experiments[name] = Experiment.of(target_spec, history, task)
        _check_tenors(spec, experiments)
        check_size_of_paths(list(map(_steps_of_paths, experiments.values())))
        return cls(spec, {name: experiments[name] for name in histories}, saved_scorer)

    @property
    def histories(self) -> Histories:
        return {name: experiment.history for name, experiment in self.experiments.items()}

    @property
    def earliest(self) -> Experiment:
        """The one whose backtest begins first. What serves every target may learn only up to its first origin."""
        modelled = (experiment for experiment in self.experiments.values() if not experiment.source.tracks)
        return min(modelled, key=lambda experiment: experiment.first_instant)

    def point_out_outside_scores(self) -> None:
        if self.spec.scores_headlines:
            for experiment in self.experiments.values():
                point_out_outside_scores(experiment.history, experiment.task.horizon)


def parts_first(spec: Spec, histories: Histories) -> list[str]:
    """The targets' names, with every index after the parts that it tracks."""
    sources = spec.data.targets_by_key
    return sorted(histories, key=lambda name: bool(sources[histories[name].key].tracks))


@contextmanager
def naming(name: str, targets: Mapping[str, object]) -> Iterator[None]:
    """Where there are several targets, say for which one the data is not enough."""
    try:
        yield
    except InputError as error:
        if len(targets) > 1 and name not in f"{error} {error.key}":
            error.args = (f"for {name}: {error}",)
        raise


def _check_names(spec: Spec, histories: Histories) -> None:
    sources = spec.data.targets_by_key
    modelled = [name for name, history in histories.items() if not sources[history.key].tracks]
    for history in histories.values():
        for part in sources[history.key].tracks:
            if part not in modelled:
                fault = "is an index itself. Name its parts instead." if part in histories else "is no target."
                hint = "" if part in histories else f" {suggest(part, modelled):.300}"
                raise InputError(f'"{part}" {fault}{hint}', f"data.{history.key}.tracks")
    if len(histories) == 1:
        return
    for name in (*histories, *spec.signals):
        if name in TAKEN_NAMES or (name in histories and name in spec.signals):
            key = f"data.{histories[name].key}" if name in histories else "data"
            raise InputError(f'the name "{name}" is taken. Each target and each signal needs one of its own.', key)


def _after_its_parts(spec: Spec, history: History, task: Task, experiments: Mapping[str, Experiment]) -> Task:
    index, weights = history.target, spec.data.targets_by_key[history.key].tracks
    parts = {name: experiments[name] for name in weights}
    first = max(task.origins[0], *(int(index.known_at.searchsorted(part.first_instant)) for part in parts.values()))
    with located(f"data.{history.key}.tracks"):
        if first not in task.origins:
            raise InputError(f"{index.name} has no origin at which all of its parts have a forecast.")
        check_parts(index, {name: part.history.target for name, part in parts.items()}, weights, first)
    return task.at(first, task.origins[-1])


def _with_tenors(spec: Spec, tenors: Sequence[str]) -> Spec:
    return spec.model_copy(update={"backtest": spec.backtest.model_copy(update={"contracts": tuple(tenors)})})


def _cut_to_its_history(spec: Spec, history: History, task: Task) -> tuple[Spec, Task]:
    """For one of several targets: the spec with the tenors that its history allows, and a task that starts in time."""
    target, months = history.target, history.target.frequency.rules.months
    tenors = [
        tenor for tenor in spec.backtest.contracts if MONTHS[tenor[0]] >= months and months_spanned(tenor) > months
    ]
    while True:
        target_spec = _with_tenors(spec, tenors)
        later = _later_if_too_short(target_spec, history, task)
        try:
            reach_of(Experiment(target_spec, history, later, first_whole_row(spec.model, history)))
            break
        except InputError:
            tenors.remove(max(tenors, key=months_spanned))
    if later != task:
        first = target.dates[later.origins[0]]
        notice(f"{target.name} begins on {target.dates[0]}, so its backtest begins later, on {first}.")
    return target_spec, later


def _check_tenors(spec: Spec, experiments: Mapping[str, Experiment]) -> None:
    """A tenor that some targets cannot carry is left out for those. One that none can is refused."""
    for tenor in spec.backtest.contracts:
        without = [experiment for experiment in experiments.values() if tenor not in experiment.spec.backtest.contracts]
        if len(without) == len(experiments):
            # The refusal gives the reason of the longest target that is no index.
            longest = max(
                without, key=lambda experiment: 0 if experiment.source.tracks else len(experiment.history.target)
            )
            with naming(longest.history.name, experiments):
                reach_of(replace(longest, spec=_with_tenors(longest.spec, [tenor])))
        if without:
            names = ", ".join(experiment.history.name for experiment in without)
            notice(f"{tenor} is left out for {names:.200}, whose history is too short or too coarse for it.")


def _steps_of_paths(experiment: Experiment) -> int:
    """Only now is it known which contracts a short series keeps."""
    tenors, target = experiment.spec.backtest.contracts, experiment.history.target
    return min(steps_to_reach(tenors, target, experiment.task.horizon), LONGEST_HORIZON)


def _later_if_too_short(spec: Spec, history: History, task: Task) -> Task:
    """A series that begins too late for the backtest's start gets a later one."""
    target = history.target
    experiment = Experiment(spec, history, task, first_whole_row(spec.model, history))
    furthest = replace(task, horizon=steps_to_reach(spec.backtest.contracts, target, task.horizon))

    def can_be_fitted(origin: int) -> bool:
        try:
            experiment.check_training(furthest.at(origin, origin))
        except InputError:
            return False
        return True

    if can_be_fitted(task.origins[0]):
        return task
    possible = task.origins[0] + bisect_left(task.origins, True, key=can_be_fitted)
    if possible not in task.origins:
        return task  # The experiment then says what is missing.
    first = int(np.clip(min(target.frequency.rules.year, len(target) // 2), possible, task.origins[-1]))
    return task.at(first, task.origins[-1])
