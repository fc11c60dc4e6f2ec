"""`freight forecast`: the saved model on today's files, through the same engine as the backtest."""

import datetime as dt
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from freight.core import clock
from freight.core.commands.chance import Answering
from freight.core.commands.forecast.folders import (
    MorningFiles,
    as_json,
    dated_folder,
    mark_as_failed,
    update_latest,
    withdraw_outdated,
    write_dated,
)
from freight.core.commands.forecast.sections import section_of
from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import EventLog, NoticeWithRemedy, holding_notices, notice
from freight.core.morning.alarms import Alarm, AlarmError, Trouble
from freight.core.morning.entries import enter_forecasts
from freight.core.morning.morning import Morning
from freight.core.morning.quotes import record_of_calls
from freight.core.morning.remedies import Commands
from freight.core.morning.todays_spec import todays_spec
from freight.core.report.document import Block, Document
from freight.core.report.note.content import Note, read_commentary
from freight.core.report.note.record import backtest_in_words
from freight.core.report.note.words import ENTRIES, chat_text, sentences_on
from freight.core.report.page import Report
from freight.core.report.tables import forecast_summary
from freight.core.runs.live import Issued, Status, note_before
from freight.core.runs.model import LoadedModel, load_model
from freight.core.runs.paths import latest_saved_paths
from freight.core.runs.reach import UnagreedError
from freight.core.runs.record import RunFolder
from freight.core.runs.schema import SavedPaths
from freight.core.runs.tables import Tables, as_stored


@dataclass(frozen=True)
class Forecast(Answering):
    folder: Path | None  # None if nothing was written
    next: pd.DataFrame
    averages: pd.DataFrame
    causes: pd.DataFrame  # of each change since the last note
    parts: pd.DataFrame
    scored: pd.DataFrame  # the ledger's earlier forecasts beside their outcomes
    settled: pd.DataFrame  # the ledger's contracts beside their averages
    published: pd.DataFrame  # the values since the run
    changes: list[str]
    alarms: list[Alarm]
    entry: str  # what became of it in the ledger
    notices: list[str]
    report: Report | None
    text: str  # to paste into a chat
    json: dict[str, Any] = field(repr=False)  # as forecast.json has it
    saved_paths: list[SavedPaths] = field(repr=False)
    outlook: list[Block] = field(repr=False)  # the tables of its summary

    @property
    def exit_code(self) -> int:
        return max((alarm.trouble for alarm in self.alarms), default=0)

    @property
    def summary(self) -> Document:
        """What the command prints."""
        saved = f"Saved in {self.folder}" if self.folder else ""
        return Document("", [*self.outlook, *self.changes, self.entry, saved])

    def _standing_paths(self) -> list[SavedPaths]:
        return self.saved_paths


@dataclass(frozen=True)
class Request:
    as_of: dt.date | None = None
    changes: Mapping[str, Any] = field(default_factory=dict)  # point the saved spec's `data` at other files
    report: bool = True
    dry_run: bool = False
    shocks: Mapping[str, str] = field(default_factory=dict)

    @property
    def writes(self) -> bool:
        return not (self.dry_run or self.shocks)


def forecast_from(run: Path, request: Request, log: EventLog) -> Forecast:
    if request.as_of and np.datetime64(request.as_of) > clock.today():
        raise InputError(f"--as-of replays a past morning, but {request.as_of} is still to come.")
    try:
        return _morning(run, request, log)
    except UnagreedError as error:
        if request.writes and not error.reach.links:  # A link may lead to another run. The list names the user's files.
            remedy = "Run `freight forecast` by hand: it lists what to agree to."
            alarm = Alarm(Trouble(error.exit_code), "The run waits for an agreement.", [remedy])
            mark_as_failed(run, request.as_of, alarm)
        raise
    except (InputError, PluginError) as error:
        if request.writes:
            # Any other error's text may name folders.
            stopped = Alarm(Trouble(error.exit_code), "The command stopped with an error.", [str(error)])
            mark_as_failed(run, request.as_of, error.alarm if isinstance(error, AlarmError) else stopped)
        raise


def _morning(run: Path, request: Request, log: EventLog) -> Forecast:
    model, as_of = load_model(run, request.changes), request.as_of
    file = model.file.changed(request.changes, "--set")
    commands = Commands(run, as_of, request.changes, model.saved.settings)
    backtest, stored_calls = _track_record(run, model)
    told: set[str] = set()  # by the note before
    with file.locating():
        spec = todays_spec(run, model, file, request.changes)
    with file.locating(), _notices_unless(told) as heard:
        morning = Morning.of(run, model, spec, as_of, commands)
        if not morning.made:
            if request.writes:
                withdraw_outdated(run, spec.report.title, list(model.series), morning.accounts)
            worst = max(morning.failures.values(), key=lambda error: error.exit_code)
            raise AlarmError(worst.alarm.worded(commands)) if isinstance(worst, AlarmError) else worst
        before = note_before(run, max(made.target.series.dates[-1] for made in morning.made.values()))
        told.update(before.remarks if before else ())
        calls = record_of_calls(stored_calls, morning)
        sections = {name: section_of(run, morning, name, calls) for name in morning.made}
        if request.shocks:
            morning = morning.what_if(request.shocks)
            sections = {name: section_of(run, morning, name, calls, sections[name]) for name in morning.made}
        every_remark = list(dict.fromkeys(alarm.problem for alarm in morning.alarms if alarm.trouble is Trouble.REMARK))
        for remark in every_remark:
            notice(remark)
    remarks = [remark for remark in every_remark if remark not in told]
    found = [alarm for alarm in morning.alarms if alarm.trouble is not Trouble.REMARK]
    note = Note(
        title=spec.report.title,
        sections=list(sections.values()),
        problems=list(dict.fromkeys(alarm.problem for alarm in found)),
        remarks=remarks,
        shocks=[f"{name} {shock}" for name, shock in request.shocks.items()],
        commentary=read_commentary(spec.report.commentary),
        backtest=backtest,
        calls=calls,
        spec=model.saved.spec | {"data": spec.data.model_dump(mode="json")},
        fitted=max(saved.fitted.origin for saved in model.series.values()),
    )
    folder = dated_folder(run, morning)
    results = MorningFiles(
        title=note.title,
        names=list(model.series),
        alarms=found,
        remarks=remarks,
        repeated=sorted(told.intersection(heard).difference(log.notices)),
        calls=calls,
        forecasts={name: _issued(folder, morning, name, section.tables) for name, section in sections.items()},
        sound=morning.sound,
        text=chat_text(note),
        report=_page(note, log.notices) if request.report else None,
        notices=log.notices,
    )
    if not request.writes:
        return _as_returned(model, note, results, None, dict.fromkeys(sections, "Nothing was written."))
    write_dated(run, folder, results)
    announce = partial(update_latest, run, results, morning.accounts, as_of)
    with _notices_unless(told):
        admissions = enter_forecasts(run, morning, announce)
    return _as_returned(model, note, results, folder, {name: ENTRIES[outcome] for name, outcome in admissions.items()})


def _track_record(run: Path, model: LoadedModel) -> tuple[str, pd.DataFrame]:
    """The backtest's result in a sentence, and its calls. Tables that are gone must not cost a morning its note."""
    try:
        stored = RunFolder.read(run, kinds=("metrics", "contract_metrics", "pooled", "calls"))
        return backtest_in_words(stored, model.saved), stored.tables["calls"]
    except InputError:
        return "", pd.DataFrame()


@contextmanager
def _notices_unless(told: Container[str]) -> Iterator[list[str]]:
    """The block's notices, which are sent when it ends, unless they have been told before.

    One with a remedy is repeated until it is settled, like an alarm.
    """
    try:
        with holding_notices() as heard:
            yield heard
    finally:
        for message in heard:
            if message not in told or isinstance(message, NoticeWithRemedy):
                notice(message)


def _issued(folder: Path, morning: Morning, name: str, tables: Tables) -> Issued:
    made = morning.made[name]
    status = Status(series=name, next_due=str(made.today.next_due), quotes_until=made.today.quotes_until)
    return Issued(folder, status, tables, latest_saved_paths(made.target, made.distribution, name in morning.sound))


def _page(note: Note, notices: list[str]) -> Report:
    from freight.core.report.note.page import note_report  # A dry run draws none.

    return note_report(note, notices)


def _as_returned(
    model: LoadedModel, note: Note, results: MorningFiles, folder: Path | None, entries: Mapping[str, str]
) -> Forecast:
    named = {name: f"{name}: " if len(model.series) > 1 else "" for name in entries}
    alike = len(set(entries.values())) == 1
    return Forecast(
        folder,
        **as_stored(tables := results.joined),
        outlook=forecast_summary(tables["next"], tables["averages"]),
        changes=[f"{named[section.name]}{sentence}" for section in note.sections for sentence in sentences_on(section)],
        alarms=list({alarm.message: alarm for alarm in results.alarms}.values()),
        entry=next(iter(entries.values()))
        if alike
        else " ".join(f"{named[name]}{entry}" for name, entry in entries.items()),
        notices=results.notices,
        report=results.report,
        text=results.text,
        json=as_json(results),
        saved_paths=results.paths,
    )
