"""`freight run`: backtest, fit on everything, forecast, and write the run folder."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.clock import today
from freight.core.commands.forecast.folders import withdraw_outdated_by_run
from freight.core.commands.results import Run
from freight.core.contract.checks import blaming
from freight.core.contract.events import EventLog, notice, progress, send
from freight.core.contract.frequency import DAY
from freight.core.contract.views import VIEW
from freight.core.engine.backtest import Forecasts
from freight.core.engine.backtest_cache import BacktestCache
from freight.core.engine.components import component_table, latest_components, whole_sample
from freight.core.engine.contracts import settled_cases, untested_tenors
from freight.core.engine.default_jobs import workers_for
from freight.core.engine.desk import Desk
from freight.core.engine.driver import forecast_desk, pieces_for
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.jobs import Workers, or_raise
from freight.core.engine.learned import Said, as_text, described, learned_by
from freight.core.engine.models import with_models
from freight.core.engine.paths.calibration import point_out_few_errors
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.target import Target
from freight.core.engine.text.choice import scored_histories
from freight.core.evaluation.calls import calls_in
from freight.core.evaluation.contracts import contract_metrics, pooled_metrics
from freight.core.evaluation.metrics import calibration_table, metrics_table, usual_move
from freight.core.evaluation.rows import contract_rows, scored_part, step_rows
from freight.core.evaluation.tuning import tuned
from freight.core.evaluation.verdict import verdict_of
from freight.core.evaluation.views import view_rows
from freight.core.history.contracts import steps_in_use
from freight.core.history.history import Histories
from freight.core.report.files import write_report
from freight.core.report.run import run_page
from freight.core.report.verdict import hindsight_warning, run_verdict, target_verdict
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.model import save_model, save_scorers, saved_series
from freight.core.runs.opening import open_desk
from freight.core.runs.paths import latest_saved_paths, save_paths
from freight.core.runs.record import RunFolder, learned_text, write_record
from freight.core.runs.schema import SavedPaths, SavedSeries
from freight.core.runs.tables import (
    Tables,
    crps_table,
    forecasts_table,
    input_tables,
    joined,
    outlook_tables,
    part_rows,
    write_run_tables,
)
from freight.core.runs.trust import remember_making
from freight.core.sources.read import reading_once
from freight.core.spec.combination import checked_spec, point_out_unused
from freight.core.spec.file import SpecFile, written_settings
from freight.core.spec.keys import Backtest
from freight.core.store.folder import output_folder, writing


@dataclass(frozen=True)
class _TargetResult:
    """Of one target. With hindsight, there is no model and no forecast to save."""

    tables: Tables
    verdict: list[str]
    learned: Said
    evidence: pd.DataFrame  # its contracts' forecast rows, unless it only follows from other targets
    model: SavedSeries | None = None
    paths: SavedPaths | None = None


def run_spec(file: SpecFile, out: Path | None, jobs: int | None, scheduler: str | None, log: EventLog) -> Run:
    with ExitStack() as working:
        with file.locating():
            folder = output_folder(out, checked_spec(file).name, "run", file.path)
            read_ledger(folder)  # One that cannot be read should stop the run before its work.
            desk = open_desk(file, read := reading_once(today()))
            workers = working.enter_context(workers_for(desk, jobs, scheduler))
            desk = tuned(desk, file, read, workers, open_desk).reaching_contracts()
            spec, hindsight = desk.spec, hindsight_note(desk.spec)
            point_out_unused(spec)
            desk.point_out_outside_scores()
            _point_out_old_prices(desk)
            scored, scorers = scored_histories(desk)
            results = _results(desk, scored, workers, cache := BacktestCache(with_fits=True))

        tables = joined({name: result.tables for name, result in results.items()})
        pooled = pooled_metrics({spec.name: [[result.evidence] for result in results.values()]}, spec.backtest.metrics)
        tables["pooled"] = pooled.assign(hindsight=hindsight) if hindsight else pooled
        # Memory would otherwise hold the tables twice.
        results = {name: replace(result, tables={}) for name, result in results.items()}
        draft = working.enter_context(writing(folder, "run", file.path))
        write_run_tables(draft, tables, workers)
        of_scorers = described((trained.scorer, trained.state) for trained in scorers)
        warning = hindsight and hindsight_warning("This run", hindsight)
        texts = {name: as_text(result.learned + of_scorers, warning) for name, result in results.items()}
        if learned := learned_text(texts):
            (draft / "learned.txt").write_text(f"{learned}\n", "utf-8")
        if not hindsight:
            models = [result.model for result in results.values() if result.model]
            save_model(draft, folder, desk, models, written_settings(file.settings))
            save_paths(draft, draft, [result.paths for result in results.values() if result.paths])
            save_scorers(draft, scorers)
        verdicts = {name: result.verdict for name, result in results.items()}
        write_record(draft, desk, log, verdicts, verdict=run_verdict(spec.name, hindsight, verdicts, tables))
        stored = RunFolder.read(draft, known={kind: tables[kind] for kind in ("forecasts", "parts")})
        report = write_report(draft, run_page(stored))
        # The move of the draft comes last, so that a kill leaves no new model without these.
        withdraw_outdated_by_run(folder, desk)
        remember_making(draft, folder, file.path)
    cache.forget()  # Only an interrupted run resumes. Whoever runs a spec again expects it to be trained again.
    send("freight_finished", folder=folder)
    addresses = {key: source.path.written for key, source in spec.data.by_key().items() if source.path.is_url}
    return Run.of(folder, stored, report, {key: address for key, address in addresses.items() if key != "labels"})


def _point_out_old_prices(desk: Desk) -> None:
    """Unless the spec itself ends them."""
    ended: dict[np.datetime64, list[str]] = {}
    for target in desk.targets.values():
        series = target.series
        if (
            not (target.source.end or target.source.is_sum)
            and series.period_ends[-1] + series.frequency.rules.hole_days * DAY < today()
        ):
            ended.setdefault(series.dates[-1], []).append(series.name)
    for day, names in ended.items():
        notice(
            f"The prices of {', '.join(names):.200} ended long ago, on {day}, {(today() - day).astype(int):,} days "
            "before today. The forecast starts from there, so update them if you want one from today."
        )


def _results(desk: Desk, scored: Histories, workers: Workers, cache: BacktestCache) -> dict[str, _TargetResult]:
    spec, hindsight, results = desk.spec, hindsight_note(desk.spec), dict[str, _TargetResult]()
    if not hindsight:  # The walk goes on to the last period, where a fit on everything makes the live forecast.
        desk = desk.with_tasks(lambda target: replace(target.task, until=len(target.series) - 1))
    targets, finish = with_models(desk, scored, with_baselines=True), partial(_result, spec.backtest, hindsight)
    for target, outcome in forecast_desk(targets, finish, workers, pieces=pieces_for(desk, workers), cache=cache):
        result = or_raise(outcome)
        # These tables need nothing from a worker.
        tables = result.tables | input_tables(target) | {"tuning": desk.tuning.get(target.name, pd.DataFrame())}
        if hindsight:
            tables = {kind: table.assign(hindsight=hindsight) for kind, table in tables.items()}
        results[target.name] = replace(result, tables=tables)
        if len(desk.targets) > 1:
            progress("Working through the targets", len(results), len(desk.targets))
    return {name: results[name] for name in desk.targets}


def _result(backtest: Backtest, hindsight: str, target: Target, forecasts: Mapping[str, Forecasts]) -> _TargetResult:
    name, task = next(iter(forecasts)), target.task
    distributions = {model: target.distribution(made.past) for model, made in forecasts.items()}
    levels, cases = backtest.levels, settled_cases(target, backtest)
    steps = {model: step_rows(target, distribution, levels) for model, distribution in distributions.items()}
    contracts = {model: contract_rows(target, distributions[model], levels, cases, model) for model in distributions}
    contracts[VIEW] = view_rows(target.history, contracts[name])
    by_tenor = contract_metrics({model: [rows] for model, rows in contracts.items()}, backtest.rivals, backtest.metrics)
    tables = {
        "forecasts": forecasts_table(steps),
        "metrics": metrics_table(steps, backtest.metrics, usual_move(target.series, task.origins[0])),
        "crps": crps_table(name, steps),
        "calibration": calibration_table(scored_part(target, distributions[name]), target.actuals),
        **({"contracts": forecasts_table(contracts), "contract_metrics": by_tenor} if cases else {}),
        **_fit_tables(target, forecasts[name]),
    }
    verdict = verdict_of(steps.pop(name), baselines=steps)
    sentences = target_verdict(name, verdict, by_tenor)
    sentences += filter(None, [_summary(target, forecasts[name])])
    learned = learned_by(target, forecasts[name].fits[-1])
    evidence = pd.DataFrame() if target.weights else contracts[name]
    tables["calls"] = calls_in(evidence)
    if hindsight:
        return _TargetResult(tables, sentences, learned, evidence)
    target = replace(target, untested=untested_tenors(target, cases))
    _point_out_short_fits(target, forecasts[name].fits[-1])
    tables |= outlook_tables(name, target, distributions[name], levels)
    shown = np.minimum(distributions[name].key_steps, steps_in_use(target.tenors, target.series, task.horizon))
    point_out_few_errors(target.series, shown, task.horizon)
    model = saved_series(target, forecasts[name], verdict.beaten)
    return _TargetResult(tables, sentences, learned, evidence, model, latest_saved_paths(target, distributions[name]))


def _point_out_short_fits(target: Target, fitted: Fitted) -> None:
    reached = (fitted, *fitted.further)[-1].horizon
    if reached and reached < steps_in_use(target.tenors, target.series, target.task.horizon):
        then = "follows the curve" if target.market else "stays level"
        notice(
            f"{target.series.name} is too short to fit a model beyond step {reached}. From there the forecast {then}."
        )


def _fit_tables(target: Target, forecasts: Forecasts) -> Tables:
    fitted, task, model = forecasts.fits[-1], target.task, target.model
    tables = {
        "parts": part_rows(target.series.dates[task.origins[0] : forecasts.past.stop], forecasts.parts, task.horizon),
    }
    if target.stages:
        with blaming(forecaster := target.stages.forecaster, "to give its losses"):
            tables["losses"] = pd.DataFrame(forecaster.loss_curves(fitted.state_of(forecaster)))
    if isinstance(model, Pipeline) and model.inputs.decomposer:
        tables |= {"components": component_table(model, fitted), "latest_components": latest_components(model, fitted)}
        tables["decomposition"] = whole_sample(model, fitted)
    return tables


def _summary(target: Target, forecasts: Forecasts) -> str:
    """The model's own sentence for the verdict."""
    if not target.stages:
        return ""
    with blaming(forecaster := target.stages.forecaster, "to summarise its forecasts"):
        return forecaster.summarise(forecasts.parts[target.task.skip : len(target.task.origins)])
