"""Bytes as text. A byte that does not decode is kept as a mark, and is an error only where it is used."""

import codecs
import re

from freight.core.contract.errors import InputError
from freight.core.spec.location import Location
from freight.core.spec.sources import FileSource

UNDECODED = re.compile("[\udc80-\udcff]")  # what Python's "surrogateescape" puts for such a byte
BYTE_ORDER_MARKS = {
    "utf-8": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),  # before UTF-16, whose mark is the start of this one
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


class EncodingError(InputError):
    """Something that is needed cannot be decoded, so the source needs `encoding`, or another one."""


def undecodable(path: Location, line: int, encoding: str | None) -> EncodingError:
    return EncodingError(
        f"{path}:{line}: this line is not valid {encoding}. Set `encoding` to the file's own: usually gb18030 for "
        "Chinese Excel, and cp1252 for Western Excel. If only this line is wrong, type it again."
    )


def decode(content: bytes, source: FileSource) -> tuple[str, str]:
    """The text, and the encoding that it was read in."""
    marked = next((name for name, marks in BYTE_ORDER_MARKS.items() if content.startswith(marks)), None)
    encoding = source.encoding or marked or "utf-8"
    if marked and not encoding.startswith(marked):
        raise EncodingError(f"{source.path}:1: the file marks itself as {marked}, not {encoding}. Remove `encoding`.")
    try:
        return content.decode(encoding, "surrogateescape").removeprefix("\ufeff"), encoding
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise undecodable(source.path, line, encoding) from None
    except (LookupError, UnicodeError):  # Python also lists codecs such as base64.
        raise EncodingError(f"{source.path}: {encoding} is no encoding for text files. Correct `encoding`.") from None
