"""Checks the forecasts of a file or a ledger against the series, and places them in it."""

from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.commands.compare.outcomes import Outcomes, rows_at, scorable
from freight.core.contract.errors import InputError, suggest
from freight.core.contract.events import notice
from freight.core.history.series import Series
from freight.core.runs import ledger
from freight.core.runs.ledger_file import read_ledger_file
from freight.core.runs.outcomes import UNNAMED
from freight.core.sources.table import folded

KEY = ["series", "tenor", "row", "step"]  # the columns that tell one forecast from another


def file_rows(path: str, rows: pd.DataFrame, outcomes: Outcomes) -> pd.DataFrame:
    names = {folded(name): name for name in outcomes.series}
    written = rows["series"].map(folded)
    # Where the file and the runs have one series each, and either gives it no name, it is the same one.
    if written.nunique() == len(names) == 1 and (UNNAMED in names or not written.iloc[0]):
        written[:] = next(iter(names))
    if not written.isin(names).any():
        if UNNAMED in names:
            problem = "names several series, but the run has one, without a name. Keep only the rows of that one."
        elif not written.iloc[0]:
            problem = f'needs a column "series", since there are several. {suggest("", outcomes.series):.300}'
        else:
            first = rows["series"].iloc[0]
            problem = f'names no series that a run has, such as "{first:.80}". {suggest(first, outcomes.series):.300}'
        raise InputError(f"{path} {problem}")
    for name in written[written.isin(names)].unique():
        _check_whole_periods(path, rows[written == name], outcomes.series[names[name]])
    tables = []
    for key, of_series in rows.groupby(written, sort=False):
        if key in names:
            tables.append(outcomes.placed(names[str(key)], of_series))
        else:
            tables.append(of_series.assign(reason=f'of a series that no run has, "{of_series["series"].iloc[0]:.80}"'))
    placed = pd.concat(tables, ignore_index=True)
    placed.loc[placed["forecast"].isna(), "reason"] = "without a number"
    return _each_once(path, placed)


def _check_whole_periods(path: str, rows: pd.DataFrame, series: Series) -> None:
    """A forecast that was made on 5 February knew January's value. Read as February, its rivals would know more."""
    if not series.frequency.rules.months:
        return
    origins, period = rows["origin"].to_numpy("datetime64[D]"), series.frequency.rules.period
    closes = series.closing(origins)
    whole = np.isin(origins, series.dates) | (origins == series.frequency.first_days(closes)) | (origins > closes - 4)
    if (wrong := ~whole | (series.closing(rows["date"].to_numpy("datetime64[D]")) == closes)).any():
        raise InputError(
            f"{path}:{rows['line'][wrong].iloc[0]}: the series is {series.frequency}, so the origin must name the last "
            f"{period} whose value the forecast knew, by its first or last day. It is not the day on which it was made."
        )
    if (firsts := origins[origins == series.frequency.first_days(closes)]).size:
        notice(
            f"{Path(path).name}: the origin {firsts[0]} is read as knowing the value of the {period} that begins on "
            f"that day. If the forecast was only made on it, give the {period} before."
        )


def _each_once(path: str, rows: pd.DataFrame) -> pd.DataFrame:
    usable = scorable(rows)
    repeated = usable.duplicated([*KEY, "forecast"])
    if len(second := usable[usable.duplicated(KEY) & ~repeated]):
        first = usable.merge(second[KEY][:1])["line"].iloc[0]
        raise InputError(
            f"{path}:{second['line'].iloc[0]}: this row and line {first} give two forecasts of one value from one "
            'origin. Keep one, or tell them apart in a column "series" or "model".'
        )
    return rows.assign(reason=rows["reason"].mask(repeated.reindex(rows.index, fill_value=False), "given twice"))


def ledger_rows(path: Path, outcomes: Outcomes) -> pd.DataFrame:
    """Without those that a correction has superseded. Steps count published periods, whatever dates were foreseen."""
    whole = read_ledger_file(path)
    tables = []
    for name, series in outcomes.series.items():
        rows = ledger.with_hindsight(ledger.entries_of(whole, name, outcomes.series, series, ()), series)
        origins = rows_at(series, rows["origin"])
        # A step past the last value gets a date far ahead, and so counts as without an outcome so far.
        coming = np.append(series.dates, series.period_ends[-1] + np.timedelta64(400, "D"))
        dates = coming[(origins + rows["step"].to_numpy()).clip(max=len(series))]
        placed = outcomes.placed(name, rows.assign(date=dates, tenor=rows["tenor"].astype("str").fillna("")))
        foreign = ~np.isclose(placed["latest"], series.first_release[origins], rtol=ledger.SAME) & (origins >= 0)
        tables.append(placed.assign(reason=placed["reason"].mask(foreign, "made from other values than the run's")))
    if not sum(map(len, tables)):
        raise InputError(f"{path} has no forecast of a series that the runs have.")
    return pd.concat(tables)
