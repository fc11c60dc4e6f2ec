"""What a saved run reaches for that may be its receiver's: variables of the environment, and files beyond its project.

Whoever sent a folder may have written all of it, with its `home`, its manifest and its links. So a file is taken for
the run's only by where it really lies, and by what it or a spec file beside it holds.
"""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from freight.core.contract.addresses import redacted
from freight.core.contract.errors import InputError
from freight.core.contract.settings import beside_spec
from freight.core.runs import trust
from freight.core.sources.fetch import MAX_BYTES, matching
from freight.core.spec.file import SpecFile, plain, read_spec
from freight.core.spec.location import IN_MEMORY, Location
from freight.core.store.folder import source_of

VARIABLE = re.compile(r"\$(\{?)(\w+)", re.ASCII)
PATH_KEYS = ("path", "commentary", "target", "curve", "news")  # Under these, a bare string is a path too.


@dataclass(frozen=True)
class Reach:
    """Each is a wish, to which the user can agree."""

    addresses: tuple[str, ...] = ()  # as they are written, with their variables
    files: tuple[str, ...] = ()  # where they really are, past any link
    links: tuple[str, ...] = ()  # to where the folder's own lead

    @property
    def wishes(self) -> list[str]:
        return [*self.addresses, *self.files, *self.links]

    def __str__(self) -> str:
        """The variables are named apart, since one may stand in a part of the address that is not shown."""
        lines = [f"put {', '.join(_variables(address))} into {_shown(redacted(address))}" for address in self.addresses]
        lines += [f"read {_shown(file)}" for file in self.files]
        lines += [f"follow a link to {_shown(file)}" for file in self.links]
        return "\n".join(f"  {line}" for line in lines)


class UnagreedError(InputError):
    def __init__(self, folder: Path, reach: Reach) -> None:
        super().__init__(
            f"{folder} is not known to be your own run, and its forecast would:\n{reach}\n"
            "The host of an address gets the variables' values, and what a file holds may be copied into the folder. "
            f"If you agree, run this once: {shlex.join(['freight', 'trust', str(folder)])}\n"
            "Or give your own in their place, as with --set data.target.path=FILE or --set report.commentary=null."
        )
        self.reach = reach


def refuse_unagreed(folder: Path, reach: Reach) -> None:
    kinds = ([wish for wish in kind if not trust.is_agreed(folder, wish)] for kind in astuple(reach))
    if (unagreed := Reach(*map(tuple, kinds))).wishes:
        raise UnagreedError(folder, unagreed)


def reach_of(folder: Path, saved: SpecFile, changes: Mapping[str, Any]) -> Reach:
    """Of a saved spec that has been located and not yet validated. What today's `changes` set is the user's choice."""
    if trust.made_here(folder):
        return Reach()
    start, stored = saved.path.parent.absolute(), set(_references(saved.raw))
    project = _project(folder.resolve(), {_place(text, start) for text in stored})
    in_use = stored.intersection(_references(saved.changed(changes, "--set").raw))
    wanted = {(text, start) for text in in_use - {text for _, text in _texts(plain(changes))}}
    files = set()
    if spec := source_of(folder):  # The morning takes dates, words and the commentary from it as it is today.
        files |= set() if project.holds(spec, spec) else {spec}
        if not {"report", "report.commentary"} & set(changes):
            wanted |= {(text, spec.parent) for text in _references({"report": _written_in(spec).get("report")})}
    for text, start in wanted:
        if not _variables(text) and (written := _path(text, start)):
            pattern = _real(written)
            foreign = (path for path in _matches(written) if not project.holds(path, pattern))
            # One agreement covers the later files of a glob too.
            files |= {pattern if fnmatch(str(path), str(pattern)) else path for path in foreign}
    ends = (_real(path) for path in folder.rglob("*") if path.is_symlink())
    links = {end for end in ends if not project.may_link_to(end)}
    addresses = {text for text, _ in wanted if _variables(text)}
    return Reach(*(tuple(sorted(map(str, kind))) for kind in (addresses, files, links)))


@dataclass(frozen=True)
class _Project:
    folder: Path  # of the run
    top: Path
    hashes: frozenset[str]  # of the files that the run read
    named: frozenset[str] = frozenset()  # the run's spec file, and the places that it names

    def holds(self, path: Path, pattern: Path) -> bool:
        """`pattern` is the path itself, or the glob that found it."""
        if path.is_relative_to(self.folder):
            return True
        return path.is_relative_to(self.top) and (str(pattern) in self.named or _continues(path, self.hashes))

    def may_link_to(self, path: Path) -> bool:
        return path.is_relative_to(self.top if self.named else self.folder)


def _project(folder: Path, places: set[str]) -> _Project:
    """It is the folder with the run's spec file, or else the one in which the run, or its runs/, lies."""
    in_runs = folder.parent.name == "runs"
    project = _Project(folder, folder.parents[1] if in_runs else folder.parent, _hashes(folder))
    if not (spec := source_of(folder)):
        return project
    top = spec.parent if folder.is_relative_to(spec.parent) else project.top if in_runs else folder
    written = _written_in(spec)
    named = {text: _place(text, spec.parent) for text in _references(written)}
    shared = {named[text] for text in _references({"data": written.get("data")})} & places
    if trust.has_run(spec):  # It is the user's, whose files may be called like the sender's.
        shared = {place for place in shared if _continues(Path(place), project.hashes)}
    # A manifest can name any file, and a home folder is no project.
    if shared and spec.is_relative_to(top) and not _real(Path("~")).is_relative_to(top):
        return replace(project, top=top, named=frozenset({str(spec), *named.values()}))
    return project


def _continues(path: Path, hashes: frozenset[str]) -> bool:
    """Whether it is a file that the run read, with at most as much again added at its end."""
    with suppress(OSError):
        if path.is_file() and (size := path.stat().st_size) <= MAX_BYTES:
            start = hashlib.sha256()
            with path.open("rb") as file:
                for line in file:
                    for piece in (words := line.rstrip(b"\r\n"), line[len(words) :]):  # It may have had no last break.
                        start.update(piece)
                        if 2 * file.tell() >= size and start.hexdigest() in hashes:
                            return True
    return False


def _hashes(folder: Path) -> frozenset[str]:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        return frozenset(" ".join(json.loads((folder / "run.json").read_bytes())["hashes"].values()).split())
    return frozenset()


def _references(spec: Mapping[str, Any]) -> Iterator[str]:
    """Its paths and addresses. Which of a plugin's settings are paths, only their values can tell."""
    for keys, text in _texts({part: spec.get(part) for part in ("data", "model", "report")}):
        if keys[0] == "model":
            if _variables(text) or text.startswith("~") or Path(text).is_absolute() or ".." in text:
                yield text
        elif keys[-1] in PATH_KEYS or keys[:-1] in (("data", "targets"), ("data", "covariates")):
            yield text


def _texts(value: Any, keys: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], str]]:
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(inner, (*keys, key))


def _written_in(spec: Path) -> dict[str, Any]:
    try:
        return read_spec(spec).raw
    except InputError:
        return {}


def _variables(text: str) -> list[str]:
    """Without braces, only one that is set is filled in."""
    return [f"${{{name}}}" for brace, name in VARIABLE.findall(text) if brace or name in os.environ]


def _path(text: str, start: Path) -> Path | None:
    """None for an address, or for a path whose variable is not set."""
    with suppress(ValueError):
        if not (re.match("(?i)https?://", text.strip()) or text.startswith(IN_MEMORY)):
            return beside_spec(text, start)
    return None


def _place(text: str, start: Path) -> str:
    path = _path(text, start)
    return str(_real(path)) if path else redacted(text.strip())


def _matches(pattern: Path) -> list[Path]:
    try:
        paths = (Path(location.written) for location in matching(Location(str(pattern))))
        return [_real(path) for path in paths if os.path.exists(path)]  # noqa: PTH110
    except InputError:
        return []


def _real(path: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


def _shown(text: str) -> str:
    """On one line, whatever the sender has put in it."""
    return text if text.isprintable() else json.dumps(text)
