"""A document's tables as a workbook, with a sheet for each."""

import io
from typing import Any

import pandas as pd
import xlsxwriter

from freight.core.report.document import Document, Table


def as_excel(document: Document) -> bytes:
    """In memory, since the library would hide a full disk behind an error of its own."""
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        for block in document.blocks:
            if isinstance(block, Table):  # even an empty one, since other sheets may link to it
                _write_sheet(book, block)
    return content.getvalue()


def _write_sheet(book: Any, table: Table) -> None:
    """Each cell is written as its own type, so that no text is ever taken for a formula, a link or a date."""
    sheet, bold = book.add_worksheet(table.title), book.add_format({"bold": True})
    sheet.freeze_panes(1, 1)
    for place, column in enumerate(table.columns):
        shown = book.add_format({"num_format": column.pattern})
        sheet.write_string(0, place, column.heading, bold)
        sheet.set_column(place, place, 17 if column.style == "wide" else 13)
        for row, value in enumerate(column.values, start=1):
            if isinstance(value, str):
                sheet.write_string(row, place, value)
            elif pd.notna(value):
                sheet.write(row, place, value, shown)
