"""All of a spec's targets, checked before any training. One series is a desk of one."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, located
from freight.core.contract.events import notice
from freight.core.contract.views import CURVE
from freight.core.engine import hindsight
from freight.core.engine.contracts import steps_for_contracts
from freight.core.engine.news_checks import point_out_outside_scores
from freight.core.engine.other_targets import INDEX, point_out_late_targets, with_other_targets
from freight.core.engine.target import Target
from freight.core.engine.target_checks import check_target, check_training
from freight.core.engine.task import Task
from freight.core.engine.text.trained import TrainedScorer
from freight.core.engine.weighted_sum import (
    after_its_parts,
    as_read,
    check_parts,
    key_of_weights,
    parts_first,
    summed_names,
)
from freight.core.history.contracts import steps_to_reach
from freight.core.history.history import Histories
from freight.core.spec.combination import RESERVED
from freight.core.spec.keys import LONGEST_HORIZON, Spec

TAKEN_NAMES = (*RESERVED, "series", "origin", "step", "hindsight", INDEX, CURVE)  # by the columns of the tables
# A target borrows from so many others at most. The work then grows only with the targets.
MOST_OTHERS = 5


@dataclass(frozen=True)
class Desk:
    spec: Spec
    targets: dict[str, Target]  # by name, in the order of the spec
    saved_scorers: Mapping[str, TrainedScorer] = field(default_factory=dict)  # from other runs, by name
    tuning: dict[str, pd.DataFrame] = field(default_factory=dict)  # by target: each candidate's error

    @classmethod
    def of(cls, spec: Spec, histories: Histories, saved_scorers: Mapping[str, TrainedScorer] | None = None) -> "Desk":
        """Raises InputError where the data is not enough."""
        _check_names(spec, histories)
        if "interpolate" in spec.backtest.hindsight:
            histories = {name: hindsight.interpolated(history) for name, history in histories.items()}
        point_out_late_targets(histories := with_other_targets(spec, histories))
        targets: dict[str, Target] = {}
        baselines, parts = spec.baseline_models, summed_names(spec)
        for name in parts_first(spec, histories):
            with errors_naming(name, histories):
                history = as_read(spec, histories[name])
                target = Target.of(spec, history, Task.of(spec.backtest, history.target))
                target = replace(target, baselines=baselines, is_part=name in parts)
                if target.weights:
                    target = _cut_to_its_parts(target, [targets[part] for part in target.weights])
                elif len(histories) > 1:
                    target = _later_if_too_short(_with_tenors_that_suit(target))
                check_target(spec, target)
            targets[name] = target
        _check_tenors(spec, targets)
        return cls(spec, {name: targets[name] for name in histories}, saved_scorers or {})

    @property
    def histories(self) -> Histories:
        return {name: target.history for name, target in self.targets.items()}

    @property
    def modelled(self) -> list[Target]:
        """Those to which the spec's stages are fitted."""
        return [target for target in self.targets.values() if target.stages]

    @property
    def earliest(self) -> Target:
        """The one whose backtest begins first. What serves every target may learn only up to its first origin."""
        return min(self.modelled, key=lambda target: target.first_instant)

    def with_tasks(self, task_of: Callable[[Target], Task]) -> "Desk":
        return replace(self, targets={name: replace(old, task=task_of(old)) for name, old in self.targets.items()})

    def reaching_contracts(self) -> "Desk":
        """With tasks that go on to the contracts' ends. Raises InputError where a tenor does not suit a target."""

        def reaching(target: Target) -> Task:
            with errors_naming(target.name, self.targets):
                return replace(target.task, reach=steps_for_contracts(target))

        return self.with_tasks(reaching)

    def point_out_outside_scores(self) -> None:
        if self.spec.scores_headlines:
            for target in self.targets.values():
                point_out_outside_scores(target.history, target.task.horizon)


@contextmanager
def errors_naming(name: str, targets: Mapping[str, object]) -> Iterator[None]:
    """Where there are several targets, say for which one the data is not enough."""
    try:
        yield
    except InputError as error:
        if len(targets) > 1 and name not in (error.key or "").split("."):
            error.args = (f"for {name}: {error}",)
        raise


def _check_names(spec: Spec, histories: Histories) -> None:
    if len(histories) == 1:
        return
    for name in (*histories, *spec.signals):
        if name in TAKEN_NAMES or (name in histories and name in spec.signals):
            key = f"data.{histories[name].key}" if name in histories else "data"
            raise InputError(f'the name "{name}" is taken. Each target and each signal needs one of its own.', key)


def _cut_to_its_parts(target: Target, parts: Sequence[Target]) -> Target:
    """A sum has only the origins and the tenors that all of them have."""
    begun = max(part.first_instant for part in parts)
    with located(key_of_weights(target.history)):
        task = after_its_parts(target.series, target.task, begun)
        if not target.source.is_sum:
            check_parts(target.series, [part.series for part in parts], target.weights, task.origins[0])
    tenors = tuple(tenor for tenor in target.tenors if all(tenor in part.tenors for part in parts))
    return replace(target, task=task, tenors=tenors)


def _with_tenors_that_suit(target: Target) -> Target:
    """Of one of several targets, which may differ in their frequencies."""
    tenors = []
    for tenor in target.tenors:
        with suppress(InputError):
            steps_for_contracts(replace(target, tenors=(tenor,)))
            tenors.append(tenor)
    return replace(target, tenors=tuple(tenors))


def _check_tenors(spec: Spec, targets: Mapping[str, Target]) -> None:
    """A tenor that some targets cannot carry is left out for those. One that none can is refused."""
    for tenor in spec.backtest.contracts:
        without = [target for target in targets.values() if tenor not in target.tenors]
        if len(without) == len(targets):
            # The refusal gives the reason of the longest target that is no index.
            longest = max(without, key=lambda target: 0 if target.weights else len(target.series))
            with errors_naming(longest.name, targets):
                steps_for_contracts(replace(longest, tenors=(tenor,)))
        if without:
            names = ", ".join(target.name for target in without)
            notice(f"{tenor} is left out for {names:.200}, whose periods are too long for it, or too many.")


def steps_of_paths(target: Target) -> int:
    return min(steps_to_reach(target.tenors, target.series, target.task.horizon), LONGEST_HORIZON)


def _later_if_too_short(target: Target) -> Target:
    """A series that begins too late for the backtest's start gets a later one."""
    series, task = target.series, target.task

    def can_be_fitted(origin: int) -> bool:
        try:
            check_training(target, task.at(origin, origin))
        except InputError:
            return False
        return True

    if can_be_fitted(task.origins[0]):
        return target
    possible = task.origins[0] + bisect_left(task.origins, True, key=can_be_fitted)
    if possible not in task.origins:
        return target  # Its check then says what is missing.
    first = int(np.clip(min(series.frequency.rules.year, len(series) // 2), possible, task.origins[-1]))
    notice(f"{series.name} begins on {series.dates[0]}, so its backtest begins later, on {series.dates[first]}.")
    return replace(target, task=task.at(first, task.origins[-1]))
