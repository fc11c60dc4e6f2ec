"""Reads each argument into the same kind of table: a run folder, a ledger, or a file of forecasts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pydantic import ValidationError

from freight.core.commands.results import Run
from freight.core.contract.errors import InputError
from freight.core.contract.views import CURVE
from freight.core.evaluation.file_rows import file_rows
from freight.core.runs.compared import Runs
from freight.core.sources.forecasts import forecast_table, read_forecasts
from freight.core.spec.sources import ForecastSource

Source = Path | pd.DataFrame
MOST_MODELS = 100


class Side(NamedTuple):
    """One model's forecasts, with their outcomes."""

    names: Sequence[str]  # It goes by the first that no other side has.
    rows: pd.DataFrame


def read_sides(given: Sequence[object], keys: Mapping[str, Any]) -> tuple[dict[str, pd.DataFrame], Runs]:
    """Each side's rows by its name. `keys` say how to read the files."""
    sources = list(_named("", given))
    paths = [source for _, source in sources if isinstance(source, Path)]
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
    runs, sides = Runs.among(paths), []
    for name, source in sources:
        of_source = list(_sides_of(name, source, keys, runs))
        sides += [Side([name], of_source[0].rows)] if name and len(of_source) == 1 else of_source
    return _by_name(sides, runs.rivals), runs


def _named(name: str, given: object) -> Iterator[tuple[str, Source]]:
    """Each source, with the name that the user gave it, if any."""
    if isinstance(given, pd.DataFrame):
        yield name, given
    elif isinstance(given, str | os.PathLike | Run):
        yield name, given.folder if isinstance(given, Run) else Path(given)
    elif isinstance(given, Mapping):
        yield from (pair for key, inner in given.items() for pair in _named(str(key), inner))
    elif isinstance(given, list | tuple):
        yield from (pair for inner in given for pair in _named(name, inner))
    else:
        raise InputError(f"A {type(given).__name__} cannot be compared. Give runs, paths or DataFrames.")


def _sides_of(name: str, given: Source, keys: Mapping[str, Any], runs: Runs) -> Iterator[Side]:
    """A file with several names under `model` gives a side for each."""
    if isinstance(given, Path) and (run := runs.folders.get(given)):
        yield Side([run.record.spec["name"], given.resolve().name, str(given)], runs.backtest_rows(given))
        return
    try:
        source = ForecastSource.model_validate({**keys, "path": given})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"--set {'.'.join(map(str, fault['loc'])) or 'for a file'}: {fault['msg']}") from error
    table = forecast_table(source)
    names = [given.stem, str(given)] if isinstance(given, Path) else ["table"]
    if isinstance(given, Path) and table.matches("latest") and table.matches("made"):
        yield Side(names, runs.ledger_rows(given))
        return
    rows = read_forecasts(table, source)
    if rows["model"].nunique() > MOST_MODELS:
        raise InputError(f"{source.path} names {rows['model'].nunique():,} models, and the limit is {MOST_MODELS}.")
    for model, of_model in rows.groupby("model", sort=False):
        within_the_file = [f"{file} {model}" for file in (name or names[0], *names[1:])]
        its_names = names if len(of_model) == len(rows) else [str(model), *within_the_file]
        if len(of_model) == len(rows) and model and not table.matches(source.model or "model"):  # Its column names it.
            its_names = [str(model), *names]
        yield Side(its_names, file_rows(str(source.path), of_model, runs.series))


def _by_name(sides: Sequence[Side], baselines: Sequence[str]) -> dict[str, pd.DataFrame]:
    named: dict[str, pd.DataFrame] = {}
    for side in sides:
        first_choices = (other.names[0] for other in sides if other is not side)
        taken = {*first_choices, *named, *baselines, CURVE}
        if not (name := next((name for name in side.names if name not in taken), None)):
            raise InputError(
                f'The name "{side.names[-1]}" is given twice, or is a baseline\'s. Each model needs its own.'
            )
        named[name] = side.rows
    return named
