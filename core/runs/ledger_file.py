"""The ledger's file: as freight writes it, or as a spreadsheet has saved it again."""

import codecs
import io
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency
from freight.core.history.contracts import TENOR
from freight.core.runs.live import LATEST
from freight.core.sources.cells import Grid
from freight.core.sources.dates import possible_days
from freight.core.sources.numbers import read_numbers
from freight.core.sources.table import FileTable
from freight.core.spec.keys import LONGEST_HORIZON
from freight.core.spec.location import Location
from freight.core.store.csv_files import GUARDED, csv_text, read_csv
from freight.core.store.folder import current, recover, replace_content

NAME = "ledger.csv"
ANNOUNCED = ".entries.csv"  # in live/latest, until the ledger has them
LEVELS = (80, 95)  # whatever the spec's are, so that every entry can be scored alike
NUMBERS = ["step", "forecast", "lower_80", "upper_80", "lower_95", "upper_95", "latest"]
COLUMNS = ["model", "origin", "step", "date", *NUMBERS[1:], "fitted", "made"]
CONTRACT_COLUMNS = ["tenor", "contract"]  # They are added with the first contract, and are empty in the steps' rows.
# What stood beside a contract's forecast that morning, since both files may be rewritten.
RIVALS = ["quote", "view"]
# `series` leads a ledger that begins with several targets, and is added at the end of one that began with one.
LATER_COLUMNS = ["series", *CONTRACT_COLUMNS, *RIVALS]
DATES = ["origin", "date", "fitted"]
UNICODE_TEXT = codecs.BOM_UTF16_LE  # It begins what Excel saves under that name.
MOST_DRIFT = 30  # times, between a target's size in the ledger and in the run. A misread mark makes it 1,000.


def read_ledger(folder: Path, new: bytes = b"") -> pd.DataFrame:
    return read_ledger_file(folder / NAME, new)


def read_ledger_file(path: Path, new: bytes = b"") -> pd.DataFrame:
    """With the entries that wait to get into it, and any `new` ones that are about to be announced."""
    try:
        contents = [file.read_bytes() for file in (path, _waiting(path)) if file.exists()]
        contents += filter(None, [announced(path.parent), new])
        tables = [_entries(content, current(path.with_name("next.csv"))) for content in contents or [_header(COLUMNS)]]
        return pd.concat(tables, ignore_index=True)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read: {str(error).splitlines()[0]}. If a spreadsheet has saved it again, open it there, "
            f"leave only the columns {', '.join(COLUMNS + LATER_COLUMNS)}, show dates as 2024-01-31 and numbers "
            "without thousands marks, and save it as CSV UTF-8. Or restore it from a backup."
        ) from error


def append(folder: Path, rows: pd.DataFrame, announce: Callable[[bytes], None]) -> None:
    """`announce` writes live/latest with the entries in it, so that one rename decides for both, whenever a kill comes.

    While the file cannot be replaced, the rows wait in another. Any later call brings in all that wait, with its own.
    """
    path = folder / NAME
    waiting = _waiting(path)
    if (waiting.exists() or announced(folder)) and len(earlier := _left_over(path)):
        rows = pd.concat([earlier, rows], ignore_index=True) if len(rows) else earlier
    announce(_with_rows(b"", rows) if len(rows) else b"")
    try:
        if len(rows):
            replace_content(path, _with_rows(path.read_bytes() if path.exists() else b"", rows))
    except OSError:
        replace_content(waiting, _with_rows(b"", rows))
        notice(
            f"{NAME} is out of date: another program holds it open, or it may not be written.",
            f"Its new entries count all the same. Close {path}, and the next morning adds them to it.",
        )
    else:
        waiting.unlink(missing_ok=True)
    (folder / LATEST / ANNOUNCED).unlink(missing_ok=True)


def announced(folder: Path) -> bytes:
    """The entries of a morning that was stopped after it had written live/latest."""
    recover(folder / LATEST)
    try:
        return current(folder / LATEST / ANNOUNCED).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def _left_over(path: Path) -> pd.DataFrame:
    """The waiting rows that the file lacks, each once. A kill may have come just after it took them."""
    entered = len(_entries(path.read_bytes(), current(path.with_name("next.csv")))) if path.exists() else 0
    rows = read_ledger_file(path).drop_duplicates(["series", "origin", "step", "tenor", "made"])
    return rows[rows.index >= entered].dropna(axis=1, how="all")


def _waiting(path: Path) -> Path:
    return path.with_name(f".{path.name}.waiting")


def _header(columns: list[str]) -> bytes:
    return ",".join(columns).encode()


def _with_rows(earlier: bytes, rows: pd.DataFrame) -> bytes:
    """The earlier rows keep their bytes."""
    if earlier.startswith(UNICODE_TEXT):
        return UNICODE_TEXT + _with_rows(_in_utf_8(earlier), rows).decode().encode("utf-16-le")
    earlier = earlier.rstrip(b"\r\n") or _header(["series", *COLUMNS] if "series" in rows else COLUMNS)
    separator, header = _separator(earlier), earlier.splitlines()[0]
    columns = re.findall(r"[a-z]\w+", header.decode("ascii", "ignore"))
    added = [name for name in LATER_COLUMNS if name in rows and name not in columns]
    if added == ["quote"]:  # A ledger that began without quotes keeps its header until the user adds something.
        added = []
    if added:
        last = rb'\b%s\b"?' % columns[-1].encode()
        earlier = re.sub(last, lambda found: found[0] + separator.join(["", *added]).encode(), earlier, count=1)
    rows = rows.reindex(columns=columns + added)
    body = csv_text(rows, separator, decimal="," if separator == ";" else ".").partition("\n")[2]
    return earlier + b"\n" + body.encode()


def _in_utf_8(content: bytes) -> bytes:
    return content.decode("utf-16").encode() if content.startswith(UNICODE_TEXT) else content


def _separator(content: bytes) -> str:
    found = re.search(rb'model"?([;\t])', content[:30])
    return found[1].decode() if found else ","


@lru_cache(maxsize=2)  # A command reads the same ledger more than once.
def _entries(content: bytes, example: Path) -> pd.DataFrame:
    """`example` is the run's own forecast. Its size and its pace settle what a spreadsheet has left ambiguous."""
    content = _in_utf_8(content)
    # Only names can hold other than ASCII, and a row whose name is garbled is still known by its values.
    cells = pd.read_csv(
        io.BytesIO(content),
        sep=_separator(content),
        dtype=str,
        keep_default_na=False,
        na_values="",
        encoding_errors="replace",
    )
    cells = cells.dropna(how="all").loc[:, ~cells.columns.str.startswith("Unnamed")]
    usual = [name for name in cells if name not in LATER_COLUMNS]
    if usual != COLUMNS or cells[[*DATES, *NUMBERS]].isna().any(axis=None):
        raise ValueError("columns or cells are missing")
    blank = pd.Series(index=cells.index, dtype=str)
    cells = cells[COLUMNS].assign(**{name: cells.get(name, blank) for name in LATER_COLUMNS})
    cells["series"] = cells["series"].str.replace(GUARDED, "", regex=True)
    if not all(TENOR.fullmatch(tenor) for tenor in cells["tenor"].dropna()):
        raise ValueError("a tenor is not written as M+1 is")
    # The price fills an empty cell for now, so that all of a row's numbers are read with one decimal mark.
    filled = {name: cells[name].fillna(cells["latest"]) for name in RIVALS}
    numbers = _numbers(cells.assign(**filled), example)
    if not np.isfinite(numbers.to_numpy()).all():
        raise ValueError("a number is infinite, or is no number")
    if not numbers["step"].isin(range(1, LONGEST_HORIZON + 1)).all():
        raise ValueError(f"a step is no whole number from 1 to {LONGEST_HORIZON:,}")
    numbers = numbers.where(cells[list(numbers)].notna())
    return cells.assign(**_dates(cells.assign(step=numbers["step"]), example), **numbers).astype({"step": int})


def _numbers(cells: pd.DataFrame, example: Path) -> pd.DataFrame:
    """A row with all its digits shows its own decimal mark. The rest are from one spreadsheet, and share one."""
    columns = NUMBERS + RIVALS
    written = cells["step"].str.cat(cells[columns[1:]], " ")
    both_marks = written.str.contains(".", regex=False) & written.str.contains(",", regex=False)
    points = {name: cells[name].str.replace(",", ".") for name in columns}
    # pandas 2's own reading would change the last digit of some numbers.
    exact = {name: texts[pd.to_numeric(texts, errors="coerce").notna()].map(float) for name, texts in points.items()}
    numbers = pd.DataFrame(exact, cells.index, dtype=float)
    if (plain := written.str.contains(r"[.,]\d{4}") & ~both_marks & numbers.notna().all(axis=1)).all():
        return numbers
    # What could not be decoded is a currency's sign, or a space between thousands.
    rest = cells.loc[~plain, columns].replace("\ufffd", " ", regex=True)
    column = FileTable(Location(NAME), "", Grid([]), [], [], [(0, [cell]) for cell in rest.to_numpy().ravel()], {})
    readings = []
    for mark in ".,":
        with suppress(InputError):
            readings.append(pd.DataFrame(read_numbers(column, 0, mark).reshape(rest.shape), rest.index, columns))
    if not readings:
        raise ValueError("a number is no number, or is not written like the others")
    if not readings[0].equals(readings[-1]):
        readings = [reading for reading in readings if _has_the_size(reading, cells["series"], example)]
        if len(readings) != 1:
            raise ValueError(f'the marks in "{written[~plain].iloc[0]}" could be for decimals or for thousands')
    return pd.concat([numbers[plain], readings[0]]).sort_index()


def _has_the_size(numbers: pd.DataFrame, names: "pd.Series[str]", example: Path) -> bool:
    if not example.exists():
        return False
    run = read_csv(example)
    sizes = run.filter(regex="^(forecast|lower|upper)").abs().max(axis=1)
    usual = names.map(sizes.groupby(run["series"]).max()) if "series" in run else sizes.max()
    return bool(1 / MOST_DRIFT < (numbers[NUMBERS[1:]].abs().max(axis=1) / usual).median() < MOST_DRIFT)


def _dates(rows: pd.DataFrame, example: Path) -> pd.DataFrame:
    """Those that freight has added are in ISO form. The rest are from one spreadsheet, and share one order."""
    cells = rows[DATES]
    iso = cells.apply(pd.to_datetime, format="%Y-%m-%d", errors="coerce").astype("datetime64[us]")
    readings: list[pd.DataFrame] = [iso]
    if rest := list(dict.fromkeys(cells.to_numpy()[iso.isna().to_numpy()])):
        orders = {days.tobytes(): days.astype("datetime64[us]") for days in possible_days(rest, Grid.day_zero)}
        meanings = (pd.Series(days, rest) for days in orders.values())
        readings = [iso.fillna({name: cells[name].map(meaning) for name in DATES}) for meaning in meanings]
    readings = [
        days for days in readings if ((days["fitted"] <= days["origin"]) & (days["origin"] < days["date"])).all()
    ]
    if not readings:
        raise ValueError("some of its dates are not dates, or not in order")
    if len(readings) > 1:
        paces = _paces(read_csv(example)) if example.exists() else set()
        readings = [days for days in readings if _paces(rows.assign(**days)) <= paces]
        if len(readings) != 1:
            raise ValueError(f'its dates, such as "{rest[0]}", could be read in two orders')
    return readings[0]


def _paces(rows: pd.DataFrame) -> set[Frequency | None]:
    """How far apart these forecasts' periods lie."""
    days_a_step = (rows["date"] - rows["origin"]).dt.days / rows["step"]
    entries = [rows[name] for name in ("series", "origin") if name in rows]
    return set(map(Frequency.at_gap, days_a_step.groupby(entries, dropna=False).min()))
