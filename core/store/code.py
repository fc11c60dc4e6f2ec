"""The code that a module's results depend on: its own source, and what it imports."""

import ast
import hashlib
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path

from freight.core.contract.events import command_key

# Where another library stands on one of these, that one does much of its computing.
NUMERICAL = {"numpy", "scipy", "numba", "torch", "pandas", "scikit-learn", "tokenizers"}


def code_of(module: str, skipped: tuple[str, ...] = ()) -> str:
    """A hash of the source of the module and of all that it imports, but for modules whose names start like `skipped`.

    An installed library counts by its version. The hash holds for one command only where the files do not say what
    runs: for a notebook or a script, and once a file has been edited, since it may or may not have been reloaded.
    """
    file = getattr(sys.modules.get(module), "__file__", None)
    if module == "__main__" or not (file and Path(file).is_file()):
        return command_key()
    code, edited = _code_of(module, Path(file), skipped)
    return code if all(_last_edit(path) == time for path, time in edited.items()) else command_key()


def _last_edit(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return None


@cache
def _code_of(module: str, file: Path, skipped: tuple[str, ...]) -> tuple[str, dict[Path, int | None]]:
    """The hash, and when each file in it was last edited."""
    package = module.partition(".")[0]
    hashes = set()  # of each source file, and of each library's version
    edited = {}
    seen = {module}
    waiting = [(module, file)]
    while waiting:
        name, path = waiting.pop()
        edited[path] = _last_edit(path)
        hashes.add(hashlib.sha256(path.read_bytes()).hexdigest())
        for imported in set(_imports(name, path)) - seen:
            seen.add(imported)
            top = imported.partition(".")[0]
            if imported.startswith(skipped) or top in sys.stdlib_module_names:
                continue
            if top != package and (versions := _versions(_library_of(imported))):
                hashes |= versions
            elif source := _source_of(imported):
                waiting.append((imported, source))
    return hashlib.sha256(repr(sorted(hashes)).encode()).hexdigest(), edited


@cache
def _imports(module: str, file: Path) -> list[str]:
    """Every name that could be a module. Those inside functions count too."""
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())) if file.suffix == ".py" else ():
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names += [source, *(f"{source}.{alias.name}" for alias in node.names)]
    return names


def _source_of(module: str) -> Path | None:
    """The module's file, found without importing anything."""
    top, *inner = module.split(".")
    try:
        found = find_spec(top)
    except ValueError:  # such as __main__
        return None
    if not (found and inner):
        return Path(found.origin) if found and found.has_location and found.origin else None
    places = (Path(folder, *inner) for folder in found.submodule_search_locations or ())
    files = (file for path in places for file in (path / "__init__.py", path.with_suffix(".py")))
    return next(filter(Path.is_file, files), None)


def _library_of(module: str) -> str:
    """Its first name, or its first two where the first is a namespace that libraries share, as in ruamel.yaml."""
    top = module.partition(".")[0]
    return top if _source_of(top) else ".".join(module.split(".")[:2])


@cache
def _versions(library: str) -> frozenset[str]:
    """The versions of the library and the numerical ones beneath it. Empty if it is edited in place or missing."""
    try:
        found = [metadata.distribution(library)]
    except metadata.PackageNotFoundError:
        found = [metadata.distribution(name) for name in _distributions().get(library.partition(".")[0], ())]
    if any('"editable"' in (distribution.read_text("direct_url.json") or "") for distribution in found):
        return frozenset()
    needed = {
        name
        for distribution in found
        for name in re.findall(r"\nRequires-Dist: ([\w.-]+)(?!.*extra)", _headers(distribution))
    }
    for name in needed & NUMERICAL:
        with suppress(metadata.PackageNotFoundError):
            found.append(metadata.distribution(name))
    return frozenset(hashlib.sha256(_headers(distribution).encode()).hexdigest() for distribution in found)


def _headers(distribution: metadata.Distribution) -> str:
    """Its name, version and requirements as text. Parsing those of NumPy and pandas would slow every command."""
    return distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or str(distribution.version)


_distributions = cache(metadata.packages_distributions)  # It is slow, and few libraries go by two names.
