"""Works through a desk's targets: a pipeline and a backtest for each, and for an index the sum of its parts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from freight.core.engine.backtest import Walk, whole_backtest
from freight.core.engine.contracts import reach_of
from freight.core.engine.desk import Desk, naming, parts_first
from freight.core.engine.experiment import Experiment
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.calibration import calibrated
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.paths.mix import Mix, mix_of
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.tracks import Part, tracked
from freight.core.history.history import Histories

# A target borrows from so many others at most, and its paths follow so many. The work then grows only with the targets.
MOST_OTHERS = 5


@dataclass(frozen=True)
class Work:
    """One target's backtest up to an origin, with its paths."""

    experiment: Experiment
    pipeline: Pipeline
    walk: Walk
    distribution: Distribution


def pipelines(desk: Desk, scored: Histories) -> Iterator[tuple[str, Pipeline]]:
    """Of the targets that a model is fitted to. Those that began first lend their examples to the others.

    Only the lenders are kept, so that one target's windows are gone before the next one's are built.
    """
    modelled = {name: own for name, own in desk.experiments.items() if not own.source.tracks}
    oldest: dict[str, list[str]] = {}
    for name in sorted(modelled, key=lambda name: modelled[name].history.target.dates[0]):
        oldest.setdefault(modelled[name].history.target.frequency, []).append(name)
    lending = (name for names in oldest.values() for name in names[: MOST_OTHERS + 1] if len(names) > 1)
    kept = {name: Pipeline.of(modelled[name], scored[name]) for name in lending}
    for name, experiment in modelled.items():
        own = kept.get(name) or Pipeline.of(experiment, scored[name])
        others = (other for other in oldest[own.target.frequency] if other != name)
        yield name, replace(own, lenders=tuple(kept[other] for other in islice(others, MOST_OTHERS)))


def reaches_of(desk: Desk) -> dict[str, int]:
    """By target, the steps that reach its contracts' ends. Raises InputError where a history is too short."""
    reaches = {}
    for name, experiment in desk.experiments.items():
        with naming(name, desk.experiments):
            reaches[name] = reach_of(experiment)
    return reaches


def worked(
    desk: Desk,
    scored: Histories,
    reaches: Mapping[str, int],
    last_of: Callable[[Experiment], int],
    last_fit: bool = False,
) -> Iterator[tuple[str, Work]]:
    """Each target up to its last origin, if that is in its backtest. Indices come after their parts."""
    mixes, seed = _mixes(desk), desk.spec.seed
    parts = {part for experiment in desk.experiments.values() for part in experiment.source.tracks}
    begun = {name: own for name, own in desk.experiments.items() if last_of(own) >= own.task.origins[0]}
    pasts: dict[str, PastForecasts] = {}
    for name, pipeline in pipelines(desk, scored):
        if name in begun:
            walk = whole_backtest(pipeline, reaches[name], last_of(begun[name]), last_fit)
            pasts |= {name: walk.past} if name in parts else {}
            yield name, Work(begun[name], pipeline, walk, calibrated(walk.past, pipeline.target, seed, mixes[name]))
    for name, experiment in begun.items():
        if experiment.source.tracks:
            walk = tracked_walk(desk, name, pasts, reaches[name], last_of(experiment))
            pipeline = Pipeline(
                experiment.spec.model, Inputs.bare(experiment.history, experiment.market), experiment.task
            )
            yield name, Work(experiment, pipeline, walk, calibrated(walk.past, pipeline.target, seed, mixes[name]))


def tracked_walk(desk: Desk, name: str, pasts: Mapping[str, PastForecasts], steps: int, last: int) -> Walk:
    """An index's forecasts from these of its parts, beginning as early as they all do."""
    experiment = desk.experiments[name]
    index, start, horizon = experiment.history.target, experiment.task.origins[0], experiment.task.horizon
    parts = {
        part: Part(weight, desk.experiments[part].history.target, pasts[part])
        for part, weight in experiment.source.tracks.items()
    }
    first = int(index.known_at.searchsorted(max(own.target.known_at[own.past.first] for own in parts.values())))
    past, explained = tracked(index, parts, range(first, last + 1), steps, horizon)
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
