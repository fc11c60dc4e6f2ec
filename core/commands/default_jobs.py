"""Chooses a run's workers, where the user has not."""

from contextlib import AbstractContextManager
from multiprocessing import current_process

from loky import cpu_count

from freight.core.contract.registry import is_unpackaged, plugins_in
from freight.core.contract.stages import Forecaster
from freight.core.engine.desk import Desk
from freight.core.engine.jobs import Workers, workers
from freight.core.engine.work import Agenda

# A run has three fits unless it refits or has contracts or several targets. On two cores, three at once end sooner than
# two and then one. More processes would take the user's memory without being asked.
JOBS_FOR_SLOW_FITS = 3


def workers_for(desk: Desk, jobs: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    """Without a number of jobs, other processes help only where a fit takes much longer than their start."""
    modules = [Agenda.__module__, *(type(own).__module__ for own in plugins_in(desk.spec.model))]
    if jobs is None and not scheduler and _gains_from_processes(desk):
        return workers(JOBS_FOR_SLOW_FITS, joins_in=True, modules=modules)
    return workers(1 if jobs is None else jobs, scheduler, modules=modules)


def _gains_from_processes(desk: Desk) -> bool:
    plugins, task = list(plugins_in(desk.spec.model)), desk.earliest.task
    examples = task.origins[0] - task.oldest(task.origins[0])
    if not any(own.fits_slowly(examples) for own in plugins if isinstance(own, Forecaster)):
        return False
    # A notebook's plugin may not be able to travel, and a daemon may start no process.
    return cpu_count() > 1 and not any(map(is_unpackaged, plugins)) and not current_process().daemon
