"""`freight forecast`: the saved model on today's files, through the same engine as the backtest."""

import datetime as dt
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from filecmp import cmp
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from freight.core.commands import clock
from freight.core.commands.chance import Level, Period, chance_of, paths_table
from freight.core.commands.forecast import alarms
from freight.core.commands.forecast.carry_on import CarriedOn, carried_on
from freight.core.commands.forecast.today import todays_files, todays_history, todays_spec
from freight.core.contract.events import EventLog
from freight.core.engine.desk import naming, parts_first
from freight.core.engine.paths.calibration import calibrated, point_out_few_errors
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.pipeline import Pipeline
from freight.core.history.history import Histories, History
from freight.core.report.forecast import changes_since, forecast_report
from freight.core.report.page import Report
from freight.core.runs import ledger
from freight.core.runs.ledger_file import LEVELS, read_ledger
from freight.core.runs.model import LoadedModel, load_model
from freight.core.runs.paths import latest_saved_paths, load_paths, save_paths
from freight.core.runs.tables import Tables, input_tables, joined, outlook_tables, part_rows
from freight.core.spec.keys import Spec
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import writing


@dataclass(frozen=True)
class Forecast:
    folder: Path
    next: pd.DataFrame
    averages: pd.DataFrame
    parts: pd.DataFrame
    scored: pd.DataFrame  # the ledger's earlier forecasts beside their outcomes
    settled: pd.DataFrame  # the ledger's contracts beside their averages
    changes: list[str]
    alarms: list[alarms.Alarm]
    entry: str  # what became of it in the ledger
    notices: list[str]
    report: Report | None

    @property
    def exit_code(self) -> int:
        return max((alarm.trouble for alarm in self.alarms), default=0)

    @property
    def paths(self) -> pd.DataFrame:
        """A row for each coming date, and a column for each sample path."""
        return paths_table(load_paths(self.folder).series)

    def chance(self, of: Period, above: Level = None, below: Level = None, series: str | None = None) -> float:
        """As `Run.chance`, by this forecast."""
        return chance_of(load_paths(self.folder).series, series, of, above, below).chance


@dataclass(frozen=True)
class _Target:
    """One target's forecast."""

    history: History
    carried: CarriedOn
    distribution: Distribution
    tables: Tables
    changes: list[str]
    alarms: list[alarms.Alarm]
    sound: bool


def forecast_from(
    run: Path, as_of: dt.date | None, changes: Mapping[str, Any], report: bool, log: EventLog
) -> Forecast:
    """`changes` point the saved spec's `data` at other files."""
    model = load_model(run)
    file = model.file.changed(changes, "--set")
    with file.locating():
        spec = todays_spec(model, file, changes)
        targets = _targets(run, model, spec, as_of)
    entries = _entered(run, model, spec, targets, live=not as_of)
    tables = joined({name: own.tables for name, own in targets.items()})
    found = list(dict.fromkeys(alarm for own in targets.values() for alarm in own.alarms))
    page = None
    if report:
        shown = {
            name: own.tables | input_tables(own.carried.pipeline, own.carried.news) for name, own in targets.items()
        }
        saved = model.saved.model_copy(update={"spec": model.saved.spec | {"data": spec.data.model_dump(mode="json")}})
        said = {name: own.changes for name, own in targets.items()}
        page = forecast_report(saved, shown, said, [alarm.message for alarm in found], log.notices)
    origin = max(own.history.target.dates[-1] for own in targets.values())
    folder = run / "live" / f"{origin}{'' if all(own.sound for own in targets.values()) else '-unsound'}"
    with writing(folder, "forecast") as draft:
        write_tables(draft, tables)
        paths = [latest_saved_paths(own.carried.pipeline, own.distribution, own.sound) for own in targets.values()]
        save_paths(draft, run, paths)
        if page:
            page.save(draft / "report.html")
        elif (folder / "report.html").exists() and cmp(draft / "next.csv", folder / "next.csv"):
            shutil.copy(folder / "report.html", draft)
    named = {name: "" if len(targets) == 1 else f"{name}: " for name in targets}
    sentences = [f"{named[name]}{sentence}" for name, own in targets.items() for sentence in own.changes]
    alike = len(set(entries.values())) == 1
    entry = next(iter(entries.values())) if alike else " ".join(f"{named[name]}{entries[name]}" for name in targets)
    return Forecast(folder, **tables, changes=sentences, alarms=found, entry=entry, notices=log.notices, report=page)


def _targets(run: Path, model: LoadedModel, spec: Spec, as_of: dt.date | None) -> dict[str, _Target]:
    files = todays_files(model, spec, max(np.datetime64(as_of or clock.today()), clock.today()))
    days = {name: np.datetime64(as_of) if as_of else clock.today(own.cutoff.zone) for name, own in files.items()}
    histories: Histories = {}
    found, books, whole_ledger = {}, {}, read_ledger(run)
    for name, saved in model.series.items():
        with naming(name, files):
            histories[name], found[name] = todays_history(saved, spec, files[name], days[name])
        target = histories[name].target
        books[name] = ledger.own_entries(whole_ledger, name, files, target, saved.saved.foreign)
        found[name] += alarms.rewritten_since(books[name], target, saved.target.dates[-1])
        found[name] += alarms.dead_news(histories[name])
    carried, targets = carried_on(run, model, spec, histories), dict[str, _Target]()
    for name in parts_first(spec, histories):
        history, saved = histories[name], model.series[name]
        target, parts = history.target, spec.data.targets_by_key[history.key].tracks
        found[name] += alarms.rewritten_signals(saved, carried[name].pipeline)
        found[name] += (alarm for part in parts for alarm in alarms.part_behind(histories[part].target, target))
        # An origin enters the ledger only once, so it waits while its inputs can still be put right. A late price
        # cannot change the forecast from the last one, so that alarm alone does not hold it back.
        sound = set(found[name]) <= set(alarms.stale(target, history.cutoff, days[name]))
        sound = sound and all(targets[part].sound for part in parts)
        distribution = calibrated(carried[name].past, target, spec.seed, saved.saved.mix)
        tables = _tables(spec, carried[name], distribution, books[name])
        said = changes_since(ledger.of_steps(books[name]), tables["next"], tables["scored"], target.values[-1])
        targets[name] = _Target(history, carried[name], distribution, tables, said, found[name], sound)
    return {name: targets[name] for name in histories}


def _tables(spec: Spec, carried: CarriedOn, distribution: Distribution, book: pd.DataFrame) -> Tables:
    target = carried.pipeline.target
    point_out_few_errors(target, distribution.key_steps)
    tables = outlook_tables(spec, carried.pipeline, distribution, spec.backtest.levels)
    tables |= {"parts": part_rows(target.dates[-1:], [carried.parts], carried.past.horizon)}
    return tables | {"scored": ledger.scored(book, target), "settled": ledger.settled(book, target)}


def _entered(run: Path, model: LoadedModel, spec: Spec, targets: Mapping[str, _Target], live: bool) -> dict[str, str]:
    """Enters the sound forecasts in the ledger, and says what became of each target's."""
    entries, forecasts, now = {}, {}, clock.now()
    waits = live and spec.backtest.cutoff and (spec.signals or len(targets) > 1)
    for name, own in targets.items():
        target = own.history.target
        if not own.sound:
            entries[name] = "Not added to the ledger."
        elif waits and now < target.known_at[-1]:
            entries[name] = "Not added to the ledger: the cut-off is still to come."
        else:
            made = {"latest": target.values[-1], "fitted": model.series[name].fitted.origin}
            made |= {"made": f"{now.astype('M8[m]')}Z"} | ({"series": name} if len(targets) > 1 else {})
            forecasts[name] = _entries(spec, own.carried.pipeline, own.distribution).assign(**made)

    def own_rows(whole: pd.DataFrame, name: str) -> pd.DataFrame:
        return ledger.own_entries(whole, name, targets, targets[name].history.target, model.series[name].saved.foreign)

    return entries | (ledger.enter(run, forecasts, own_rows) if forecasts else {})


def _entries(spec: Spec, pipeline: Pipeline, distribution: Distribution) -> pd.DataFrame:
    """The ledger's rows for this forecast: its steps, and the spec's contracts that are still open."""
    tables = outlook_tables(spec, pipeline, distribution, LEVELS)
    if not spec.backtest.contracts:
        return tables["next"]
    contracts = tables["averages"].query("remaining > 0").assign(model=spec.name, origin=pipeline.target.dates[-1])
    return pd.concat([tables["next"], contracts], ignore_index=True)
