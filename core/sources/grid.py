"""Tells a file's format from its first bytes, and unpacks it if it is compressed."""

import gzip
import io
import zipfile
from pathlib import PurePosixPath

from freight.core.contract.errors import InputError
from freight.core.sources.cells import MAX_UNPACKED, Grid, check_size
from freight.core.sources.decoding import decode
from freight.core.sources.delimited import read_delimited
from freight.core.sources.feeds import is_feed, read_feed
from freight.core.sources.fetch import read_up_to
from freight.core.sources.frames import read_parquet
from freight.core.sources.records import JSON_START, read_records
from freight.core.sources.workbook import ZIP_ERRORS, read_workbook
from freight.core.spec.sources import FileSource

GZIP, ZIP, XLS, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


def read_grid(content: bytes, source: FileSource) -> Grid:
    grid = _by_format(content, source)
    # A refusal may come as a table, which an error then quotes. Prices and codes have no spaces, and stay as they are.
    for _, cells in grid.rows if source.path.is_url else ():
        cells[:] = [source.path.without_keys(cell, in_prose=True) if " " in cell else cell for cell in cells]
    return grid


def _by_format(content: bytes, source: FileSource) -> Grid:
    try:
        content = _unpacked(content, source)
    except ZIP_ERRORS as error:
        raise InputError(f"{source.path} cannot be unpacked: {error}. Save or download it again.") from error
    if content.startswith((ZIP, XLS)):
        return read_workbook(content, source)
    if source.sheet:
        raise InputError(f"{source.path} is no workbook, so it has no sheets. Remove `sheet`.")
    if is_feed(content):
        return read_feed(content, source)
    if content.startswith(PARQUET):
        return read_parquet(content, source)
    text, encoding = decode(content, source)
    return read_records(text, encoding, source) if JSON_START.match(text) else read_delimited(text, encoding, source)


def _unpacked(content: bytes, source: FileSource) -> bytes:
    """The one file in a gzip or zip archive. Anything else, and a workbook too, stays as it is."""
    if content.startswith(GZIP):
        content = read_up_to(MAX_UNPACKED, gzip.GzipFile(fileobj=io.BytesIO(content)))
    elif content.startswith(ZIP):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if any(name.startswith(("xl/", "mimetype")) for name in archive.namelist()):
            return content
        # macOS adds hidden files of its own.
        names = [name for name in archive.namelist() if name[-1:] != "/" and PurePosixPath(name).name[:1] != "."]
        if len(names) != 1:
            raise InputError(
                f"{source.path} is a zip archive of {len(names)} files ({', '.join(names[:10])}). "
                "Unpack it, and name the one to read."
            )
        content = read_up_to(MAX_UNPACKED, archive.open(names[0]))
    check_size(source, unpacked=len(content))
    return content
