"""The rows of a CSV file, or of one with another separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from freight.core.contract.errors import InputError
from freight.core.sources.cells import MAX_ROWS, Grid, Row, check_size, filled_rows, shape_of
from freight.core.sources.decoding import UNDECODED, undecodable
from freight.core.spec.sources import FileSource


def read_delimited(text: str, encoding: str, source: FileSource) -> Grid:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{source.path}:{line}: this line holds a zero byte, so the file is damaged, or is not CSV, Excel or "
            "Parquet. If it is UTF-16 text, set `encoding`."
        )
    if re.match(r"\s*<(!doctype|html)", text, re.IGNORECASE):
        raise InputError(f"{source.path} is a web page, not a table. Save the data as CSV or Excel.")
    _check_size_first(text, source)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # Only a text that is used has a limit.
    lines = io.StringIO(text, newline="").readlines()
    separator = max(",;\t|", key=lambda separator: _evenness(lines, separator))
    # The second byte of a Chinese or Japanese character can be a bar, which would shift the columns.
    if separator == "|" and (doubt := re.search(UNDECODED.pattern + r"\|", text)):
        raise undecodable(source.path, text.count("\n", 0, doubt.start()) + 1, encoding)
    # Where decimals have commas, a comma-separated file quotes its numbers.
    point_decimal = separator == "," and not re.search(r'"\d+\.\d{3}"', text[:100_000])
    rows = filled_rows(_rows(lines, separator, source), source)
    return Grid(rows, point_decimal, encoding=encoding, separator=separator)


def _check_size_first(text: str, source: FileSource) -> None:
    """Split into cells, a text takes twenty times its memory. So its lines and separators are counted first."""
    breaks = max(map(text.count, "\r\n"))
    check_size(source, rows=breaks / 2, cells=max(map(text.count, ",;\t|")))  # Every other line may be empty.
    if breaks > MAX_ROWS:
        filled = len(re.findall(r"[^\r\n]+()", text))  # With the empty group, no line is copied.
        check_size(source, rows=filled - 1)  # The header is not counted.


def _evenness(lines: list[str], separator: str) -> tuple[int, bool]:
    """How many of the first rows split into the same number of cells. A comma loses a tie: it may be decimal."""
    widths = Counter(len(row) for row in islice(csv.reader(lines, delimiter=separator), 200) if len(row) > 1)
    return max(widths.values(), default=0), (separator != ",") == bool(widths)


def _rows(lines: list[str], separator: str, source: FileSource) -> Iterator[Row]:
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        stop = reader.line_num
        may_be_open = stop > start + 1 or lines[start].count('"') % 2
        if may_be_open and (_unbalanced(lines[start:stop], separator) or _holds_rows(cells, separator)):
            raise InputError(
                f"{source.path}:{start + 1}: a quotation mark opens here and takes in what follows its cell. "
                "Close the quotation mark, or remove it."
            )
        yield start + 1, cells
        start = stop


def _unbalanced(lines: list[str], separator: str) -> bool:
    """Whether a quoted cell of this one row never closes, or closes in the middle of a cell."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False


def _holds_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell of several lines is really several rows, because a stray quotation mark closed an open one."""
    for place, cell in enumerate(cells):
        lines = [line.split(separator) for line in re.split("[\r\n]+", cell)]
        if len(lines) == 1:
            continue
        # Each row that was taken in has fields like this row's: the left ones from its second line on, and the right
        # ones up to its last line but one.
        sides = [(cells[:place], lines[1:]), (cells[:place:-1], [fields[::-1] for fields in lines[:-1]])]
        pairs = [pair for upper_row, rows in sides for row in rows for pair in zip(upper_row, row[:-1], strict=False)]
        dates = {
            other: shape_of(other)
            for other in cells
            if other is not cell and re.search(r"\d\D{1,12}\d\d|\d{5}", other[:30])
        }
        if dates:
            if any(dates[known] == shape_of(field) for known, field in pairs if known in dates):
                return True
        # Without a date to go by, rows show by a one-word field, such as a label, in every line.
        elif any(
            names and all(len(row) > len(names) and re.fullmatch(r"\S+", row[0]) and row[1][:1] != " " for row in rows)
            for names, rows in sides
        ):
            return True
    return False
