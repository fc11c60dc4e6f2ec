"""A morning's folder under live/. Whatever comes from here has today's format."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from freight.core.contract.errors import InputError
from freight.core.runs import format_2
from freight.core.runs.paths import NAME, load_paths, model_hash
from freight.core.runs.schema import LIVE_TABLES, SavedPaths
from freight.core.runs.tables import Tables, tables_of
from freight.core.store.csv_files import read_csv
from freight.core.store.folder import current, recover

LATEST = Path("live", "latest")


class Status(BaseModel, frozen=True):
    """One target's line under `series` in forecast.json."""

    series: str
    origin: str | None = None
    next_due: str | None = None  # the day on which its next period ends
    quotes_until: str | None = None  # the last trade date among the quotes that counted
    status: str = ""  # for the reader: whether its numbers can be relied on today
    sound: bool = False


@dataclass(frozen=True)
class Issued:
    """One target's forecast, as a morning's folder holds it."""

    folder: Path
    status: Status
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


@dataclass(frozen=True)
class LiveFolder:
    """What a note has told its readers. A folder that is missing or damaged has told them nothing."""

    run: Path
    path: Path
    title: str = ""
    statuses: Mapping[str, Status] = field(default_factory=dict)
    remarks: Collection[str] = ()  # and notices, whether it told them or an earlier note had
    warning: str = ""  # that heads its note, if that is out of date

    @classmethod
    def read(cls, run: Path, name: Path = LATEST) -> "LiveFolder":
        recover(path := run / name)
        try:
            said = json.loads(current(path / "forecast.json").read_bytes())
            if "warning" not in said:  # The file states no format, and format 3 brought this key.
                said = format_2.migrated_summary(said, current(path / "note.txt"))
            statuses = {row["series"]: Status.model_validate(row) for row in said["series"]}
            remarks = [*said["remarks"], *said["notices"], *said["repeated"]]
            return cls(run, path, said["title"], statuses, remarks, said["warning"])
        except (OSError, ValueError, KeyError, TypeError):
            return cls(run, path)

    def forecasts(self, names: Collection[str]) -> dict[str, Issued]:
        """Of these targets, which are the run's. An earlier run in the same place may have had others."""
        try:
            files = {kind: current(self.path / f"{kind}.csv") for kind in LIVE_TABLES}
            tables = {kind: read_csv(path) for kind, path in files.items() if path.exists()}
        except (OSError, ValueError):
            return {}
        several = len(self.statuses) > 1
        if not self.statuses or not {"next", "published"} <= tables.keys() or several != (len(names) > 1):
            return {}
        each = {name: tables_of(tables, name) if several else tables for name in names}
        paths = {name: paths for name, paths in readable_paths(self.run, self.path).items() if not paths.withdrawn}
        issued = {
            name: Issued(self.path, self.statuses.get(name, Status(series=name)), kinds, paths.get(name))
            for name, kinds in each.items()
            if len(kinds["next"])
        }
        if self._lacks_paths:
            return {name: replace(held, paths=self._dated_paths(name, held, names)) for name, held in issued.items()}
        return issued

    def paths(self) -> dict[str, SavedPaths]:
        """By target, of those that the run's model has made."""
        if self._lacks_paths:
            return {name: held.paths for name, held in self.forecasts(self.statuses).items() if held.paths}
        return load_paths(self.run, self.path)

    @property
    def _lacks_paths(self) -> bool:
        """Format 2 kept them only in the dated folders."""
        return self.path == self.run / LATEST and not current(self.path / NAME).exists()

    def _dated_paths(self, name: str, held: Issued, names: Collection[str]) -> SavedPaths | None:
        copies = issued_from(self.run, held.origin, name, names)
        return next((copy.paths for copy in copies if copy.paths and copy.repeats(held)), None)


def note_before(run: Path, origin: np.datetime64) -> LiveFolder | None:
    """The last that was written from the newest origin before this one."""
    earlier = [path for path in run.glob("live/[0-9]*/forecast.json") if path.parent.name[:10] < str(origin)]
    newest = max(earlier, key=lambda path: (path.parent.name[:10], path.stat().st_mtime), default=None)
    return LiveFolder.read(run, newest.parent.relative_to(run)) if newest else None


def issued_from(run: Path, origin: pd.Timestamp, name: str, names: Collection[str]) -> Iterator[Issued]:
    """The target's from that origin. A folder is named for its newest one, so a late target's is in a later folder."""
    for path in sorted(path for path in run.glob("live/[0-9]*") if path.name >= f"{origin:%F}"):
        folder = LiveFolder.read(run, path.relative_to(run))
        if any(status.origin == f"{origin:%F}" for status in folder.statuses.values()):
            yield from filter(None, [folder.forecasts(names).get(name)])


def readable_paths(run: Path, folder: Path) -> dict[str, SavedPaths]:
    """Damaged paths must not cost a morning its note."""
    with suppress(InputError):
        model_hash(run)  # A run with hindsight leaves no model that they could belong to.
        return load_paths(run, folder)
    return {}
