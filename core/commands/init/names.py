"""Names for a spec and its targets, from the names of files and columns."""

import re
import zlib
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from unicodedata import category, normalize

from freight.core.contract.views import QUOTE_CHANGE
from freight.core.engine.desk import TAKEN_NAMES
from freight.core.spec.location import Location
from freight.core.spec.template import AGGREGATOR

TAKEN = {*TAKEN_NAMES, QUOTE_CHANGE, AGGREGATOR, "news"}  # by tables, signals and --set
LONGEST_SPEC_NAME, LONGEST_TARGET_NAME = 60, 40


def words_of(text: str) -> list[str]:
    """The runs of letters and digits, with their accents and vowel signs."""
    runs = groupby(normalize("NFC", text), key=lambda character: category(character)[0] in "LMN")
    return ["".join(run) for is_word, run in runs if is_word]


def stem_of(location: Location) -> str:
    return Path(re.sub(r"(?i)\.(gz|zip|bz2|xz)$", "", location.name)).stem


def file_labels(locations: Sequence[Location]) -> list[str]:
    """What tells the files apart: their stems, without the words that all share. Equal stems get their folders."""
    stems = [stem_of(location) for location in locations]
    labels = [
        words_of(f"{Path(str(location)).parent.name} {stem}" if stems.count(stem) > 1 else stem)
        for location, stem in zip(locations, stems, strict=True)
    ]
    for end, rest in ((-1, slice(-1)), (0, slice(1, None))):
        while all(_is_valid("_".join(words[rest])) for words in labels) and len({words[end] for words in labels}) == 1:
            labels = [words[rest] for words in labels]
    return ["_".join(words) for words in labels]


def column_labels(columns: Sequence[str]) -> list[str]:
    """A column that gives its own abbreviation, as Baltic Dry Index (BDI) does, goes by that."""
    found = [re.match(r"([A-Z]).*\((\1[A-Z\d]{1,6})\)", column) for column in columns]
    short = [match[2] if match else column for match, column in zip(found, columns, strict=True)]
    return short if len(set(short)) == len(short) else list(columns)


def target_names(labels: Sequence[str]) -> list[str]:
    """A distinct name for each label, which a spec accepts and `--set` can reach."""
    names: dict[str, str] = {}
    for label in labels:
        base = "_".join(words_of(label))[:LONGEST_TARGET_NAME].strip("_")
        name = base = base if _is_valid(base) else f"{base}_prices".strip("_")
        number = 1
        while name.casefold() in names:
            name = f"{base}_{(number := number + 1)}"
        names[name.casefold()] = name
    return list(names.values())


def _is_valid(name: str) -> bool:
    """In a dotted key, digits alone count the items of a list."""
    return any(map(str.isalpha, name)) and name.casefold() not in TAKEN


def spec_name(parts: Sequence[str]) -> str:
    """It names the run's folder. So where several parts are cut short, a checksum keeps two specs apart."""
    name = re.sub(r"\W+", "-", " ".join(parts)).strip("-") or "prices"
    if len(parts) == 1 or len(name) <= LONGEST_SPEC_NAME:
        return name[:LONGEST_SPEC_NAME]
    return f"{name[:20].strip('-')}-{name[-34:].strip('-')}-{zlib.crc32(name.encode()) % 16**4:04x}"
