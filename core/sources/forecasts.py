"""A table of forecasts that were made elsewhere: of dates, of contracts' averages, or of both."""

from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.views import Days, Floats
from freight.core.sources.curves.names import advice_on, read_names
from freight.core.sources.dates import read_stamps
from freight.core.sources.forecast_columns import model_columns
from freight.core.sources.numbers import check_unsplit, is_number, read_numbers
from freight.core.sources.table import FileTable, read_table, spelled_alike, under_names
from freight.core.spec.sources import ForecastSource

# The later names of each are those of Nixtla's libraries, Prophet, AutoGluon and Chronos.
NAMES = {
    "origin": ("origin", "cutoff"),
    "date": ("date", "target date", "ds", "timestamp"),
    "contract": ("contract", "tenor"),
    "series": ("series", "unique id", "item id"),
    "forecast": ("forecast", "prediction", "yhat", "predictions"),
    "model": ("model",),
}
NO_MODELS = ("y", "actual", "h", "step", "horizon", "fold", "window", "index")


def forecast_table(source: ForecastSource) -> FileTable:
    usual = [name for names in NAMES.values() for name in names]
    return read_table(source, under_names([*(getattr(source, key) for key in NAMES), *usual]))


def read_forecasts(table: FileTable, source: ForecastSource) -> pd.DataFrame:
    """The columns line, model, series, origin, date, tenor, contract, baltic and forecast, and any bounds.

    A row has either a date or a tenor. A name is empty where the file gives none, and a missing forecast is NaN.
    """
    columns = {key: table.find(getattr(source, key), usual, key) for key, usual in NAMES.items()}
    values = _columns_by_model(table, columns)
    if columns["origin"] is None or not values:
        raise table.which("origin" if columns["origin"] is None else "forecast", range(len(table.names)))
    if columns["date"] is None and columns["contract"] is None:
        raise InputError(f'{table.path} needs a column "date" or "contract", which says what each forecast is of.')
    cells = {
        key: [""] * len(table.rows) if column is None else table.used_cells(column) for key, column in columns.items()
    }
    names = {"model": spelled_alike(cells["model"]), "series": cells["series"]}
    rows = pd.DataFrame({"line": [line for line, _ in table.rows], **names})
    rows["origin"], rows["date"] = _origins_and_dates(table, source, cells)
    rows["tenor"], rows["contract"], rows["baltic"] = _contracts(
        table, cells["contract"], rows["origin"].to_numpy("datetime64[D]")
    )
    tables = []
    for model, places in values.items():
        check_unsplit(table, places["forecast"])
        numbers = {
            name: read_numbers(replace(table, earlier_habits=table.habits), column, source.decimal)
            for name, column in places.items()
        }
        tables.append(rows.assign(**_uncrossed(table, places, numbers), model=model or rows["model"]))
        _check(table, tables[-1])
    return pd.concat(tables, ignore_index=True)


def _columns_by_model(table: FileTable, keys: dict[str, int | None]) -> dict[str, dict[str, int]]:
    """The cross-validation of Nixtla's libraries has a column for each model, after "cutoff" and around "y"."""
    given, taken = keys["forecast"], {*keys.values(), *table.matches(*NO_MODELS)}
    wide = given is None and bool(table.matches("cutoff") and table.matches("y"))
    labels = {
        column: table.label(column)
        for column in range(len(table.names))
        if column == given or (column not in taken and any(map(is_number, table.cells(column))))
    }
    if wide:  # What comes before the keys is an index or the like.
        first = min(table.matches("cutoff", "y"))
        labels = {column: label for column, label in labels.items() if column > first} or labels
    models = model_columns(labels, given, wide)
    used = {column for places in models.values() for column in places.values()}
    if models and (unused := [label for column, label in labels.items() if column not in used]):
        notice(
            f"{table.path}: these columns are neither a model's forecasts nor the two ends of its interval, and play "
            f"no part: {', '.join(unused):.300}."
        )
    return models


def _origins_and_dates(table: FileTable, source: ForecastSource, cells: dict[str, list[str]]) -> tuple[Days, Days]:
    """They are read as one column, so that either can show whether the day or the month comes first."""
    dated = [row for row, contract in enumerate(cells["contract"]) if not contract]
    stacked = [(line, [cell]) for (line, _), cell in zip(table.rows, cells["origin"], strict=True)]
    stacked += [(table.rows[row][0], [cells["date"][row]]) for row in dated]
    days = read_stamps(replace(table, rows=stacked), 0, source.date_format)[0]
    dates = np.full(len(table.rows), np.datetime64("NaT", "D"))
    dates[dated] = days[len(dates) :]
    return days[: len(dates)], dates


def _contracts(table: FileTable, cells: list[str], origins: Days) -> tuple[list[str], list[str], list[bool]]:
    """Each row's tenor, its contract unless that rolls, and whether it is a Baltic code, which rolls a day early."""
    names = read_names(filter(None, cells), table.grid.day_zero)
    tenors, contracts, baltic = [""] * len(cells), [""] * len(cells), [False] * len(cells)
    for row, cell in ((row, cell) for row, cell in enumerate(cells) if cell):
        if not (name := names[cell]) or not name.months:
            raise table.error(row, advice_on(cell))
        if (contract := name.contract_at(origins[row])).last_day < origins[row].item():
            raise table.error(row, f'the contract "{cell:.40}" had ended before the origin, {origins[row]}.')
        tenors[row], baltic[row] = contract.tenor_at(origins[row]), name.baltic
        contracts[row] = "" if name.rolling else str(contract)
    return tenors, contracts, baltic


def _uncrossed(table: FileTable, places: dict[str, int], numbers: dict[str, Floats]) -> dict[str, Floats]:
    """Fitted quantiles cross now and then, and are put in order. Where most do, they are misnamed."""
    ordered = {}
    for lower, upper in ((name, name.replace("lower", "upper")) for name in numbers if name.startswith("lower")):
        if (crossed := numbers[lower] > numbers[upper]).any():
            fault = f'"{table.label(places[lower]):.80}" lies above its upper bound'
            if crossed.sum() > (numbers[lower] <= numbers[upper]).sum():
                raise table.error(int(crossed.argmax()), f"{fault}, as in most rows. Exchange the two columns' names.")
            notice(f"{table.path}: in {crossed.sum():,} of the rows {fault}, and there the two were exchanged.")
            ordered[lower], ordered[upper] = np.where(
                crossed, [numbers[upper], numbers[lower]], [numbers[lower], numbers[upper]]
            )
    return numbers | ordered


def _check(table: FileTable, rows: pd.DataFrame) -> None:
    faults = {
        "the date is not after the origin. The origin is the last date whose value the forecast knew.": (
            rows["date"] <= rows["origin"]
        )
    }
    for key in ("model", "series"):
        faults[f"this row names no {key}, as others do."] = (rows[key] == "") & bool((rows[key] != "").any())
    for message, wrong in faults.items():
        if wrong.any():
            raise table.error(int(wrong.argmax()), message)
