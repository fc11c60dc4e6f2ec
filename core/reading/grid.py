"""Delimited text, a workbook's sheet or Parquet, as rows of strings."""

import csv
import datetime as dt
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from bs4.dammit import UnicodeDammit

from freight.core.errors import InputError, suggest
from freight.core.spec.sources import FileSource

MAX_ROWS = 2_000_000
MAX_CELLS = 20_000_000
MAX_UNPACKED = 500_000_000  # bytes, for a workbook or Parquet file

FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>""")

# A price file has too few words for a guess, which takes a Chinese header for Korean.
CHINESE_HEADER = re.compile("日期|时间|收盘|价格|指标|标题".encode("gb18030"))

Row = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class Grid:
    rows: list[Row]  # without the empty ones
    point_decimal: bool  # whether a lone point in a number is likely its decimal mark
    sheet: str | None = None
    encoding: str | None = None


def read_grid(content: bytes, source: FileSource) -> Grid:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(content, source)
    if source.sheet:
        raise InputError(f"{source.path} is no workbook, so it has no sheets. Remove `sheet`.")
    if content.startswith(b"PAR1"):
        return Grid(_kept(enumerate(_parquet(content, source), start=1), source), True)
    # It takes a byte-order mark or valid UTF-8 at its word, and only then asks charset-normalizer.
    likely = ["utf-8", *["gb18030"] * bool(CHINESE_HEADER.search(content[:4000]))]
    decoded = UnicodeDammit(content, [source.encoding] if source.encoding else [], user_encodings=likely)
    if decoded.contains_replacement_characters or "\0" in (text := decoded.unicode_markup or ""):
        raise InputError(f"{source.path} is not CSV, Excel or Parquet. If it is text, set `encoding`.")
    if re.match(r"\s*<(!doctype|html)", text, re.IGNORECASE):
        raise InputError(f"{source.path} is a web page, not a table. Save the data as CSV or Excel.")
    separator = max(",;\t|", key=lambda separator: _evenness(text, separator))
    # Where decimals have commas, a comma-separated file quotes its numbers.
    point_decimal = separator == "," and not re.search(r'"\d+\.\d{3}"', text[:100_000])
    return Grid(_kept(_delimited(text, separator, source), source), point_decimal, encoding=decoded.original_encoding)


def _kept(rows: Iterable[tuple[int, Sequence[object]]], source: FileSource) -> list[Row]:
    kept: list[Row] = []
    count = 0
    for line, values in rows:
        count += len(values)
        if len(kept) > MAX_ROWS or count > MAX_CELLS:
            raise _too_many(source)
        if any(cells := [value.strip() if isinstance(value, str) else _text(value) for value in values]):
            kept.append((line, cells))
    return kept


def _too_many(source: FileSource) -> InputError:
    return InputError(
        f"{source.path} goes past the limit of {MAX_ROWS:,} rows, {MAX_CELLS:,} cells or "
        f"{MAX_UNPACKED // 10**6} MB unpacked. Keep only the rows and columns that you need."
    )


def _text(value: object) -> str:
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    return "" if value is None else str(value).removesuffix(".0")


def _evenness(text: str, separator: str) -> tuple[int, bool]:
    """How many of the first rows split into the same number of cells. A comma loses a tie: it may be decimal."""
    rows = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=separator)
    widths = Counter(len(row) for row in islice(rows, 200) if len(row) > 1)
    return max(widths.values(), default=0), (separator != ",") == bool(widths)


def _delimited(text: str, separator: str, source: FileSource) -> Iterator[Row]:
    if text.count("\n") > 2 * MAX_ROWS or text.count(separator) > MAX_CELLS:
        raise _too_many(source)
    reader, line = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error("a quotation mark opens here and takes in the rows below")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source.path}:{line}: {error}. Close the quotation mark, or remove it.") from error


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether all of a cell's further lines start like rows of a table: with a date, or a field and a separator."""
    further = [line for cell in cells for line in cell.splitlines()[1:] if line]
    like_a_row = re.compile(rf"\d[^{separator}]{{5,40}}[{separator}]|.*[{separator}][^\s{separator}]*$")
    return bool(further) and all(map(like_a_row.match, further))


def _workbook(content: bytes, source: FileSource) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if content.startswith(b"PK"):
            _check_unpacked(zipfile.ZipFile(io.BytesIO(content)), source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if source.sheet:
            names = [name for name in book.sheet_names if name.strip().casefold() == source.sheet.strip().casefold()]
            if not names:
                raise InputError(
                    f'{source.path} has no sheet "{source.sheet}". {suggest(source.sheet, book.sheet_names)}'
                )
        else:
            visible = (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible)
            names = [name for name in visible if book.get_sheet_by_name(name, load_merged_cells=False).width > 1]
            if len(names) > 1:
                raise InputError(f"{source.path} has several sheets. Set `sheet` to one of: {', '.join(names)}.")
        rows = (
            book.get_sheet_by_name(names[0], load_merged_cells=False).to_python(skip_empty_area=False) if names else []
        )
    except (CalamineError, zipfile.BadZipFile, OSError, EOFError, zlib.error, RuntimeError, ValueError) as error:
        raise InputError(f"{source.path} is not a workbook that can be read: {error}.") from error
    return Grid(_kept(enumerate(rows, start=1), source), True, names[0] if names else None)


def _check_unpacked(archive: zipfile.ZipFile, source: FileSource) -> None:
    """A small workbook can unpack to gigabytes, or place one cell so far out that its sheet takes them."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise _too_many(source)
    for member in archive.infolist():
        width = height = 0
        with archive.open(member) as file:  # It raises where a member is larger than it claims.
            while chunk := file.read(1 << 24) + file.readline(1 << 10):
                if cells := FILLED_CELL.findall(chunk):
                    letters = max((column for column, _ in cells), key=lambda column: (len(column), column))
                    width = max(width, sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])))
                    height = max(height, *(int(row) for _, row in cells))
        if width * height > MAX_CELLS:
            raise _too_many(source)


def _parquet(content: bytes, source: FileSource) -> Iterator[Sequence[object]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(content))
        facts = file.metadata
        unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        if facts.num_rows > MAX_ROWS or facts.num_rows * facts.num_columns > MAX_CELLS or unpacked > MAX_UNPACKED:
            raise _too_many(source)
        yield file.schema_arrow.names
        for batch in file.iter_batches(1024):
            if (unpacked := unpacked + batch.nbytes) > 2 * MAX_UNPACKED:
                raise _too_many(source)
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{source.path} is not a Parquet file that can be read: {error}.") from error
