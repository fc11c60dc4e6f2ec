"""forecast.xlsx. Its sheets and columns are the same every morning, so that other sheets can link to its cells."""

import datetime as dt
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core.report.document import Column, Document, Table
from freight.core.runs.tables import Tables

CONTRACTS = ("tenor", "contract", "date", "forecast", "bounds", "quote", "gap", "chance_above", "change", "remaining")
MARKET = ("quote_change", "so_far", "rest_forecast", "rest_quote", "call")
STATUS = ("origin", "next_due", "status")
SHEETS = {
    # A new column goes last, so that no linked cell moves.
    "Contracts": ("averages", (*CONTRACTS, *STATUS, "quoted", "untested", *MARKET, "view", "viewed")),
    "Dates": ("next", ("step", "date", "forecast", "bounds", *STATUS)),
}
PATTERNS = {"chance_above": "0%", "step": "0", "remaining": "0", "checked_utc": "yyyy-mm-dd hh:mm"}


def write_workbook(
    path: Path, title: str, made: str, tables: Mapping[str, Tables], series: Sequence[Mapping[str, Any]]
) -> None:
    """`series` has each target's origin, the day when a newer value is due, and its status. Every row repeats them."""
    from freight.core.report.excel import as_excel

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
    blocks = [Table([_column(rows[key]) for key in rows.columns], sheet) for sheet, rows in sheets.items()]
    path.write_bytes(as_excel(Document(title, blocks)))


def _column(values: "pd.Series[Any]") -> Column:
    heading, has_dates = str(values.name), any(isinstance(value, dt.datetime) for value in values)
    pattern = PATTERNS.get(heading, "yyyy-mm-dd" if has_dates else "#,##0.00")
    return Column(heading, values, style="wide" if heading in ("series", "checked_utc") else "", pattern=pattern)
