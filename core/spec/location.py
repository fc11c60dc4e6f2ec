"""Where a table comes from: a file, several by a glob, a URL, or a DataFrame."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema

from freight.core.contract.addresses import REDACTED, SCHEME, key_pattern, shortened
from freight.core.contract.settings import beside_spec, expanded, spec_folder

IN_MEMORY = "<DataFrame"


@dataclass(frozen=True)
class Location:
    written: str  # A URL keeps its ${VAR}, so that a key in one is never saved.
    frame: Any = field(default=None, repr=False, compare=False)  # the DataFrame that stands for a file

    @property
    def is_url(self) -> bool:
        """A file's path has had its variables expanded, so one that begins with a variable is a URL."""
        return self.written.lower().startswith(("http://", "https://", "$"))

    @property
    def name(self) -> str:
        return Path(str(self)).name

    def without_keys(self, answer: str, in_prose: bool = False) -> str:
        """A server may echo its key anywhere. Headlines are `in_prose`: they keep a value that could be a word."""
        return self._key_patterns[in_prose].sub(REDACTED, answer) if self.is_url else answer

    @cached_property
    def _key_patterns(self) -> dict[bool, re.Pattern[str]]:
        return {in_prose: key_pattern(self.written, expanded, in_prose) for in_prose in (False, True)}

    def __str__(self) -> str:
        """For messages and reports: a URL goes without its password, its keys and its query."""
        return shortened(self.written) if self.is_url else self.written


NO_FILE = Location("")


def _located(given: Any, info: ValidationInfo) -> Location:
    if isinstance(given, Location):
        return given
    if hasattr(given, "to_csv"):
        frame = given.to_frame() if given.ndim == 1 else given.copy()
        return Location(f"{IN_MEMORY} {hashlib.sha256(frame.to_csv().encode()).hexdigest()[:12]}>", frame)
    if not isinstance(given, str | os.PathLike) or not (written := os.fspath(given)):
        raise ValueError("write a path or a URL")
    # A URL needs its variables only when it is asked, and today's command may put a file in its place.
    if scheme := re.match(SCHEME, written.strip()) or re.match(SCHEME, expanded(written).strip()):
        if scheme[0].lower() not in ("http://", "https://"):
            raise ValueError(f"a URL must begin with http:// or https://, and this one begins with {scheme[0]}")
        return Location(written.strip())
    return Location(written if written.startswith(IN_MEMORY) else str(beside_spec(written, spec_folder(info))))


def _located_if_given(given: Any, info: ValidationInfo) -> Location:
    return NO_FILE if given is None else _located(given, info)


def _feed(given: Any, info: ValidationInfo) -> Location:
    """Only `freight collect` asks a feed, so no other command needs the variable that holds its key."""
    if isinstance(given, str) and re.match(r"\s*\$\{\w+\}\s*$", given):
        return Location(given.strip())
    return _located(given, info)


_AS_WRITTEN, _AS_TEXT = PlainSerializer(lambda location: location.written), WithJsonSchema({"type": "string"})
Located = Annotated[Location, PlainValidator(_located), _AS_WRITTEN, _AS_TEXT]
OptionalLocated = Annotated[
    Location,
    PlainValidator(_located_if_given),
    PlainSerializer(lambda location: location.written or None),
    WithJsonSchema({"type": ["string", "null"]}),
]
FeedAddress = Annotated[Location, PlainValidator(_feed), _AS_WRITTEN, _AS_TEXT]
