"""A forecast's paths, kept beside its tables so that chances can be read off them later."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from freight.core.contract.errors import InputError, suggest
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.target import Target
from freight.core.history.contracts import steps_in_use
from freight.core.history.outlook import Outlook
from freight.core.runs import format_2
from freight.core.runs.record import check_format
from freight.core.runs.schema import FORMAT, PathsFile, SavedPaths
from freight.core.runs.tables import latest_quotes
from freight.core.store.folder import current
from freight.core.store.saved_states import load_state, save_state

NAME = "paths.json"
FILES = (NAME, "paths.safetensors")


def latest_saved_paths(target: Target, distribution: Distribution, sound: bool = True) -> SavedPaths:
    """Those from the target's last period, which is the distribution's last origin."""
    series, paths, quotes = target.series, distribution.paths(-1), latest_quotes(target)
    outlook = Outlook.of(series, len(paths))
    days = {"dates": outlook.dates, "coming": outlook.coming, "closes": series.closing(outlook.coming)}
    tested = [tenor for tenor in target.tenors if tenor not in target.untested]
    current = [contract for contract, quote in quotes.items() if quote.is_current(series, -1)]
    quoted_steps = max((contract.rows(outlook.coming_fixing_days[:-1]).stop for contract in current), default=0)
    return SavedPaths(
        name=target.name,
        sound=sound,
        frequency=series.frequency,
        weekly_means=series.weekly_means,
        values=outlook.values,
        paths=paths,
        quotes={str(contract): quote.value for contract, quote in quotes.items()},
        quoted={str(contract): str(quote.date) for contract, quote in quotes.items()},
        points=distribution.points[-1].copy(),
        curve=target.market.path(len(series) - 1, len(paths))[:quoted_steps] if target.market else None,
        outdated=tuple(str(contract) for contract in quotes if contract not in current),
        tested_steps=steps_in_use(tested, series, target.task.horizon),
        **{name: dates.astype(np.int64) for name, dates in days.items()},
    )


def save_paths(draft: Path, run: Path, series: Sequence[SavedPaths]) -> None:
    """`run` is the folder that holds the model."""
    save_state(draft / NAME, PathsFile(model=model_hash(run), series=list(series)).model_dump(), FORMAT)


def load_paths(run: Path, folder: Path) -> dict[str, SavedPaths]:
    """By target. There are none unless the run's model has made them, since an earlier run may have left others."""
    if not current(folder / NAME).exists() or made_by_another_model(run, folder):
        return {}
    state, found = load_state(folder / NAME)
    check_format(folder / NAME, found)
    if found == 2:
        state = format_2.migrated_paths(state)
    return {paths.name: paths for paths in PathsFile.model_validate(state).series}


def paths_of(series: Sequence[SavedPaths], name: str | None) -> SavedPaths:
    """The named target's. With only one, no name is needed."""
    names = [paths.name for paths in series]
    if name is None and len(series) > 1:
        raise InputError(f"There are several targets, so name the series with --series. {suggest('', names):.500}")
    if name is not None and name not in names:
        raise InputError(f'There is no series "{name}". {suggest(name, names):.500}')
    return series[0 if name is None else names.index(name)]


def made_by_another_model(run: Path, folder: Path) -> bool:
    """Whether the run's model has changed since the forecast in that folder. False if that cannot be told."""
    with suppress(OSError, ValueError, KeyError, InputError):
        return bool(json.loads(current(folder / NAME).read_bytes())["state"]["model"] != model_hash(run))
    return False


def model_hash(run: Path) -> str:
    try:
        return hashlib.sha256(current(run / "model" / "model.json").read_bytes()).hexdigest()
    except OSError as error:
        raise InputError(
            f"{run} holds no saved model ({error.strerror}). Name a run's folder; one with hindsight saves none."
        ) from error
