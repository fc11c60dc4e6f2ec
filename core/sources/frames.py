"""The rows of a DataFrame or a Parquet file, whose numbers and dates keep their types."""

import io
from collections.abc import Iterable
from itertools import chain

import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.sources.cells import Grid, check_size, filled_rows
from freight.core.spec.sources import FileSource

FIRST_COMPACT_DATE = 190001  # Smaller whole numbers in an index count the rows.


def read_frame(frame: pd.DataFrame, source: FileSource) -> Grid:
    """Each level of the index becomes a column, and each level of the columns a row of the header."""
    check_size(source, rows=len(frame), cells=frame.size)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    index = [level for level in levels if level.dtype.kind not in "iu" or (level >= FIRST_COMPACT_DATE).all()]
    header: list[list[object]] = [
        [None] * len(index) + list(frame.columns.get_level_values(level)) for level in range(frame.columns.nlevels)
    ]
    header[-1][: len(index)] = [level.name for level in index]
    columns = [*map(pd.Series, index), *(column for _, column in frame.items())]
    rows = chain(header, zip(*map(_values, columns), strict=True))
    return Grid(filled_rows(enumerate(rows, start=1), source))


def _values(column: pd.Series) -> Iterable[object]:
    """The column's values, with None for what is missing."""
    values: Iterable[object] = column.array
    if column.dtype.kind == "f" and getattr(column.dtype, "itemsize", 8) == 4:
        values = column.to_numpy("float32", na_value=0)  # As a Python float, its 1.1 would be 1.100000023841858.
    for value, missing in zip(values, column.isna().to_numpy(), strict=True):
        if isinstance(value, pd.Period):  # A month is known by its first day, and a week by its last.
            yield value.end_time.date() if value.freqstr.startswith("W") else value.start_time
        else:
            yield None if missing else value


def read_parquet(content: bytes, source: FileSource) -> Grid:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(content))
        facts = file.metadata
        unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        check_size(source, rows=facts.num_rows, cells=facts.num_rows * facts.num_columns, unpacked=unpacked)
        for batch in file.iter_batches(1024):  # The stated size counts a text once, however often it repeats.
            unpacked += batch.nbytes
            check_size(source, unpacked=unpacked / 2)  # The sum holds each byte twice: as stated, and as read.
        return read_frame(pd.read_parquet(io.BytesIO(content)), source)
    except InputError:
        raise
    except Exception as error:  # A damaged description of the columns can raise nearly anything in pandas.
        raise InputError(f"{source.path} is not a Parquet file that can be read: {error}.") from error
