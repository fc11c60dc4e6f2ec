"""What this account has made, and what it has agreed to. It is kept outside every run folder and the cache.

Each fact is an empty file that is named by a hash, so it needs no lock and holds no address.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from freight.core.contract.errors import InputError
from freight.core.contract.settings import relative_path
from freight.core.runs.paths import model_hash
from freight.core.store.folder import source_of


def remember_making(draft: Path, folder: Path, spec: Path) -> None:
    # The run is whole without it, and one with hindsight has no model. A morning that needs an agreement asks for one.
    with suppress(OSError, InputError):
        _keep(_place_of(model_hash(draft), folder, spec.resolve() if spec.is_file() else None))


def made_here(folder: Path) -> bool:
    """Whether this account made this very model, from the spec file that is still there, or else in this place."""
    return os.path.exists(_making(folder))  # noqa: PTH110


def made_anywhere(folder: Path) -> bool:
    """Whether this account made this very model, and any spec file has moved with it."""
    return os.path.exists(_making(folder).parent)  # noqa: PTH110


def agree(folder: Path, wishes: Iterable[str]) -> None:
    try:
        for wish in wishes:
            _keep(_place("agreed", folder.resolve(), wish))
    except OSError as error:
        raise InputError(
            f"The agreement cannot be kept in {_place()}: {error.strerror}. Name another folder in FREIGHT_STATE."
        ) from error


def is_agreed(folder: Path, wish: str) -> bool:
    return os.path.exists(_place("agreed", folder.resolve(), wish))  # noqa: PTH110


def _making(folder: Path) -> Path:
    return _place_of(model_hash(folder), folder, source_of(folder))


def _place_of(model: str, folder: Path, spec: Path | None) -> Path:
    return _place("made", model, spec and relative_path(spec, folder.resolve()), spec or folder.resolve())


def _place(*facts: object) -> Path:
    names = (hashlib.sha256(json.dumps(str(fact)).encode()).hexdigest()[:32] for fact in facts)
    return Path(os.environ.get("FREIGHT_STATE") or user_state_path("freight"), *names)


def _keep(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
