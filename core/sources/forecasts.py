"""A table of forecasts that were made elsewhere: of dates, of contracts' averages, or of both."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.views import Days
from freight.core.history.contracts import Contract
from freight.core.sources.curves.names import advice_on, read_names
from freight.core.sources.dates import read_stamps
from freight.core.sources.numbers import check_unsplit, read_numbers
from freight.core.sources.table import Table, folded, read_table, spelled_alike, under_names
from freight.core.spec.sources import ForecastSource

# The last names of each are those of statsforecast's and Prophet's cross-validation.
NAMES = {
    "origin": ("origin", "cutoff"),
    "date": ("date", "target date", "ds"),
    "contract": ("contract", "tenor"),
    "series": ("series", "unique id"),
    "forecast": ("forecast", "prediction", "yhat"),
    "model": ("model",),
}
BOUND = re.compile(r"(lower|upper) ([1-9]\d?)")
MODELS_BOUND = re.compile(r"(.+)-(lo|hi)-([1-9]\d?)(?:\.0)?")


def forecast_table(source: ForecastSource) -> Table:
    usual = [name for names in NAMES.values() for name in names]
    return read_table(source, under_names([*(getattr(source, key) for key in NAMES), *usual]))


def read_forecasts(table: Table, source: ForecastSource) -> pd.DataFrame:
    """The columns line, model, series, origin, date, tenor and forecast, and any bounds.

    A row has either a date or a tenor. A name is empty where the file gives none, and a missing forecast is NaN.
    """
    columns = {key: table.find(getattr(source, key), usual, key) for key, usual in NAMES.items()}
    values = {"": columns["forecast"]} if columns["forecast"] is not None else _columns_by_model(table, columns)
    if columns["origin"] is None or not values:
        raise table.which("origin" if columns["origin"] is None else "forecast", range(len(table.names)))
    if columns["date"] is None and columns["contract"] is None:
        raise InputError(f'{table.path} needs a column "date" or "contract", which says what each forecast is of.')
    cells = {key: [""] * len(table.rows) if own is None else table.used_cells(own) for key, own in columns.items()}
    names = {"model": spelled_alike(cells["model"]), "series": cells["series"]}
    rows = pd.DataFrame({"line": [line for line, _ in table.rows], **names})
    rows["origin"], rows["date"] = _origins_and_dates(table, source, cells)
    rows["tenor"] = _tenors(table, cells["contract"], rows["origin"].to_numpy("datetime64[D]"))
    tables = []
    for model, place in values.items():
        check_unsplit(table, place)
        numbers = {
            name: read_numbers(replace(table, earlier_habits=table.habits), column, source.decimal)
            for name, column in {"forecast": place, **_bounds(table, model or table.label(place))}.items()
        }
        tables.append(rows.assign(**numbers, model=model or rows["model"]))
        _check(table, tables[-1])
    return pd.concat(tables, ignore_index=True)


def _columns_by_model(table: Table, used: dict[str, int | None]) -> dict[str, int]:
    """statsforecast's cross-validation has a column for each model, after "cutoff" and the outcomes in "y"."""
    if not (table.matches("cutoff") and (outcomes := table.matches("y"))):
        return {}
    labels = {table.label(own): own for own in range(outcomes[0] + 1, len(table.names)) if own not in used.values()}
    steps = table.matches("h", "step", "horizon")
    return {label: own for label, own in labels.items() if not (MODELS_BOUND.fullmatch(label) or own in steps)}


def _origins_and_dates(table: Table, source: ForecastSource, cells: dict[str, list[str]]) -> tuple[Days, Days]:
    """They are read as one column, so that either can show whether the day or the month comes first."""
    dated = [row for row, contract in enumerate(cells["contract"]) if not contract]
    stacked = [(line, [cell]) for (line, _), cell in zip(table.rows, cells["origin"], strict=True)]
    stacked += [(table.rows[row][0], [cells["date"][row]]) for row in dated]
    days = read_stamps(replace(table, rows=stacked), 0, source.date_format)[0]
    dates = np.full(len(table.rows), np.datetime64("NaT", "D"))
    dates[dated] = days[len(dates) :]
    return days[: len(dates)], dates


def _tenors(table: Table, cells: list[str], origins: Days) -> list[str]:
    names, tenors = read_names(filter(None, cells), table.grid.day_zero), [""] * len(cells)
    for row, cell in ((row, cell) for row, cell in enumerate(cells) if cell):
        if not (name := names[cell]) or not name.months:
            raise table.error(row, advice_on(cell))
        if name.baltic:
            raise table.error(row, f'"{cell:.40}" rolls before the month ends. Name the contract, such as 2026-06.')
        first = origins[row].astype("datetime64[M]")
        first -= first.astype(np.int64) % name.months
        month = first + name.months * name.place if name.rolling else np.datetime64(name.place, "M")
        if month < first:
            raise table.error(row, f'the contract "{cell:.40}" had ended before the origin, {origins[row]}.')
        tenors[row] = Contract(month, name.months).tenor_at(origins[row])
    return tenors


def _bounds(table: Table, model: str) -> dict[str, int]:
    """The columns such as lower_80 and upper_80, or a model's own such as ETS-lo-80, that come in pairs."""
    columns = {}
    for column in range(len(table.names)):
        if plain := BOUND.fullmatch(folded(table.label(column))):
            columns[f"{plain[1]}_{plain[2]}"] = column
        elif (own := MODELS_BOUND.fullmatch(table.label(column))) and own[1] == model:
            columns[f"{'lower' if own[2] == 'lo' else 'upper'}_{own[3]}"] = column
    return {name: own for name, own in columns.items() if {f"lower{name[5:]}", f"upper{name[5:]}"} <= set(columns)}


def _check(table: Table, rows: pd.DataFrame) -> None:
    faults = {
        "the date is not after the origin. The origin is the last date whose value the forecast knew.": (
            rows["date"] <= rows["origin"]
        )
    }
    for key in ("model", "series"):
        faults[f"this row names no {key}, as others do."] = (rows[key] == "") & bool((rows[key] != "").any())
    for lower in rows.filter(like="lower_"):
        faults[f"{lower} lies above its upper bound."] = rows[lower] > rows[f"upper{str(lower)[5:]}"]
    for message, wrong in faults.items():
        if wrong.any():
            raise table.error(int(wrong.argmax()), message)
