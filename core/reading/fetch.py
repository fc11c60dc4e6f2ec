"""The bytes of a file or a URL, within limits."""

import glob
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from time import monotonic

from freight.core.errors import InputError
from freight.core.settings import expanded
from freight.core.spec.location import IN_MEMORY, Location

MAX_BYTES = 250_000_000
TIMEOUT = 30  # seconds of silence from a server; a whole download may take four times as long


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
    from urllib.request import Request, urlopen

    content, deadline = bytearray(), monotonic() + 4 * TIMEOUT
    try:
        with urlopen(Request(expanded(location.written), headers={"User-Agent": "freight"}), timeout=TIMEOUT) as reply:
            if (reply.length or 0) > MAX_BYTES:
                raise _too_large(location)
            while len(content) <= MAX_BYTES and (chunk := reply.read1(1 << 20)):
                content += chunk
                if monotonic() > deadline:
                    raise TimeoutError("timed out")
            if reply.length and len(content) <= MAX_BYTES:
                raise ConnectionError("the download broke off")
    except (OSError, HTTPException, ValueError) as error:
        # The other errors would quote the whole URL, key and all.
        reason = getattr(error, "reason", error) if isinstance(error, OSError) else "it is not a valid address"
        raise InputError(f"{location} could not be downloaded: {reason}.") from None
    return bytes(content)


def _too_large(location: Location) -> InputError:
    return InputError(f"{location} is larger than the limit of {MAX_BYTES // 10**6} MB. Keep fewer rows.")
