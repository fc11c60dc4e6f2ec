"""How a result was made: enough to make it again."""

import json
import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from freight import __version__
from freight.core.registry import entries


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
    path.write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", "utf-8")
