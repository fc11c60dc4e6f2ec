"""Which columns of a price file hold the dates and the values."""

import re
from itertools import islice

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.sources import dates
from freight.core.sources.layout import is_date
from freight.core.sources.numbers import is_number
from freight.core.sources.table import FileTable
from freight.core.spec.sources import SeriesSource

CLOSE_NAMES = (
    *("close", "close/last", "closing price", "closing prices", "settle", "settlement", "last", "last price"),
    *("px last", "zuletzt", "schluss", "schlusskurs", "dernier", "clôture", "último", "ultimo", "cierre", "fechamento"),
    *("laatste", "senaste", "ostatnio", "zamknięcie", "şimdi", "terakhir", "收盘", "收盘价", "收市", "終値", "종가"),
)
VALUE_NAMES = ("value", "values", "obs value")  # Beside a close, "value" is the turnover.
# These count only where nothing else stands above the column: "Diesel Price" is one series of several.
PRICE_NAMES = ("price", "prices", "preis", "kurs", "prix", "precio", "preço", "цена", "价格")


def price_columns(table: FileTable, source: SeriesSource) -> tuple[int, int]:
    """The columns of the dates and the values. A sheet may hold tables side by side, each with its own dates."""
    usual = table.matches(*dates.USUAL_NAMES)
    date = table.require(source.date, (), "date") if source.date else _date_column(table, usual)
    apart = (column for column in (table.columns if source.value else sorted(usual)) if abs(column - date) > 1)
    further = [column for column in apart if _dates_a_table(table, column, column in usual)]
    value = _named_value(table, source.value, date, further) if source.value else _value_column(table, date, further)
    if source.date:
        return date, value
    # A few dates among the values' rows are remarks, not their dates.
    beside = (column for column in further if column < value and 2 * _filled(table, column) > _filled(table, value))
    return max((column for column in (date, *beside) if column < value), default=date), value


def _date_column(table: FileTable, usual: list[int]) -> int:
    sample = table.sample
    counts = {column: sum(map(dates.looks_like_date, sample.cells(column))) for column in table.columns}
    dated = [column for column, count in counts.items() if 2 * count > len(sample.rows)]
    if len(dated) > 1 and dated[1] == dated[0] + 1 and not all(map(is_number, table.cells(dated[1]))):
        named = [column for column in dated[:2] if column in usual]
        if len(named) != 1 and table.cells(dated[0]) != table.cells(dated[1]):
            raise table.which("date", dated)
    if len(dated) != 1 and not set(usual) & set(dated or usual):
        table.need_names(dated or table.columns)
    candidates = [column for column in dated if column in usual] or dated or usual or [0]
    # Beside a contract's month, the trading date is the one that differs from row to row.
    return next((column for column in candidates if 2 * len(set(table.cells(column))) > len(table.rows)), candidates[0])


def _filled(table: FileTable, column: int) -> int:
    return sum(bool(re.search(r"\d", cell)) for cell in table.cells(column))


def _dates_a_table(table: FileTable, column: int, has_usual_name: bool) -> bool:
    """Whether the column's first cells are dates that differ from row to row, unlike a contract's month."""
    cells = list(islice((cell for _, row in table.rows for cell in row[column : column + 1] if cell), 50))
    found = {cell for cell in cells if is_date(cell) or (has_usual_name and dates.DAY_NUMBER.fullmatch(cell))}
    # A volume can look like 202401 too, but not in every one of many rows.
    numbers = [cell for cell in cells if is_number(cell)]
    if numbers and not (found.issuperset(numbers) and (has_usual_name or len(numbers) >= 10)):
        return False
    return 2 * len(found) > len(cells)


def _named_value(table: FileTable, name: str, date: int, further: list[int]) -> int:
    """A name may stand over several columns, as Panamax does over Open, High, Low and Close."""
    found = table.named(name, "value")
    found = [column for column in found if column not in (date, *further)] or found
    second_table = sorted([date, *further, len(table.names)])[1]
    if found[0] < second_table <= found[-1]:
        notice(f'{table.path.name}: several tables have a column "{name}". The first one was read.')
        found = [column for column in found if column < second_table]
    return table.one_of(found if len(found) == 1 else _with_usual_names(table, found, found) or found, "value")


def _value_column(table: FileTable, date: int, further: list[int]) -> int:
    """A usual name wins even if its cells cannot be read: then that is the error, and no other column stands in."""
    others = [column for column in table.columns if column not in (date, *further)]
    if named := _with_usual_names(table, others, [column for column in others if len(table.names[column]) == 1]):
        return table.one_of(named, "value")
    numeric = [column for column in others if _holds_numbers(table.cells(column))]
    if len(numeric) > 1 and numeric[0] < date and not table.names[numeric[0]]:  # The row numbers of a DataFrame.
        del numeric[0]
    if not numeric:
        table.need_names(others)
        raise InputError(f"{table.path} has no column of numbers beside its dates.")
    value = table.one_of(numeric, "value")
    # A close that cannot be read, such as 12元, must not give way to the volume.
    table.need_names(
        column for column in others if column != value and any(cell[:1].isdigit() for cell in table.cells(column))
    )
    return value


def _with_usual_names(table: FileTable, columns: list[int], may_be_price: list[int]) -> list[int]:
    """Those called close, or else value, or else price."""
    if closes := table.matches(*CLOSE_NAMES, among=columns):
        return closes
    named = table.matches(*VALUE_NAMES, among=columns) or table.matches(*PRICE_NAMES, among=may_be_price)
    if named:  # A name that cannot be decoded may be the close.
        table.need_names(column for column in columns if _holds_numbers(table.cells(column)))
    return named


def _holds_numbers(cells: list[str]) -> bool:
    """Whether the cells are meant as numbers, as WS140 is. A ticker has digits too, but the same in every row."""
    meant = (cell for cell in set(cells) if cell[-1:].isdigit() and not dates.looks_like_date(cell))
    return len(list(islice(meant, 2))) > 1 or any(map(is_number, set(cells)))
