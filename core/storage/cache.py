"""Results kept between runs, under the hash of everything that they depend on."""

import hashlib
import inspect
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from platformdirs import user_cache_path
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from freight import __version__
from freight.core.events import notice
from freight.core.stages import Plugin
from freight.core.storage.state import put_together, take_apart
from freight.core.views import State


def cache_folder() -> Path:
    return Path(os.environ.get("FREIGHT_CACHE") or user_cache_path("freight"))


def digest(*parts: Any) -> str:
    """The hash of JSON values and arrays."""
    outline, arrays = take_apart({"parts": parts})
    total = hashlib.sha256(json.dumps(outline, sort_keys=True).encode())
    for array in arrays.values():
        total.update(f"{array.dtype}{array.shape}".encode())
        total.update(array.data)
    return total.hexdigest()[:32]


def text_key(text: str) -> str:
    """Recognises a text without keeping it."""
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def fingerprint(plugin: Plugin) -> str:
    """Changes with a plugin's settings and with its module, so an edited plugin meets no stale result."""
    try:
        source = inspect.getsource(inspect.getmodule(plugin) or type(plugin))
    except (OSError, TypeError):  # Defined in a notebook: nothing outlives the class itself.
        source = f"{os.getpid()} {id(type(plugin))}"
    return digest(__version__, source, plugin.model_dump(mode="json"))


def load(path: Path) -> State | None:
    """The entry, or None if it is missing or damaged."""
    try:
        with safe_open(path, framework="numpy") as file:
            notes = file.metadata()
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        state: State = put_together(json.loads(notes["outline"]), arrays)
        return state if digest(state) == notes["digest"] else None
    except (OSError, SafetensorError, ValueError, KeyError, TypeError):
        return None


def store(path: Path, state: State) -> None:
    """Write an entry whole or not at all. A cache that cannot be written costs time, not the run."""
    outline, arrays = take_apart(state)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            draft = Path(scratch, path.name)
            save_file(arrays, draft, {"outline": json.dumps(outline), "digest": digest(state)})
            draft.replace(path)
    except (OSError, SafetensorError):
        notice(f"Nothing could be kept in {path.parent}, so this work will be repeated next time.")
