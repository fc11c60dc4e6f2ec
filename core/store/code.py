"""The code that a module's results depend on: its package, the local code that it imports, and libraries' versions."""

import hashlib
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from freight.core.contract.events import command_key

Edits = dict[Path, int]  # by source file, when it was last edited

IMPORT = re.compile(r"\b(?:from ([\w.]+) )?import (\([^)]*\)|(?:[\w., ]|\\\n)*)")  # A false find does no harm.
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def code_of(module: str) -> str:
    """A hash of those.

    The hash holds for one command only where the files do not say what runs: for a notebook or a script, and once a
    file has been edited, since it may or may not have been reloaded.
    """
    file = getattr(sys.modules.get(module), "__file__", None)
    if module == "__main__" or not (file and Path(file).is_file()):
        return command_key()
    places = _places(module.partition(".")[0])
    # No walk of the package finds a folder without an __init__.py that only the registry names.
    folders = Path(file).parents[: module.count(".")]
    unmarked = (folder for folder in folders if not (folder / "__init__.py").exists())
    return _code_in_this_command((*places, *unmarked) or (Path(file),), command_key())


@lru_cache(maxsize=64)
def _code_in_this_command(places: tuple[Path, ...], command: str) -> str:
    code, edits = _code_when_first_used(places)
    return code if edits == _edits(edits) else command


@cache
def _code_when_first_used(places: tuple[Path, ...]) -> tuple[str, Edits]:
    sources = _sources(set(places))
    # The name of each such folder holds a library's name and version.
    libraries = sorted(info.name for place in sys.path for info in Path(place).glob("*.dist-info"))
    code = hashlib.sha256(repr(libraries).encode())
    for name, source in sorted((file.name, source) for file, source in sources.items()):  # wherever they lie
        code.update(name.encode() + source)
    return code.hexdigest(), _edits(sources)


def _edits(files: Iterable[Path]) -> Edits:
    return {file: file.stat().st_mtime_ns for file in files if file.is_file()}


def _sources(places: set[Path]) -> dict[Path, bytes]:
    """Those in the places, and all that they import but libraries, whose versions tell their edits."""
    sources: dict[Path, bytes] = {}
    names: set[str] = set()
    while new := {file for place in places for file in _files(place, names)} - set(sources):
        sources |= {file: file.read_bytes() for file in new}
        imports = {found for file in new for found in IMPORT.findall(sources[file].decode(errors="replace"))}
        names |= {name for found in imports for name in re.findall(r"\w+", " ".join(found))}
        tops = {top for origin, what in imports for top in re.findall(r"(?<![\w.])\w+", origin or what)}
        found = (place for top in tops - sys.stdlib_module_names for place in _places(top))
        places |= {place for place in found if LIBRARY_FOLDERS.isdisjoint(place.parts)}
    return sources


def _places(top: str) -> tuple[Path, ...]:
    """A package's folders, or a lone module's file. Nothing is imported."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(top):
            return tuple(map(Path, spec.submodule_search_locations or filter(None, [spec.origin])))
    return ()


def _files(place: Path, names: Collection[str]) -> Iterator[Path]:
    """A subfolder counts if it is a package, or if an import has its name."""
    if place.is_file():
        yield place
    elif place.is_dir():
        for inner in place.iterdir():
            if inner.suffix == ".py" or (inner.is_dir() and (inner.name in names or (inner / "__init__.py").exists())):
                yield from _files(inner, names)
