"""The bytes of a file or a URL, within limits."""

import glob
from dataclasses import replace
from pathlib import Path

from freight.core.contract.addresses import REDACTED, filled_in, redacted
from freight.core.contract.errors import InputError
from freight.core.contract.settings import expanded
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
    content = _download(location) if location.is_url else _read(location)
    if len(content) > MAX_BYTES:
        raise _too_large(location)
    return content


def _read(location: Location) -> bytes:
    path = Path(location.written)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise _too_large(location)
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Paths in a spec are relative to the spec.") from error


def _download(location: Location) -> bytes:
    from freight.core.sources.download import DownloadError, download

    if REDACTED in location.written:
        raise InputError(
            f"{redacted(location.written)} was saved without what may be a key or a password, and the run's spec file "
            "does not give it. Set this source's path, as with --set data.target.path=URL. "
            "Or write that part as ${KEY} in the spec, set the variable KEY, and run the spec again."
        )
    try:
        return download(filled_in(location.written, expanded), MAX_BYTES)
    except DownloadError as error:
        raise InputError(f"{location} could not be downloaded: {error}") from None


def _too_large(location: Location) -> InputError:
    return InputError(f"{location} is larger than the limit of {MAX_BYTES // 10**6} MB. Keep fewer rows.")
