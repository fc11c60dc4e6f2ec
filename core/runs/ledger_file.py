"""The ledger's file: as freight writes it, or as a spreadsheet has saved it again."""

import io
import re
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.history.contracts import TENOR
from freight.core.spec.keys import LONGEST_HORIZON
from freight.core.store.csv_files import GUARDED, csv_text
from freight.core.store.folder import replace_content

NAME = "ledger.csv"
LEVELS = (80, 95)  # whatever the spec's are, so that every entry can be scored alike
NUMBERS = ["step", "forecast", "lower_80", "upper_80", "lower_95", "upper_95", "latest"]
COLUMNS = ["model", "origin", "step", "date", *NUMBERS[1:], "fitted", "made"]
CONTRACT_COLUMNS = ["tenor", "contract"]  # They are added with the first contract, and are empty in the steps' rows.
# `series` leads a ledger that begins with several targets, and is added at the end of one that began with one.
LATER_COLUMNS = ["series", *CONTRACT_COLUMNS]
DATES = ["origin", "date", "fitted"]
DATE_FORMATS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%d-%b-%y", "%d-%b-%Y")


def read_ledger(folder: Path) -> pd.DataFrame:
    return read_ledger_file(folder / NAME)


def read_ledger_file(path: Path) -> pd.DataFrame:
    try:
        return _entries(path.read_bytes() if path.exists() else ",".join(COLUMNS).encode()).copy()
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read: {str(error).splitlines()[0]}. If a spreadsheet has saved it again, open it there, "
            f"leave only the columns {', '.join(COLUMNS + LATER_COLUMNS)}, show dates as 2024-01-31 and numbers "
            "without thousands marks, and save it as CSV UTF-8. Or restore it from a backup."
        ) from error


@lru_cache(maxsize=2)  # A command reads the same ledger more than once.
def _entries(content: bytes) -> pd.DataFrame:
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
    cells = cells.reindex(columns=COLUMNS + LATER_COLUMNS)
    cells["series"] = cells["series"].astype("str").str.replace(GUARDED, "", regex=True)
    if not all(TENOR.fullmatch(tenor) for tenor in cells["tenor"].dropna()):
        raise ValueError("a tenor is not written as M+1 is")
    numbers = cells[NUMBERS].replace(",", ".", regex=True) if _separator(content) == ";" else cells[NUMBERS]
    numbers = numbers.astype(float)
    if not np.isfinite(numbers.to_numpy()).all():
        raise ValueError("a number is infinite, or is no number")
    if not numbers["step"].isin(range(1, LONGEST_HORIZON + 1)).all():
        raise ValueError(f"a step is no whole number from 1 to {LONGEST_HORIZON:,}")
    return cells.assign(**_dates(cells[DATES]), **numbers).astype({"step": int})


def append(folder: Path, rows: pd.DataFrame) -> None:
    """The earlier bytes go into a new file as they are, which then takes the old one's place."""
    path = folder / NAME
    columns = ["series", *COLUMNS] if "series" in rows else COLUMNS
    earlier = path.read_bytes().rstrip(b"\r\n") if path.exists() else ",".join(columns).encode()
    separator, header = _separator(earlier), earlier.splitlines()[0]
    columns = re.findall(r"[a-z]\w+", header.decode("ascii", "ignore"))
    if added := [name for name in LATER_COLUMNS if name in rows and name not in columns]:
        last = rb'\b%s\b"?' % columns[-1].encode()
        earlier = re.sub(last, lambda found: found[0] + separator.join(["", *added]).encode(), earlier, count=1)
    rows = rows.reindex(columns=columns + added)
    body = csv_text(rows, separator, decimal="," if separator == ";" else ".").partition("\n")[2]
    replace_content(path, earlier + b"\n" + body.encode())


def _separator(content: bytes) -> str:
    found = re.search(rb'model"?([;\t])', content[:30])
    return found[1].decode() if found else ","


def _dates(cells: pd.DataFrame) -> dict[str, "pd.Series[pd.Timestamp]"]:
    """A spreadsheet writes dates in its own order. In the true one, each forecast's date lies closest to its origin."""
    written = {name: cells[name].str.replace(r"[./]", "-", regex=True).str.split().str[0] for name in DATES}
    iso = pd.DataFrame({name: pd.to_datetime(own, format="%Y-%m-%d", errors="coerce") for name, own in written.items()})
    readings = []
    for form in DATE_FORMATS if iso.isna().any(axis=None) else DATE_FORMATS[:1]:
        days = iso.fillna({name: pd.to_datetime(own, format=form, errors="coerce") for name, own in written.items()})
        if ((days["fitted"] <= days["origin"]) & (days["origin"] < days["date"])).all():
            readings.append(days)
    if not readings:
        raise ValueError("some of its dates are not dates, or not in order")
    return dict(min(readings, key=lambda days: (days["date"] - days["fitted"]).sum()))
