"""Where a saved model's files are today."""

import os
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from freight.core.contract.addresses import REDACTED, redacted
from freight.core.contract.errors import InputError
from freight.core.contract.settings import relative_path
from freight.core.spec.file import read_spec
from freight.core.store.folder import source_of


def locate_sources(spec: dict[str, Any], home: Path, folder: Path) -> None:
    """Bring each path in a saved spec up to date. The folder was made at `home`."""
    data = spec["data"]
    if commentary := spec.get("report", {}).get("commentary"):
        spec["report"]["commentary"] = _where_it_is_now(commentary, home, folder)
    targets = [("target",), *(("targets", name) for name in data.get("targets", ()))]
    curves = [
        (*keys, kind) for keys in targets for kind in ("curve", "view") if (reduce(getitem, keys, data) or {}).get(kind)
    ]
    news = [("news", place) for place in range(len(data["news"]))] if isinstance(data["news"], list) else [("news",)]
    for keys in (*targets, *curves, *news, *(("covariates", name) for name in data["covariates"])):
        source: Any = reduce(getitem, keys, data)
        if not (source and source["path"]):  # A sum has no file.
            continue
        if REDACTED in source["path"]:
            source["path"] = _with_its_key(source["path"], folder, keys)
        elif Path(source["path"]).is_absolute():
            source["path"] = _where_it_is_now(source["path"], home, folder)


def _where_it_is_now(path: str, home: Path, folder: Path) -> str:
    """Where a folder has moved or been copied together with its files, those beside it are the ones meant."""
    moved = Path(os.path.normpath(folder.resolve() / relative_path(path, home)))
    return str(moved) if moved.exists() or next(moved.parent.glob(moved.name), None) else path


def _with_its_key(address: str, folder: Path, keys: tuple[Any, ...]) -> str:
    """The address in the run's spec file, if that is still there and differs only where this one is redacted."""
    with suppress(InputError, LookupError, TypeError):
        if file := source_of(folder):
            source = reduce(getitem, keys, read_spec(file).raw["data"])
            written = str(source["path"] if isinstance(source, dict) else source).strip()
            if redacted(written) == address:
                return written
    return address
