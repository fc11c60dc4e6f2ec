"""`freight forecast`: the saved model on today's files, with no training."""

import datetime as dt
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from filecmp import cmp
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from freight.core.engine.averages import month_averages
from freight.core.engine.backtest import Record
from freight.core.engine.calendar import Calendar
from freight.core.engine.market import Market, signals_of
from freight.core.engine.modes import rolling_modes
from freight.core.engine.pipeline import Pipeline
from freight.core.errors import InputError
from freight.core.live import alarms, ledger
from freight.core.live.saved import Saved, load_model
from freight.core.reading.data import Data, cutoff_of, read_data
from freight.core.reading.series import Series
from freight.core.report.live import forecast_report
from freight.core.report.page import Report
from freight.core.spec.keys import Spec
from freight.core.storage.folder import write_csv, writing
from freight.core.storage.model import load_scorer
from freight.core.storage.tables import next_rows, part_rows
from freight.core.text.scoring import score_texts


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
    with file.locating():
        spec = file.spec()
        if set(spec.signals) != set(saved.signals) or (spec.model.aggregators and not spec.data.news):
            raise InputError(f"the model was fitted on the signals {', '.join(saved.signals) or 'none'}.", "data")
        today = np.datetime64(as_of or dt.datetime.now(ZoneInfo(spec.data.target.timezone or "UTC")).date())
        data = read_data(spec.data if spec.model.aggregators else spec.data.model_copy(update={"news": None})).until(
            today
        )
        book = ledger.read_ledger(run)
        data, found = _checked(saved, spec, data, book, today)
        pipeline, headlines = _pipeline(run, saved, spec, data)
        market, target = pipeline.market, data.target
        found += [*alarms.dead_news(data, market), *alarms.rewritten_signals(saved, market)]
        # Replaying the origins since the fit brings the intervals up to date.
        origins = range(_row_of(saved, target), len(target))
        forecasts, parts = pipeline.forecast(origins, saved.fitted)
        record = _continued(saved, origins[0]).extended(forecasts)

    rows = next_rows(spec.name, market, record.columns(target.values))
    # An origin enters the ledger only once, so it waits while its inputs can still be put right.
    sound = all(alarm in alarms.stale(target, market.calendar, today) for alarm in found)
    if not sound:
        entry = "Not added to the ledger."
    elif not as_of and _before_cutoff(spec, target):
        entry = "Not added to the ledger: the news cut-off is still to come."
    else:
        entry = ledger.enter(run, rows, target.values[-1], saved.fitted.origin)
    result = Forecast(
        run / "live" / f"{target.dates[-1]}{'' if sound else '-unsound'}",
        rows,
        month_averages(market, record),
        part_rows(target.dates[-1:], parts[-1:], pipeline.horizon) if parts[-1] else pd.DataFrame(),
        ledger.scored(book, target),
        ledger.news_since(book, rows, target),
        found,
        entry,
    )
    if report:
        result = replace(result, report=forecast_report(result, saved, spec, market, headlines))
    with writing(result.folder, "forecast") as draft:
        for name in ("next", "averages", "parts", "scored"):
            if not (table := getattr(result, name)).empty:
                write_csv(draft / f"{name}.csv", table)
        if result.report:
            result.report.save(draft / "report.html")
        elif (earlier := result.folder / "report.html").exists() and cmp(
            draft / "next.csv", result.folder / "next.csv"
        ):
            shutil.copy(earlier, draft)
    return result


def _before_cutoff(spec: Spec, target: Series) -> bool:
    if not (spec.model.aggregators and spec.data.news and spec.data.news.cutoff):
        return False
    return bool(cutoff_of(spec.data).day_of(np.array([np.datetime64("now", "us")]))[0] <= target.closes[-1])


def _checked(
    saved: Saved, spec: Spec, data: Data, book: pd.DataFrame, today: np.datetime64
) -> tuple[Data, list[alarms.Alarm]]:
    """The data, with the saved history before a file that holds only the latest prices, and its alarms."""
    then, now = saved.target, data.target
    if not len(now) or now.closes[-1] < then.closes[-1]:
        raise InputError(
            f"The model was fitted at {then.dates[-1]}, and has seen everything up to then. By {today}, {now.name} "
            f"has no finished period {f'after {now.dates[-1]}' if len(now) else 'at all'}. "
            "Use a later file or a later --as-of."
        )
    if now.frequency != then.frequency:
        raise InputError(f"{now.name} is {now.frequency}, but the model was fitted on a {then.frequency} series.")
    if now.closes[0] > then.closes[-1]:
        raise InputError(
            f"{now.name} starts on {now.dates[0]}. It must reach back to the model's fit, at {then.dates[-1]}."
        )
    entered = book.groupby("origin")["latest"].first()
    entered.index = pd.Index(now.closing(entered.index.to_numpy("datetime64[D]")))
    found = list(alarms.rewritten(pd.Series(then.values, index=then.closes), now, whole=True))
    new = now.closes > then.closes[-1]
    alarms.check_units(now.name, now.dates[new], now.values[new], then.values)
    if len(entered := entered[entered.index > then.closes[-1]]):
        found += alarms.rewritten(entered, now, whole=False)
    found += alarms.holes(now, Calendar.of(spec), then.closes[-1])
    found += alarms.stale(now, Calendar.of(spec), today)
    for name, covariate in data.covariates.items():
        if not len(covariate):
            raise InputError(f"it has no value by {today}.", f"data.covariates.{name}")
        new = covariate.closes > then.closes[-1]
        alarms.check_units(covariate.name, covariate.dates[new], covariate.values[new], saved.signals[name])
        found += alarms.stale(covariate, Calendar(), today)
    older = then.closes < now.closes[0]
    whole = replace(
        now, dates=np.append(then.dates[older], now.dates), values=np.append(then.values[older], now.values)
    )
    return replace(data, target=whole), found


def _pipeline(run: Path, saved: Saved, spec: Spec, data: Data) -> tuple[Pipeline, pd.DataFrame]:
    """Only the periods that the windows since the fit reach are scored, aggregated and decomposed."""
    target, model, decomposer = data.target, spec.model, saved.decomposer
    fit = _row_of(saved, target)

    def since(row: int) -> Series:
        return replace(target, dates=target.dates[max(row, 0) :], values=target.values[max(row, 0) :])

    # One period more than a window's, since a period's news begins at the cut-off before it.
    tail, headlines = since(fit - model.forecaster.reach - model.delay), pd.DataFrame({"score": []})
    if data.news is not None:
        days = max(31, *(aggregator.days for aggregator in model.aggregators))
        headlines = data.news[data.news["day"].between(tail.closes[0] - days, tail.closes[-1])]
        if spec.scores_headlines and "score" not in headlines:
            headlines = headlines.assign(score=score_texts(load_scorer(run), list(headlines["text"])))
        elif "score" not in headlines:
            headlines = headlines.assign(score=0.0)
    recent = replace(data, target=tail, news=None if data.news is None else headlines)
    signals = {
        name: np.append(np.full(len(target) - len(tail), np.nan), signal)
        for name, signal in signals_of(spec, recent, headlines["score"].to_numpy()).items()
    }
    modes = rolling_modes(decomposer, since(fit + 1 - decomposer.window)) if decomposer else None
    horizon = saved.record.forecasts.shape[1]
    pipeline = Pipeline(model, Market(target, Calendar.of(spec), signals, decomposer, modes), horizon, spec.seed)
    if pipeline.earliest > fit:
        raise InputError(
            f"the files must hold the {model.history} periods up to {saved.fitted.origin}, where the model was fitted.",
            "data",
        )
    return pipeline, headlines


def _row_of(saved: Saved, target: Series) -> int:
    """Of the fit's origin."""
    return int(np.searchsorted(target.closes, saved.target.closes[-1]))


def _continued(saved: Saved, fit: int) -> Record:
    """The record up to the fit's origin, in today's rows: the file may have gained or lost earlier ones."""
    record, shift = saved.record, fit - (len(saved.target) - 1)
    first = max(0, record.first + shift)
    return Record(first, max(first + 1, record.start + shift), record.forecasts[first - record.first - shift : -1])
