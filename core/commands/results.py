"""A finished run, as the Python API returns it."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from freight.core.commands.chance import Answering
from freight.core.commands.forecast.command import Forecast, Request, forecast_from
from freight.core.commands.listening import command
from freight.core.contract.errors import InputError
from freight.core.report.document import Document
from freight.core.report.page import Report
from freight.core.report.run import run_page, run_summary
from freight.core.runs.record import RunFolder
from freight.core.runs.schema import SavedPaths
from freight.core.runs.standing import latest_paths
from freight.core.runs.tables import as_stored
from freight.core.store.folder import current


def _table(kind: str) -> "cached_property[pd.DataFrame]":
    return cached_property(lambda run: as_stored({kind: run.stored.tables[kind]})[kind])


@dataclass(frozen=True, repr=False)
class Run(Answering):
    """Each table is one of the folder's CSV files. One that does not apply to the spec is empty."""

    name: str
    folder: Path
    verdict: list[str]
    notices: list[str]
    report: Report
    addresses: Mapping[str, str]  # by key, as the spec wrote them. The folder does not keep the keys in them.
    stored: RunFolder

    forecasts = _table("forecasts")
    next = _table("next")
    averages = _table("averages")
    metrics = _table("metrics")
    series = _table("series")
    parts = _table("parts")
    components = _table("components")
    tuning = _table("tuning")
    contracts = _table("contracts")
    contract_metrics = _table("contract_metrics")
    pooled = _table("pooled")

    @classmethod
    def of(cls, folder: Path, stored: RunFolder, report: Report, addresses: Mapping[str, str]) -> "Run":
        record = stored.record
        return cls(record.spec["name"], folder, record.verdict, record.notices, report, addresses, stored)

    def __repr__(self) -> str:
        return "\n".join([f"Run in {self.folder}", *self.verdict, *(f"Note: {note}" for note in self.notices)])

    @property
    def summary(self) -> Document:
        """What the command prints."""
        return run_summary(self.stored, self.folder)

    def _standing_paths(self) -> list[SavedPaths]:
        """Those of the latest forecast, which may be a morning's."""
        return latest_paths(self.folder)

    def forecast(
        self,
        as_of: dt.date | str | None = None,
        data: Mapping[str, Any] | None = None,
        dry_run: bool = False,
        shocks: Mapping[str, str] | None = None,
    ) -> Forecast:
        """From the saved model, with no training. `data` gives today's tables, as {"target": frame, ...}.

        Its keys are the spec's, nested or dotted: {"targets": {"panamax": frame}} or "target.curve".
        A dry run writes nothing, and nor does one with `shocks` such as {"target": "+10%"}.
        """
        if data is None:
            data = {}
        if not isinstance(data, Mapping):
            raise InputError('Give `data` by name, as in data={"target": prices}.')
        try:
            day = pd.Timestamp(as_of).date() if as_of else None
        except ValueError:
            raise InputError(f'as_of is "{as_of}", but should be a date such as 2024-01-31.') from None
        tables = {**self.addresses, **_by_key(data)}
        changes = {f"data.{name}.path": table for name, table in tables.items()}
        with command() as log:
            return forecast_from(self.folder, Request(day, changes, True, dry_run, shocks or {}), log)


def _by_key(data: Mapping[str, Any]) -> dict[str, Any]:
    """With dotted keys in place of nested ones."""
    tables: dict[str, Any] = {}
    for name, given in data.items():
        inner = _by_key(given) if isinstance(given, Mapping) else {"path": given}
        tables |= {name if key == "path" else f"{name}.{key}": table for key, table in inner.items()}
    return tables


def load_run(folder: Path) -> Run:
    """With the report that it was saved with, or else one drawn anew from its tables."""
    stored, page = RunFolder.read(folder), current(folder / "report.html")
    report = Report(page.read_text("utf-8")) if page.exists() else Report.of(run_page(stored))
    return Run.of(folder, stored, report, {})
