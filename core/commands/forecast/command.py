"""`freight forecast`: the saved model on today's files, through the same engine as the backtest."""

import datetime as dt
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from filecmp import cmp
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from freight.core.commands import clock
from freight.core.commands.chance import Level, Period, chance_of, paths_table
from freight.core.commands.forecast import alarms
from freight.core.commands.forecast.today import todays_history, todays_spec
from freight.core.contract.errors import InputError
from freight.core.contract.events import EventLog
from freight.core.engine.inputs import Inputs
from freight.core.engine.paths.calibration import calibrated, point_out_few_errors
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.task import Task
from freight.core.engine.text.choice import with_scores
from freight.core.history.history import History
from freight.core.report.forecast import changes_since, forecast_report
from freight.core.report.page import Report
from freight.core.runs import ledger
from freight.core.runs.ledger_file import LEVELS
from freight.core.runs.model import LoadedModel, load_model, load_scorer
from freight.core.runs.paths import load_paths, save_paths
from freight.core.runs.tables import input_tables, outlook_tables, part_rows
from freight.core.spec.keys import Spec
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import writing


@dataclass(frozen=True)
class Forecast:
    folder: Path
    next: pd.DataFrame
    averages: pd.DataFrame
    parts: pd.DataFrame
    scored: pd.DataFrame  # the ledger's earlier forecasts beside their outcomes
    settled: pd.DataFrame  # the ledger's contracts beside their averages
    changes: list[str]
    alarms: list[alarms.Alarm]
    entry: str  # what became of it in the ledger
    notices: list[str]
    report: Report | None

    @property
    def exit_code(self) -> int:
        return max((alarm.trouble for alarm in self.alarms), default=0)

    @property
    def paths(self) -> pd.DataFrame:
        """A row for each coming date, and a column for each sample path."""
        return paths_table(load_paths(self.folder))

    def chance(self, of: Period, above: Level = None, below: Level = None) -> float:
        """As `Run.chance`, by this forecast."""
        return chance_of(load_paths(self.folder), of, above, below).chance


def forecast_from(
    run: Path, as_of: dt.date | None, changes: Mapping[str, Any], report: bool, log: EventLog
) -> Forecast:
    """`changes` point the saved spec's `data` at other files."""
    model = load_model(run)
    file = model.file.changed(changes, "--set")
    with file.locating():
        spec = todays_spec(model, file, changes)
        today = np.datetime64(as_of) if as_of else clock.today(spec.cutoff.zone)
        history, found = todays_history(model, spec, today)
        target, fit = history.target, int(history.target.dates.searchsorted(model.target.dates[-1]))
        foreign = ledger.still_foreign(run, model.saved.foreign, target)
        book = ledger.own_entries(run, foreign)
        found += [
            *alarms.rewritten_since(book, target, model.target.dates[-1]),
            *alarms.dead_news(history, spec.cutoff),
        ]
        history = _with_recent_scores(run, spec, history, fit)
        pipeline = _pipeline(model, spec, history, fit)
        since, parts = pipeline.forecast(pipeline.task.origins, model.fitted)
        if model.second_fit:
            longer = pipeline.reaching(model.saved.past.forecasts.shape[1])
            since = since.lengthened(longer.forecast(longer.task.origins, model.second_fit)[0])
    found += alarms.rewritten_signals(model, pipeline)
    distribution = calibrated(_past_forecasts(model, fit).extended(since), target, spec.seed)
    point_out_few_errors(target, distribution.key_steps)
    tables = outlook_tables(spec, pipeline, distribution, spec.backtest.levels)
    tables |= {"parts": part_rows(target.dates[-1:], parts[-1:], since.horizon)}
    tables |= {"scored": ledger.scored(book, target), "settled": ledger.settled(book, target)}

    # An origin enters the ledger only once, so it waits while its inputs can still be put right. A late price cannot
    # change the forecast from the last one, so that alarm alone does not hold it back.
    sound = set(found) <= set(alarms.stale(target, spec.cutoff, today))
    if not sound:
        entry = "Not added to the ledger."
    elif spec.signals and spec.backtest.cutoff and not as_of and clock.now() < target.known_at[-1]:
        entry = "Not added to the ledger: the cut-off is still to come."
    else:
        made = {"latest": target.values[-1], "fitted": model.fitted.origin, "made": f"{clock.now().astype('M8[m]')}Z"}
        entry = ledger.enter(run, foreign, _entries(spec, pipeline, distribution).assign(**made))
    sentences, page = changes_since(ledger.of_steps(book), tables["next"], tables["scored"], target.values[-1]), None
    if report:
        shown = tables | input_tables(pipeline, history.news)
        saved = model.saved.model_copy(update={"spec": model.saved.spec | {"data": spec.data.model_dump(mode="json")}})
        page = forecast_report(saved, shown, sentences, [alarm.message for alarm in found], log.notices)
    folder = run / "live" / f"{target.dates[-1]}{'' if sound else '-unsound'}"
    with writing(folder, "forecast") as draft:
        write_tables(draft, tables)
        save_paths(draft, run, target, distribution.paths(-1))
        if page:
            page.save(draft / "report.html")
        elif (folder / "report.html").exists() and cmp(draft / "next.csv", folder / "next.csv"):
            shutil.copy(folder / "report.html", draft)
    return Forecast(folder, **tables, changes=sentences, alarms=found, entry=entry, notices=log.notices, report=page)


def _entries(spec: Spec, pipeline: Pipeline, distribution: Distribution) -> pd.DataFrame:
    """The ledger's rows for this forecast: its steps, and the spec's contracts that are still open."""
    tables = outlook_tables(spec, pipeline, distribution, LEVELS)
    if not spec.backtest.contracts:
        return tables["next"]
    contracts = tables["averages"].query("remaining > 0").assign(model=spec.name, origin=pipeline.target.dates[-1])
    return pd.concat([tables["next"], contracts], ignore_index=True)


def _with_recent_scores(run: Path, spec: Spec, history: History, fit: int) -> History:
    """With only the headlines that the windows since the fit reach."""
    if (news := history.news) is None:
        return history
    # One period more than a window's, since a period's news begins at the cut-off before it.
    oldest = history.target.closes[max(0, fit - spec.model.forecaster.reach - spec.model.delay)]
    days = max(history.target.frequency.rules.gaps[1], *(aggregator.days for aggregator in spec.model.aggregators))
    scorer = load_scorer(run) if spec.scores_headlines and "score" not in news else None
    return with_scores(replace(history, news=news[news["day"] >= oldest - days]).at(-1), scorer)


def _pipeline(model: LoadedModel, spec: Spec, history: History, fit: int) -> Pipeline:
    """For the origins since the fit, whose errors bring the intervals up to date."""
    task = Task(range(fit, len(history.target)), model.saved.past.horizon)
    pipeline = Pipeline(spec.model, Inputs.of(spec, history, model.decomposer, fit), task, spec.seed)
    for name in () if spec.model.tolerates_gaps else history.covariates:
        if np.isnan(pipeline.inputs.signals[name][fit:]).any():
            raise alarms.StaleError(
                f'The covariate "{name}" has had no value for too long, and this model cannot forecast without one. '
                "Update its file."
            )
    if pipeline.earliest(fit) > fit:
        raise InputError(
            f"the files must hold the {spec.model.history} periods up to the model's fit, at {model.fitted.origin}.",
            "data",
        )
    return pipeline


def _past_forecasts(model: LoadedModel, fit: int) -> PastForecasts:
    """Those before the fit's origin, in today's rows: the file may have gained or lost earlier ones."""
    past, shift = PastForecasts(**dict(model.saved.past)), fit - (len(model.target) - 1)
    return replace(past, first=past.first + shift, start=max(0, past.start + shift)).between(
        max(0, past.first + shift), fit
    )
