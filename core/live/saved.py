"""A run's final model, with what it takes to go on from it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from freight.core.engine.backtest import Record
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.study import Study
from freight.core.errors import InputError
from freight.core.reading.series import Series
from freight.core.registry import create
from freight.core.settings import relative_path
from freight.core.spec.file import SpecFile
from freight.core.stages import Decomposer
from freight.core.storage.folder import recover
from freight.core.storage.model import load_part, save_part
from freight.core.storage.record import resolved
from freight.core.views import Floats


@dataclass(frozen=True)
class Saved:
    file: SpecFile
    decomposer: Decomposer | None  # with the settings that it chose
    fitted: Fitted
    record: Record  # out-of-sample forecasts up to the fit's origin
    target: Series  # as it was then
    signals: dict[str, Floats]
    verdict: list[str]


def save_model(
    draft: Path, folder: Path, study: Study, pipeline: Pipeline, fitted: Fitted, record: Record, verdict: list[str]
) -> None:
    market = pipeline.market
    target = {
        "dates": market.target.dates.astype(np.int64),
        "values": market.target.values,
        "frequency": market.target.frequency,
    }
    state = {
        "spec": resolved(study)
        | {"data": study.spec.sources.model_dump(mode="json"), "tuning": None, "ablation": None},
        "home": str(folder.resolve()),
        "decomposer": market.decomposer.model_dump(mode="json") if market.decomposer else None,
        "fitted": vars(fitted),
        "record": vars(record),
        "target": target,
        "signals": market.signals,
        "verdict": verdict,
    }
    save_part(draft, "model", state)


def load_model(folder: Path) -> Saved:
    recover(folder)
    state = load_part(folder, "model")
    spec, target = state["spec"], state["target"]
    # The scorer is saved apart, trained, and the labels have done their work.
    spec["model"]["scorer"], spec["data"]["labels"] = None, None
    for source in (spec["data"]["target"], spec["data"]["news"], *spec["data"]["covariates"].values()):
        _follow(source, Path(state["home"]), folder.resolve())
    try:
        decomposer = create(Decomposer, state["decomposer"]) if state["decomposer"] else None
    except ValueError as error:
        raise InputError(f"The model saved in {folder} cannot be used here: {error}") from error
    return Saved(
        SpecFile(folder / "model" / "model.json", spec),
        decomposer,
        Fitted(**state["fitted"]),
        Record(**state["record"]),
        Series("the saved history", target["dates"].astype("datetime64[D]"), target["values"], target["frequency"]),
        state["signals"],
        state["verdict"],
    )


def _follow(source: dict[str, Any] | None, home: Path, now: Path) -> None:
    """Where a run folder has moved or been copied together with its files, those beside it are the ones meant."""
    if source and Path(source["path"]).is_absolute() and home != now:
        moved = Path(os.path.normpath(now / relative_path(source["path"], home)))
        if moved.exists() or next(moved.parent.glob(moved.name), None):
            source["path"] = str(moved)
