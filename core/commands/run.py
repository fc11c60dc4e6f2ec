"""`freight run`: backtest, fit on everything, forecast, and write the run folder."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.clock import today
from freight.core.commands.default_jobs import workers_for
from freight.core.commands.forecast.folders import mark_as_refitted
from freight.core.commands.results import Run
from freight.core.contract.checks import blaming
from freight.core.contract.events import EventLog, notice, send
from freight.core.contract.views import CURVE
from freight.core.contract.work_names import working_on
from freight.core.engine.backtest import Walk, baselines, whole_backtest
from freight.core.engine.components import component_table, latest_components
from freight.core.engine.contracts import contract_backtest
from freight.core.engine.desk import Desk
from freight.core.engine.experiment import Experiment
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.jobs import Job, Workers
from freight.core.engine.paths.calibration import calibrated, point_out_few_errors
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.choice import scored_histories
from freight.core.engine.tuning import tuned
from freight.core.engine.work import Agenda, Work, reaches_of, tracked_walk
from freight.core.evaluation.contracts import contract_metrics
from freight.core.evaluation.metrics import calibration_table, crps, metrics_table, usual_move
from freight.core.evaluation.verdict import NO_PROFIT, desk_verdict, hindsight_warning, market_verdict, verdict
from freight.core.report.files import write_report
from freight.core.report.run import run_page
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.model import save_model, save_scorer, saved_series
from freight.core.runs.opening import open_desk
from freight.core.runs.paths import latest_saved_paths, save_paths
from freight.core.runs.record import RunFolder, learned_text, write_record
from freight.core.runs.schema import SavedPaths, SavedSeries
from freight.core.runs.tables import (
    Tables,
    backtest_rows,
    crps_rows,
    input_tables,
    joined,
    outlook_tables,
    part_rows,
    write_run_tables,
)
from freight.core.sources.read import reading_once
from freight.core.spec.combination import checked_spec, point_out_unused
from freight.core.spec.file import SpecFile, written_settings
from freight.core.spec.keys import Spec
from freight.core.store.folder import output_folder, writing

Distributions = dict[str, Distribution]  # by model


@dataclass(frozen=True)
class _Result:
    """Of one target. With hindsight, there is no model and no forecast to save."""

    tables: Tables
    verdict: list[str]
    learned: str
    past: PastForecasts
    implied: PastForecasts | None  # by its forward curve
    model: SavedSeries | None = None
    paths: SavedPaths | None = None


def run_spec(file: SpecFile, out: Path | None, jobs: int | None, scheduler: str | None, log: EventLog) -> Run:
    with ExitStack() as working:
        with file.locating():
            folder = output_folder(out, checked_spec(file).name, "run", file.path)
            read_ledger(folder)  # One that cannot be read should stop the run before its work.
            desk = open_desk(file, read := reading_once(today()))
            crew = working.enter_context(workers_for(desk, jobs, scheduler))
            desk = tuned(desk, file, read, crew, open_desk)
            spec, hindsight = desk.spec, hindsight_note(desk.spec)
            reaches = reaches_of(desk)
            point_out_unused(spec)
            desk.point_out_outside_scores()
            _point_out_old_prices(desk)
            scored, scorer = scored_histories(desk)
            with working_on(spec.name):
                results = _results(Agenda(desk, scored, reaches, _last_origin, last_fit=not hindsight), crew)

        tables = joined({name: result.tables for name, result in results.items()})
        results = {
            name: replace(result, tables={}) for name, result in results.items()
        }  # or memory would hold them twice
        draft = working.enter_context(writing(folder, "run", file.path))
        write_run_tables(draft, tables, crew)
        if learned := learned_text({name: result.learned for name, result in results.items()}):
            (draft / "learned.txt").write_text(f"{learned}\n", "utf-8")
        if not hindsight:
            models = [result.model for result in results.values() if result.model]
            save_model(draft, folder, desk, models, written_settings(file.settings))
            save_paths(draft, draft, [result.paths for result in results.values() if result.paths])
        if scorer and not hindsight:
            save_scorer(draft, scorer)
        verdicts = {name: result.verdict for name, result in results.items()}
        write_record(draft, desk, log, verdicts, verdict=_whole_verdict(spec, verdicts, tables))
        stored = RunFolder.read(draft, known={kind: tables[kind] for kind in ("forecasts", "parts")})
        report = write_report(draft, run_page(stored))
    mark_as_refitted(folder, desk)
    send("freight_finished", folder=folder)
    addresses = {key: source.path.written for key, source in spec.data.by_key().items() if source.path.is_url}
    return Run.of(folder, stored, report, {key: address for key, address in addresses.items() if key != "labels"})


def _point_out_old_prices(desk: Desk) -> None:
    """Unless the spec itself ends them."""
    ended: dict[np.datetime64, list[str]] = {}
    for experiment in desk.experiments.values():
        target = experiment.history.target
        if not experiment.source.end and target.period_ends[-1] + target.frequency.rules.hole_days < today():
            ended.setdefault(target.dates[-1], []).append(target.name)
    for day, names in ended.items():
        notice(
            f"The prices of {', '.join(names):.200} ended long ago, on {day}, {(today() - day).astype(int):,} days "
            "before today. The forecast starts from there, so update them if you want one from today."
        )


def _last_origin(experiment: Experiment) -> int:
    """The walk goes on to the last period, where a fit on everything makes the live forecast."""
    return experiment.task.origins[-1] if hindsight_note(experiment.spec) else len(experiment.history.target) - 1


def _results(agenda: Agenda, crew: Workers) -> dict[str, _Result]:
    desk, results = agenda.desk, dict[str, _Result]()

    def keep(pipeline: Pipeline, result: _Result) -> None:
        """With the tables that need nothing from a worker."""
        name = pipeline.inputs.history.name
        tables = result.tables | input_tables(pipeline, agenda.scored[name].relevant_news)
        tables["tuning"] = desk.tuning.get(name, pd.DataFrame())
        if hindsight := hindsight_note(desk.spec):
            tables = {kind: table.assign(hindsight=hindsight) for kind, table in tables.items()}
        results[name] = replace(result, tables=tables)

    for plan, result in agenda.concluded(_result, crew):
        keep(plan.pipeline, result)
    implied = {name: result.implied for name, result in results.items() if result.implied}
    for name, work in agenda.indices({name: result.past for name, result in results.items()}):
        index, summed = work.experiment, None
        if not index.market and set(index.source.tracks) <= set(implied):
            summed = tracked_walk(desk, name, implied, agenda.reaches[name], _last_origin(index)).past
        keep(work.pipeline, Job(partial(_result, work, summed))())
    return {name: results[name] for name in desk.experiments}


def _result(work: Work, summed_curves: PastForecasts | None = None) -> _Result:
    """An index without a curve of its own is compared with what its parts' curves add up to."""
    spec, experiment, pipeline, ours = work.experiment.spec, work.experiment, work.pipeline, work.distribution
    task, target, past = experiment.task, pipeline.target, work.walk.past
    steps = past.forecasts.shape[1], _last_origin(experiment)
    baseline_pasts = {model: whole_backtest(plain, *steps).past for model, plain in baselines(experiment).items()}
    baseline_pasts |= {CURVE: summed_curves} if summed_curves else {}
    plain = {model: calibrated(past, target, ours.seed, ours.mix) for model, past in baseline_pasts.items()}
    distributions = {spec.name: ours} | plain
    counted = {
        model: distribution.at(experiment.scored - task.origins[0], task.horizon)
        for model, distribution in distributions.items()
    }
    tables = _step_tables(experiment, counted) | _contract_tables(experiment, distributions)
    tables |= _fit_tables(experiment, pipeline, work.walk)
    sentences, learned = _words(experiment, work.walk, counted, tables.get("contract_metrics", pd.DataFrame()))
    result = _Result(tables, sentences, learned, past, baseline_pasts.get(CURVE))
    if hindsight := hindsight_note(spec):
        return replace(result, learned=learned and f"{hindsight_warning('This run', hindsight)}\n{learned}")
    tables |= outlook_tables(spec.name, spec.backtest.contracts, pipeline, ours, spec.backtest.levels)
    point_out_few_errors(target, ours.key_steps, task.horizon)
    return replace(result, tables=tables, model=saved_series(work, sentences), paths=latest_saved_paths(pipeline, ours))


def _step_tables(experiment: Experiment, counted: Distributions) -> dict[str, pd.DataFrame]:
    """`counted` holds the scored origins, up to the horizon."""
    spec, actuals = experiment.spec, experiment.actuals
    columns = {model: distribution.columns(spec.backtest.levels) for model, distribution in counted.items()}
    scores = {model: crps(distribution, actuals) for model, distribution in counted.items()}
    move = usual_move(experiment.history.target, experiment.task.origins[0])
    return {
        "forecasts": pd.concat(
            [backtest_rows(model, experiment, of_model) for model, of_model in columns.items()], ignore_index=True
        ),
        "metrics": metrics_table(columns, scores, actuals, experiment.latest, move),
        "crps": crps_rows(experiment, scores),
        "calibration": calibration_table(counted[spec.name], actuals),
    }


def _contract_tables(experiment: Experiment, distributions: Distributions) -> dict[str, pd.DataFrame]:
    if (rows := contract_backtest(experiment, distributions)).empty:
        return {}
    return {"contracts": rows, "contract_metrics": contract_metrics(rows)}


def _fit_tables(experiment: Experiment, pipeline: Pipeline, walk: Walk) -> dict[str, pd.DataFrame]:
    fitted, task = walk.fits[-1], experiment.task
    tables = {
        "parts": part_rows(pipeline.target.dates[task.origins[0] : walk.past.stop], walk.parts, task.horizon),
        "losses": pd.DataFrame(fitted.forecaster.get("curves")),
    }
    if pipeline.inputs.decomposer:
        tables |= {
            "components": component_table(pipeline, fitted),
            "latest_components": latest_components(pipeline, fitted),
        }
    return tables


def _words(
    experiment: Experiment, walk: Walk, counted: Distributions, contracts: pd.DataFrame
) -> tuple[list[str], str]:
    """The verdict, and what the final fit learned."""
    spec, forecaster = experiment.spec, experiment.spec.model.forecaster
    sentences = verdict(
        spec.name, {model: distribution.points for model, distribution in counted.items()}, experiment.actuals
    )
    sentences += market_verdict(spec.name, contracts)
    with blaming(forecaster, "to describe its state"):
        learned = forecaster.describe(walk.fits[-1].forecaster)
        sentences += filter(None, [forecaster.summarise(walk.parts[: len(experiment.task.origins)])])
    if weights := experiment.source.tracks:
        learned = f"Its change is {' + '.join(f'{weight:g} × that of {part}' for part, weight in weights.items())}."
    return sentences, learned


def _whole_verdict(spec: Spec, verdicts: Mapping[str, list[str]], tables: Tables) -> list[str]:
    warnings = [hindsight_warning("This run", used)] if (used := hindsight_note(spec)) else []
    contracts = tables.get("contract_metrics", pd.DataFrame())
    caveats = [NO_PROFIT] if "p_curve" in contracts else []
    if len(verdicts) == 1:
        return [*warnings, *next(iter(verdicts.values())), *caveats]
    named = (f"{name}: {sentence}" for name, sentences in verdicts.items() for sentence in sentences)
    return [*warnings, " ".join([desk_verdict(spec.name, tables["metrics"], contracts), *caveats]), *named]
