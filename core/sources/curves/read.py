"""From a file of forward quotes to a curve: when each quote became known, and which contract it is about."""

from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.history.curve import Curve
from freight.core.history.cutoff import Cutoff
from freight.core.history.series import Series
from freight.core.sources.curves.faults import CONTRACT, one_for_each_day, without_frozen_days
from freight.core.sources.curves.layout import curve_layout, find_quotes
from freight.core.sources.curves.pairing import check_pairing
from freight.core.sources.curves.rolling import with_first_months
from freight.core.sources.prices import on_wanted_days, wanted_rows
from freight.core.sources.table import EmptyError, FileTable, read_table
from freight.core.sources.times import TIME_NAMES, read_instants, read_price_days
from freight.core.spec.sources import CurveSource


def curve_table(source: CurveSource) -> FileTable:
    """The rows that `where` keeps."""
    return wanted_rows(read_table(source, curve_layout), source)


def read_curve(table: FileTable, source: CurveSource, target: Series, cutoff: Cutoff, today: np.datetime64) -> Curve:
    """`today` is the latest date that a quote can have."""
    quotes = dated_quotes(table, source, cutoff)
    if len(coming := quotes[quotes["day"] > today]):
        day = f"{coming['day'].iloc[0]:%Y-%m-%d}"
        raise table.error(
            coming["row"].iloc[0], f"the trade date {day} is still to come. Correct it, or set `drop: [{day}]`."
        )
    quotes = without_frozen_days(table, quotes)
    quotes = _still_open(table, with_first_months(table, quotes, target))
    quotes = one_for_each_day(table, quotes.sort_values(["known_at", *CONTRACT], kind="stable"), target)
    curve = as_curve(source.path.name, quotes)
    check_pairing(curve, target)
    return curve


def dated_quotes(table: FileTable, source: CurveSource, cutoff: Cutoff, keep_zeros: bool = False) -> pd.DataFrame:
    """Those on the days that are wanted, with their names as they are written. Vendors write 0 for no quote."""
    date, quotes = find_quotes(table, source, keep_zeros)
    if (quotes := on_wanted_days(_dated(table, date, quotes, source, cutoff), source)).empty:
        raise EmptyError(f"{table.path} has no quotes that `start`, `end` and `drop` leave in. Widen them.")
    return quotes


def as_curve(name: str, quotes: pd.DataFrame) -> Curve:
    return Curve(
        name,
        quotes["day"].to_numpy("datetime64[D]"),
        quotes["known_at"].to_numpy("datetime64[us]"),
        quotes["first_month"].to_numpy().astype("datetime64[M]"),
        quotes["months"].to_numpy(np.int64),
        quotes["value"].to_numpy(np.float64),
    )


def _dated(table: FileTable, date: int, quotes: pd.DataFrame, source: CurveSource, cutoff: Cutoff) -> pd.DataFrame:
    """The quotes with their `day` and `known_at`. A stamp is read once, however many rows have it."""
    rows = quotes["row"].to_numpy()
    columns = (date, *table.matches(*TIME_NAMES))
    stamps = pd.DataFrame({column: table.used_cells(column) for column in columns}).iloc[rows]
    codes = stamps.groupby(list(stamps), sort=False).ngroup().to_numpy()
    distinct = replace(table, rows=[table.rows[row] for row in rows[np.unique(codes, return_index=True)[1]]])
    days = read_price_days(distinct, date, source.date_format, source.timezone)
    instants = read_instants(distinct, date, source.date_format, source.timezone, cutoff.zone)
    return quotes.assign(day=days[codes], known_at=cutoff.not_before(days, instants)[codes])


def _still_open(table: FileTable, quotes: pd.DataFrame) -> pd.DataFrame:
    traded = quotes["day"].to_numpy().astype("datetime64[M]").astype(np.int64)
    ended = quotes["first_month"] + quotes["months"] <= traded
    if ended.all():
        raise InputError(
            f"{table.path}: every contract ended before its trade date. Check their years, and that `date` and "
            "`contract` name the right columns."
        )
    if ended.any():
        notice(f"{table.path.name}: left out {ended.sum():,} quotes for contracts that ended before their trade date.")
    return quotes[~ended]
