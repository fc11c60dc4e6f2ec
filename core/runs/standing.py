"""Which forecast stands for each target. The ledger decides, live/latest holds it, and chances are read from there."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.runs.ledger import Account, records
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.paths import NAME, load_paths, model_hash
from freight.core.runs.schema import LIVE_TABLES, Json, SavedPaths
from freight.core.runs.tables import Tables, tables_of
from freight.core.store.csv_files import read_csv
from freight.core.store.folder import current, recover

LATEST = Path("live", "latest")


@dataclass(frozen=True)
class Issued:
    """One target's forecast, as a morning's folder holds it."""

    folder: Path
    row: Json  # under `series` in forecast.json
    tables: Tables
    paths: SavedPaths | None  # None if an earlier model has made it

    @property
    def origin(self) -> pd.Timestamp:
        origin: pd.Timestamp = self.tables["next"]["origin"].iloc[0]
        return origin

    @property
    def rows(self) -> pd.DataFrame:
        """Its steps and contracts, as the ledger would have them."""
        rows = pd.concat([self.tables["next"], self.tables.get("averages")], ignore_index=True)
        return rows.assign(origin=self.origin, latest=self.tables["published"]["target"].iloc[-1])

    def repeats(self, other: "Issued") -> bool:
        ours, theirs = (forecast.tables["next"]["forecast"] for forecast in (self, other))
        return self.origin == other.origin and len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=1e-9, atol=0)


def standing_forecasts(
    run: Path, accounts: Mapping[str, Account], held: Mapping[str, Issued], fresh: Mapping[str, Issued]
) -> dict[str, Issued]:
    """By target, after new prices were read. One that has no account could not be read, and keeps what was `held`."""
    ledger, standing = read_ledger(run), {name: held[name] for name in held if name not in accounts}
    for name, account in accounts.items():
        if forecast := _standing(
            run, account, account.upheld(account.entries(ledger)), held.get(name), fresh.get(name)
        ):
            standing[name] = forecast
    return standing


def _standing(
    run: Path, account: Account, entries: pd.DataFrame, held: Issued | None, fresh: Issued | None
) -> Issued | None:
    """That of the newest entry. One from a later origin was made before the cut-off, and stands in for its entry."""
    at_hand = [forecast for forecast in (fresh, held) if forecast]
    newer = (forecast for forecast in at_hand if (entries["origin"] < forecast.origin).all())
    if early := [forecast for forecast in newer if forecast.paths and _holds(forecast.paths, account)]:
        return max(early, key=lambda forecast: forecast.origin)
    # A replay does not see the later prices, so it must not bring back a forecast that those have withdrawn.
    reach = max(pd.Timestamp(account.target.dates[-1]), held.origin if held else pd.Timestamp.min)
    origin = entries["origin"][entries["origin"] <= reach].max()
    if (entry := entries[entries["origin"] == origin]).empty:
        return None
    candidates = chain(at_hand, _dated(run, origin, account.name, account.names))
    return next((forecast for forecast in candidates if records(entry, forecast.rows)), None)


def paths_to_keep(run: Path, accounts: Mapping[str, Account], standing: Mapping[str, Issued]) -> list[SavedPaths]:
    """For live/latest. The run's own forecast answers for a target that has no others, unless it is marked here."""
    kept = {name: paths for name, paths in _paths_in(run, run / LATEST).items() if name not in accounts}
    kept |= {name: forecast.paths for name, forecast in standing.items() if forecast.paths}
    lacking = accounts.keys() - kept.keys()
    for name, paths in _paths_in(run, run).items() if lacking else ():
        if name in lacking and not _holds(paths, accounts[name]):
            kept[name] = paths.model_copy(update={"withdrawn": True})
    return list(kept.values())


def latest_paths(run: Path) -> list[SavedPaths]:
    """Each target's, of the forecast that stands. Until a morning has made one with this model, that is the run's."""
    recover(run)
    model_hash(run)  # It refuses a folder that has no model.
    rows, latest = summary_in(run / LATEST).get("series", ()), load_paths(run, run / LATEST)
    if rows and not current(run / LATEST / NAME).exists():
        held = held_in_latest(run, [row["series"] for row in rows])
        latest = {name: forecast.paths for name, forecast in held.items() if forecast.paths}
    if not (paths := load_paths(run, run) | latest):
        raise InputError(f"{run} holds no paths yet. Make a forecast first, with: freight forecast {run}")
    for row in (row for row in rows if row["series"] in paths and not paths[row["series"]].withdrawn):
        subject = f" of {row['series']}" if len(paths) > 1 else ""
        if row["series"] not in latest:
            notice(f"No morning has made a sound forecast{subject} with this model, so the run's own is used.")
        elif not row.get("sound", True):
            notice(f"The last morning gave no new forecast{subject}, so the one from {row['origin']} is used.")
    return list(paths.values())


def held_in_latest(run: Path, names: Collection[str]) -> dict[str, Issued]:
    held = _issued_in(run, run / LATEST, names)
    if not current(run / LATEST / NAME).exists():  # An earlier freight kept the paths only in the dated folders.
        for name, forecast in held.items():
            copies = (dated for dated in _dated(run, forecast.origin, name, names) if dated.repeats(forecast))
            held[name] = replace(forecast, paths=next((copy.paths for copy in copies if copy.paths), None))
    return held


def _issued_in(run: Path, folder: Path, names: Collection[str]) -> dict[str, Issued]:
    """By target. An earlier run in the same place may have had other targets, which are left out."""
    with suppress(OSError, ValueError, KeyError):  # A folder that is damaged holds none.
        rows = {row["series"]: row for row in summary_in(folder)["series"]}
        tables = {kind: read_csv(path) for kind in LIVE_TABLES if (path := current(folder / f"{kind}.csv")).exists()}
        if ("series" in tables["next"]) == (len(names) > 1) and "published" in tables:
            each = {name: tables_of(tables, name) if len(names) > 1 else tables for name in names}
            paths = {name: paths for name, paths in _paths_in(run, folder).items() if not paths.withdrawn}
            return {
                name: Issued(folder, rows.get(name, {}), kinds, paths.get(name))
                for name, kinds in each.items()
                if len(kinds["next"])
            }
    return {}


def summary_in(folder: Path) -> Json:
    """Its forecast.json, if it has one."""
    recover(folder)
    try:
        return dict(json.loads(current(folder / "forecast.json").read_bytes()))
    except (OSError, ValueError):
        return {}


def _paths_in(run: Path, folder: Path) -> dict[str, SavedPaths]:
    try:
        return load_paths(run, folder)
    except InputError:  # Damaged paths must not cost a morning its note.
        return {}


def _dated(run: Path, origin: pd.Timestamp, name: str, names: Collection[str]) -> Iterator[Issued]:
    """The target's from that origin. A folder is named for its newest one, so a late target's is in a later folder."""
    for folder in sorted(path for path in run.glob("live/[0-9]*") if path.name >= f"{origin:%F}"):
        if any(row["origin"] == f"{origin:%F}" for row in summary_in(folder).get("series", ())):
            yield from filter(None, [_issued_in(run, folder, names).get(name)])


def _holds(paths: SavedPaths, account: Account) -> bool:
    lower, upper = np.quantile(paths.paths[0], [0.1, 0.9])
    first = {"step": 1, "latest": paths.values[-1], "lower_80": lower, "upper_80": upper}
    return not account.upheld(pd.DataFrame({"origin": paths.dates[-1:].astype("datetime64[D]")} | first)).empty
