"""run.json, which says how a result was made, and the tables beside it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core.contract.addresses import redacted_values
from freight.core.contract.errors import InputError
from freight.core.contract.events import EventLog
from freight.core.contract.settings import Settings
from freight.core.contract.views import CURVE
from freight.core.engine.desk import Desk
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.target import Target
from freight.core.history.history import UNNAMED
from freight.core.runs import provenance
from freight.core.runs.schema import FORMAT, REPORT_TABLES, TABLES, Json, Origins, RunRecord, TargetRecord
from freight.core.runs.tables import Tables, joined, tables_of, with_series
from freight.core.spec.keys import Backtest, Spec
from freight.core.spec.sources import TargetSource
from freight.core.store.csv_files import parse_csv
from freight.core.store.folder import current, recover

REPORTED = (*TABLES, *REPORT_TABLES)
HEADING = "== Target: "  # before each one's part of learned.txt


@dataclass(frozen=True)
class _StoredTables(Mapping[str, pd.DataFrame]):
    """Each is parsed when it is first asked for. The files are read at once, since a new run may replace them."""

    folder: Path
    targets: list[str]
    files: dict[str, bytes]
    parsed: Tables

    def __getitem__(self, kind: str) -> pd.DataFrame:
        if (content := self.files.get(kind)) is not None:
            with _of_a_whole_run(self.folder):
                self.parsed.update(with_series({kind: parse_csv(content)}, self.targets))
            self.files.pop(kind, None)
        return self.parsed[kind]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parsed)

    def __len__(self) -> int:
        return len(self.parsed)


@contextmanager
def _of_a_whole_run(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is not a whole run folder ({error}). Name one that `freight run` made.") from error


@dataclass(frozen=True)
class RunFolder:
    """All that a run's report is drawn from. Even with one target, its record lists it and its tables name it."""

    record: RunRecord
    tables: Mapping[str, pd.DataFrame]  # One that does not apply is empty.
    learned: str

    @classmethod
    def read(cls, folder: Path, known: Tables | None = None, kinds: Sequence[str] = REPORTED) -> "RunFolder":
        """With these kinds of table. `known` has long ones that were just written, and need not be read again."""
        recover(folder)
        with _of_a_whole_run(folder):
            written = json.loads(current(folder / "run.json").read_bytes())
            check_format(folder / "run.json", written["format"])
            record, known = _completed(RunRecord.model_validate(written)), known or {}
            paths = {name: current(folder / f"{name}.csv") for name in kinds if name not in known}
            files = {name: path.read_bytes() for name, path in paths.items() if path.exists()}
            parsed = {name: pd.DataFrame() for name in kinds}
            parsed |= {name: table for name, table in known.items() if not table.empty}
            tables = _StoredTables(folder, [target.name for target in record.targets], files, parsed)
            tables["metrics"]["step"] = [step if step == "mean" else int(step) for step in tables["metrics"]["step"]]
            learned = path.read_text("utf-8") if (path := current(folder / "learned.txt")).exists() else ""
            return cls(record, tables, learned)

    @property
    def rivals(self) -> list[str]:
        """Its baselines, without the curve."""
        return [
            name for name in self.tables["metrics"]["model"].unique() if name not in (self.record.spec["name"], CURVE)
        ]

    @property
    def verdict(self) -> list[str]:
        """On the whole run. In run.json it stands between any warning of hindsight and each of several targets' own."""
        record = self.record
        of_targets = sum(len(target.verdict) for target in record.targets)
        return record.verdict[bool(record.hindsight) : len(record.verdict) - of_targets]

    @property
    def sources(self) -> dict[str, Json]:
        """Each target's keys in the spec."""
        by_key = targets_by_key(self.record.spec["data"])
        return {target.name: by_key[target.key] for target in self.record.targets}

    @property
    def parts(self) -> dict[str, list[str]]:
        """Of each target that is a sum or an index of others."""
        return {name: list(source["tracks"]) for name, source in self.sources.items() if source["tracks"]}

    def of_target(self, target: TargetRecord) -> "RunFolder":
        """As a run of that one of several targets would have left it."""
        record = self.record.model_copy(update={"origins": target.origins, "targets": [target]})
        learned = dict(part.partition("\n")[::2] for part in self.learned.split(HEADING)[1:]).get(target.name, "")
        return RunFolder(record, joined({target.name: tables_of(self.tables, target.name)}), learned.strip())


def targets_by_key(data: Json) -> dict[str, Json]:
    """From a saved spec's `data`."""
    if data["target"]:
        return {"target": data["target"]}
    return {f"targets.{name}": source for name, source in data["targets"].items()}


def _completed(record: RunRecord) -> RunRecord:
    """An earlier run's spec lacks the keys that have come since. And run.json does not list the only target."""
    spec, sources = record.spec, targets_by_key(record.spec["data"])
    spec["backtest"] = _defaults(Backtest) | {"baselines": []} | spec["backtest"]
    for source in sources.values():
        source |= _defaults(TargetSource) | source
    only = [TargetRecord(name=key.partition(".")[2] or UNNAMED, key=key, origins=record.origins) for key in sources]
    return record.model_copy(update={"targets": record.targets or only})


def _defaults(settings: type[Settings]) -> Json:
    fields = settings.model_fields.items()
    return {field.alias or name: field.get_default(call_default_factory=True) for name, field in fields}


def learned_text(learned: Mapping[str, str]) -> str:
    """learned.txt, from each target's part of it."""
    if len(learned) == 1:
        return "".join(learned.values())
    return "\n\n".join(f"{HEADING}{name}\n{text}" for name, text in learned.items() if text)


def check_format(path: Path, found: int) -> None:
    if found > FORMAT:
        raise InputError(f"{path} has format {found}, from a newer freight; this one reads up to {FORMAT}. Upgrade it.")


def origins_of(target: Target) -> Origins:
    dates = target.series.dates[target.scored]
    return Origins(count=len(dates), first=str(dates[0]), last=str(dates[-1]))


def write_record(
    draft: Path, desk: Desk, log: EventLog, verdicts: Mapping[str, list[str]], **results: Any
) -> RunRecord:
    """`verdicts` are by target."""
    spec, targets = desk.spec, []
    if len(desk.targets) > 1:
        targets = [
            TargetRecord(name=name, key=target.history.key, origins=origins_of(target), verdict=verdicts.get(name, []))
            for name, target in desk.targets.items()
        ]
    saved = [trained.scorer.model_dump(mode="json") for trained in desk.saved_scorers.values()]
    scoring = spec.backtest.model_dump(mode="json", include={"baselines", "metrics"})
    plugins = list(
        provenance.plugin_settings_in([{"model": [spec.model.model_dump(mode="json"), saved, scoring]}, results])
    )
    record = RunRecord(
        hindsight=hindsight_note(spec) or None,
        spec=resolved_spec(spec, desk),
        seed=spec.seed,
        hashes={key: file["sha256"] for history in desk.histories.values() for key, file in history.files.items()},
        targets=targets,
        versions=provenance.versions(plugins),
        machine=provenance.machine(plugins),
        threads=provenance.threads(plugins),
        origins=origins_of(desk.earliest),
        windows=log.windows,
        timings=log.timings,
        notices=log.notices,
        **redacted_values(results),
    )
    written = {
        key: value
        for key, value in record.model_dump().items()
        if value or key in record.model_fields_set - {"hindsight", "targets"}
    }
    (draft / "run.json").write_text(json.dumps(written, indent=2, ensure_ascii=False) + "\n", "utf-8")
    return record


def resolved_spec(spec: Spec, desk: Desk) -> Json:
    """With every default written out, and without the keys in its addresses."""
    written: Json = redacted_values(spec.model_dump(mode="json"))
    if len(horizons := {target.task.horizon for target in desk.targets.values()}) == 1:
        (written["backtest"]["horizon"],) = horizons  # Targets of several frequencies each have their own default.
    if len(frequencies := {history.target.frequency for history in desk.histories.values()}) == 1:
        aggregators = (
            aggregator.for_frequency(*frequencies).model_dump(mode="json") for aggregator in spec.model.aggregators
        )
        written["model"]["aggregators"] = redacted_values(list(aggregators))
    return written
