"""Reads each argument into the same kind of table: a run folder, a ledger, or a file of forecasts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from freight.core.commands.compare.outcomes import Outcomes
from freight.core.commands.compare.rows import file_rows, ledger_rows
from freight.core.commands.results import Run
from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.registry import create
from freight.core.contract.stages import Metric
from freight.core.contract.views import CURVE
from freight.core.runs.ledger_file import NAME
from freight.core.runs.outcomes import UNNAMED, known_values, rows_of, sources_of
from freight.core.runs.record import RunFolder
from freight.core.sources.forecasts import forecast_table, read_forecasts
from freight.core.spec.sources import ForecastSource
from freight.core.store.csv_files import read_csv
from freight.core.store.folder import current

Source = Path | pd.DataFrame
MOST_MODELS = 100


@dataclass(frozen=True)
class Side:
    """One model's forecasts, as `Outcomes.placed` gives them."""

    names: Sequence[str]  # It goes by the first that no other side has.
    rows: pd.DataFrame
    baselines: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # Only a run has them.
    hindsight: str = ""


def read_sides(given: Sequence[object], keys: Mapping[str, Any]) -> tuple[dict[str, Side], Outcomes]:
    """`keys` say how to read the files."""
    sources = list(_named("", given))
    paths = [source for _, source in sources if isinstance(source, Path)]
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
    runs = {folder: _read_run(folder) for folder in _run_folders(paths)}
    outcomes, names = _outcomes_of(runs)
    sides = []
    for name, source in sources:
        if isinstance(source, Path) and source in runs:
            of_source = [_run_side(source, runs[source], names[source], outcomes)]
        else:
            of_source = list(_file_sides(name, source, keys, outcomes))
        sides += [replace(of_source[0], names=[name])] if name and len(of_source) == 1 else of_source
    return _by_name(sides, outcomes.rivals), outcomes


def _outcomes_of(runs: Mapping[Path, RunFolder]) -> tuple[Outcomes, dict[Path, dict[str, str]]]:
    """The runs' values together, and for each run the names that its targets go by among them."""
    known = {folder: known_values(folder, run) for folder, run in runs.items()}
    outcomes = Outcomes()
    names = {}
    # The first run to have a series gives it its name and values, so honest runs and named series come first.
    for folder in sorted(runs, key=lambda folder: (bool(runs[folder].record.hindsight), UNNAMED in known[folder])):
        run = runs[folder]
        names[folder] = outcomes.add(folder, known[folder], honest=not run.record.hindsight)
        outcomes.indices |= {names[folder][name] for name, source in sources_of(run).items() if source.get("tracks")}
    baselines: dict[str, object] = {}
    for folder, run in runs.items():
        outcomes.rivals += [name for name in run.rivals if name not in outcomes.rivals]
        for baseline in run.record.spec["backtest"].get("baselines", ()):
            if baselines.setdefault(baseline["use"], baseline) != baseline:
                notice(f'{folder} sets the baseline "{baseline["use"]}" otherwise. That of the first run is shown.')
        for metric in _metrics_of(folder, run):
            if outcomes.metrics.setdefault(metric.column, metric) != metric:
                notice(
                    f'{folder} sets the metric "{metric.column}" otherwise. All are scored as the first run sets it.'
                )
    return outcomes, names


def _metrics_of(folder: Path, run: RunFolder) -> Iterator[Metric]:
    for settings in run.record.spec["backtest"].get("metrics", ()):
        try:
            yield create(Metric, settings, {"saved": True})
        except (InputError, ValueError) as error:
            notice(f"A metric of {folder} is left out: {error}")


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


def _run_folders(paths: Sequence[Path]) -> list[Path]:
    """The folders among these paths, and the run folder of each ledger among them."""
    folders = [path for path in paths if path.is_dir()]
    named = {folder.resolve() for folder in folders}
    homes = (path.parent for path in paths if path.name == NAME and path.parent.resolve() not in named)
    folders += filter(_is_a_run, homes)
    if not folders:
        raise InputError(
            "The outcomes come from a run folder, so name one too. `freight run` makes it from the prices."
        )
    return list(dict.fromkeys(folders))


def _is_a_run(folder: Path) -> bool:
    return (folder / "run.json").exists() and (folder / "series.csv").exists()


def _read_run(folder: Path) -> RunFolder:
    if (folder / "ablation.csv").exists():
        raise InputError(f"{folder} holds an ablation. Name the folder of a run, which `freight run` makes.")
    return RunFolder.read(folder)


def _run_side(folder: Path, run: RunFolder, names: Mapping[str, str], outcomes: Outcomes) -> Side:
    run_name = run.record.spec["name"]
    steps = run.tables["forecasts"].assign(tenor="")
    if current(folder / "crps.csv").exists():
        # The file has a column for each baseline, and the run's own scores under "crps".
        place = [name for name in ("series", "origin", "step") if name in steps]
        scores = (
            read_csv(current(folder / "crps.csv"))
            .drop(columns="hindsight", errors="ignore")
            .rename(columns={"crps": ""})
        )
        scores = scores.melt(place, var_name="model", value_name="crps").replace({"model": {"": run_name}})
        steps = steps.merge(scores, "left", [*place, "model"])
    rows = pd.concat([steps, run.tables["contracts"]]) if len(run.tables["contracts"]) else steps
    by_model = {
        str(model): pd.concat(outcomes.placed(names[name], rows_of(of_model, name, len(names))) for name in names)
        for model, of_model in rows.groupby("model", sort=False)
    }
    possible_names = [run_name, folder.resolve().name, str(folder)]
    return Side(possible_names, by_model.pop(run_name), baselines=by_model, hindsight=run.record.hindsight or "")


def _file_sides(name: str, given: Source, keys: Mapping[str, Any], outcomes: Outcomes) -> Iterator[Side]:
    """A file with several names under `model` gives a side for each."""
    try:
        source = ForecastSource.model_validate({**keys, "path": given})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"--set {'.'.join(map(str, fault['loc'])) or 'for a file'}: {fault['msg']}") from error
    table = forecast_table(source)
    names = [given.stem, str(given)] if isinstance(given, Path) else ["table"]
    if isinstance(given, Path) and table.matches("latest") and table.matches("made"):
        yield Side(names, ledger_rows(given, outcomes))
        return
    rows = read_forecasts(table, source)
    if rows["model"].nunique() > MOST_MODELS:
        raise InputError(f"{source.path} names {rows['model'].nunique():,} models, and the limit is {MOST_MODELS}.")
    for model, of_model in rows.groupby("model", sort=False):
        within_the_file = [f"{file} {model}" for file in (name or names[0], *names[1:])]
        its_names = names if len(of_model) == len(rows) else [str(model), *within_the_file]
        if len(of_model) == len(rows) and model and not table.matches(source.model or "model"):  # Its column names it.
            its_names = [str(model), *names]
        yield Side(its_names, file_rows(str(source.path), of_model, outcomes))


def _by_name(sides: Sequence[Side], baselines: Sequence[str]) -> dict[str, Side]:
    named: dict[str, Side] = {}
    for side in sides:
        first_choices = (other.names[0] for other in sides if other is not side)
        taken = {*first_choices, *named, *baselines, CURVE}
        if not (name := next((name for name in side.names if name not in taken), None)):
            raise InputError(
                f'The name "{side.names[-1]}" is given twice, or is a baseline\'s. Each model needs its own.'
            )
        named[name] = side
    return named
