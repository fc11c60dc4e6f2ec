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
from freight.core.report.note.outdated import outdated_page, outdated_text
from freight.core.report.note.workbook import write_workbook
from freight.core.report.page import Report
from freight.core.runs.ledger import Account
from freight.core.runs.paths import FILES, save_paths
from freight.core.runs.schema import LIVE_TABLES, Json, SavedPaths
from freight.core.runs.standing import LATEST, Issued, held_in_latest, paths_to_keep, standing_forecasts, summary_in
from freight.core.runs.tables import Tables, joined
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import WAITING, current, recover, writing

NOTE_FILES = {"report.html": outdated_page, "note.txt": outdated_text}
REFUSED = "The ledger has not taken this morning's forecast, so the earlier one stands."
WITHDRAWN = "A price of the last note has since been dropped or corrected, which withdraws its forecast."


@dataclass(frozen=True, kw_only=True)
class Results:
    """All that a morning writes. One without any forecast has only its alarms."""

    title: str
    names: list[str]  # of all the model's targets
    alarms: list[Alarm]
    tables: Mapping[str, Tables] = field(default_factory=dict)  # of the targets that have a forecast
    sound: Collection[str] = ()
    paths: list[SavedPaths] = field(default_factory=list)
    text: str = ""
    report: Report | None = None
    notices: list[str] = field(default_factory=list)
    next_due: Mapping[str, str] = field(default_factory=dict)  # the day on which each target's next period ends
    remarks: list[Alarm] = field(default_factory=list)
    quotes_until: Mapping[str, str | None] = field(default_factory=dict)

    @property
    def joined(self) -> Tables:
        tables = joined({name: self.tables.get(name, {}) for name in self.names})
        return {kind: tables.get(kind, pd.DataFrame()) for kind in LIVE_TABLES}

    def origin(self, name: str) -> pd.Timestamp:
        origin: pd.Timestamp = self.tables[name]["next"]["origin"].iloc[0]
        return origin

    def row(self, name: str) -> Json:
        """Its line under `series` in forecast.json. The status says whether its numbers can be relied on today."""
        problems = " ".join(dict.fromkeys(alarm.problem for alarm in self.alarms if alarm.series == name))
        if name in self.sound:
            status = f"STALE: {problems}" if problems else "ok"
        else:
            status = f"NOT UPDATED: {problems or 'a part that it follows from has raised an alarm.'}"
        return {
            "series": name,
            "origin": f"{self.origin(name):%F}" if name in self.tables else None,
            "next_due": self.next_due.get(name),
            "quotes_until": self.quotes_until.get(name),
            "status": status,
            "sound": name in self.sound,
        }


def as_json(results: Results) -> dict[str, Any]:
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
        "series": [results.row(name) for name in results.names],
        "contracts": rows("averages"),
        "causes": rows("causes"),
        "forecasts": rows("next"),
        "alarms": [
            {"series": alarm.series, "code": int(alarm.trouble), "message": alarm.message} for alarm in results.alarms
        ],
        "remarks": [alarm.problem for alarm in results.remarks],
        "notices": results.notices,
    }


def write_dated(run: Path, results: Results) -> Path:
    for waiting in run.glob(f"live/*/{WAITING}"):  # Files that were held open on an earlier morning.
        recover(waiting.parent)
    origin, whole = max(map(results.origin, results.tables)), len(results.sound) == len(results.names)
    folder = run / "live" / f"{origin:%F}{'' if whole else '-unsound'}"
    with writing(folder, "forecast") as draft:
        _write_data(draft, results, as_json(results))
        save_paths(draft, run, results.paths)
        (draft / "note.txt").write_text(results.text, "utf-8")
        page, steps = current(folder / "report.html"), current(folder / "next.csv")
        if results.report:
            results.report.save(draft / "report.html")
        elif page.exists() and steps.exists() and cmp(draft / "next.csv", steps):
            shutil.copy(page, draft)
    return folder


def update_latest(
    run: Path, results: Results, accounts: Mapping[str, Account], as_of: dt.date | None, dated: Path
) -> None:
    """After a morning. A replay of an earlier day leaves it alone, unless that has changed what stands."""
    fresh = {
        paths.name: Issued(dated, results.row(paths.name), results.tables[paths.name], paths)
        for paths in results.paths
        if paths.sound
    }
    held = held_in_latest(run, results.names)
    standing = standing_forecasts(run, accounts, held, fresh)
    if _is_past(as_of, held) and _same(standing, held):
        return
    new = {name for name, forecast in standing.items() if forecast is fresh.get(name)}
    refused = [Alarm(Trouble.REMARK, REFUSED, series=name) for name in fresh if name not in new]
    ahead = {name: forecast.row for name, forecast in standing.items() if _is_past(as_of, {name: forecast})}
    if (paths := paths_to_keep(run, accounts, standing)) or standing or summary_in(run / LATEST):
        _write_latest(run, replace(results, alarms=[*results.alarms, *refused], sound=new), standing, paths, ahead)


def mark_as_refitted(run: Path, desk: Desk) -> None:
    """A new run leaves the last note in place, unless its prices withdraw a forecast there."""
    accounts = {
        name: Account(name, desk.targets, target.series, (), target.source.days("drop", name))
        for name, target in desk.targets.items()
    }
    withdraw_outdated(run, desk.spec.report.title, list(accounts), accounts)


def withdraw_outdated(run: Path, title: str, names: list[str], accounts: Mapping[str, Account]) -> None:
    """Without any new forecast, takes out of `latest` those whose prices no longer hold."""
    if (held := held_in_latest(run, names)) and not _same(
        standing := standing_forecasts(run, accounts, held, {}), held
    ):
        results = _without_forecasts(title, names, Alarm(Trouble.REMARK, WITHDRAWN))
        _write_latest(run, results, standing, paths_to_keep(run, accounts, standing) or None, {})


def mark_as_failed(run: Path, as_of: dt.date | None, alarm: Alarm) -> None:
    """Whatever reads the latest forecast must learn that there is no new one, even if the model cannot be loaded."""
    if said := summary_in(run / LATEST):
        names = [row["series"] for row in said["series"]]
        if not _is_past(as_of, held := held_in_latest(run, names)):
            _write_latest(run, _without_forecasts(said["title"], names, alarm), held, None, {})


def _without_forecasts(title: str, names: list[str], alarm: Alarm) -> Results:
    return Results(title=title, names=names, alarms=[replace(alarm, series=name) for name in names])


def _is_past(as_of: dt.date | None, forecasts: Mapping[str, Issued]) -> bool:
    return bool(as_of and any(forecast.origin.date() > as_of for forecast in forecasts.values()))


def _same(standing: Mapping[str, Issued], held: Mapping[str, Issued]) -> bool:
    return standing.keys() == held.keys() and all(standing[name].repeats(held[name]) for name in held)


def _write_latest(
    run: Path,
    results: Results,
    standing: Mapping[str, Issued],
    paths: list[SavedPaths] | None,
    untouched: Mapping[str, Json],
) -> None:
    """Those that stand, under this morning's statuses. Without `paths`, those that are there stay.

    `untouched` has the rows of the targets of which a replay has nothing to say.
    """
    latest = replace(
        results,
        tables={name: standing[name].tables for name in results.names if name in standing},
        next_due={name: forecast.row.get("next_due", "") for name, forecast in standing.items()},
        quotes_until={name: forecast.row.get("quotes_until") for name, forecast in standing.items()},
    )
    summary, folder = as_json(latest), run / LATEST
    summary["series"] = [untouched.get(row["series"], row) for row in summary["series"]]
    # The note is today's if any forecast is, and else that of a forecast that has come to stand again.
    sources = (standing[name].folder for name in sorted(standing, key=lambda name: name not in results.sound))
    notes = folder if untouched else next((source for source in sources if source != folder), folder)
    problems = list(dict.fromkeys(alarm.problem for alarm in results.alarms))
    with writing(folder, "forecast") as draft:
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
                (draft / name).write_text(text if results.sound or untouched else marked(text, problems), "utf-8")


def _write_data(draft: Path, results: Results, summary: Json) -> None:
    write_tables(draft, results.joined)
    (draft / "forecast.json").write_text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n", "utf-8")
