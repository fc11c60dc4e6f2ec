"""What a saved run reaches for that may be its receiver's: variables of the environment, and files beyond its project.

Whoever sent a folder may have written all of it, with its `home`, its manifest and its links. So a file is judged
by where it really lies, and never by what it holds.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from freight.core.contract.addresses import redacted
from freight.core.contract.errors import InputError
from freight.core.contract.settings import beside_spec
from freight.core.runs import trust
from freight.core.runs.ledger_file import NAME as LEDGER
from freight.core.sources.fetch import matching
from freight.core.spec.file import SpecFile, plain, read_spec
from freight.core.spec.location import IN_MEMORY, Location
from freight.core.store.folder import source_of

VARIABLE = re.compile(r"\$(\{?)(\w+)", re.ASCII)
PATH_KEYS = ("path", "commentary", "target", "curve", "view", "news")  # Under these, a bare string is a path too.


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
            "Or give your own in their place with --set, as a source's `path` or as `report.commentary`."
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
    folder, spec = folder.resolve(), source_of(folder)
    today = _written_in(spec) if spec else {}
    project = _project(folder, spec if "data" in today else None)
    # A commentary is copied word for word, and a link is written through. Beside another's run, they are the user's.
    private = project if trust.made_anywhere(folder) else folder
    in_use = set(_references(saved.raw)).intersection(_references(saved.changed(changes, "--set").raw))
    given = {text for _, text in _texts(plain(changes))}
    wanted = [(part, text, saved.path.parent.absolute()) for part, text in in_use if text not in given]
    files = {spec} if spec and not _lies_in(project, spec) else set()
    # The morning takes the commentary from the spec file as it is today.
    if spec and not {"report", "report.commentary"} & set(changes):
        wanted += [(part, text, spec.parent) for part, text in _references(today) if part == "report"]
    if spec:  # So it does each view, unless another is set today.
        wanted += [
            ("data", text, spec.parent) for key, text in _views(today) if not {key, f"{key}.path"} & set(changes)
        ]
    for part, text, start in wanted:
        if not _variables(text) and (written := _path(text, start)):
            pattern = _real(written)
            # A commentary may be written only on some days, and the question should not wait for one of them.
            paths = _matches(written) or ([pattern] if _lies_in(project, pattern) else [])
            foreign = (path for path in paths if not _lies_in(private if part == "report" else project, path))
            # One agreement covers the later files of a glob too.
            files |= {pattern if fnmatch(str(path), str(pattern)) else path for path in foreign}
    ends = {path: _real(path) for path in folder.rglob("*") if path.is_symlink()}
    if (ledger := ends.get(folder / LEDGER)) and ledger.suffix == ".csv" and _lies_in(project, ledger):
        del ends[folder / LEDGER]  # It is data, and a file that is no ledger is never added to.
    links = {end for end in ends.values() if not (end.is_relative_to(folder) or _lies_in(private, end))}
    addresses = {text for _, text, _ in wanted if _variables(text)}
    return Reach(*(tuple(sorted(map(str, kind))) for kind in (addresses, files, links)))


def _project(folder: Path, spec: Path | None) -> Path:
    """The folder that holds the run, or its runs/, and its spec file. The home folder is none, nor any above it."""
    tops = [folder.parent, folder.parent.parent] if folder.parent.name == "runs" else [folder.parent]
    tops += [top for top in folder.parents if spec and spec.is_relative_to(top)][:1]
    return min((top for top in tops if not _real(Path("~")).is_relative_to(top)), default=folder)


def _lies_in(top: Path, path: Path) -> bool:
    """A hidden file, such as .env, is no project's data."""
    return path.is_relative_to(top) and not any(name.startswith(".") for name in path.relative_to(top).parts)


def _references(spec: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Its paths and addresses, each after its top key. Only their values tell which of a plugin's settings are."""
    for keys, text in _texts({part: spec.get(part) for part in ("data", "model", "report")}):
        if keys[0] == "model":
            if _variables(text) or text.startswith("~") or Path(text).is_absolute() or ".." in text:
                yield keys[0], text
        elif keys[-1] in PATH_KEYS or _is_one_of_several(keys):
            yield keys[0], text


def _views(spec: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The dotted key of each, and its path or address."""
    for keys, text in _texts(spec.get("data"), ("data",)):
        if (key := ".".join(map(str, keys)).removesuffix(".path")).endswith(".view"):
            yield key, text


def _is_one_of_several(keys: tuple[Any, ...]) -> bool:
    """Whether they lead to a whole source among others."""
    in_a_list = keys[:-1] == ("data", "news") and isinstance(keys[-1], int)
    return in_a_list or keys[:-1] in (("data", "targets"), ("data", "covariates"))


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
