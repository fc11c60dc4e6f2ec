"""The bytes of a file or a URL, within limits."""

import glob
import io
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from freight.core.contract.errors import InputError
from freight.core.spec.location import IN_MEMORY, Location

MAX_BYTES = 250_000_000
PIECE = 1_000_000  # bytes


def matching(location: Location) -> list[Location]:
    """The files that a glob names, in order, or else the location itself."""
    written = location.written
    if location.is_url or not set("*?") & set(written) or Path(written).exists():
        return [location]
    found = sorted(glob.glob(written.replace("[", "[[]"), recursive=True))  # noqa: PTH207
    if not found:
        raise InputError(f"No file matches {written}. Paths in a spec are relative to the spec.")
    return [replace(location, written=path) for path in found]


def fetch(location: Location) -> bytes:
    if location.written.startswith(IN_MEMORY):
        raise InputError("this came from a DataFrame, which was not saved. Pass today's, or set a path.")
    if location.is_url:
        from freight.core.sources.download import download  # Its libraries are slow to import.

        content = download(location, MAX_BYTES)
    else:
        try:
            with Path(location.written).open("rb") as file:
                content = read_up_to(MAX_BYTES, file)
        except OSError as error:
            raise InputError(f"{location}: {error.strerror}. Paths in a spec are relative to the spec.") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{location} is larger than the limit of {MAX_BYTES // 10**6} MB. Keep fewer rows.")
    return content


def read_up_to(limit: int, file: IO[bytes] | io.BufferedIOBase) -> bytes:
    """All of it, or else a little more than the limit. A single read would reserve the limit even for a small file."""
    content = io.BytesIO()
    content.writelines(islice(iter(partial(file.read, PIECE), b""), limit // PIECE + 1))
    return content.getvalue()
