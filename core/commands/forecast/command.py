"""`freight forecast`: the saved model on today's files, with no training."""

import datetime as dt
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from filecmp import cmp
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from freight.core.commands.forecast import alarms
from freight.core.commands.forecast.replay import replay
from freight.core.commands.forecast.today import checked, refuse_dates_to_come
from freight.core.contract.errors import InputError
from freight.core.contract.events import Recorder, listening
from freight.core.engine.averages import month_averages
from freight.core.history.series import Series
from freight.core.report.forecast import forecast_report
from freight.core.report.page import Report
from freight.core.runs import ledger
from freight.core.runs.model import load_model
from freight.core.runs.tables import next_rows, part_rows
from freight.core.sources.read import cutoff_of, read_files
from freight.core.spec.keys import Spec
from freight.core.spec.sources import SeriesSource
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import writing

S = TypeVar("S", bound=SeriesSource)


@dataclass(frozen=True)
class Forecast:
    folder: Path
    next: pd.DataFrame
    averages: pd.DataFrame
    parts: pd.DataFrame
    scored: pd.DataFrame  # the ledger's earlier forecasts beside their outcomes
    changes: list[str]
    alarms: list[alarms.Alarm]
    entry: str  # what became of it in the ledger
    notices: list[str]
    report: Report | None = None

    @property
    def exit_code(self) -> int:
        return max((alarm.trouble for alarm in self.alarms), default=0)


def forecast(
    run: Path, as_of: dt.date | None = None, changes: Mapping[str, Any] | None = None, report: bool = True
) -> Forecast:
    """`changes` point the saved spec's `data` at other files."""
    saved = load_model(run)
    if wrong := [key for key in changes or () if not key.startswith("data.")]:
        raise InputError(f"--set {wrong[0]}: only keys of `data` can change without a new run.")
    file = replace(saved.file.changed(changes or {}, "--set"), folder=Path())
    with file.locating(), listening(Recorder()) as recorder:
        spec = _with_saved_dates(file.spec(), saved.file.spec())
        if set(spec.signals) != set(saved.signals) or (spec.model.aggregators and not spec.data.news):
            raise InputError(f"the model was fitted on the signals {', '.join(saved.signals) or 'none'}.", "data")
        today = np.datetime64(as_of or dt.datetime.now(ZoneInfo(spec.data.target.timezone or "UTC")).date())
        sources = spec.data if spec.model.aggregators else spec.data.model_copy(update={"news": None})
        book, whole = ledger.own_entries(run, saved.foreign), read_files(sources, cutoff_of(spec.data), saved.habits)
        refuse_dates_to_come(spec, whole, today)
        data, found = checked(saved, spec, whole.until(today), book, today)
        replayed = replay(run, saved, spec, data)

    market, record, target = replayed.market, replayed.record, data.target
    found += [*alarms.dead_news(data), *alarms.rewritten_signals(saved, market)]
    rows = next_rows(spec.name, market, record.columns(target))
    # An origin enters the ledger only once, so it waits while its inputs can still be put right.
    sound = all(alarm in alarms.stale(target, market.calendar, today) for alarm in found)
    if not sound:
        entry = "Not added to the ledger."
    elif not as_of and _before_cutoff(spec, target):
        entry = "Not added to the ledger: the news cut-off is still to come."
    else:
        entry = ledger.enter(run, saved.foreign, rows, target.values[-1], saved.fitted.origin)
    result = Forecast(
        run / "live" / f"{target.dates[-1]}{'' if sound else '-unsound'}",
        rows,
        month_averages(market, record),
        part_rows(target.dates[-1:], [replayed.parts], len(rows)) if replayed.parts else pd.DataFrame(),
        ledger.scored(book, target),
        ledger.news_since(book, rows, target),
        found,
        entry,
        recorder.notices,
    )
    if report:
        result = replace(result, report=forecast_report(result, saved, spec, market, replayed.headlines))
    _write(result)
    return result


def _with_saved_dates(spec: Spec, saved: Spec) -> Spec:
    """Dates to accept or drop this morning are added to those of the run."""

    def joined(source: S, earlier: S) -> S:
        return source.model_copy(
            update={key: getattr(earlier, key) + getattr(source, key) for key in ("accept", "drop")}
        )

    covariates = {name: joined(own, saved.data.covariates.get(name, own)) for name, own in spec.data.covariates.items()}
    data = spec.data.model_copy(
        update={"target": joined(spec.data.target, saved.data.target), "covariates": covariates}
    )
    return spec.model_copy(update={"data": data})


def _write(result: Forecast) -> None:
    earlier = result.folder / "report.html"
    with writing(result.folder, "forecast") as draft:
        write_tables(draft, {name: getattr(result, name) for name in ("next", "averages", "parts", "scored")})
        if result.report:
            result.report.save(draft / "report.html")
        elif earlier.exists() and cmp(draft / "next.csv", result.folder / "next.csv"):
            shutil.copy(earlier, draft)


def _before_cutoff(spec: Spec, target: Series) -> bool:
    if not (spec.signals and spec.data.news and spec.data.news.cutoff):
        return False
    return bool(cutoff_of(spec.data).day_of(np.array([np.datetime64("now", "us")]))[0] <= target.closes[-1])
