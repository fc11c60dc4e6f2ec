"""A morning's two folders under live/: the one of its origin, and `latest`, which others read and link to."""

import datetime as dt
import json
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from filecmp import cmp
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from freight.core.commands import clock
from freight.core.commands.forecast.alarms import Alarm
from freight.core.report.note.outdated import outdated_page, outdated_text
from freight.core.report.note.workbook import write_workbook
from freight.core.report.page import Report
from freight.core.runs.paths import save_paths
from freight.core.runs.schema import LIVE_TABLES, SavedPaths
from freight.core.runs.tables import Tables, joined, tables_of
from freight.core.store.csv_files import read_csv, write_tables
from freight.core.store.folder import recover, writing

NOTE_FILES = {"report.html": outdated_page, "note.txt": outdated_text}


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

    def status(self, name: str) -> str:
        """Whether the target's numbers can be relied on today, in a few words."""
        problems = " ".join(dict.fromkeys(alarm.problem for alarm in self.alarms if alarm.series == name))
        if name in self.sound:
            return f"STALE: {problems}" if problems else "ok"
        return f"NOT UPDATED: {problems or 'a part that it follows from has raised an alarm.'}"


def as_json(results: Results) -> dict[str, Any]:
    """Every row names its series, even where there is only one."""

    def rows(kind: str) -> list[dict[str, Any]]:
        each = (own[kind].assign(series=name) for name, own in results.tables.items() if len(own.get(kind, ())))
        dated = (own.astype(dict.fromkeys(own.select_dtypes("datetime"), "str")) for own in each)
        return [row for own in dated for row in json.loads(own.to_json(orient="records", double_precision=15))]

    origins = {name: f"{results.origin(name):%F}" for name in results.tables}
    return {
        "title": results.title,
        "made": f"{clock.now().astype('M8[m]')}Z",
        "exit_code": int(max((alarm.trouble for alarm in results.alarms), default=0)),
        "series": [
            {
                "series": name,
                "origin": origins.get(name),
                "next_due": results.next_due.get(name),
                "quotes_until": results.quotes_until.get(name),
                "status": results.status(name),
            }
            for name in results.names
        ],
        "contracts": rows("averages"),
        "causes": rows("causes"),
        "forecasts": rows("next"),
        "alarms": [{"series": own.series, "code": int(own.trouble), "message": own.message} for own in results.alarms],
        "remarks": [own.problem for own in results.remarks],
        "notices": results.notices,
    }


def write_dated(run: Path, results: Results) -> Path:
    origin, whole = max(map(results.origin, results.tables)), len(results.sound) == len(results.names)
    folder = run / "live" / f"{origin:%F}{'' if whole else '-unsound'}"
    with writing(folder, "forecast") as draft:
        _write_data(draft, results)
        save_paths(draft, run, results.paths)
        (draft / "note.txt").write_text(results.text, "utf-8")
        if results.report:
            results.report.save(draft / "report.html")
        elif (folder / "report.html").exists() and cmp(draft / "next.csv", folder / "next.csv"):
            shutil.copy(folder / "report.html", draft)
    return folder


def update_latest(run: Path, results: Results, as_of: dt.date | None, dated: Path | None = None) -> None:
    """It holds each target's newest sound forecast. One that has none today keeps its numbers, and its status says so.

    A replay of an earlier day leaves it alone.
    """
    folder = run / "live" / "latest"
    kept = replace(results, tables=_tables_in(folder, results.names))
    if not (kept.tables or results.sound):
        return
    if as_of and any(kept.origin(name).date() > as_of for name in kept.tables):
        return
    every = {**kept.tables, **{name: results.tables[name] for name in results.sound}}
    next_due = {own["series"]: own["next_due"] for own in _json_in(folder).get("series", ())}
    next_due |= {name: results.next_due[name] for name in results.sound}
    latest = replace(results, tables={name: every[name] for name in results.names if name in every}, next_due=next_due)
    with writing(folder, "forecast") as draft:
        written = _write_data(draft, latest)
        write_workbook(draft / "forecast.xlsx", latest.title, written["made"], latest.tables, written["series"])
        problems = list(dict.fromkeys(alarm.problem for alarm in results.alarms))
        for name, marked in NOTE_FILES.items():
            if dated and results.sound and (dated / name).exists():
                shutil.copyfile(dated / name, draft / name)
            elif not results.sound and (folder / name).exists():
                (draft / name).write_text(marked((folder / name).read_text("utf-8"), problems), "utf-8")


def mark_as_failed(run: Path, as_of: dt.date | None, alarm: Alarm) -> None:
    """Whatever reads the latest forecast must learn that there is no new one, even if the model cannot be loaded."""
    if said := _json_in(run / "live" / "latest"):
        names = [own["series"] for own in said["series"]]
        alarms = [replace(alarm, series=name) for name in names]
        update_latest(run, Results(title=said["title"], names=names, alarms=alarms), as_of)


@dataclass(frozen=True)
class EarlierNote:
    """What a note has told its readers. By target, it lists only those that were sound."""

    origins: Mapping[str, str] = field(default_factory=dict)
    quotes_until: Mapping[str, str | None] = field(default_factory=dict)
    remarks: Collection[str] = ()


def note_before(run: Path, origin: np.datetime64) -> EarlierNote:
    """The last that was written from the newest origin before this one."""
    earlier = [path for path in run.glob("live/[0-9]*/forecast.json") if path.parent.name[:10] < str(origin)]
    newest = max(earlier, key=lambda path: (path.parent.name[:10], path.stat().st_mtime), default=None)
    if not (said := _json_in(newest.parent) if newest else {}):
        return EarlierNote()
    sound = [own for own in said["series"] if not own["status"].startswith("NOT UPDATED")]
    origins, quotes_until = ({own["series"]: own.get(key) for own in sound} for key in ("origin", "quotes_until"))
    return EarlierNote(origins, quotes_until, said["remarks"])


def _json_in(folder: Path) -> dict[str, Any]:
    recover(folder)
    try:
        return dict(json.loads((folder / "forecast.json").read_bytes()))
    except (OSError, ValueError):
        return {}


def _write_data(draft: Path, results: Results) -> dict[str, Any]:
    write_tables(draft, results.joined)
    written = as_json(results)
    (draft / "forecast.json").write_text(json.dumps(written, indent=2, ensure_ascii=False) + "\n", "utf-8")
    return written


def _tables_in(folder: Path, names: list[str]) -> dict[str, Tables]:
    """By target. An earlier run in the same place may have had other targets, which are left out."""
    recover(folder)
    try:
        tables = {kind: read_csv(path) for kind in LIVE_TABLES if (path := folder / f"{kind}.csv").exists()}
        if ("series" in tables["next"]) != (len(names) > 1):
            return {}
        each = {name: tables_of(tables, name) for name in names} if len(names) > 1 else {names[0]: tables}
        return {name: own for name, own in each.items() if len(own["next"]["origin"])}
    except (OSError, ValueError, KeyError):  # It is about to be replaced, so a file that was damaged there is no loss.
        return {}
