"""Opens one of Lightning's loggers for one training, under a name that no other training has."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock
from pytorch_lightning.loggers import CSVLogger, Logger, MLFlowLogger, TensorBoardLogger, WandbLogger

from freight.core import LOGS, InputError, work_names
from freight.plugins.training import LoggerName, check_installed

PROJECT = "freight"  # in MLflow and in Weights & Biases


@contextmanager
def opened(name: LoggerName | None, place: Sequence[str], settings: Mapping[str, Any]) -> Iterator[Logger | None]:
    """The logger, with these settings logged. `place` names the training within its spec or variant."""
    if name is None:
        yield None
        return
    try:
        check_installed(name)
        folder = _new_folder(Path(LOGS, *map(_folder_name, (*work_names(), *place))))
    except ValueError as error:
        raise InputError(str(error)) from error
    except OSError as error:
        raise InputError(
            f"The logger cannot write in {Path(LOGS).absolute()}: {error.strerror}. "
            "Work in another folder, or remove `logger`."
        ) from error
    logger, status = _logger(name, folder), "failed"
    try:
        logger.log_hyperparams(dict(settings))
        yield logger
        status = "success"
    finally:
        logger.save()
        logger.finalize(status)
        if isinstance(logger, WandbLogger):  # Otherwise the next training would continue this one's curves.
            logger.experiment.finish(exit_code=int(status != "success"))


def _folder_name(name: str) -> str:
    """A series or a variant may have any name, such as "../a/b"."""
    return re.sub(r"[^\w.,=+-]+", "_", name)[:80].strip(".") or "_"


def _new_folder(parent: Path) -> Path:
    """Lightning numbers its folders by listing them, so two jobs at once could take the same. Making one is atomic."""
    parent.mkdir(parents=True, exist_ok=True)
    for version in count():
        with suppress(FileExistsError):
            (folder := parent / f"version_{version}").mkdir()
            break
    return folder


def _logger(name: LoggerName, folder: Path) -> Logger:
    run = folder.relative_to(LOGS).as_posix()
    if name == "csv":
        return CSVLogger(folder.parent, name="", version=folder.name, flush_logs_every_n_steps=1)
    if name == "tensorboard":
        return TensorBoardLogger(folder.parent, name="", version=folder.name, default_hp_metric=False, flush_secs=5)
    if name == "wandb":
        return WandbLogger(run, save_dir=folder, project=os.environ.get("WANDB_PROJECT") or PROJECT)
    store = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{Path(LOGS, 'mlflow.db').absolute().as_posix()}"
    with FileLock(Path(LOGS, ".mlflow.lock")):  # The first job makes the database and the experiment.
        logger = MLFlowLogger(os.environ.get("MLFLOW_EXPERIMENT_NAME") or PROJECT, run, store)
        _ = logger.experiment
    return logger
