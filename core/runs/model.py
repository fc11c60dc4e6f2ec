"""Saves a run's final model and its scorer, and loads them to go on from there."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import ValidationError

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency
from freight.core.contract.registry import BUILT_IN, create, entries, is_unpackaged, packages_of, plugins_in
from freight.core.contract.stages import Decomposer, Scorer
from freight.core.contract.views import Floats
from freight.core.engine.backtest import Forecasts
from freight.core.engine.desk import Desk
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Fitted
from freight.core.engine.target import Target
from freight.core.engine.text.trained import TrainedScorer
from freight.core.history.series import Series
from freight.core.runs import format_1, format_2, ledger, schema, trust
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.locations import locate_sources
from freight.core.runs.reach import Reach, reach_of, refuse_unagreed
from freight.core.runs.record import check_format, resolved_spec
from freight.core.spec.file import SpecFile
from freight.core.spec.scores import scorer_file, scorers_saved_in
from freight.core.store.folder import recover
from freight.core.store.saved_states import damaged, load_state, save_state

S = TypeVar("S", bound=schema.Schema)


@dataclass(frozen=True)
class LoadedSeries:
    key: str  # of its source, under `data` in the spec
    habits: dict[str, dict[str, str]]  # how each of its files was written, by its key
    target: Series  # as it was at the fit
    signals: dict[str, Floats]  # at each of its rows
    decomposer: Decomposer | None
    forecasts: Forecasts  # the backtest's, with the final fit
    tenors: tuple[str, ...]
    untested: tuple[str, ...]
    foreign: list[str]  # the ledger's entries under its name that are of another series
    frozen_signals: tuple[str, ...] = ()  # the signals whose saved values stand, since their scorer has changed

    @property
    def fitted(self) -> Fitted:
        return self.forecasts.fits[-1]


@dataclass(frozen=True)
class LoadedModel:
    saved: schema.SavedModel
    file: SpecFile  # its spec, without the scorer and the labels, which have done their work
    series: dict[str, LoadedSeries]


def saved_series(target: Target, forecasts: Forecasts, beaten: list[str]) -> schema.SavedSeries:
    history, series, inputs = target.history, target.series, target.model.inputs
    return schema.SavedSeries(
        name=history.name,
        key=history.key,
        habits=history.files,
        decomposer=inputs.decomposer.model_dump(mode="json") if inputs.decomposer else None,
        fit=schema.SavedFit.model_validate(forecasts.fits[-1], from_attributes=True),
        target=schema.SavedTarget(
            frequency=series.frequency, dates=series.dates.astype(np.int64), values=series.first_release
        ),
        signals=inputs.signals,
        past=schema.SavedForecasts.model_validate(forecasts.past, from_attributes=True),
        tenors=target.tenors,
        untested=target.untested,
        beaten=beaten,
        foreign=[],
    )


def save_model(
    draft: Path, folder: Path, desk: Desk, series: Sequence[schema.SavedSeries], settings: list[str]
) -> None:
    spec = desk.spec.model_copy(update={"data": desk.spec.sources, "tuning": None, "ablation": None})
    for plugin in filter(is_unpackaged, plugins_in(spec.model)):
        notice(
            f'The {plugin.kind} "{plugin.use}" is in no package, so only this Python process can forecast from the '
            "saved model. For `freight forecast` or a later process, put it in one with `freight plugins new`."
        )
    foreign = _foreign_entries(folder, {name: history.target for name, history in desk.histories.items()})
    saved = schema.SavedModel(
        spec=resolved_spec(spec, desk),
        packages=packages_of(spec.model),
        home=str(folder.resolve()),
        settings=settings,
        series=[target.model_copy(update={"foreign": foreign.get(target.name, [])}) for target in series],
    )
    save_state(draft / "model" / "model.json", saved.model_dump(), schema.FORMAT)


def load_model(folder: Path, changes: Mapping[str, Any] | None = None) -> LoadedModel:
    """`changes` are those that the user makes to its spec today. They need no agreement, nor does what they replace."""
    saved, located = _located(folder)
    refuse_unagreed(folder, reach_of(folder, located, changes or {}))
    _refuse_namesakes(folder, saved.packages)
    # Read once leniently, so that whatever the user then sets is checked strictly.
    file = SpecFile(located.path, located.spec(saved=True).model_dump(mode="json"), folder=Path())
    return LoadedModel(saved, file, {target.name: _loaded(target) for target in saved.series})


def _refuse_namesakes(folder: Path, packages: Mapping[str, str]) -> None:
    """A plugin may have taken a built-in's place since the fit, or have left it. Its state is not the other's."""
    offered = entries()
    for name, package in packages.items():
        offering = {entry.package for entry in offered if entry.name == name}
        if offering and package not in offering and BUILT_IN in {package, *offering}:
            raise InputError(
                f'{folder} was fitted with the plugin "{name}" from {package}, but here that name is taken by the one '
                f"from {min(offering)}. Install the same plugins as then, or run the spec again."
            )


def trust_model(folder: Path) -> Reach:
    reach = reach_of(folder, _located(folder)[1], {})
    trust.agree(folder, reach.wishes)
    return reach


def _located(folder: Path) -> tuple[schema.SavedModel, SpecFile]:
    """With its spec, less what no forecast reads: the scorer, the labels, the feeds, the baselines and the metrics."""
    saved, path = _load(folder, "model", schema.SavedModel), folder / "model" / "model.json"
    try:
        news = saved.spec["data"].get("news")
        news = [one | {"feeds": []} for one in news] if isinstance(news, list) else news and news | {"feeds": []}
        data = saved.spec["data"] | {"labels": None, "news": news}
        model = saved.spec["model"] | {"scorer": None, "scorers": []}
        backtest = saved.spec["backtest"] | {"baselines": [], "metrics": []}
        raw = saved.spec | {"model": model, "data": data, "backtest": backtest}
        locate_sources(raw, Path(saved.home), folder)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(path, error) from error
    return saved, SpecFile(path, raw)


def _loaded(saved: schema.SavedSeries) -> LoadedSeries:
    decomposer = create(Decomposer, saved.decomposer, {"saved": True}) if saved.decomposer else None
    forecasts = Forecasts(PastForecasts(**dict(saved.past)), [], [Fitted.of(saved.fit.model_dump())])
    kept = {name: getattr(saved, name) for name in ("key", "habits", "signals", "tenors", "untested", "foreign")}
    return LoadedSeries(target=_series(saved.target), decomposer=decomposer, forecasts=forecasts, **kept)


def save_scorers(draft: Path, scorers: Sequence[TrainedScorer]) -> None:
    for number, trained in enumerate(scorers, start=1):
        saved = schema.SavedScorer(
            scorer=trained.scorer.model_dump(mode="json"),
            revision=_revision(trained.scorer),
            state=trained.state,
            last_label=trained.last_label,
            last_known=trained.last_known,
            undated=list(trained.undated),
            cleaning=list(trained.cleaning),
        )
        save_state(draft / "model" / f"{scorer_file(number)}.json", saved.model_dump(), schema.FORMAT)


def load_scorers(folder: Path, name: str | None = None) -> list[TrainedScorer]:
    loaded = []
    for stem, scorer in scorers_saved_in(folder, name).items():
        saved = _load(folder, stem, schema.SavedScorer)
        facts = saved.last_label, tuple(saved.undated), tuple(saved.cleaning)
        loaded.append(TrainedScorer(scorer, saved.state, *facts, _revision(scorer) != saved.revision, saved.last_known))
    return loaded


def _load(folder: Path, name: str, kind: type[S]) -> S:
    """The door: whatever comes through it has today's format."""
    recover(folder)
    state, found = load_state(path := folder / "model" / f"{name}.json")
    check_format(path, found)
    try:
        if name == "model" and found < 3:
            state = format_2.migrated_model(format_1.migrated_model(state, folder) if found == 1 else state)
        return kind.model_validate(state)
    except (ValidationError, KeyError, TypeError, AttributeError) as error:
        raise damaged(path, error) from error


def _series(saved: schema.SavedTarget) -> Series:
    return Series.of("the saved history", Frequency(saved.frequency), saved.dates.astype("datetime64[D]"), saved.values)


def _revision(scorer: Scorer) -> str:
    return "" if scorer.learns else scorer.revision()


def _foreign_entries(folder: Path, targets: Mapping[str, Series]) -> dict[str, list[str]]:
    """By target, in the ledger that a new run takes over."""
    if (kept := read_ledger(folder)).empty:
        return {}
    earlier, foreign = {}, {}
    with suppress(InputError):  # The earlier model may be damaged.
        earlier = {target.name: target for target in _load(folder, "model", schema.SavedModel).series}
    for name, target in targets.items():
        named, vouched = ledger.under_name(kept, name, targets), kept[:0]
        if name in earlier and ledger.same_series(_series(earlier[name].target), target):
            vouched = ledger.without(named, earlier[name].foreign)
        foreign[name] = ledger.foreign_entries(named, target, vouched)
    if count := sum(map(len, foreign.values())):
        notice(f"The ledger keeps the forecasts that do not match this series ({count:,}), but scores none.")
    return foreign
