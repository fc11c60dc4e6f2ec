"""Where a file's quotes stand: each in a row of its own, or in a column for each contract."""

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.sources import dates
from freight.core.sources.cells import Row
from freight.core.sources.columns import CLOSE_NAMES, PRICE_NAMES, VALUE_NAMES
from freight.core.sources.curves.names import ContractName, advice_on, is_full_date, read_name, read_names
from freight.core.sources.layout import price_layout
from freight.core.sources.numbers import check_unsplit, is_number, read_numbers
from freight.core.sources.table import HEADER_ROWS, EmptyError, FileTable, folded
from freight.core.spec.sources import CurveSource

MAX_QUOTES = 1_000_000
BARE_YEAR = re.compile(r"\d{4}(?:[.,]0+)?")
DATE_NAMES = ("trade date", "tradedate", "trading date", "quote date", "curve date", "as of", "as of date", "asof")
CONTRACT_NAMES = (
    *("contract", "contract month", "period", "tenor", "delivery", "delivery month", "maturity", "expiry", "month"),
    "合约",
)
GROUP_NAMES = ("month", "months", "quarter", "quarters", "year", "years", "cal", "cals", "calendar years")
QUOTE_NAMES = (*CLOSE_NAMES, "settlement price", *PRICE_NAMES, *VALUE_NAMES, "quote", "mid", "rate", "route average")


def curve_layout(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """As for prices, but a month is no sign of the column of dates, since it may be a contract."""
    cells = (cell for _, cells in rows[:HEADER_ROWS] for cell in cells[:20])
    return price_layout(rows, dates.looks_like_day if any(map(dates.looks_like_day, cells)) else is_full_date)


def find_quotes(table: FileTable, source: CurveSource, keep_zeros: bool = False) -> tuple[int, pd.DataFrame]:
    """The column of trade dates, and for each quote its `row` in the table, its `value` and the fields of its name."""
    headings = {} if source.contract else _contracts_in_header(table)
    if headings:
        table.need_names(headings)
        date = _date_column(table.sample, source, headings)
        _tell_of_other_columns(table, date, headings)
        product = _chosen_product(table, headings.values(), source.value)
        used = {column: name for column, name in headings.items() if name.months and folded(name.product) == product}
        quotes = _numbers(table, list(used), source, keep_zeros)
        names = pd.DataFrame(list(used.values()), index=list(used)).loc[quotes["column"]]
        return date, quotes.join(names.set_index(quotes.index))
    named = table.require(source.contract, (), "contract") if source.contract else None
    date = _date_column(table.sample, source, [] if named is None else [named])
    contract = _contract_column(table.sample, date) if named is None else named
    return date, _quotes_in_rows(table, source, date, contract, keep_zeros)


def _quotes_in_rows(table: FileTable, source: CurveSource, date: int, contract: int, keep_zeros: bool) -> pd.DataFrame:
    written = np.array(table.used_cells(contract), dtype=object)
    names = read_names(written, table.grid.day_zero)
    is_product = source.value and any(name and folded(name.product) == folded(source.value) for name in names.values())
    product = _chosen_product(table, filter(None, names.values()), source.value if is_product else None)
    value = _value_column(table.sample, None if is_product else source.value, (date, contract))
    if not source.decimal:
        check_unsplit(table, value)
    quotes = _numbers(table, [value], source, keep_zeros)
    codes, distinct = pd.factorize(written[quotes["row"]])
    for code, cell in enumerate(distinct):
        if names[cell] is None:
            raise table.error(quotes["row"].iloc[(codes == code).argmax()], advice_on(cell))
    found = pd.DataFrame([names[cell] for cell in distinct])
    _tell_of_unusable(table, list(distinct[found["months"] == 0]))
    used = ((found["months"] > 0) & (found["product"].map(folded) == product)).to_numpy()
    return quotes.join(found.iloc[codes].set_index(quotes.index))[used[codes]]


def _numbers(table: FileTable, columns: list[int], source: CurveSource, keep_zeros: bool) -> pd.DataFrame:
    """The quotes in these columns. All are read together, with one decimal mark."""
    filled = (
        (row, column)
        for row, (_, written) in enumerate(table.rows)
        for column in columns
        if column < len(written) and written[column]
    )
    if len(cells := list(islice(filled, MAX_QUOTES + 1))) > MAX_QUOTES:
        raise InputError(f"{table.path} goes past the limit of {MAX_QUOTES:,} quotes. Keep only those that you need.")
    stacked = replace(table, rows=[(table.rows[row][0], [table.rows[row][1][column]]) for row, column in cells])
    places = np.fromiter(chain.from_iterable(cells), np.int64).reshape(-1, 2)
    quotes = pd.DataFrame(places, columns=["row", "column"]).assign(value=read_numbers(stacked, 0, source.decimal))
    if not keep_zeros and (zeros := quotes["value"] == 0).any():
        notice(f'{table.path.name}: took {zeros.sum():,} zeros to mean "no quote".')
        quotes = quotes[~zeros]
    quotes = quotes.dropna()
    if quotes.empty:
        raise EmptyError(f"{table.path} holds no quote. Fill it in, or name the right column with `value`.")
    return quotes


def _contracts_in_header(table: FileTable) -> dict[int, ContractName]:
    """By column. What else stands above a contract, such as its ship, is a part of its product."""
    headers = list(map(_name_in_one_cell, table.names))
    names = read_names((cell for header in headers for cell in header), table.grid.day_zero)
    found = {}
    for column, header in enumerate(headers):
        for cell in header:
            if name := names[cell]:
                rest = [other for other in header if other != cell and _may_be_a_product(other)]
                found[column] = name._replace(product=" ".join([*rest, name.product]).strip())
        if column not in found and header and is_full_date(header[-1]):
            raise InputError(f"{table.path}: {advice_on(header[-1])} The trade dates must run down a column.")
    return found if any(name.months for name in found.values()) else {}


def _may_be_a_product(cell: str) -> bool:
    """Neither a heading such as Quarters is one, nor the dash in a row of units."""
    return folded(cell) not in GROUP_NAMES and any(map(str.isalnum, cell))


def _name_in_one_cell(header: list[str]) -> list[str]:
    """A contract may take the last two rows of a header, as with 2026 above Jun."""
    joined = " ".join(header[-2:])
    name = read_name(joined)
    return [*header[:-2], joined] if len(header) > 1 and name and name.months and not name.product else header


def _chosen_product(table: FileTable, names: Iterable[ContractName], wanted: str | None) -> str:
    """The one product to read, such as 5TC_C, folded."""
    products = {folded(name.product): name.product for name in names if name.months}
    if wanted is None and len(products) < 2:
        return next(iter(products), "")
    if wanted is not None and folded(wanted) in products:
        return folded(wanted)
    if list(products) == [""]:
        raise InputError(f"{table.path} has a column for each contract, and all are read. Remove `value`.")
    choices = ", ".join(f'"{product:.80}"' for product in list(products.values())[:100])
    problem = "holds the contracts of several products" if wanted is None else f'has no contracts of "{wanted}"'
    raise InputError(f"{table.path} {problem}. Set `value` to one of: {choices}.")


def _tell_of_other_columns(table: FileTable, date: int, headings: dict[int, ContractName]) -> None:
    others = [column for column in table.columns if column != date and column not in headings]
    others += [column for column, name in headings.items() if not name.months]
    numeric = [column for column in others if any(map(is_number, set(table.cells(column))))]
    table.need_names(numeric)
    _tell_of_unusable(table, [table.name(column) for column in numeric if column > date or table.names[column]])


def _tell_of_unusable(table: FileTable, names: list[str]) -> None:
    if names:
        more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
        shown = ", ".join(f'"{name:.40}"' for name in names[:5]) + more
        notice(f"{table.path.name}: left out {shown}, since only single months, quarters and years can be used.")


def _date_column(sample: FileTable, source: CurveSource, taken: Container[int]) -> int:
    if source.date:
        return sample.require(source.date, (), "date")
    free = [column for column in sample.columns if column not in taken]
    dated = _mostly(sample, free, dates.looks_like_day)
    usual = [name for name in (*DATE_NAMES, *dates.USUAL_NAMES) if name not in CONTRACT_NAMES]
    named = sample.matches(*usual, among=free)
    if len(dated) > 1:  # The contracts may be written as dates.
        dated = [column for column in named if column in dated][:1] or [
            column for column in dated if not any(read_names(sample.cells(column), sample.grid.day_zero).values())
        ]
    return sample.one_of(dated or named[:1] or _mostly(sample, free, is_full_date) or free, "date")


def _contract_column(sample: FileTable, date: int) -> int:
    free = [column for column in sample.columns if column != date]
    fitting = _mostly(sample, free, lambda cell: read_name(cell) or dates.looks_like_day(cell))
    named = sample.matches(*CONTRACT_NAMES, among=free)
    if not fitting and not named:
        sample.need_names(free)
        raise InputError(
            f"{sample.path} names no contracts. It needs a column of them, or a column for each, with names like "
            "Jun-26, Q3 26, Cal 27 or M+1. If it has such a column, set `contract`."
        )
    # A column of mere years says only when the contracts of another column are due.
    finer = [column for column in fitting if not _mostly(sample, [column], BARE_YEAR.fullmatch)] or fitting
    return sample.one_of([column for column in named if column in finer][:1] or named[:1] or finer, "contract")


def _value_column(sample: FileTable, name: str | None, taken: tuple[int, int]) -> int:
    if (column := sample.find(name, QUOTE_NAMES, "value")) is not None:
        return column
    free = [column for column in sample.columns if column not in taken]
    numeric = [column for column in free if any(map(is_number, sample.cells(column)))]
    if len(numeric) > 1 and numeric[0] == 0 and not sample.names[0]:  # The row numbers of a DataFrame.
        del numeric[0]
    if not free:
        raise InputError(f"{sample.path} has no column of quotes beside its dates and contracts.")
    return sample.one_of(numeric or free, "value")


def _mostly(sample: FileTable, columns: list[int], fits: Callable[[str], object]) -> list[int]:
    """The columns in which most of the filled cells fit."""
    filled = {column: list(filter(None, sample.cells(column))) for column in columns}
    return [column for column, cells in filled.items() if 2 * sum(bool(fits(cell)) for cell in cells) > len(cells)]
