"""Results kept between runs, under the hash of everything that they depend on."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, get_args

import numpy as np
from platformdirs import user_cache_path
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from freight.core.contract.checks import blaming
from freight.core.contract.errors import InputError
from freight.core.contract.events import command_key, notice
from freight.core.contract.registry import is_unpackaged, plugins_in
from freight.core.contract.stages import Plugin
from freight.core.contract.views import Floats, State
from freight.core.store.code import code_of
from freight.core.store.gpu import gpu_name
from freight.core.store.state import opened, put_together, take_apart

Kind = Literal["scorers", "scores", "signals", "modes", "backtests"]
Batches = Iterable[tuple[Sequence[int], Floats]]  # places, and a result for each
KINDS = get_args(Kind)


def cache_folder() -> Path:
    return Path(os.environ.get("FREIGHT_CACHE") or user_cache_path("freight"))


def limit() -> float:
    """The size in bytes up to which the cache may grow."""
    try:
        return float(os.environ.get("FREIGHT_CACHE_GB") or 5) * 10**9
    except ValueError:
        raise InputError("FREIGHT_CACHE_GB must be a number of gigabytes, such as 5.") from None


def trim(size: float) -> int:
    """Delete the entries that were used longest ago until the rest fit the size, and return their bytes.

    Only files that are named like entries count: the folder may hold a user's own.
    """
    found = []
    for path in (path for kind in KINDS for path in (cache_folder() / kind).rglob(f"{'[0-9a-f]' * 32}.safetensors")):
        with suppress(OSError):  # Another run may be trimming too.
            found.append((path.stat().st_mtime, path.stat().st_size, path))
    total = sum(size for _, size, _ in found)
    for _, bytes_taken, path in sorted(found):
        if total > size:
            with suppress(OSError):
                path.unlink()
                total -= bytes_taken
    return total


def digest(*parts: Any) -> str:
    """The hash of JSON values and arrays."""
    outline, arrays = take_apart({"parts": parts})
    total = hashlib.sha256(json.dumps(outline, sort_keys=True).encode())
    for array in arrays.values():
        total.update(f"{array.dtype}{array.shape}".encode())
        total.update(array.data)
    return total.hexdigest()[:32]


def short_key(content: bytes) -> str:
    """Recognises a text or a window without keeping it."""
    return hashlib.blake2b(content, digest_size=10).hexdigest()


def fingerprint(plugin: Plugin, trained: bool = False) -> str:
    """Changes with a plugin's settings, revision, code, libraries and GPU, so that it meets no stale result.

    Once it is `trained`, what it started from is in its state, and may be gone. A plugin outside a package may read
    any variable of its notebook or script, so its results serve only the command that made them.
    """
    with blaming(plugin, "to load"):
        revision = "" if trained else plugin.revision()
    inner = [fingerprint(member) for member in plugins_in(dict(plugin))]
    settings = json.dumps(plugin.model_dump(mode="json"))  # A mapping's order may matter to it.
    if is_unpackaged(plugin):
        return digest(command_key(), settings, revision, inner)
    classes = [parent for parent in type(plugin).__mro__ if issubclass(parent, Plugin)]
    code = [(parent.__qualname__, code_of(parent.__module__)) for parent in classes]
    gpu = gpu_name() if plugin.takes_gpu else None  # Each device rounds in its own way, and training amplifies that.
    return digest(code, settings, revision, inner, gpu)


def entry(kind: Kind, *parts: Any) -> Path:
    """Where the result that depends on these parts is kept."""
    return cache_folder() / kind / f"{digest(*parts)}.safetensors"


def remembered(path: Path, compute: Callable[[], State]) -> State:
    if (state := load(path)) is None:
        store(path, state := compute())
    return state


def each_remembered(folder: Path, keys: Sequence[str], compute: Callable[[list[int]], Batches]) -> tuple[Floats, int]:
    """A result for each key, and how many were new.

    `compute` is given the places of the keys that have none yet. Each batch that it yields is kept at once.
    """
    places: dict[str, list[int]] = {}
    for place, key in enumerate(keys):
        places.setdefault(key, []).append(place)
    found = np.empty(0)

    def fill_in(batch: State) -> None:
        """Batch by batch, so that no result is held twice."""
        nonlocal found
        if not len(found):
            found = np.empty((len(keys), *batch["results"].shape[1:]))
        for key, result in zip(batch["keys"], batch["results"], strict=True):
            for place in places.pop(key, ()):
                found[place] = result

    for path in sorted(folder.glob("*.safetensors")):
        if not places.keys().isdisjoint(_keys_in(path)) and (batch := load(path)):
            fill_in(batch)
    missing = [repeats[-1] for repeats in places.values()]
    for done, results in compute(missing) if missing else ():
        batch = {"keys": [keys[place] for place in done], "results": results}
        store(folder / f"{digest(batch['keys'])}.safetensors", batch)
        fill_in(batch)
    return found, len(missing)


def _keys_in(path: Path) -> list[str]:
    """The keys of a batch, read from its header alone."""
    try:
        with safe_open(path, framework="numpy") as file:
            return list(json.loads(file.metadata()["outline"])["keys"])
    except (OSError, SafetensorError, ValueError, KeyError, TypeError):
        return []


def load(path: Path) -> State | None:
    """The entry, or None if it is missing or damaged."""
    try:
        with safe_open(path, framework="numpy") as file:
            notes = file.metadata()
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        state: State = put_together(json.loads(notes["outline"]), arrays)
        if digest(state) != notes["digest"]:
            return None
        state = opened(state)
    except (OSError, SafetensorError, ValueError, KeyError, TypeError):
        return None
    with suppress(OSError):
        os.utime(path)  # so that it is trimmed last
    return state


def store(path: Path, state: State) -> None:
    """Write an entry whole or not at all. A cache that cannot be written costs time, not the run."""
    outline, arrays = take_apart(state)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            draft = Path(scratch, path.name)
            # The library's save_file ignores the umask.
            draft.write_bytes(save(arrays, {"outline": json.dumps(outline), "digest": digest(state)}))
            draft.replace(path)
        # Small entries add up slowly, so only one in 256 of them trims the cache: the one whose hash begins with 00.
        if path.stat().st_size > limit() / 1000 or path.name.startswith("00"):
            trim(limit())
    except (OSError, SafetensorError):
        notice(
            "The cache cannot be written, so this work will be repeated next time. `freight cache` says where it is."
        )
