"""The Python API. The command line calls these same functions."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from freight.core.commands.ablate import Ablation, ablate_spec
from freight.core.commands.forecast.command import Forecast
from freight.core.commands.results import Run, load_run
from freight.core.commands.run import run_spec
from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import Notice, warning
from freight.core.spec.file import SpecFile, plain, read_spec

__all__ = ["Ablation", "Forecast", "InputError", "Notice", "PluginError", "Run", "ablate", "load", "run"]

Folder = str | os.PathLike[str]
SpecLike = Folder | Mapping[str, Any]


def run(spec: SpecLike, out: Folder | None = None, changes: Mapping[str, Any] | None = None) -> Run:
    """Backtest a spec, fit it on everything and forecast, into the folder `out` or else runs/NAME.

    The spec is a YAML file's path, or a dict in which a DataFrame can stand for any file. `changes` set dotted
    keys, such as {"backtest.horizon": 7}. A mistake raises InputError.
    """
    with warning():
        return run_spec(_file(spec, changes), Path(out) if out else None)


def ablate(
    spec: SpecLike,
    out: Folder | None = None,
    changes: Mapping[str, Any] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Ablation:
    """Backtest a spec's variants and seeds and test their differences, in local processes or on Dask."""
    with warning():
        return ablate_spec(_file(spec, changes), Path(out) if out else None, jobs, scheduler)


def load(folder: Folder) -> Run:
    """A run, from its folder. Its `forecast` method goes on from the saved model."""
    return load_run(Path(folder))


def _file(spec: SpecLike, changes: Mapping[str, Any] | None) -> SpecFile:
    if not isinstance(spec, Mapping | str | os.PathLike):
        raise InputError('A spec is a path or a dict, such as {"data": {"target": prices}}.')
    file = SpecFile(Path("spec"), plain(spec)) if isinstance(spec, Mapping) else read_spec(Path(spec))
    return file.changed(changes or {}, "--set")
