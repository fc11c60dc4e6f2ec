"""Chooses the workers of a run or an audit, where the user has not."""

from contextlib import AbstractContextManager
from multiprocessing import current_process

from loky import cpu_count

from freight.core.contract.registry import is_unpackaged, plugins_in
from freight.core.contract.stages import Forecaster
from freight.core.engine.desk import Desk, steps_of_paths
from freight.core.engine.driver import forecast_desk
from freight.core.engine.jobs import Workers, imports_to_fit, started_workers

# A run has three fits unless it refits or has contracts or several targets. On two cores, three at once end sooner than
# two and then one. More processes would take the user's memory without being asked.
JOBS_FOR_LONG_RUNS = 3
MANY_FORECASTS = 100_000  # of several targets, over all their origins and steps. So many take ten seconds or more.


def workers_for(desk: Desk, jobs: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    """Without a number of jobs, other processes help only where the work takes much longer than their start."""
    model = desk.spec.model
    modules = [
        forecast_desk.__module__,
        *(type(plugin).__module__ for plugin in plugins_in(model)),
        *imports_to_fit(model),
    ]
    if jobs is None and not scheduler and _gains_from_processes(desk):
        return started_workers(JOBS_FOR_LONG_RUNS, joins_in=True, modules=modules)
    return started_workers(1 if jobs is None else jobs, scheduler, modules=modules)


def _gains_from_processes(desk: Desk) -> bool:
    plugins, task = list(plugins_in(desk.spec.model)), desk.earliest.task
    examples = task.origins[0] - task.oldest(task.origins[0])
    forecasters = [plugin for plugin in plugins if isinstance(plugin, Forecaster)]
    # A plugin that may take a GPU holds a large model, and says for itself whether processes are worth its memory.
    is_large_desk = _has_much_to_share(desk) and not any(forecaster.takes_gpu for forecaster in forecasters)
    if not (is_large_desk or any(forecaster.fits_slowly(examples) for forecaster in forecasters)):
        return False
    # A notebook's plugin may not be able to travel, and a daemon may start no process.
    return cpu_count() > 1 and not any(map(is_unpackaged, plugins)) and not current_process().daemon


def _has_much_to_share(desk: Desk) -> bool:
    forecasts = sum(len(target.task.origins) * steps_of_paths(target) for target in desk.modelled)
    return len(desk.modelled) > 1 and forecasts >= MANY_FORECASTS
