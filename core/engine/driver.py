"""The one way to forecast a desk: for a run, an ablation, tuning, an audit and the morning."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from freight.core.contract.errors import PluginError
from freight.core.contract.events import EventLog, overhearing, progress
from freight.core.engine import backtest_cache
from freight.core.engine.backtest import Forecasts, TargetModel, backtest, continued, in_sequence, walk
from freight.core.engine.backtest_cache import BacktestCache
from freight.core.engine.cluster import WorkerLostError
from freight.core.engine.desk import Desk
from freight.core.engine.jobs import Failure, Job, Workers, attempted
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.target import Target
from freight.core.engine.weighted_sum import SummedPart, WeightedSum

Result = TypeVar("Result")
Finish = Callable[[Target, Mapping[str, Forecasts]], Result]  # of a target and its models' forecasts, by their names


@dataclass(frozen=True)
class _Finished(Generic[Result]):
    """A sum and the cache need the forecasts, whatever the result is."""

    forecasts: dict[str, Forecasts]  # by model, with no more than those two keep
    notices: list[str]  # from making them
    result: Result


def forecast_desk(
    targets: Iterable[Target],
    finish: Finish[Result],
    workers: Workers | None = None,
    *,
    pieces: int = 1,
    cache: BacktestCache | None = None,
    in_order: bool = True,
) -> Iterator[tuple[Target, Result | Failure]]:
    """For each target, what `finish` makes of its forecasts, or why there are none. Sums come after all the others.

    `targets` is read no further ahead than the workers need, and `finish` runs where the forecasts were made.
    Without `workers` there are no jobs, so the numerical libraries keep their threads. With them:

    - `pieces` above 1 shares out each backtest's stretches, for a desk with too few targets to keep them busy.
    - `cache` keeps what each job has forecast, and stands in for the job next time.
    - Unless `in_order`, a slow target holds up no other.
    """
    sums: list[Target] = []
    parts: dict[tuple[Any, str], dict[str, SummedPart]] = {}  # by arm and model, and then by target

    def modelled() -> Iterator[Target]:
        for target in targets:
            if isinstance(target.model, WeightedSum):
                sums.append(target)
            else:
                yield target

    outcomes: Iterator[tuple[Target, _Finished[Result] | Failure]]
    if not workers:
        outcomes = ((target, attempted(partial(_finished, target, finish))) for target in modelled())
    elif pieces > 1:
        outcomes = _in_stretches(modelled(), finish, workers, cache, pieces)
    else:
        outcomes = _as_jobs(modelled(), finish, workers, cache, in_order)
    for target, outcome in outcomes:
        if isinstance(outcome, Failure):
            yield target, outcome
            continue
        for name, made in outcome.forecasts.items() if target.is_part else ():
            parts.setdefault((target.arm, name), {})[target.name] = SummedPart(target.series, made.past)
        yield target, outcome.result
    for target in sums:
        models = {
            name: replace(model, parts=parts.get((target.arm, name), {})) if isinstance(model, WeightedSum) else model
            for name, model in target.models.items()
        }
        work = partial(_finished, replace(target, models=models), finish)
        outcome = _job(target, work)() if workers else attempted(work)
        yield target, outcome if isinstance(outcome, Failure) else outcome.result


def pieces_for(desk: Desk, workers: Workers | None) -> int:
    return workers.count if workers and len(desk.modelled) < workers.count else 1


def first_model(target: Target, forecasts: Mapping[str, Forecasts]) -> Forecasts:
    """Finishes a target that has no baselines."""
    return next(iter(forecasts.values()))


def only_points(target: Target, forecasts: Mapping[str, Forecasts]) -> PastForecasts:
    """The same without the parts and fits, which need not come back from a worker."""
    return first_model(target, forecasts).past


def _finished(
    target: Target, finish: Finish[Result], made: Sequence[Forecasts] = (), with_fits: bool = False
) -> _Finished[Result]:
    """`made` are the forecasts of its first models, where those have been made already."""
    with overhearing(log := EventLog()):
        each = [*made, *(_forecasts_of(model, target) for model in list(target.models.values())[len(made) :])]
    forecasts = dict(zip(target.models, each, strict=True))
    kept = {
        name: replace(whole, fits=whole.fits[-1:]) if with_fits else Forecasts(whole.past)
        for name, whole in forecasts.items()
    }
    return _Finished(kept, log.notices, finish(target, forecasts))


def _forecasts_of(model: TargetModel, target: Target) -> Forecasts:
    if target.saved:
        return continued(model, target.saved)
    return walk(model, target.stretch) if target.stretch else backtest(model)


def _job(target: Target, work: Callable[[], Result]) -> Job[Result]:
    stages = [model.stages for model in target.models.values() if isinstance(model, Pipeline)]
    return Job(work, stages, target.log_names)


def _as_jobs(
    targets: Iterable[Target], finish: Finish[Result], workers: Workers, cache: BacktestCache | None, in_order: bool
) -> Iterator[tuple[Target, _Finished[Result] | Failure]]:
    """A job for each."""

    def jobs() -> Iterator[tuple[tuple[Target, Path | None], Job[_Finished[Result]]]]:
        for target in targets:
            entry = cache.entry_of(target) if cache else None
            if entry and (known := backtest_cache.load(entry)):
                yield (target, None), Job(partial(_finished, target, finish, known), here=True)
            else:
                work = partial(_finished, target, finish, with_fits=bool(cache and cache.with_fits))
                yield (target, entry), _job(target, work)

    try:
        for (target, entry), outcome in workers.in_order(jobs()) if in_order else workers.as_finished(jobs()):
            if entry and not isinstance(outcome, Failure):
                backtest_cache.store(entry, outcome.forecasts.values(), outcome.notices)
            yield target, outcome
    except WorkerLostError as error:
        if cache:
            raise PluginError(f"{error} Finished jobs are kept: run this again to go on.") from error
        raise


def _in_stretches(
    targets: Iterable[Target], finish: Finish[Result], workers: Workers, cache: BacktestCache | None, pieces: int
) -> Iterator[tuple[Target, _Finished[Result] | Failure]]:
    """A job is a stretch of the backtest of a target's first model. The rest is done here."""
    places: deque[tuple[Target, int, int]] = deque()  # of each job that has been handed out: whose, which, of how many

    def each_stretch() -> Iterator[Target]:
        for target in targets:
            for place, stretch in enumerate(stretches := target.model.stretches(pieces)):
                places.append((target, place, len(stretches)))
                yield replace(target, models=dict(islice(target.models.items(), 1)), stretch=stretch)

    label, walks = f"Backtesting with {workers.count} jobs", list[Forecasts]()
    progress(label, 0, 1)
    for _, outcome in _as_jobs(each_stretch(), first_model, workers, cache, in_order=True):
        target, place, total = places.popleft()
        progress(label, place + 1, total)
        if not place:
            walks = []
        if len(walks) < place:  # An earlier stretch has failed.
            continue
        if isinstance(outcome, Failure):
            yield target, outcome
        elif len(walks := [*walks, outcome.result]) == total:
            yield target, _job(target, partial(_finished, target, finish, [in_sequence(walks, target.task)]))()
