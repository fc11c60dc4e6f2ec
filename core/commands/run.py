"""`freight run`: backtest, fit on everything, forecast, and write the run folder."""

from pathlib import Path

import pandas as pd

from freight.core.commands.clock import today
from freight.core.commands.experiments import tuned_experiment
from freight.core.commands.results import Run
from freight.core.contract.checks import blaming
from freight.core.contract.events import EventLog, send
from freight.core.engine.backtest import Walk, baselines, whole_backtest
from freight.core.engine.components import component_table, latest_components
from freight.core.engine.contracts import contract_backtest, reach_of
from freight.core.engine.experiment import Experiment
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.jobs import Workers
from freight.core.engine.paths.calibration import calibrated, point_out_few_errors
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.choice import scored_history
from freight.core.evaluation.contracts import contract_metrics
from freight.core.evaluation.metrics import calibration_table, distribution_metrics, metrics_table, usual_move
from freight.core.evaluation.verdict import verdict
from freight.core.report.run import run_report
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.model import save_model, save_scorer
from freight.core.runs.paths import save_paths
from freight.core.runs.record import RunFolder, write_record
from freight.core.runs.tables import backtest_rows, input_tables, outlook_tables, part_rows
from freight.core.sources.read import reading_once
from freight.core.spec.combination import checked_spec, point_out_unused
from freight.core.spec.file import SpecFile
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import output_folder, writing

Distributions = dict[str, Distribution]  # by model


def run_spec(file: SpecFile, out: Path | None, log: EventLog) -> Run:
    with file.locating():
        folder = output_folder(out, checked_spec(file).name, "run", file.path)
        read_ledger(folder)  # One that cannot be read should stop the run before its work.
        experiment = tuned_experiment(file, reading_once(today()), Workers())
        spec, task, target = experiment.spec, experiment.task, experiment.history.target
        reach, hindsight = reach_of(experiment), hindsight_note(spec)
        point_out_unused(spec)
        scored, scorer = scored_history(experiment)
        # The walk goes on to the last period, where a fit on everything makes the live forecast.
        pipeline, last = Pipeline.of(experiment, scored), task.origins[-1] if hindsight else len(target) - 1
        walk = whole_backtest(pipeline, reach, last, last_fit=not hindsight)
        pasts = {name: whole_backtest(plain, reach, last).past for name, plain in baselines(experiment).items()}
        distributions = {
            name: calibrated(past, target, spec.seed) for name, past in ({spec.name: walk.past} | pasts).items()
        }
        counted = {
            name: own.at(experiment.scored - task.origins[0], task.horizon) for name, own in distributions.items()
        }
        tables = _step_tables(experiment, counted) | _contract_tables(experiment, distributions)
        tables |= _fit_tables(experiment, pipeline, walk) | input_tables(pipeline, scored.news)
        if hindsight:
            tables = {name: table.assign(hindsight=hindsight) for name, table in tables.items()}
        else:
            tables |= outlook_tables(spec, pipeline, distributions[spec.name], spec.backtest.levels)
            point_out_few_errors(target, distributions[spec.name].key_steps)
        sentences, learned = _words(experiment, walk, counted)

    with writing(folder, "run", file.path) as draft:
        write_tables(draft, tables)
        if learned:
            (draft / "learned.txt").write_text(f"{learned}\n", "utf-8")
        if not hindsight:
            save_model(draft, folder, experiment, pipeline, walk, sentences)
            save_paths(draft, draft, target, distributions[spec.name].paths(-1))
        if scorer and not hindsight:
            save_scorer(draft, scorer)
        write_record(draft, experiment, log, verdict=sentences)
        report = run_report(stored := RunFolder.read(draft))
        report.save(draft / "report.html")
    send("freight_finished", folder=folder)
    addresses = {key: source.path.written for key, source in spec.data.by_key().items() if source.path.is_url}
    return Run.of(folder, stored, report, {key: own for key, own in addresses.items() if key != "labels"})


def _step_tables(experiment: Experiment, counted: Distributions) -> dict[str, pd.DataFrame]:
    """`counted` holds the scored origins, up to the horizon."""
    spec, actuals = experiment.spec, experiment.actuals
    columns = {model: own.columns(spec.backtest.levels) for model, own in counted.items()}
    whole = distribution_metrics(counted, actuals, usual_move(experiment.history.target, experiment.task.origins[0]))
    return {
        "forecasts": pd.concat(backtest_rows(model, experiment, own) for model, own in columns.items()),
        "metrics": metrics_table(columns, actuals, experiment.latest).merge(whole, on=["model", "step"]),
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
        "tuning": experiment.tuning,
        "losses": pd.DataFrame(fitted.forecaster.get("curves")),
    }
    if pipeline.inputs.decomposer:
        tables |= {
            "components": component_table(pipeline, fitted),
            "latest_components": latest_components(pipeline, fitted),
        }
    return tables


def _words(experiment: Experiment, walk: Walk, counted: Distributions) -> tuple[list[str], str]:
    """The verdict, and what the final fit learned."""
    spec, forecaster = experiment.spec, experiment.spec.model.forecaster
    sentences = verdict(spec.name, {model: own.points for model, own in counted.items()}, experiment.actuals)
    with blaming(forecaster, "to describe its state"):
        learned = forecaster.describe(walk.fits[-1].forecaster)
        sentences += filter(None, [forecaster.summarise(walk.parts[: len(experiment.task.origins)])])
    if used := hindsight_note(spec):
        sentences.insert(0, f"This run {used}. No real forecast could have had these errors.")
        learned = learned and f"{sentences[0]}\n{learned}"
    return sentences, learned
