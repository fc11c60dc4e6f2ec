"""How a result was made: enough to make it again."""

import json
import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from freight import __version__
from freight.core.contract.addresses import redacted_values
from freight.core.contract.events import Recorder
from freight.core.contract.registry import entries
from freight.core.engine.experiment import Study
from freight.core.engine.hindsight import confession
from freight.core.runs.parts import FORMAT


def provenance(study: Study, recorder: Recorder) -> dict[str, Any]:
    spec, origins = study.spec, study.data.target.dates[study.scored]
    return {
        "format": FORMAT,
        **({"hindsight": confession(spec)} if spec.backtest.hindsight else {}),
        "spec": resolved(study),
        "seed": spec.seed,
        "hashes": study.data.hashes,
        "versions": versions(),
        "origins": {"count": len(origins), "first": str(origins[0]), "last": str(origins[-1])},
        "windows": recorder.windows,
        "timings": recorder.timings,
        "notices": recorder.notices,
    }


def resolved(study: Study) -> dict[str, Any]:
    """The spec with every default written out."""
    spec = study.spec.model_dump(mode="json")
    spec["backtest"]["horizon"] = study.plan.horizon
    return spec


def versions() -> dict[str, str]:
    """Of Python, freight, what it stands on, and every package that offers plugins."""
    needed = (line for line in metadata.requires("freight-forecast") or () if '"dev"' not in line)
    names = {re.split(r"[^\w.-]", line)[0] for line in needed} | {entry.package for entry in entries()}
    found = {"python": platform.python_version(), "freight": __version__}
    for name in sorted(names - {"freight-forecast"}):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def write_json(path: Path, record: dict[str, Any]) -> None:
    path.write_text(json.dumps(redacted_values(record), indent=2, ensure_ascii=False) + "\n", "utf-8")
