"""The code that a module's results depend on: the source of its package, and the versions of the libraries."""

import hashlib
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from freight.core.contract.events import command_key

Edits = dict[Path, int]  # by source file, when it was last edited


def code_of(module: str) -> str:
    """A hash of those. A module that is in no package has the others in its folder for one.

    The hash holds for one command only where the files do not say what runs: for a notebook or a script, and once a
    file has been edited, since it may or may not have been reloaded.
    """
    top = sys.modules.get(module.partition(".")[0])
    file = getattr(top, "__file__", None) or getattr(sys.modules.get(module), "__file__", None)
    if module == "__main__" or not (file and Path(file).is_file()):
        return command_key()
    return _code_in_this_command(Path(file).parent, hasattr(top, "__path__"), command_key())


@lru_cache(maxsize=64)
def _code_in_this_command(folder: Path, is_package: bool, command: str) -> str:
    code, edits = _code_when_first_used(folder, is_package)
    return code if edits == _edits(folder, is_package) else command


@cache
def _code_when_first_used(folder: Path, is_package: bool) -> tuple[str, Edits]:
    edits = _edits(folder, is_package)
    # The name of each such folder holds a library's name and version.
    libraries = sorted(info.name for place in sys.path for info in Path(place).glob("*.dist-info"))
    code = hashlib.sha256(repr(libraries).encode())
    for file in edits:
        code.update(file.read_bytes())
    return code.hexdigest(), edits


def _edits(folder: Path, is_package: bool) -> Edits:
    return {file: file.stat().st_mtime_ns for file in _sources(folder, is_package) if file.is_file()}


def _sources(folder: Path, is_package: bool) -> Iterator[Path]:
    yield from sorted(folder.glob("*.py"))
    for inner in sorted(folder.glob("*/__init__.py")) if is_package else ():
        yield from _sources(inner.parent, is_package)
