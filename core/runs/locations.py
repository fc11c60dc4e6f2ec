"""A model is saved without the keys in its addresses. The run's spec file gives them back."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from freight.core.contract.addresses import REDACTED
from freight.core.contract.errors import InputError
from freight.core.spec.file import read_spec
from freight.core.store.folder import source_of


def restore_addresses(data: dict[str, Any], folder: Path) -> None:
    """Put the spec file's address in place of each redacted one in `data`, if they differ only where it is redacted."""
    sources: dict[tuple[str, ...], Any] = {(name,): data[name] for name in ("target", "news")}
    sources |= {("covariates", name): source for name, source in data["covariates"].items()}
    for keys, source in sources.items():
        if source and REDACTED in source["path"]:
            written = _written_path(folder, keys)
            if re.fullmatch(re.escape(source["path"]).replace(REDACTED, ".+"), written):
                source["path"] = written


def _written_path(folder: Path, keys: tuple[str, ...]) -> str:
    """Empty if the spec file is gone, or no longer has that source."""
    with suppress(InputError, KeyError, TypeError):
        if file := source_of(folder):
            source = read_spec(file).raw["data"]
            for key in keys:
                source = source[key]
            return str(source["path"] if isinstance(source, dict) else source).strip()
    return ""
