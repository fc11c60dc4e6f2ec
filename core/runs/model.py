"""Saves a run's final model and its scorer, and loads them to go on from there."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import ValidationError

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency
from freight.core.contract.registry import create
from freight.core.contract.stages import Decomposer, Scorer
from freight.core.engine.backtest import Walk
from freight.core.engine.experiment import Experiment
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.text.trained import TrainedScorer
from freight.core.history.series import Series
from freight.core.runs import ledger, schema
from freight.core.runs.format_1 import migrated_model
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.locations import locate_sources
from freight.core.runs.record import check_format, resolved_spec
from freight.core.spec.file import SpecFile
from freight.core.store.folder import recover
from freight.core.store.saved_states import damaged, load_state, save_state

S = TypeVar("S", bound=schema.Schema)


@dataclass(frozen=True)
class LoadedModel:
    saved: schema.SavedModel
    file: SpecFile  # its spec, without the scorer and the labels, which have done their work
    decomposer: Decomposer | None
    fitted: Fitted
    second_fit: Fitted | None
    target: Series  # as it was at the fit


def save_model(
    draft: Path,
    folder: Path,
    experiment: Experiment,
    pipeline: Pipeline,
    walk: Walk,
    verdict: list[str],
) -> None:
    target, decomposer, spec = pipeline.target, pipeline.inputs.decomposer, experiment.spec
    fit, *second_fit = (
        schema.SavedFit.model_validate(own, from_attributes=True) for own in walk.fits[-1:] + walk.second_fits[-1:]
    )
    saved = schema.SavedModel(
        spec=resolved_spec(
            spec.model_copy(update={"data": spec.sources, "tuning": None, "ablation": None}), pipeline.task
        ),
        home=str(folder.resolve()),
        habits=experiment.history.files,
        decomposer=decomposer.model_dump(mode="json") if decomposer else None,
        fit=fit,
        second_fit=second_fit[0] if second_fit else None,
        target=schema.SavedTarget(
            frequency=target.frequency, dates=target.dates.astype(np.int64), values=target.values
        ),
        signals=pipeline.inputs.signals,
        past=schema.SavedForecasts.model_validate(walk.past, from_attributes=True),
        verdict=verdict,
        foreign=_foreign_entries(folder, target),
    )
    save_state(draft / "model" / "model.json", saved.model_dump(), schema.FORMAT)


def load_model(folder: Path) -> LoadedModel:
    saved = _load(folder, "model", schema.SavedModel)
    raw = saved.spec | {"model": saved.spec["model"] | {"scorer": None}, "data": saved.spec["data"] | {"labels": None}}
    locate_sources(raw["data"], Path(saved.home), folder)
    path = folder / "model" / "model.json"
    # Read once leniently, so that whatever the user then sets is checked strictly.
    file = SpecFile(path, SpecFile(path, raw).spec(saved=True).model_dump(mode="json"), folder=Path())
    decomposer = create(Decomposer, saved.decomposer, {"saved": True}) if saved.decomposer else None
    second_fit = Fitted(**dict(saved.second_fit)) if saved.second_fit else None
    return LoadedModel(saved, file, decomposer, Fitted(**dict(saved.fit)), second_fit, _series(saved.target))


def save_scorer(draft: Path, trained: TrainedScorer) -> None:
    saved = schema.SavedScorer(
        scorer=trained.scorer.model_dump(mode="json"),
        revision=_revision(trained.scorer),
        state=trained.state,
        last_label=trained.last_label,
        undated=list(trained.undated),
        cleaning=list(trained.cleaning),
    )
    save_state(draft / "model" / "scorer.json", saved.model_dump(), schema.FORMAT)


def load_scorer(folder: Path) -> TrainedScorer:
    saved = _load(folder, "scorer", schema.SavedScorer)
    try:
        scorer = create(Scorer, saved.scorer, {"saved": True})
    except ValueError as error:
        raise InputError(f"The scorer saved in {folder} cannot be used here: {error}") from error
    if _revision(scorer) != saved.revision:
        notice(f'What the scorer "{scorer.use}" stands on has changed since it was saved, so its scores may have too.')
    return TrainedScorer(scorer, saved.state, saved.last_label, tuple(saved.undated), tuple(saved.cleaning))


def _load(folder: Path, name: str, kind: type[S]) -> S:
    """The door: whatever comes through it has today's format."""
    recover(folder)
    state, found = load_state(path := folder / "model" / f"{name}.json")
    check_format(path, found)
    try:
        return kind.model_validate(migrated_model(state, folder) if (found, name) == (1, "model") else state)
    except (ValidationError, KeyError) as error:
        raise damaged(path, error) from error


def _series(saved: schema.SavedTarget) -> Series:
    return Series.of("the saved history", Frequency(saved.frequency), saved.dates.astype("datetime64[D]"), saved.values)


def _revision(scorer: Scorer) -> str:
    return "" if scorer.learns else scorer.revision()


def _foreign_entries(folder: Path, target: Series) -> list[str]:
    """Of the ledger that a new run takes over."""
    if (entries := read_ledger(folder)).empty:
        return []
    vouched = entries[:0]
    with suppress(InputError):  # The earlier model may be damaged.
        earlier = _load(folder, "model", schema.SavedModel)
        if ledger.same_series(_series(earlier.target), target):
            vouched = ledger.own_entries(folder, earlier.foreign)
    if foreign := ledger.foreign_entries(entries, target, vouched):
        notice(f"The ledger keeps the forecasts that do not match this series ({len(foreign):,}), but scores none.")
    return foreign
