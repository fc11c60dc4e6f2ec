"""The rows of JSON: an array of records, or one record after another, as JSON lines has them."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from freight.core.contract.errors import InputError
from freight.core.sources.cells import Grid, check_size, filled_rows
from freight.core.spec.sources import FileSource

JSON_START = re.compile(r'\s*(\[\s*[\[\]{]|\{\s*["}])')
SPACE = re.compile(r"\s*")
HALF_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")  # The range between these marks bytes that did not decode.


def read_records(text: str, encoding: str, source: FileSource) -> Grid:
    """Each key is a column. A record's number stands for its line, since a whole array may be on one."""
    check_size(source, cells=text.count(",") + text.count("\n"))  # Once parsed, it takes many times the memory.
    try:
        records = [dict(_fields(record)) for record in _records(list(_values(text)), source)]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.path}:{error.lineno}: this is not valid JSON ({error.msg}). Correct it, or export it again."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{source.path} is JSON with too long a number or too many levels. Save it as CSV.") from None
    names = list(dict.fromkeys(chain.from_iterable(records)))
    rows: Iterator[list[Any]] = ([record.get(name) for name in names] for record in records)
    return Grid(filled_rows(enumerate(chain([names], rows)), source), encoding=encoding)


def _values(text: str) -> Iterator[Any]:
    decoder, place = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else word, strict=False), 0
    while (space := SPACE.match(text, place)) and space.end() < len(text):
        value, place = decoder.raw_decode(text, space.end())
        yield value


def _records(values: list[Any], source: FileSource) -> list[dict[str, Any]]:
    """An API often sends its one array under a key, beside some facts about it."""
    if len(values) == 1 and isinstance(values[0], dict):
        inner = values[0].values()
        if arrays := [value for value in inner if value and isinstance(value, list) and isinstance(value[0], dict)]:
            values = arrays
        if len(values) > 1 or not (arrays or any(isinstance(value, str) for value in inner)):
            raise _no_table(source)
    records = [record for value in values for record in (value if isinstance(value, list) else [value])]
    if not all(isinstance(record, dict) for record in records):
        raise _no_table(source)
    return records


def _fields(record: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """A key within another is named as in source.name. A list is no cell."""
    for key, value in record.items():
        name = above + HALF_CHARACTER.sub(" ", key)
        if isinstance(value, dict):
            yield from _fields(value, f"{name}.")
        elif not isinstance(value, list):
            yield name, HALF_CHARACTER.sub(" ", value) if isinstance(value, str) else value


def _no_table(source: FileSource) -> InputError:
    return InputError(
        f'{source.path} is JSON, but not one list of records such as [{{"date": "2024-01-31", "value": 1}}]. '
        'Save it so (orient="records" in pandas), or as CSV.'
    )
