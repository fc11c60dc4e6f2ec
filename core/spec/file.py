"""Reads a spec's YAML, changes keys in it, and says on which line a mistake stands."""

import datetime as dt
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from freight.core.contract.addresses import redacted_values
from freight.core.contract.errors import InputError
from freight.core.contract.registry import as_in_a_spec, name_of
from freight.core.contract.settings import Settings
from freight.core.contract.stages import Plugin
from freight.core.spec.keys import Spec
from freight.core.spec.location import Location
from freight.core.spec.scores import with_one_signal_each
from freight.core.spec.sources import ForecastSource, NewsSource, TargetSource

T = TypeVar("T")

MAX_BYTES = 200_000
MAX_DEPTH = 20
MAX_VALUES = 50_000
RIVALS = {"backtest.start": "backtest.test", "backtest.test": "backtest.start"}  # Setting one clears the other.
RIVALS |= {"model.scorer": "model.scorers", "model.scorers": "model.scorer"}
# What --set reaches where there is no spec: one file's keys, which may stand under "news" or a target's name.
FILE_KEYS = TargetSource | ForecastSource | dict[str, TargetSource | NewsSource]


@dataclass(frozen=True)
class SpecFile:
    """A spec as it was written, with any changes."""

    path: Path
    raw: dict[str, Any]
    lines: Mapping[str, int] = field(default_factory=dict)  # by dotted key
    changes: Mapping[str, str] = field(default_factory=dict)  # where each changed key was set
    settings: Mapping[str, Any] = field(default_factory=dict)  # the value that each changed key was given
    folder: Path | None = None  # that paths start from; by default the file's own

    def spec(self, saved: bool = False) -> Spec:
        given = {key: value for key, value in _with_cutoff_moved(self.raw).items() if value is not None}
        raw = {"name": self.path.stem} | given
        try:
            spec = Spec.model_validate(raw, context={"folder": self.folder or self.path.parent, "saved": saved})
        except ValidationError as error:
            raise self._refusal(error) from error
        with self.locating():
            return with_one_signal_each(spec)

    def changed(self, changes: Mapping[str, Any], where: str) -> "SpecFile":
        """A copy with each dotted key set to its value. `where` names the changes' source in messages."""
        raw = _with_cutoff_moved(self.raw)
        for key, value in changes.items():
            try:
                if value is not None and key in RIVALS and RIVALS[key] not in changes:
                    raw = _with(raw, RIVALS[key].split("."), None, "")
                place = "backtest.cutoff" if key == "data.news.cutoff" else key
                raw = _with(raw, place.split("."), plain(value), "path" if place.startswith("data.") else "use")
            except (IndexError, ValueError):
                raise InputError(f"{where}: {key} names no place in the spec. Lists count from 0.") from None
        places = {**self.changes, **dict.fromkeys(changes, where)}
        return replace(self, raw=raw, changes=places, settings={**self.settings, **changes})

    def where(self, key: str) -> str:
        """The file and line of the key, or of the nearest key above it."""
        if key == "backtest.cutoff" and key not in {**self.lines, **self.changes}:
            key = "data.news.cutoff"
        while key:
            if key in self.changes:
                return self.changes[key]
            if key in self.lines and not any(key.startswith(f"{changed}.") for changed in self.changes):
                return f"{self.path}:{self.lines[key]}"
            key = key.rpartition(".")[0]
        return str(self.path)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Add the file and line to mistakes that know their key."""
        try:
            yield
        except InputError as error:
            if error.key is None:
                raise
            raise InputError(f"{self.where(error.key)}: {error.key}: {error}", placed=[error.key]) from error

    def _refusal(self, error: ValidationError) -> InputError:
        """A line for each key at fault. The alternatives of a union are joined by "or"."""
        faults: dict[tuple[str, str], list[str]] = {}
        holders = {fault["loc"][:depth] for fault in error.errors() for depth in range(len(fault["loc"]))}
        for fault in error.errors():
            if fault["type"] == "too_short" and fault["loc"] in holders:  # Its faulty items were not counted.
                continue
            key, start, text = self._sentence(fault)
            faults.setdefault((key, start), []).append(text)
        sentences = (f"{self.where(key)}: {start}{', or '.join(texts)}" for (key, start), texts in faults.items())
        message = "\n".join(text if text.endswith((".", "?")) else f"{text}." for text in sentences)
        return InputError(message, placed=[key for key, _ in faults])

    def _sentence(self, fault: ErrorDetails) -> tuple[str, str, str]:
        """The key to point to, and the sentence's two halves."""
        key = ".".join(_written(_with_cutoff_moved(self.raw), fault["loc"], fault["type"] == "missing"))
        if fault["type"] == "unknown_key":
            return f"{key}.{fault['ctx']['key']}".lstrip("."), f"{key or 'the spec'} ", fault["msg"]
        if fault["type"] == "missing":
            return key, f"{key} ", "is missing. Add it."
        if fault["type"] == "value_error":
            return key, f"{key}: ", str(fault["ctx"]["error"])
        if fault["type"] == "too_long":
            return (
                key,
                f"{key} ",
                f"has {len(fault['input']):,} entries, and the limit is {fault['ctx']['max_length']:,}. Remove some.",
            )
        given = json.dumps(redacted_values(fault["input"]), default=str, ensure_ascii=False)
        wanted = "should be keys with values" if fault["type"] == "model_type" else fault["msg"]
        return key, f"{key} is {given:.60}, but ", wanted.replace("Input should", "should")


def plain(value: Any) -> Any:
    """A spec from Python with the values that YAML would have given, in place of NumPy's and others' own types."""
    if isinstance(value, Plugin) or (isinstance(value, type) and issubclass(value, Plugin)):
        try:
            return as_in_a_spec(value) if isinstance(value, Plugin) else name_of(value)
        except ValueError as error:
            raise InputError(f"A plugin in the spec cannot be used: {error}") from error
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(plain, value))
    if isinstance(value, dt.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist") and not hasattr(value, "to_csv"):
        return plain((value.astype("datetime64[s]") if value.dtype.kind == "M" else value).tolist())
    return value


def read_spec(path: Path) -> SpecFile:
    try:
        with path.open("rb") as file:
            return parse_spec(file.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def parse_spec(content: bytes, path: Path) -> SpecFile:
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than a spec's limit of {MAX_BYTES // 1000} kB.")
    raw, lines = _parse(content, str(path))
    if not isinstance(raw, dict):
        raise InputError(f'{path} is not a spec. The shortest one is "data: {{target: prices.csv}}".')
    return SpecFile(path, raw, lines)


def parse_settings(settings: Sequence[str] | None, of_files: bool = False) -> dict[str, Any]:
    """Changes from the command line's KEY=VALUE, to a spec's keys or to those of files. Each value is YAML.

    Only a key that takes text needs no quotes around it, so that 1.10 names a sheet and %d/%m/%Y a format.
    """
    changes = {}
    for setting in settings or ():
        if not (parts := re.fullmatch(r"(.*?)(?<!\\)=(.*)", setting, re.DOTALL)):
            example = "date_format=%d/%m/%Y" if of_files else "backtest.horizon=7"
            raise InputError(f"--set {setting}: write KEY=VALUE, such as {example}.")
        key, value = parts[1].replace(r"\=", "=").strip(), parts[2].strip()
        null_or_quoted = re.fullmatch(r"""|~|null|Null|NULL|"([^"\\]|\\.)*"|'([^']|'')*'""", value)
        is_text = not null_or_quoted and _takes_text(FILE_KEYS if of_files else Spec, key.split("."), value)
        changes[key] = value if is_text else _parse(value, f"--set {key}")[0]
    return changes


def _takes_text(kind: Any, keys: Sequence[str], value: str) -> bool:
    """Whether the value at these keys of that type is text. Unless it is in brackets, so is a bare path or keyword."""
    origin, inner, bare = get_origin(kind), get_args(kind), not value.startswith(("[", "{"))
    if origin is dict:  # A name that a key follows may hold dots.
        return bool(keys) and any(_takes_text(inner[1], keys[count:], value) for count in range(1, max(2, len(keys))))
    if origin is tuple:
        return bare and all(map(str.isdigit, keys[:1])) and _takes_text(inner[0], keys[1:], value)
    if origin:
        if not (keys or bare) and any(get_origin(one) is tuple for one in inner):
            return False  # Where a list may stand too, brackets make one.
        return any(_takes_text(one, keys, value) for one in (inner[:1] if origin is Annotated else inner))
    if not (isinstance(kind, type) and issubclass(kind, Settings)):
        return not keys and kind in (str, Location, Path)
    if not keys:
        return bare and kind.shorthand is not None
    return keys[0] in kind.model_fields and _takes_text(kind.model_fields[keys[0]].annotation, keys[1:], value)


def written_settings(changes: Mapping[str, Any]) -> list[str]:
    """The inverse of `parse_settings`, without the keys in addresses. A DataFrame is left out."""
    given = redacted_values({key: plain(value) for key, value in changes.items() if not hasattr(value, "to_csv")})
    given = {key.replace("=", r"\="): value for key, value in given.items()}
    return [
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in given.items()
    ]


def from_command_line(text: str, validate: Callable[[Any], T], option: str) -> T:
    """A piece of a spec, given as a bare string or as {key: value, ...}."""
    return validated(_parse(text, option)[0] if text.startswith("{") else text, validate, option)


def validated(raw: Any, validate: Callable[[Any], T], option: str) -> T:
    try:
        return validate(raw)
    except ValidationError as error:
        raise SpecFile(Path(option), raw)._refusal(error) from error
    except ValueError as error:
        raise InputError(f"{option}: {error}") from error


class _DatesAsText(SafeConstructor):
    """Leaves dates to pydantic, whose errors name the key."""


_DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def _parse(content: bytes | str, where: str) -> tuple[Any, dict[str, int]]:
    yaml, lines, count = YAML(typ="safe", pure=True), {}, 0
    yaml.Constructor = _DatesAsText

    def walk(node: Node, keys: tuple[str, ...]) -> None:
        nonlocal count
        count += 1
        if len(keys) > MAX_DEPTH or count > MAX_VALUES:
            raise RecursionError
        if isinstance(node, MappingNode | SequenceNode):
            for place, item in enumerate(node.value):
                first, value = item if isinstance(node, MappingNode) else (item, item)
                inner = (*keys, str(first.value if isinstance(node, MappingNode) else place))
                lines[".".join(inner)] = first.start_mark.line + 1
                walk(value, inner)

    try:
        if root := yaml.compose(content):
            walk(root, ())
        return yaml.load(content), lines
    except RecursionError:
        raise InputError(
            f"{where} goes past the limit of {MAX_DEPTH} levels and {MAX_VALUES:,} values, with aliases expanded."
        ) from None
    except (YAMLError, ValueError, TypeError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        hint = ' Put quotes around a path with "${...}".' if "${" in str(content) and "'{'" in str(problem) else ""
        raise InputError(f"{where}{f':{mark.line + 1}' if mark else ''}: not valid YAML: {problem}.{hint}") from None


def _with_cutoff_moved(raw: Any) -> Any:
    """The cut-off may be written under the news. It belongs to the origin, so it must outlast a change to the news."""
    match raw:
        case {"data": {"news": {"cutoff": str(cutoff)}}, "backtest": {"cutoff": other}} if other not in (None, cutoff):
            raise InputError("data.news.cutoff and backtest.cutoff are one setting, written in two ways. Remove one.")
        case {"data": {"news": {"cutoff": cutoff}}} if cutoff and isinstance(raw.get("backtest") or {}, dict):
            return _with(_with(raw, ["data", "news", "cutoff"], None, ""), ["backtest", "cutoff"], cutoff, "")
    return raw


def _with(node: Any, keys: list[str], value: Any, shorthand: str) -> Any:
    """A copy of the node with the value at the keys. A bare string on the way opens to {shorthand: string}."""
    if not keys:
        return value
    # A target's name may hold dots, or be a number.
    held = (count for count in range(len(keys), 0, -1) if isinstance(node, dict) and ".".join(keys[:count]) in node)
    count = next(held, 0)
    key, rest = ".".join(keys[: count or 1]), keys[count or 1 :]
    if key.isdigit() and not count:
        items = list(node) if isinstance(node, list) else [node] if node else []
        items[int(key)] = _with(items[int(key)], rest, value, shorthand)
        return items
    mapping = {shorthand: node} if isinstance(node, str | Path) or hasattr(node, "to_csv") else node or {}
    if not isinstance(mapping, dict):
        raise ValueError(key)
    return {**mapping, key: _with(mapping.get(key), rest, value, shorthand)}


def _written(node: Any, location: Sequence[str | int], missing: bool) -> Iterator[str]:
    """The parts of pydantic's location that are keys in the file, without its names for union members."""
    for place, part in enumerate(location):
        if (isinstance(node, dict) and part in node) or (isinstance(node, list) and part in range(len(node))):
            node = node[part]  # type: ignore[index]
            yield str(part)
        elif missing and place == len(location) - 1:
            yield str(part)
