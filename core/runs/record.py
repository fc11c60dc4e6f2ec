"""run.json, which says how a result was made, and the tables beside it."""

import json
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core.contract.addresses import redacted_values
from freight.core.contract.errors import InputError
from freight.core.contract.events import EventLog
from freight.core.contract.registry import entries
from freight.core.engine.experiment import Experiment
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.task import Task
from freight.core.runs.schema import FORMAT, REPORT_TABLES, TABLES, Json, Origins, RunRecord
from freight.core.spec.keys import Spec
from freight.core.store.csv_files import read_csv
from freight.core.store.folder import recover


@dataclass(frozen=True)
class RunFolder:
    """All that a run's report is drawn from."""

    record: RunRecord
    tables: dict[str, pd.DataFrame]  # One that does not apply is empty.
    learned: str

    @classmethod
    def read(cls, folder: Path) -> "RunFolder":
        recover(folder)
        try:
            written = json.loads((folder / "run.json").read_bytes())
            check_format(folder / "run.json", written["format"])
            paths = {name: folder / f"{name}.csv" for name in (*TABLES, *REPORT_TABLES)}
            tables = {name: read_csv(path) if path.exists() else pd.DataFrame() for name, path in paths.items()}
            tables["metrics"]["step"] = [step if step == "mean" else int(step) for step in tables["metrics"]["step"]]
            learned = path.read_text("utf-8") if (path := folder / "learned.txt").exists() else ""
            return cls(RunRecord.model_validate(written), tables, learned)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder} is not a whole run folder ({error}). Name one that `freight run` made."
            ) from error


def check_format(path: Path, found: int) -> None:
    if found > FORMAT:
        raise InputError(f"{path} has format {found}, from a newer freight; this one reads up to {FORMAT}. Upgrade it.")


def write_record(draft: Path, experiment: Experiment, log: EventLog, **results: Any) -> RunRecord:
    spec, origins = experiment.spec, experiment.history.target.dates[experiment.scored]
    record = RunRecord(
        hindsight=hindsight_note(spec) or None,
        spec=resolved_spec(spec, experiment.task),
        seed=spec.seed,
        hashes={key: file["sha256"] for key, file in experiment.history.files.items()},
        versions=_versions(),
        origins=Origins(count=len(origins), first=str(origins[0]), last=str(origins[-1])),
        windows=log.windows,
        timings=log.timings,
        notices=log.notices,
        **redacted_values(results),
    )
    written = {
        key: value
        for key, value in record.model_dump().items()
        if value or key in record.model_fields_set - {"hindsight"}
    }
    (draft / "run.json").write_text(json.dumps(written, indent=2, ensure_ascii=False) + "\n", "utf-8")
    return record


def resolved_spec(spec: Spec, task: Task) -> Json:
    """With every default written out, and without the keys in its addresses."""
    written: Json = redacted_values(spec.model_dump(mode="json"))
    written["backtest"]["horizon"] = task.horizon
    return written


def _versions() -> dict[str, str]:
    """Of Python, freight, what it stands on, and every package that offers plugins."""
    needed = (line for line in metadata.requires("freight-forecast") or () if '"dev"' not in line)
    names = {re.split(r"[^\w.-]", line)[0] for line in needed} | {entry.package for entry in entries()}
    found = {"python": platform.python_version(), "freight": metadata.version("freight-forecast")}
    for name in sorted(names - {"freight-forecast"}):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found
