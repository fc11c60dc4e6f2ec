"""The bytes of a file or a URL, within limits."""

import glob
from dataclasses import replace
from pathlib import Path

from freight.core.contract.errors import InputError
from freight.core.spec.location import IN_MEMORY, Location

MAX_BYTES = 250_000_000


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
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"{location}: {error.strerror}. Paths in a spec are relative to the spec.") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{location} is larger than the limit of {MAX_BYTES // 10**6} MB. Keep fewer rows.")
    return content
