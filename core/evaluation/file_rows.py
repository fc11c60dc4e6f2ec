"""Checks the forecasts of a file against the series that they are of, and gives them their outcomes."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, suggest
from freight.core.contract.events import notice
from freight.core.contract.frequency import DAY
from freight.core.evaluation.rows import scorable, with_outcomes
from freight.core.history.contracts import Contract
from freight.core.history.history import UNNAMED
from freight.core.history.series import Series
from freight.core.sources.table import folded

KEY = ["series", "tenor", "origin", "step"]  # the columns that tell one forecast from another
ROLLED = "under one of the Baltic's codes on the day on which those roll, so that it may mean either of two contracts"


def file_rows(path: str, rows: pd.DataFrame, known: Mapping[str, Series]) -> pd.DataFrame:
    """`rows` are one model's, as `read_forecasts` gives them."""
    tables = []
    for name, of_series in rows.groupby(_names_among(known, path, rows["series"]), sort=False):
        if name in known:
            _check_whole_periods(path, of_series, series := known[str(name)])
            tables.append(_without_the_rolled(with_outcomes(series, of_series), series).assign(series=name))
        else:
            tables.append(of_series.assign(reason=f'of a series that no run has, "{of_series["series"].iloc[0]:.80}"'))
    placed = pd.concat(tables, ignore_index=True)
    placed.loc[placed["forecast"].isna(), "reason"] = "without a number"
    return _each_once(path, placed)


def _names_among(known: Collection[str], path: str, written: "pd.Series[str]") -> "pd.Series[str]":
    """Each row's series as the runs spell it, if they have it."""
    names, first = written.map(folded).replace({folded(name): name for name in known}), written.iloc[0]
    # Where the file and the runs have one series each, and either gives it no name, it is the same one.
    if names.nunique() == len(known) == 1 and (UNNAMED in known or not first):
        return pd.Series(next(iter(known)), written.index)
    if names.isin(known).any():
        return names
    if UNNAMED in known:
        problem = "names several series, but the run has one, without a name. Keep only the rows of that one."
    elif not first:
        problem = f'needs a column "series", since there are several. {suggest("", known):.300}'
    else:
        problem = f'names no series that a run has, such as "{first:.80}". {suggest(first, known):.300}'
    raise InputError(f"{path} {problem}")


def _check_whole_periods(path: str, rows: pd.DataFrame, series: Series) -> None:
    """A forecast that was made on 5 February knew January's value. Read as February, its rivals would know more."""
    if not series.frequency.rules.months:
        return
    origins, period = rows["origin"].to_numpy("datetime64[D]"), series.frequency.rules.period
    period_ends = series.closing(origins)
    whole = (
        np.isin(origins, series.dates)
        | (origins == series.frequency.first_days(period_ends))
        | (origins > period_ends - 4 * DAY)
    )
    if (wrong := ~whole | (series.closing(rows["date"].to_numpy("datetime64[D]")) == period_ends)).any():
        raise InputError(
            f"{path}:{rows['line'][wrong].iloc[0]}: the series is {series.frequency}, so the origin must name the last "
            f"{period} whose value the forecast knew, by its first or last day. It is not the day on which it was made."
        )
    if (firsts := origins[origins == series.frequency.first_days(period_ends)]).size:
        notice(
            f"{Path(path).name}: the origin {firsts[0]} is read as knowing the value of the {period} that begins on "
            f"that day. If the forecast was only made on it, give the {period} before."
        )


def _without_the_rolled(rows: pd.DataFrame, series: Series) -> pd.DataFrame:
    """From a month's last value on, the Baltic's +1MON is two months ahead. Others who write it may not mean that."""
    coded = scorable(rows[rows["baltic"]])
    origins, days = series.fixing(coded["origin"].to_numpy("datetime64[D]")), series.fixing_days
    rolled = [
        row
        for row, tenor, origin in zip(coded.index, coded["tenor"], origins, strict=True)
        if days[Contract.at(f"{tenor[0]}+0", origin).rows(days)][-1] <= origin
    ]
    return rows.assign(reason=rows["reason"].mask(rows.index.isin(rolled), ROLLED))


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
