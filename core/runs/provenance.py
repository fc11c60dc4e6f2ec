"""What a result was computed on: the machine, its threads and the packages. Nothing here names a host or a user."""

import os
import platform
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from freight.core.contract.registry import BUILT_IN, entries, find, stage_of
from freight.core.runs.schema import Json, Machine
from freight.core.store.gpu import gpu_name

FOR_DEVELOPERS = re.compile(r"""extra\s*==\s*["'](dev|docs?|tests?)["']""")

_version = cache(metadata.version)  # It parses a package's whole description.


def plugin_settings_in(written: Any, in_model: bool = False) -> Iterator[Json]:
    """The settings of every plugin under a key `model`, at any depth, such as an ensemble's members in a variant."""
    if isinstance(written, dict):
        if in_model and isinstance(written.get("use"), str):
            yield written
        for key, value in written.items():
            yield from plugin_settings_in(value, in_model or key == "model")
    elif isinstance(written, list | tuple):
        for value in written:
            yield from plugin_settings_in(value, in_model)


def versions(plugins: Sequence[Json]) -> dict[str, str]:
    """Of Python, every package that offers plugins, and what freight and the packages of these plugins require."""
    offered = {entry.name: entry.package for entry in entries()}
    names = set(offered.values())
    for package in {BUILT_IN, *(offered.get(plugin["use"], BUILT_IN) for plugin in plugins)}:
        with suppress(metadata.PackageNotFoundError, ValueError):  # A plugin from a script has no package.
            needed = (line for line in metadata.requires(package) or () if not FOR_DEVELOPERS.search(line))
            names |= {re.split(r"[^\w.-]", line)[0] for line in needed}
    found = {"python": platform.python_version(), "freight": _version(BUILT_IN)}
    for name in sorted(names - {BUILT_IN}):
        with suppress(metadata.PackageNotFoundError, ValueError):
            found[name] = _version(name)
    return found


def machine(plugins: Sequence[Json]) -> Machine:
    from loky import cpu_count  # It is slow to import, and the morning forecast does without it.

    return Machine(
        system=platform.platform(),
        processor=_processor(),
        cores=cpu_count(),
        memory_gb=_memory_gb(),
        gpu=_gpu(plugins),
    )


def threads(plugins: Sequence[Json]) -> dict[str, int]:
    """Of each library that is loaded, of each plugin that fixes its own, and of BLAS and OpenMP inside a job."""
    counts: dict[str, int] = {}
    found = [(pool["internal_api"], pool["num_threads"]) for pool in threadpool_info()]
    if torch := sys.modules.get("torch"):
        found.append(("torch", torch.get_num_threads()))
    if numba := sys.modules.get("numba"):  # Its get_num_threads would start a pool.
        found.append(("numba", numba.config.NUMBA_NUM_THREADS))
    found += [(plugin["use"], plugin["threads"]) for plugin in plugins if isinstance(plugin.get("threads"), int)]
    for name, count in found:
        counts[name] = max(count, counts.get(name, count))
    return counts | {"each job": 1}


def _processor() -> str:
    with suppress(OSError):  # On Linux, the standard library gives only the architecture.
        if named := re.search(r"^model name\s*:\s*(.+)", Path("/proc/cpuinfo").read_text(errors="replace"), re.M):
            return named[1]
    return platform.processor() or platform.machine()


def _memory_gb() -> float | None:
    try:
        return round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 10**9, 1)
    except (AttributeError, ValueError, OSError):  # Windows has no sysconf.
        return None


def _gpu(plugins: Sequence[Json]) -> str | None:
    """The plugins are asked, since in an ablation's jobs they take the GPU in other processes than this."""
    if not (gpu := gpu_name()):
        return None
    names = {plugin["use"] for plugin in plugins} & {entry.name for entry in entries()}
    return gpu if any(find(stage_of(name), name).takes_gpu for name in names) else None
