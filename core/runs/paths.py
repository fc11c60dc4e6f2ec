"""A forecast's paths, kept beside its tables so that chances can be read off them later."""

import hashlib
from pathlib import Path

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.views import Floats
from freight.core.engine.paths.outlook import Outlook
from freight.core.history.series import Series
from freight.core.runs.record import check_format
from freight.core.runs.schema import FORMAT, SavedPaths
from freight.core.store.folder import recover
from freight.core.store.saved_states import load_state, save_state

NAME = "paths.json"


def save_paths(draft: Path, run: Path, target: Series, paths: Floats) -> None:
    """`run` is the folder that holds the model."""
    outlook = Outlook.of(target, len(paths))
    days = {"dates": outlook.dates, "coming": outlook.coming, "closes": target.closing(outlook.coming)}
    saved = SavedPaths(
        model=_model_hash(run),
        frequency=target.frequency,
        values=outlook.values,
        paths=paths,
        **{name: own.astype(np.int64) for name, own in days.items()},
    )
    save_state(draft / NAME, saved.model_dump(), FORMAT)


def load_paths(folder: Path) -> SavedPaths:
    state, found = load_state(folder / NAME)
    check_format(folder / NAME, found)
    return SavedPaths.model_validate(state)


def latest_paths(run: Path) -> SavedPaths:
    """Those of the newest sound forecast by the run's model. An earlier run in the folder may have left others."""
    recover(run)
    model = _model_hash(run)
    for folder in (*sorted(run.glob("live/????-??-??"), reverse=True), run):
        if (folder / NAME).exists() and (saved := load_paths(folder)).model == model:
            origin = saved.dates[-1].astype("datetime64[D]")
            if later := [own.name for own in run.glob("live/*-unsound") if own.name[:10] > str(origin)]:
                notice(f"The forecast from {max(later)[:10]} raised an alarm, so the one from {origin} is used.")
            return saved
    raise InputError(f"{run} holds no paths yet. Make a forecast first, with: freight forecast {run}")


def _model_hash(run: Path) -> str:
    try:
        return hashlib.sha256((run / "model" / "model.json").read_bytes()).hexdigest()
    except OSError as error:
        raise InputError(
            f"{run} holds no saved model ({error.strerror}). Name the folder of a run without hindsight."
        ) from error
