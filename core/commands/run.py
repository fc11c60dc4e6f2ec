"""`freight run`: backtest, fit on everything, forecast, and write the run folder."""

from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.commands.results import Run
from freight.core.commands.tune import tuned_study
from freight.core.contract.checks import blaming
from freight.core.contract.events import Recorder, listening, manager, timed
from freight.core.contract.views import Floats
from freight.core.engine.averages import month_averages
from freight.core.engine.backtest import Outcome, Record, backtest, baselines, seed_record
from freight.core.engine.components import component_table
from freight.core.engine.experiment import Study, checked_spec
from freight.core.engine.hindsight import confession, marked
from freight.core.engine.inputs import scores_for
from freight.core.engine.jobs import Workers
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.task import Plan
from freight.core.evaluation.metrics import metrics_table
from freight.core.evaluation.verdict import verdict
from freight.core.report.run import run_report
from freight.core.runs.model import save_model
from freight.core.runs.parts import save_scorer
from freight.core.runs.provenance import provenance, write_json
from freight.core.runs.tables import backtest_rows, next_rows, part_rows
from freight.core.sources.read import reading_once
from freight.core.spec.combination import point_out_unused
from freight.core.spec.file import SpecFile
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import output_folder, writing

Columns = dict[str, dict[str, Floats]]  # by model, its forecasts and bounds at the backtest's origins


def run_spec(file: SpecFile, out: Path | None = None) -> Run:
    with file.locating(), listening(Recorder()) as recorder:
        folder = output_folder(out, checked_spec(file).name, "run", file.path)
        study, tuning = tuned_study(file, reading_once(), Workers())
        point_out_unused(study.spec)
        scored = scores_for(study)
        pipeline = Pipeline.of(study, scored.scores)
        outcome, record = _walk(study, pipeline)
        spec, fitted, columns = study.spec, outcome.fits[-1], _columns(study, record)
        tables = _tables(study, pipeline, outcome, record, columns) | {"tuning": tuning}
        sentences, learned = _words(study, outcome, columns)
        headlines = pd.DataFrame() if study.data.news is None else study.data.news.assign(score=scored.scores)
        tables = {name: marked(table, spec) for name, table in tables.items()}
        with writing(folder, "run", file.path) as draft:
            if not spec.backtest.hindsight:
                save_model(draft, folder, study, pipeline, fitted, record, sentences)
                if scored.scorer:
                    save_scorer(draft, scored.scorer)
            with timed("report"):
                report = run_report(study, pipeline, fitted, tables, headlines, sentences, learned, recorder.notices)
            write_tables(draft, tables)
            report.save(draft / "report.html")
            if learned:
                (draft / "learned.txt").write_text(f"{learned}\n", "utf-8")
            write_json(draft / "run.json", provenance(study, recorder) | {"verdict": sentences})
    manager.hook.freight_finished(folder=folder)
    return Run(spec.name, folder, sentences, recorder.notices, report, **tables)


def _walk(study: Study, pipeline: Pipeline) -> tuple[Outcome, Record]:
    """The backtest, continued to the last period, where a fit on everything makes the live forecast."""
    plan, last = study.plan, len(study.data.target) - 1
    record = seed_record(pipeline, plan.origins[0])
    if study.spec.backtest.hindsight:
        outcome = backtest(pipeline, plan)
    else:
        past = backtest(pipeline, plan.until(last - 1))
        live = backtest(pipeline, Plan(range(last, last + 1), plan.horizon, None))
        outcome = Outcome(np.vstack([past.forecasts, live.forecasts]), past.parts + live.parts, past.fits + live.fits)
    return outcome, record.extended(outcome.forecasts)


def _columns(study: Study, record: Record) -> Columns:
    plan, target, records = study.plan, study.data.target, {study.spec.name: record}
    for name, plain in baselines(study).items():
        records[name] = seed_record(plain, plan.origins[0]).extended(backtest(plain, plan).forecasts)
    return {
        model: {name: column[plan.scored(target)] for name, column in own.columns(target).items()}
        for model, own in records.items()
    }


def _tables(
    study: Study, pipeline: Pipeline, outcome: Outcome, record: Record, columns: Columns
) -> dict[str, pd.DataFrame]:
    market, target, fitted, plan = pipeline.market, study.data.target, outcome.fits[-1], study.plan
    honest, nothing = not study.spec.backtest.hindsight, pd.DataFrame()
    origins = target.dates[plan.origins[0] :][: len(outcome.parts)]
    return {
        "forecasts": pd.concat((backtest_rows(model, study, own) for model, own in columns.items()), ignore_index=True),
        "next": next_rows(study.spec.name, market, record.columns(target)) if honest else nothing,
        "averages": month_averages(market, record) if honest else nothing,
        "metrics": metrics_table(columns, study.actuals, study.latest),
        "series": pd.DataFrame({"date": target.dates, "target": target.values, **market.signals}),
        "parts": part_rows(origins, outcome.parts, plan.horizon) if any(outcome.parts) else nothing,
        "components": component_table(
            pipeline, int(np.searchsorted(target.dates, np.datetime64(fitted.origin))), fitted
        ),
    }


def _words(study: Study, outcome: Outcome, columns: Columns) -> tuple[list[str], str]:
    """The verdict, and what the final fit learned."""
    spec, forecaster = study.spec, study.spec.model.forecaster
    sentences = verdict(spec.name, {model: own["forecast"] for model, own in columns.items()}, study.actuals)
    with blaming(forecaster, "to describe its state"):
        learned = forecaster.describe(outcome.fits[-1].forecaster)
        sentences += filter(None, [forecaster.summarise(outcome.parts[: len(study.plan.origins)])])
    if used := confession(spec):
        sentences.insert(0, f"This run {used}. No real forecast could have had these errors.")
        learned = learned and f"{sentences[0]}\n{learned}"
    return sentences, learned
