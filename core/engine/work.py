"""Works through a desk's targets: a pipeline and a backtest for each, and for an index the sum of its parts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import TypeVar

from freight.core.contract.events import progress
from freight.core.engine.backtest import Walk, backtest, joined_walk, stretches, whole_backtest
from freight.core.engine.contracts import reach_of
from freight.core.engine.desk import Desk, naming, parts_first
from freight.core.engine.experiment import Experiment
from freight.core.engine.inputs import Inputs
from freight.core.engine.jobs import Job, Workers
from freight.core.engine.paths.calibration import calibrated
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.paths.mix import Mix, mix_of
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.tracks import IndexPart, index_forecasts
from freight.core.history.history import Histories

Result = TypeVar("Result")

# A target borrows from so many others at most, and its paths follow so many. The work then grows only with the targets.
MOST_OTHERS = 5


@dataclass(frozen=True)
class Work:
    """One target's backtest up to an origin, with its paths."""

    experiment: Experiment
    pipeline: Pipeline
    walk: Walk
    distribution: Distribution


@dataclass(frozen=True)
class Plan:
    """What is to be done for one target to which a model is fitted."""

    experiment: Experiment
    pipeline: Pipeline
    reach: int
    last: int
    last_fit: bool
    mix: Mix

    def __getstate__(self) -> dict[str, object]:
        """A worker needs neither the news nor the other targets' sources, which may hold whole tables."""
        experiment, name = self.experiment, self.experiment.history.key.removeprefix("targets.")
        sources = {"targets": {name: experiment.source}, "news": None, "labels": None, "covariates": {}}
        spec = experiment.spec.model_copy(update={"data": experiment.spec.data.model_copy(update=sources)})
        return vars(self) | {
            "experiment": replace(experiment, spec=spec, history=replace(experiment.history, news=None, labels=None))
        }

    def work(self, walks: Sequence[Walk] = ()) -> Work:
        """From the walks through its stretches, if those have been made elsewhere."""
        pipeline = self.pipeline
        walk = (
            joined_walk(walks, pipeline.task)
            if walks
            else whole_backtest(pipeline, self.reach, self.last, self.last_fit)
        )
        return Work(self.experiment, pipeline, walk, calibrated(walk.past, pipeline.target, pipeline.seed, self.mix))


@dataclass(frozen=True)
class Agenda:
    """Each of a desk's targets up to its last origin, if that is in its backtest."""

    desk: Desk
    scored: Histories
    reaches: Mapping[str, int]
    last_of: Callable[[Experiment], int]
    last_fit: bool = False

    @cached_property
    def _begun(self) -> dict[str, Experiment]:
        return {
            name: experiment
            for name, experiment in self.desk.experiments.items()
            if self.last_of(experiment) >= experiment.task.origins[0]
        }

    @cached_property
    def _mixes(self) -> dict[str, Mix]:
        return _mixes(self.desk)

    def plans(self) -> Iterator[Plan]:
        for name, pipeline in pipelines(self.desk, self.scored):
            if experiment := self._begun.get(name):
                yield Plan(
                    experiment, pipeline, self.reaches[name], self.last_of(experiment), self.last_fit, self._mixes[name]
                )

    def indices(self, pasts: Mapping[str, PastForecasts]) -> Iterator[tuple[str, Work]]:
        """From the forecasts of the targets that have a plan."""
        for name, experiment in self._begun.items():
            if experiment.source.tracks:
                walk = tracked_walk(self.desk, name, pasts, self.reaches[name], self.last_of(experiment))
                pipeline = Pipeline(
                    experiment.spec.model, Inputs.bare(experiment.history, experiment.market), experiment.task
                )
                paths = calibrated(walk.past, pipeline.target, self.desk.spec.seed, self._mixes[name])
                yield name, Work(experiment, pipeline, walk, paths)

    def worked(self) -> Iterator[tuple[str, Work]]:
        """All of it, in this process. Indices come after their parts."""
        pasts = {}
        for plan in self.plans():
            name, work = plan.experiment.history.name, plan.work()
            pasts[name] = work.walk.past
            yield name, work
        yield from self.indices(pasts)

    def concluded(self, conclude: Callable[[Work], Result], crew: Workers) -> Iterator[tuple[Plan, Result]]:
        """What that function makes of each plan's work.

        A job is a whole target with its conclusion, unless there are too few targets to keep the workers busy.
        Then it is a stretch of one target's backtest, and the conclusions are drawn here.
        """
        if (count := sum(not experiment.source.tracks for experiment in self._begun.values())) >= crew.count:
            jobs = ((plan, Job(partial(_conclusion, plan, conclude), plan.pipeline.model)) for plan in self.plans())
            results = crew.in_order(jobs)
            yield from _counted("Working through the targets", count, results) if count > 1 else results
            return
        label, walks = f"Backtesting {self.desk.spec.model.forecaster.use} with {crew.count} jobs", []
        progress(label, 0, 1)
        for (plan, total), walk in crew.in_order(_stretch_jobs(self.plans(), crew.count)):
            walks.append(walk)
            progress(label, len(walks), total)
            if len(walks) == total:
                yield plan, Job(partial(_conclusion, plan, conclude, walks))()
                walks = []


def _conclusion(plan: Plan, conclude: Callable[[Work], Result], walks: Sequence[Walk] = ()) -> Result:
    return conclude(plan.work(walks))


def _stretch_jobs(plans: Iterable[Plan], pieces: int) -> Iterator[tuple[tuple[Plan, int], Job[Walk]]]:
    """Each with its plan, and the number of that plan's stretches."""
    for plan in plans:
        tasks = stretches(plan.pipeline, plan.reach, plan.last, plan.last_fit, pieces)
        for task in tasks:
            yield (plan, len(tasks)), Job(partial(backtest, plan.pipeline, task), plan.pipeline.model)


def _counted(task: str, total: int, results: Iterable[Result]) -> Iterator[Result]:
    progress(task, 0, total)
    for done, result in enumerate(results, start=1):
        progress(task, done, total)
        yield result


def pipelines(desk: Desk, scored: Histories) -> Iterator[tuple[str, Pipeline]]:
    """Of the targets that a model is fitted to. Those that began first lend their examples to the others.

    Only the lenders are kept, so that one target's windows are gone before the next one's are built.
    """
    modelled = {name: experiment for name, experiment in desk.experiments.items() if not experiment.source.tracks}
    oldest: dict[str, list[str]] = {}
    for name in sorted(modelled, key=lambda name: modelled[name].history.target.dates[0]):
        oldest.setdefault(modelled[name].history.target.frequency, []).append(name)
    lending = (name for names in oldest.values() for name in names[: MOST_OTHERS + 1] if len(names) > 1)
    kept = {name: Pipeline.of(modelled[name], scored[name]) for name in lending}
    for name, experiment in modelled.items():
        pipeline = kept.get(name) or Pipeline.of(experiment, scored[name])
        others = (other for other in oldest[pipeline.target.frequency] if other != name)
        yield name, replace(pipeline, lenders=tuple(kept[other] for other in islice(others, MOST_OTHERS)))


def reaches_of(desk: Desk) -> dict[str, int]:
    """By target, the steps that reach its contracts' ends. Raises InputError where a history is too short."""
    reaches = {}
    for name, experiment in desk.experiments.items():
        with naming(name, desk.experiments):
            reaches[name] = reach_of(experiment)
    return reaches


def tracked_walk(desk: Desk, name: str, pasts: Mapping[str, PastForecasts], steps: int, last: int) -> Walk:
    """An index's forecasts from these of its parts, beginning as early as they all do."""
    experiment = desk.experiments[name]
    index, start, horizon = experiment.history.target, experiment.task.origins[0], experiment.task.horizon
    parts = {
        part: IndexPart(weight, desk.experiments[part].history.target, pasts[part])
        for part, weight in experiment.source.tracks.items()
    }
    first = int(index.known_at.searchsorted(max(part.target.known_at[part.past.first] for part in parts.values())))
    past, explained = index_forecasts(index, parts, range(first, last + 1), steps, horizon)
    return Walk(replace(past, start=start), explained[start - first :], [Fitted(str(index.dates[last]))])


def _mixes(desk: Desk) -> dict[str, Mix]:
    """An index's paths follow its parts'. Any other target's follow those of the first targets at its frequency."""
    mixes: dict[str, Mix] = {}
    targets = {name: experiment.history.target for name, experiment in desk.experiments.items()}
    for stream, name in enumerate(parts_first(desk.spec, desk.histories)):
        experiment, target = desk.experiments[name], targets[name]
        alike = (other for other in mixes if targets[other].frequency is target.frequency)
        leaders = [(targets[other], mixes[other]) for other in experiment.source.tracks or islice(alike, MOST_OTHERS)]
        mixes[name] = mix_of(target, experiment.task.origins[0], experiment.task.horizon, stream, leaders)
    return mixes
