"""A run's final model, with what it takes to go on from it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from freight.core.contract.addresses import redacted_values
from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.registry import create
from freight.core.contract.settings import relative_path
from freight.core.contract.stages import Decomposer
from freight.core.contract.views import Floats
from freight.core.engine.backtest import Record
from freight.core.engine.experiment import Study
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.history.series import Series
from freight.core.runs import ledger
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.locations import restore_addresses
from freight.core.runs.parts import load_part, save_part
from freight.core.runs.provenance import resolved
from freight.core.sources.table import Habits
from freight.core.spec.file import SpecFile
from freight.core.store.folder import recover


@dataclass(frozen=True)
class Saved:
    file: SpecFile
    decomposer: Decomposer | None  # with the settings that it chose
    fitted: Fitted
    record: Record  # out-of-sample forecasts up to the fit's origin
    target: Series  # as it was then
    signals: dict[str, Floats]
    verdict: list[str]
    habits: dict[str, Habits]  # how each of its files was written
    foreign: list[str]  # the ledger's entries for other series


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
        | {"data": redacted_values(study.spec.sources.model_dump(mode="json")), "tuning": None, "ablation": None},
        "home": str(folder.resolve()),
        "decomposer": market.decomposer.model_dump(mode="json") if market.decomposer else None,
        "fitted": vars(fitted),
        "record": vars(record),
        "target": target,
        "signals": market.signals,
        "verdict": verdict,
        "habits": study.data.habits,
        "foreign": _foreign(folder, market.target),
    }
    save_part(draft, "model", state)


def _foreign(folder: Path, target: Series) -> list[str]:
    """Of the ledger that the new run takes over."""
    if (entries := read_ledger(folder)).empty:
        return []
    vouched = entries[:0]
    with suppress(InputError):  # The earlier model may be damaged, or its plugins gone.
        if ledger.same_series((earlier := load_model(folder)).target, target):
            vouched = ledger.own_entries(folder, earlier.foreign)
    if foreign := ledger.foreign_entries(entries, target, vouched):
        notice(f"The ledger keeps its forecasts for another series ({len(foreign):,}), and does not score them.")
    return foreign


def load_model(folder: Path) -> Saved:
    recover(folder)
    state = load_part(folder, "model")
    spec, target = state["spec"], state["target"]
    # The scorer is saved apart, trained, and the labels have done their work.
    spec["model"]["scorer"], spec["data"]["labels"] = None, None
    for source in (spec["data"]["target"], spec["data"]["news"], *spec["data"]["covariates"].values()):
        _follow(source, Path(state["home"]), folder.resolve())
    restore_addresses(spec["data"], folder)
    try:
        decomposer = create(Decomposer, state["decomposer"]) if state["decomposer"] else None
    except ValueError as error:
        raise InputError(f"The model saved in {folder} cannot be used here: {error}") from error
    history = Series(
        "the saved history", target["dates"].astype("datetime64[D]"), target["values"], target["frequency"]
    )
    if "foreign" not in state:  # Format 1 cut every window to the decomposer's, and kept less.
        state["fitted"]["longest_window"] = decomposer.window if decomposer else None
        entries = read_ledger(folder)
        since = entries[(entries["fitted"] == state["fitted"]["origin"]) & (entries["origin"] > entries["fitted"])]
        state["foreign"] = ledger.foreign_entries(entries, history, since)
        state["habits"] = {"target": {"frequency": history.frequency}}
    return Saved(
        SpecFile(folder / "model" / "model.json", spec),
        decomposer,
        Fitted(**state["fitted"]),
        Record(**state["record"]),
        history,
        state["signals"],
        state["verdict"],
        state["habits"],
        state["foreign"],
    )


def _follow(source: dict[str, Any] | None, home: Path, now: Path) -> None:
    """Where a run folder has moved or been copied together with its files, those beside it are the ones meant."""
    if source and Path(source["path"]).is_absolute() and home != now:
        moved = Path(os.path.normpath(now / relative_path(source["path"], home)))
        if moved.exists() or next(moved.parent.glob(moved.name), None):
            source["path"] = str(moved)
