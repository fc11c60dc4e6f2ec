"""Which columns of a price file hold the dates and the values."""

from dataclasses import replace

from freight.core.errors import InputError
from freight.core.events import notice
from freight.core.reading import dates
from freight.core.reading.numbers import is_number
from freight.core.reading.table import Table
from freight.core.spec.sources import SeriesSource

CLOSE_NAMES = (
    *("close", "close/last", "closing price", "settle", "settlement", "last", "last price"),
    *("px last", "zuletzt", "schluss", "schlusskurs", "dernier", "clôture", "último", "ultimo", "cierre", "fechamento"),
    *("laatste", "senaste", "ostatnio", "zamknięcie", "şimdi", "terakhir", "收盘", "收盘价", "收市", "終値", "종가"),
)
VALUE_NAMES = ("value", "obs value")  # Beside a close, "value" is the turnover.
# These count only where nothing else stands above the column: "Diesel Price" is one series of several.
PRICE_NAMES = ("price", "preis", "kurs", "prix", "precio", "preço", "цена", "价格")


def price_columns(table: Table, source: SeriesSource) -> tuple[int, int]:
    """Of the dates and of the values. A sheet may hold tables side by side, each with its own dates."""
    sample = replace(table, rows=table.rows[:: len(table.rows) // 50 + 1])
    counts = (sum(map(dates.looks_like_date, sample.cells(column))) for column in range(len(table.names)))
    dated = [column for column, count in enumerate(counts) if 2 * count > len(sample.rows)]
    date = _date_column(table, source, dated)
    if not source.value:
        return date, _value_column(table, date)
    # A number such as 202401 looks like a date too, so a further table's dates must be more than digits.
    further = [column for column in dated if column > date + 1 and not all(map(is_number, sample.cells(column)))]
    first = [column for column in table.matches(source.value) if column < min(further, default=len(table.names))]
    if len(first) == 1 and len(table.matches(source.value)) > 1:
        notice(f'{source.path.name}: several tables have a column "{source.value}". The first one was read.')
        return date, first[0]
    value = table.require(source.value, (), "value")
    return date if source.date else max((column for column in further if column < value), default=date), value


def _date_column(table: Table, source: SeriesSource, dated: list[int]) -> int:
    if source.date:
        return table.require(source.date, (), "date")
    usual = [column for name in dates.USUAL_NAMES for column in table.matches(name)]
    if len(dated) > 1 and dated[1] == dated[0] + 1 and not all(map(is_number, table.cells(dated[1]))):
        named = [column for column in dated[:2] if column in usual]
        if len(named) != 1 and table.cells(dated[0]) != table.cells(dated[1]):
            raise table.which("date", dated)
    candidates = [column for column in dated if column in usual] or dated or usual or [0]
    # Beside a contract's month, the trading date is the one that differs from row to row.
    return next((column for column in candidates if 2 * len(set(table.cells(column))) > len(table.rows)), candidates[0])


def _value_column(table: Table, date: int) -> int:
    """A usual name wins even if its cells cannot be read: then that is the error, and no other column stands in."""
    others = [column for column in range(len(table.names)) if column != date]
    for names in (CLOSE_NAMES, VALUE_NAMES, PRICE_NAMES):
        named = sorted({column for name in names for column in table.matches(name) if column in others})
        named = [column for column in named if names is not PRICE_NAMES or len(table.names[column]) == 1]
        if len(named) == 1:
            return named[0]
        if named:
            raise table.which("value", named)
    numeric = [column for column in others if _holds_numbers(table.cells(column))]
    if len(numeric) > 1 and numeric[0] < date and not table.names[numeric[0]]:  # The row numbers of a DataFrame.
        del numeric[0]
    if not numeric:
        raise InputError(f"{table.path} has no column of numbers beside its dates.")
    if len(numeric) > 1:
        raise table.which("value", numeric)
    return numeric[0]


def _holds_numbers(cells: list[str]) -> bool:
    """Or what may be meant for them, such as WS140. A ticker has digits too, but the same in every row."""
    meant = {cell for cell in cells if cell[-1:].isdigit() and not dates.looks_like_date(cell)}
    return len(meant) > 1 or any(map(is_number, cells))
