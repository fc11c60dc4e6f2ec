"""A finished run, fresh or read back from its folder."""

import datetime as dt
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core.commands.forecast.command import Forecast, forecast
from freight.core.contract.errors import InputError
from freight.core.contract.events import warning
from freight.core.report.page import Report
from freight.core.runs.parts import check_format
from freight.core.store.csv_files import read_csv
from freight.core.store.folder import recover

TABLES = ("forecasts", "next", "averages", "metrics", "series", "parts", "components", "tuning")


@dataclass(frozen=True, repr=False)
class Run:
    """Each table is one of the folder's CSV files. One that does not apply to the spec is empty."""

    name: str
    folder: Path
    verdict: list[str]
    notices: list[str]
    report: Report
    forecasts: pd.DataFrame
    next: pd.DataFrame
    averages: pd.DataFrame
    metrics: pd.DataFrame
    series: pd.DataFrame
    parts: pd.DataFrame
    components: pd.DataFrame
    tuning: pd.DataFrame

    def __repr__(self) -> str:
        return "\n".join([f"Run in {self.folder}", *self.verdict, *(f"Note: {note}" for note in self.notices)])

    def forecast(self, as_of: dt.date | str | None = None, data: Mapping[str, Any] | None = None) -> Forecast:
        """From the saved model, with no training. `data` gives today's tables, as {"target": frame, ...}."""
        if not isinstance(data := {} if data is None else data, Mapping):
            raise InputError('Give `data` by name, as in data={"target": prices}.')
        try:
            day = pd.Timestamp(as_of).date() if as_of else None
        except ValueError:
            raise InputError(f'as_of is "{as_of}", but should be a date such as 2024-01-31.') from None
        tables = {name: table for name, table in data.items() if name != "covariates"}
        tables |= {f"covariates.{name}": table for name, table in data.get("covariates", {}).items()}
        with warning():
            return forecast(self.folder, day, {f"data.{name}.path": table for name, table in tables.items()})


def load_run(folder: Path) -> Run:
    recover(folder)
    try:
        record = json.loads((folder / "run.json").read_bytes())
        check_format(folder / "run.json", record["format"])
        tables = {
            name: read_csv(path) if (path := folder / f"{name}.csv").exists() else pd.DataFrame() for name in TABLES
        }
        tables["metrics"]["step"] = [step if step == "mean" else int(step) for step in tables["metrics"]["step"]]
        report = Report((folder / "report.html").read_text("utf-8"))
        return Run(record["spec"]["name"], folder, record["verdict"], record["notices"], report, **tables)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is not a whole run folder ({error}). Name one that `freight run` made.") from error
