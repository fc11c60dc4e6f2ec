"""`freight run`: backtest, fit on everything, forecast, and write the run folder."""

from pathlib import Path

import pandas as pd

from freight.core.commands.clock import today
from freight.core.commands.experiments import tuned_experiment
from freight.core.commands.results import Run
from freight.core.contract.checks import blaming
from freight.core.contract.events import EventLog, send
from freight.core.contract.views import Floats
from freight.core.engine.backtest import Walk, backtest, baselines, before_the_backtest
from freight.core.engine.components import component_table, latest_components
from freight.core.engine.experiment import Experiment
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.jobs import Workers
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.choice import scored_history
from freight.core.evaluation.metrics import metrics_table
from freight.core.evaluation.verdict import verdict
from freight.core.report.run import run_report
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.model import save_model, save_scorer
from freight.core.runs.record import RunFolder, write_record
from freight.core.runs.tables import backtest_rows, input_tables, outlook_tables, part_rows
from freight.core.sources.read import reading_once
from freight.core.spec.combination import checked_spec, point_out_unused
from freight.core.spec.file import SpecFile
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import output_folder, writing

Columns = dict[str, dict[str, Floats]]  # by model, its forecasts and bounds at the scored origins


def run_spec(file: SpecFile, out: Path | None, log: EventLog) -> Run:
    with file.locating():
        folder = output_folder(out, checked_spec(file).name, "run", file.path)
        read_ledger(folder)  # One that cannot be read should stop the run before its work.
        experiment = tuned_experiment(file, reading_once(today()), Workers())
        spec, task, target = experiment.spec, experiment.task, experiment.history.target
        point_out_unused(spec)
        scored, scorer = scored_history(experiment)
        pipeline, hindsight, last = Pipeline.of(experiment, scored), hindsight_note(spec), len(target) - 1
        # The walk goes on to the last period, where a fit on everything makes the live forecast.
        past = before_the_backtest(pipeline)
        walk = backtest(pipeline, *([task] if hindsight else [task.at(task.origins[0], last - 1), task.at(last, last)]))
        past, fitted = past.extended(walk.forecasts), walk.fits[-1]
        own = past.columns(target)
        columns = _counted(experiment, {spec.name: own} | _baseline_columns(experiment))
        tables = _backtest_tables(experiment, pipeline, walk, columns) | input_tables(pipeline, scored.news)
        if hindsight:
            tables["parts"] = part_rows(target.dates[task.origins], walk.parts, task.horizon)
            tables = {name: table.assign(hindsight=hindsight) for name, table in tables.items()}
        else:
            tables |= outlook_tables(spec.name, pipeline, past, own, walk.parts)
        sentences, learned = _words(experiment, walk, columns)

    with writing(folder, "run", file.path) as draft:
        write_tables(draft, tables)
        if learned:
            (draft / "learned.txt").write_text(f"{learned}\n", "utf-8")
        if not hindsight:
            save_model(draft, folder, experiment, pipeline, fitted, past, sentences)
        if scorer and not hindsight:
            save_scorer(draft, scorer)
        write_record(draft, experiment, log, verdict=sentences)
        report = run_report(stored := RunFolder.read(draft))
        report.save(draft / "report.html")
    send("freight_finished", folder=folder)
    addresses = {key: source.path.written for key, source in spec.data.by_key().items() if source.path.is_url}
    return Run.of(folder, stored, report, {key: own for key, own in addresses.items() if key != "labels"})


def _baseline_columns(experiment: Experiment) -> Columns:
    return {
        name: before_the_backtest(plain).extended(backtest(plain, plain.task).forecasts).columns(plain.target)
        for name, plain in baselines(experiment).items()
    }


def _counted(experiment: Experiment, columns: Columns) -> Columns:
    return {model: {name: experiment.counted(rows) for name, rows in own.items()} for model, own in columns.items()}


def _backtest_tables(
    experiment: Experiment, pipeline: Pipeline, walk: Walk, columns: Columns
) -> dict[str, pd.DataFrame]:
    fitted = walk.fits[-1]
    tables = {
        "forecasts": pd.concat(backtest_rows(model, experiment, own) for model, own in columns.items()),
        "metrics": metrics_table(columns, experiment.actuals, experiment.latest),
        "tuning": experiment.tuning,
        "losses": pd.DataFrame(fitted.forecaster.get("curves")),
    }
    if pipeline.inputs.decomposer:
        tables |= {
            "components": component_table(pipeline, fitted),
            "latest_components": latest_components(pipeline, fitted),
        }
    return tables


def _words(experiment: Experiment, walk: Walk, columns: Columns) -> tuple[list[str], str]:
    """The verdict, and what the final fit learned."""
    spec, forecaster = experiment.spec, experiment.spec.model.forecaster
    sentences = verdict(spec.name, {model: own["forecast"] for model, own in columns.items()}, experiment.actuals)
    with blaming(forecaster, "to describe its state"):
        learned = forecaster.describe(walk.fits[-1].forecaster)
        sentences += filter(None, [forecaster.summarise(walk.parts[: len(experiment.task.origins)])])
    if used := hindsight_note(spec):
        sentences.insert(0, f"This run {used}. No real forecast could have had these errors.")
        learned = learned and f"{sentences[0]}\n{learned}"
    return sentences, learned
