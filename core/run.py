"""`freight run`: backtest, fit on everything, forecast, and write the run folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contracts import blaming
from freight.core.engine.backtest import backtest, baselines
from freight.core.engine.calendar import as_published, future_closes
from freight.core.engine.market import build_market
from freight.core.engine.pipeline import Fitted, Pipeline
from freight.core.engine.plan import plan_backtest
from freight.core.evaluation.metrics import metrics_table
from freight.core.evaluation.verdict import verdict
from freight.core.events import Recorder, listening, manager
from freight.core.reading.data import read_data
from freight.core.spec.combination import check_combination, point_out_unused
from freight.core.spec.file import SpecFile
from freight.core.storage.folder import check_free, write_csv, writing
from freight.core.storage.model import FORMAT, save_part, save_scorer
from freight.core.storage.record import versions, write_json
from freight.core.storage.tables import forecast_rows, part_rows


@dataclass(frozen=True)
class Run:
    name: str
    folder: Path
    forecasts: pd.DataFrame
    next: pd.DataFrame
    metrics: pd.DataFrame
    series: pd.DataFrame
    parts: pd.DataFrame
    verdict: list[str]


def run(file: SpecFile, out: Path | None = None) -> Run:
    with file.locating(), listening(Recorder()) as recorder:
        spec = file.spec()
        check_combination(spec)
        folder = out or Path("runs", spec.name)
        check_free(folder, "run")
        data = read_data(spec.data)
        plan = plan_backtest(spec, data)
        point_out_unused(spec)

        market, scorer = build_market(spec, data, plan)
        pipeline = Pipeline(spec.model, market, plan.horizon, spec.seed)
        outcomes = {spec.name: backtest(pipeline, plan), **baselines(market, plan)}
        target, last = market.target, len(market.target) - 1
        fitted = pipeline.fit(last)
        live, live_parts = pipeline.forecast([last], fitted)

    actual, origins = pipeline.actuals(plan.origins), target.dates[plan.origins]
    dates = sliding_window_view(target.dates[1:], plan.horizon)[plan.origins]
    future = as_published(target, future_closes(target, market.calendar, last, plan.horizon))
    forecasts = {name: outcome.forecasts for name, outcome in outcomes.items()}
    result = Run(
        spec.name,
        folder,
        forecasts=pd.concat(
            forecast_rows(name, origins, dates, {"forecast": forecast, "actual": actual})
            for name, forecast in forecasts.items()
        ),
        next=forecast_rows(spec.name, target.dates[-1:], future[np.newaxis], {"forecast": live}),
        metrics=metrics_table(forecasts, actual, target.values[plan.origins, np.newaxis]),
        series=pd.DataFrame({"date": target.dates, "target": target.values, **market.signals}),
        parts=part_rows(np.append(origins, target.dates[-1]), outcomes[spec.name].parts + live_parts, plan.horizon),
        verdict=verdict(spec.name, forecasts, actual),
    )
    resolved = spec.model_dump(mode="json")
    resolved["backtest"]["horizon"] = plan.horizon
    with writing(folder, "run") as draft:
        for name in ("forecasts", "next", "metrics", "series"):
            write_csv(draft / f"{name}.csv", getattr(result, name))
        if any(live_parts):
            write_csv(draft / "parts.csv", result.parts)
        if learned := _learned(pipeline, fitted):
            (draft / "learned.txt").write_text(learned, "utf-8")
        decomposer = market.decomposer.model_dump(mode="json") if market.decomposer else None
        save_part(draft, "model", {"spec": resolved, "decomposer": decomposer, "fitted": vars(fitted)})
        if scorer:
            save_scorer(draft, scorer)
        record = {
            "format": FORMAT,
            "spec": resolved,
            "seed": spec.seed,
            "hashes": data.hashes,
            "versions": versions(),
            "origins": {"count": len(origins), "first": str(origins[0]), "last": str(origins[-1])},
            "windows": 0 if market.modes is None else len(market.modes),
            "timings": recorder.timings,
            "notices": recorder.notices,
            "verdict": result.verdict,
        }
        write_json(draft / "run.json", record)
    manager.hook.freight_finished(folder=folder)
    return result


def _learned(pipeline: Pipeline, fitted: Fitted) -> str:
    """The final fit, for a reader."""
    lines = [
        f"Component {place}: mode {' + '.join(str(mode + 1) for mode in modes)}, group {group}"
        for place, (modes, group) in enumerate(zip(fitted.components, fitted.groups, strict=False), start=1)
    ]
    with blaming(pipeline.model.forecaster, "to describe its state"):
        lines.append(pipeline.model.forecaster.describe(fitted.forecaster))
    return "".join(f"{line}\n" for line in lines if line)
