"""forecast.xlsx. Its sheets and columns are the same every morning, so that other sheets can link to its cells."""

import datetime as dt
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core.runs.tables import Tables

CONTRACTS = ("tenor", "contract", "date", "forecast", "bounds", "quote", "gap", "chance_above", "change", "remaining")
STATUS = ("origin", "next_due", "status")
SHEETS = {
    "Contracts": ("averages", (*CONTRACTS, *STATUS, "quoted")),  # A new column goes last, so that no linked cell moves.
    "Dates": ("next", ("step", "date", "forecast", "bounds", *STATUS)),
}
FORMATS = {"chance_above": "0%", "step": "0", "remaining": "0"}


def write_workbook(
    path: Path, title: str, made: str, tables: Mapping[str, Tables], series: Sequence[Mapping[str, Any]]
) -> None:
    """`series` has each target's origin, the day when a newer value is due, and its status. Every row repeats them."""
    import xlsxwriter

    about = pd.DataFrame(series, columns=["series", "origin", "next_due", "status"]).astype(
        dict.fromkeys(("origin", "next_due"), "datetime64[s]")
    )
    facts = {row["series"]: {str(key): cell for key, cell in row.items()} for row in about.to_dict("records")}
    sheets, steps = {}, next((each["next"] for each in tables.values()), ())
    bounds = [name for name in steps if str(name).startswith(("lower_", "upper_"))]
    for sheet, (kind, wanted) in SHEETS.items():
        each = [by_kind[kind].assign(**facts[name]) for name, by_kind in tables.items() if len(by_kind.get(kind, ()))]
        columns = [column for name in wanted for column in (bounds if name == "bounds" else [name])]
        rows = pd.concat(each) if each else pd.DataFrame()
        sheets[sheet] = rows.reindex(columns=["series", *columns])
    sheets["Status"] = about.assign(checked_utc=pd.Timestamp(made.removesuffix("Z")), title=title)
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        for name, table in sheets.items():
            _write_sheet(book, name, table)
    path.write_bytes(content.getvalue())  # The library would hide a full disk behind an error of its own.


def _write_sheet(book: Any, name: str, table: pd.DataFrame) -> None:
    """Each cell is written as its own type, so that no text is ever taken for a formula, a link or a date."""
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    sheet.freeze_panes(1, 1)
    for column, (heading, cells) in enumerate(table.items()):
        moment = "yyyy-mm-dd hh:mm" if heading == "checked_utc" else "yyyy-mm-dd"
        dates, numbers = (
            book.add_format({"num_format": pattern}) for pattern in (moment, FORMATS.get(str(heading), "#,##0.00"))
        )
        sheet.write_string(0, column, heading, bold)
        sheet.set_column(column, column, 17 if heading in ("series", "checked_utc") else 13)
        for row, cell in enumerate(cells, start=1):
            if isinstance(cell, str):
                sheet.write_string(row, column, cell)
            elif pd.notna(cell):
                sheet.write(row, column, cell, dates if isinstance(cell, dt.datetime) else numbers)
