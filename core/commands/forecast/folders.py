"""A morning's two folders under live/: the one of its origin, and `latest`, which others read and link to."""

import datetime as dt
import json
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from filecmp import cmp
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core import clock
from freight.core.engine.desk import Desk
from freight.core.morning.alarms import Alarm, Trouble
from freight.core.morning.morning import Morning
from freight.core.report.note.outdated import NOT_UPDATED, outdated_page, outdated_text, warning_of
from freight.core.report.note.workbook import write_workbook
from freight.core.report.page import Report
from freight.core.runs.ledger import Account
from freight.core.runs.ledger_file import ANNOUNCED, announced
from freight.core.runs.live import LATEST, Issued, LiveFolder, Status
from freight.core.runs.paths import FILES, save_paths
from freight.core.runs.schema import LIVE_TABLES, Json, SavedPaths
from freight.core.runs.standing import paths_to_keep, standing_forecasts
from freight.core.runs.tables import Tables, as_stored, joined
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import WAITING, current, recover, writing

NOTE_FILES = {"report.html": outdated_page, "note.txt": outdated_text}
REFUSED = "The ledger has not taken this morning's forecast, so the earlier one stands."
WITHDRAWN = "A price of the last note has since been dropped or corrected, which withdraws its forecast."


@dataclass(frozen=True, kw_only=True)
class MorningFiles:
    """All that a morning writes. One without any forecast has only its alarms."""

    title: str
    names: list[str]  # of all the model's targets
    alarms: list[Alarm]
    forecasts: Mapping[str, Issued] = field(default_factory=dict)
    sound: Collection[str] = ()
    text: str = ""
    report: Report | None = None
    notices: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)  # the notices and remarks that an earlier note has told
    calls: pd.DataFrame = field(default_factory=pd.DataFrame)  # their record, by tenor

    @property
    def tables(self) -> dict[str, Tables]:
        return {name: self.forecasts[name].tables for name in self.names if name in self.forecasts}

    @property
    def joined(self) -> Tables:
        tables = joined({name: {} for name in self.names} | self.tables)
        return {kind: tables.get(kind, pd.DataFrame()) for kind in LIVE_TABLES}

    @property
    def paths(self) -> list[SavedPaths]:
        return [forecast.paths for forecast in self.forecasts.values() if forecast.paths]

    def status(self, name: str) -> Status:
        problems = " ".join(dict.fromkeys(alarm.problem for alarm in self.alarms if alarm.series == name))
        if name in self.sound:
            words = f"STALE: {problems}" if problems else "ok"
        else:
            words = f"{NOT_UPDATED} {problems or 'a part that it follows from has raised an alarm.'}"
        if not (forecast := self.forecasts.get(name)):
            return Status(series=name, status=words)
        today = {"origin": f"{forecast.origin:%F}", "status": words, "sound": name in self.sound}
        return forecast.status.model_copy(update=today)


def as_json(results: MorningFiles) -> dict[str, Any]:
    """Every row names its series, even where there is only one."""

    def rows(kind: str) -> list[dict[str, Any]]:
        each = (
            tables[kind].assign(series=name) for name, tables in results.tables.items() if len(tables.get(kind, ()))
        )
        dated = (table.astype(dict.fromkeys(table.select_dtypes("datetime"), "str")) for table in each)
        return [row for table in dated for row in json.loads(table.to_json(orient="records", double_precision=15))]

    return {
        "title": results.title,
        "made": f"{clock.now().astype('M8[m]')}Z",
        "exit_code": int(max((alarm.trouble for alarm in results.alarms), default=0)),
        "warning": "",
        "series": [results.status(name).model_dump() for name in results.names],
        "contracts": rows("averages"),
        "causes": rows("causes"),
        "forecasts": rows("next"),
        "alarms": [
            {"series": alarm.series, "code": int(alarm.trouble), "message": alarm.message} for alarm in results.alarms
        ],
        "remarks": results.remarks,
        "notices": results.notices,
        "repeated": results.repeated,
        "calls": json.loads(results.calls.to_json(orient="records", double_precision=15)),
    }


def dated_folder(run: Path, morning: Morning) -> Path:
    origin = max(made.target.series.dates[-1] for made in morning.made.values())
    return run / "live" / f"{origin}{'' if morning.sound >= morning.replay.model.series.keys() else '-unsound'}"


def write_dated(run: Path, folder: Path, results: MorningFiles) -> None:
    for waiting in run.glob(f"live/*/{WAITING}"):  # Files that were held open on an earlier morning.
        recover(waiting.parent)
    with writing(folder, "forecast") as draft:
        _write_data(draft, results, as_json(results))
        save_paths(draft, run, results.paths)
        (draft / "note.txt").write_text(results.text, "utf-8")
        page, steps = current(folder / "report.html"), current(folder / "next.csv")
        if results.report:
            results.report.save(draft / "report.html")
        elif page.exists() and steps.exists() and cmp(draft / "next.csv", steps):
            shutil.copy(page, draft)


def update_latest(
    run: Path, results: MorningFiles, accounts: Mapping[str, Account], as_of: dt.date | None, entries: bytes
) -> None:
    """With the new `entries`. A replay of an earlier day leaves it alone, unless that has changed what stands."""
    fresh = {
        name: replace(forecast, status=results.status(name))
        for name, forecast in results.forecasts.items()
        if name in results.sound
    }
    latest = LiveFolder.read(run)
    held = latest.forecasts(results.names)
    standing = standing_forecasts(run, accounts, held, fresh, entries)
    if _is_past(as_of, held) and _same(standing, held):
        return
    new = {name for name, forecast in standing.items() if forecast is fresh.get(name)}
    refused = [Alarm(Trouble.REMARK, REFUSED, series=name) for name in fresh if name not in new]
    ahead = {name: forecast.status for name, forecast in standing.items() if _is_past(as_of, {name: forecast})}
    if (paths := paths_to_keep(run, accounts, standing)) or standing or latest.statuses:
        _write_latest(
            run, replace(results, alarms=[*results.alarms, *refused], sound=new), standing, paths, ahead, entries
        )


def withdraw_outdated_by_run(run: Path, desk: Desk) -> None:
    """A new run leaves the last note in place, unless its prices withdraw a forecast there."""
    accounts = {name: Account(name, desk.targets, target.series, ()) for name, target in desk.targets.items()}
    withdraw_outdated(run, desk.spec.report.title, list(accounts), accounts)


def withdraw_outdated(run: Path, title: str, names: list[str], accounts: Mapping[str, Account]) -> None:
    """Without any new forecast, takes out of `latest` those whose prices no longer hold."""
    held = LiveFolder.read(run).forecasts(names)
    if held and not _same(standing := standing_forecasts(run, accounts, held, {}), held):
        results = _without_forecasts(title, names, Alarm(Trouble.REMARK, WITHDRAWN))
        _write_latest(run, results, standing, paths_to_keep(run, accounts, standing) or None, {})


def mark_as_failed(run: Path, as_of: dt.date | None, alarm: Alarm) -> None:
    """Whatever reads the latest forecast must learn that there is no new one, even if the model cannot be loaded."""
    latest = LiveFolder.read(run)
    if (names := list(latest.statuses)) and not _is_past(as_of, held := latest.forecasts(names)):
        _write_latest(run, _without_forecasts(latest.title, names, alarm), held, None, {})


def _without_forecasts(title: str, names: list[str], alarm: Alarm) -> MorningFiles:
    return MorningFiles(title=title, names=names, alarms=[replace(alarm, series=name) for name in names])


def _is_past(as_of: dt.date | None, forecasts: Mapping[str, Issued]) -> bool:
    return bool(as_of and any(forecast.origin.date() > as_of for forecast in forecasts.values()))


def _same(standing: Mapping[str, Issued], held: Mapping[str, Issued]) -> bool:
    return standing.keys() == held.keys() and all(standing[name].repeats(held[name]) for name in held)


def _write_latest(
    run: Path,
    results: MorningFiles,
    standing: Mapping[str, Issued],
    paths: list[SavedPaths] | None,
    untouched: Mapping[str, Status],
    entries: bytes = b"",
) -> None:
    """Those that stand, under this morning's statuses. Without `paths`, those that are there stay.

    `untouched` has the statuses of the targets of which a replay has nothing to say.
    """
    latest, folder = replace(results, forecasts=standing), run / LATEST
    summary = as_json(latest)
    summary["series"] = [untouched.get(name, latest.status(name)).model_dump() for name in latest.names]
    # The note is today's if any forecast is, and else that of a forecast that has come to stand again.
    sources = (standing[name].folder for name in sorted(standing, key=lambda name: name not in results.sound))
    notes = folder if untouched else next((source for source in sources if source != folder), folder)
    earlier = LiveFolder.read(run).warning if notes == folder else ""
    problems = list(dict.fromkeys(alarm.problem for alarm in results.alarms))
    summary["warning"] = warning = earlier if results.sound or untouched else warning_of(problems)
    entries = entries or announced(run)
    with writing(folder, "forecast") as draft:
        if entries:
            (draft / ANNOUNCED).write_bytes(entries)
        _write_data(draft, latest, summary)
        write_workbook(draft / "forecast.xlsx", latest.title, summary["made"], latest.tables, summary["series"])
        if paths is None:
            for name in filter(lambda name: current(folder / name).exists(), FILES):
                shutil.copyfile(current(folder / name), draft / name)
        else:
            save_paths(draft, run, paths)
        for name, marked in NOTE_FILES.items():
            if (note := current(notes / name)).exists():
                text = note.read_text("utf-8")
                (draft / name).write_text(text if warning == earlier else marked(text, earlier, warning), "utf-8")


def _write_data(draft: Path, results: MorningFiles, summary: Json) -> None:
    write_tables(draft, as_stored(results.joined))
    (draft / "forecast.json").write_text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n", "utf-8")
