"""The run folders of a comparison: the values and the yardsticks that they give it, and their forecasts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.registry import create
from freight.core.contract.stages import Metric
from freight.core.evaluation.rows import with_outcomes
from freight.core.history.history import UNNAMED
from freight.core.history.series import Series
from freight.core.runs import ledger
from freight.core.runs.ledger_file import NAME, read_ledger_file
from freight.core.runs.outcomes import known_values, merged
from freight.core.runs.record import RunFolder
from freight.core.runs.tables import with_series
from freight.core.store.csv_files import read_csv
from freight.core.store.folder import current


@dataclass
class Runs:
    folders: Mapping[Path, RunFolder]
    series: dict[str, Series] = field(default_factory=dict)  # the published values of all their targets
    names: dict[Path, dict[str, str]] = field(default_factory=dict)  # what each run's targets are called among those
    sums: set[str] = field(default_factory=set)  # the series that are made of others

    @classmethod
    def among(cls, paths: Sequence[Path]) -> "Runs":
        """The folders among these paths, and the run folder of each ledger among them."""
        folders = [path for path in paths if path.is_dir()]
        named = {folder.resolve() for folder in folders}
        homes = (path.parent for path in paths if path.name == NAME and path.parent.resolve() not in named)
        folders += (home for home in homes if (home / "run.json").exists() and (home / "series.csv").exists())
        if not folders:
            raise InputError(
                "The outcomes come from a run folder, so name one too. `freight run` makes it from the prices."
            )
        runs = cls({folder: _read_run(folder) for folder in folders})
        known = {folder: known_values(folder, run) for folder, run in runs.folders.items()}
        # The first run to have a series gives it its name and values, so honest runs and named series come first.
        for folder in sorted(known, key=lambda one: (bool(runs.folders[one].record.hindsight), UNNAMED in known[one])):
            runs._add(folder, known[folder])
        return runs

    def _add(self, folder: Path, known: Mapping[str, Series]) -> None:
        """Runs may call one series by different names."""
        run, earlier = self.folders[folder], dict(self.series)
        names = self.names[folder] = {}
        for name, series in known.items():
            same_name_first = sorted(earlier, key=lambda other: other != name)
            twin = next((other for other in same_name_first if ledger.same_series(earlier[other], series)), None)
            if twin:
                if not run.record.hindsight:
                    self.series[twin] = merged(self.series[twin], series)
            elif name in earlier or (earlier and name == UNNAMED):
                of = "" if name == UNNAMED else f' for "{name}"'
                raise InputError(
                    f"{folder} has other values{of} than the other runs, so they do not forecast the same series. "
                    "Compare runs of one series, in the same units."
                )
            else:
                self.series[name] = series
            names[name] = twin or name
        self.sums |= {names[name] for name in run.parts}

    @property
    def rivals(self) -> list[str]:
        """Their baselines, without the curve."""
        return list(dict.fromkeys(name for run in self.folders.values() for name in run.rivals))

    def metrics(self) -> list[Metric]:
        """It points out where a run sets a baseline or a metric otherwise than an earlier one."""
        baselines: dict[str, Any] = {}
        metrics: dict[str, Metric] = {}
        for folder, run in self.folders.items():
            for baseline in run.record.spec["backtest"]["baselines"]:
                if baselines.setdefault(name := baseline["use"], baseline) != baseline:
                    notice(f'{folder} sets the baseline "{name}" otherwise. That of the first run is shown.')
            for metric in _metrics_of(folder, run):
                if metrics.setdefault(name := metric.column, metric) != metric:
                    notice(f'{folder} sets the metric "{name}" otherwise. All are scored as the first run sets it.')
        return list(metrics.values())

    def backtest_rows(self, folder: Path) -> pd.DataFrame:
        """Of dates and of contracts. They go by their dates, since other runs may know values in between."""
        run, names = self.folders[folder], self.names[folder]
        model, rows = run.record.spec["name"], run.tables["forecasts"].assign(tenor="")
        if (path := current(folder / "crps.csv")).exists():
            # The file has a column for each baseline, and the run's own scores under "crps".
            place, scores = ["series", "origin", "step"], with_series({"crps": read_csv(path)}, list(names))["crps"]
            scores = scores.drop(columns="hindsight", errors="ignore").rename(columns={"crps": ""})
            scores = scores.melt(place, var_name="model", value_name="crps").replace({"model": {"": model}})
            rows = rows.merge(scores, "left", [*place, "model"])
        rows = pd.concat([rows, run.tables["contracts"]]).drop(columns="step")
        rows = rows.assign(baseline=rows["model"].replace(model, ""), hindsight=run.record.hindsight or "")
        return pd.concat(
            with_outcomes(self.series[known_as], rows[rows["series"] == name]).assign(series=known_as)
            for name, known_as in names.items()
        )

    def ledger_rows(self, path: Path) -> pd.DataFrame:
        """Without those that a correction has superseded."""
        whole = read_ledger_file(path)
        tables = []
        for name, series in self.series.items():
            rows = ledger.beside_outcomes(ledger.entries_of(whole, name, self.series, series, ()), series)
            published = pd.Series(series.first_release, series.dates).reindex(rows["origin"]).to_numpy()
            foreign = ~np.isclose(rows["latest"], published, rtol=ledger.SAME) & ~np.isnan(published)
            rows.loc[foreign, "reason"] = "made from other values than the run's"
            tables.append(rows.assign(series=name))
        if not sum(map(len, tables)):
            raise InputError(f"{path} has no forecast of a series that the runs have.")
        return pd.concat(tables)


def _read_run(folder: Path) -> RunFolder:
    if (folder / "ablation.csv").exists():
        raise InputError(f"{folder} holds an ablation. Name the folder of a run, which `freight run` makes.")
    return RunFolder.read(folder)


def _metrics_of(folder: Path, run: RunFolder) -> Iterator[Metric]:
    for settings in run.record.spec["backtest"]["metrics"]:
        try:
            yield create(Metric, settings, {"saved": True})
        except (InputError, ValueError) as error:
            notice(f"A metric of {folder} is left out: {error}")
