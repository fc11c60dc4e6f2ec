"""`freight run`: backtest, fit on everything, forecast, and write the run folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contracts import blaming
from freight.core.engine.backtest import Outcome, Record, backtest, baselines, seed_record
from freight.core.engine.hindsight import confession, marked
from freight.core.engine.market import scores_for
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.plan import Plan
from freight.core.engine.study import Study, checked_spec
from freight.core.evaluation.components import component_table
from freight.core.evaluation.metrics import metrics_table
from freight.core.evaluation.verdict import verdict
from freight.core.events import Recorder, listening, manager
from freight.core.lab.jobs import Workers
from freight.core.lab.tuning import tuned_study
from freight.core.reading.data import reading_once
from freight.core.spec.combination import point_out_unused
from freight.core.spec.file import SpecFile
from freight.core.storage.folder import check_free, write_csv, writing
from freight.core.storage.model import save_part, save_scorer
from freight.core.storage.record import provenance, resolved, write_json
from freight.core.storage.tables import backtest_rows, next_rows, part_rows

TABLES = ("forecasts", "next", "metrics", "series", "parts", "components", "tuning")


@dataclass(frozen=True)
class Run:
    """A table that does not apply to the spec is empty, and has no file."""

    name: str
    folder: Path
    verdict: list[str]
    learned: str
    forecasts: pd.DataFrame
    next: pd.DataFrame
    metrics: pd.DataFrame
    series: pd.DataFrame
    parts: pd.DataFrame
    components: pd.DataFrame
    tuning: pd.DataFrame


def run(file: SpecFile, out: Path | None = None) -> Run:
    with file.locating(), listening(Recorder()) as recorder:
        folder = out or Path("runs", checked_spec(file).name)
        check_free(folder, "run")
        study, tuning = tuned_study(file, reading_once(), Workers())
        point_out_unused(study.spec)
        scored = scores_for(study)
        pipeline = Pipeline.of(study, scored.scores)
        outcome, record = _walk(study, pipeline)
        result = _tables(study, pipeline, outcome, record, folder, tuning)

    with writing(folder, "run") as draft:
        for name in TABLES:
            if not (table := getattr(result, name)).empty:
                write_csv(draft / f"{name}.csv", table)
        if not study.spec.backtest.hindsight:
            decomposer = pipeline.market.decomposer
            model = {
                "spec": resolved(study),
                "decomposer": decomposer.model_dump(mode="json") if decomposer else None,
                "fitted": vars(outcome.fits[-1]),
            }
            save_part(draft, "model", model)
            if scored.scorer:
                save_scorer(draft, scored.scorer)
        if result.learned:
            (draft / "learned.txt").write_text(f"{result.learned}\n", "utf-8")
        write_json(draft / "run.json", provenance(study, recorder) | {"verdict": result.verdict})
    manager.hook.freight_finished(folder=folder)
    return result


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


def _tables(
    study: Study, pipeline: Pipeline, outcome: Outcome, record: Record, folder: Path, tuning: pd.DataFrame
) -> Run:
    spec, plan, target, fitted = study.spec, study.plan, study.data.target, outcome.fits[-1]
    columns = {spec.name: record.columns(target.values)}
    for name, plain in baselines(study).items():
        forecasts = backtest(plain, plan).forecasts
        columns[name] = seed_record(plain, plan.origins[0]).extended(forecasts).columns(target.values)
    scored = {
        model: {name: column[: len(plan.origins)] for name, column in own.items()} for model, own in columns.items()
    }
    sentences = verdict(spec.name, {model: own["forecast"] for model, own in scored.items()}, study.actuals)
    with blaming(spec.model.forecaster, "to describe its state"):
        learned = spec.model.forecaster.describe(fitted.forecaster)
        sentences += filter(None, [spec.model.forecaster.summarise(outcome.parts[: len(plan.origins)])])
    if used := confession(spec):
        sentences.insert(0, f"This run {used}. No real forecast could have had these errors.")
        learned = learned and f"{sentences[0]}\n{learned}"
    parts = part_rows(target.dates[plan.origins[0] :][: len(outcome.parts)], outcome.parts, plan.horizon)
    tables = {
        "forecasts": pd.concat((backtest_rows(model, study, own) for model, own in scored.items()), ignore_index=True),
        "next": pd.DataFrame() if used else next_rows(spec.name, pipeline.market, columns[spec.name]),
        "metrics": metrics_table(scored, study.actuals, study.latest),
        "series": pd.DataFrame({"date": target.dates, "target": target.values, **pipeline.market.signals}),
        "parts": parts if any(outcome.parts) else pd.DataFrame(),
        "components": component_table(
            pipeline, int(np.searchsorted(target.dates, np.datetime64(fitted.origin))), fitted
        ),
        "tuning": tuning,
    }
    return Run(spec.name, folder, sentences, learned, **{name: marked(table, spec) for name, table in tables.items()})
