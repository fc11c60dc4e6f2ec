"""`freight ablate`: every variant with every seed, on the same origins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.commands.clock import today
from freight.core.commands.experiments import open_experiment, tuned_experiment
from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import EventLog, notice, progress, send
from freight.core.contract.views import Floats
from freight.core.engine.backtest import baselines
from freight.core.engine.experiment import Experiment
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.jobs import Job, Workers, workers
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.text.choice import scored_history
from freight.core.evaluation.comparison import compare
from freight.core.report.ablation import ablation_report
from freight.core.report.page import Report
from freight.core.report.sheet import Sheet, sheet_of
from freight.core.runs.record import write_record
from freight.core.runs.tables import backtest_rows
from freight.core.sources.read import Reader, reading_once
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import BASELINES
from freight.core.spec.variants import variants_of
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import output_folder, writing

Arm = tuple[str, int]  # a variant and a seed


@dataclass(frozen=True, repr=False)
class Ablation:
    folder: Path
    table: pd.DataFrame
    baselines: pd.DataFrame
    forecasts: pd.DataFrame
    sheet: Sheet
    report: Report
    notices: list[str]

    def __repr__(self) -> str:
        return self.sheet.markdown()


@dataclass
class _Results:
    forecasts: dict[Arm, Floats] = field(default_factory=dict)
    records: list[dict[str, object]] = field(default_factory=list)  # each arm's spec, with what tuning chose
    failures: dict[str, str] = field(default_factory=dict)


def ablate_spec(file: SpecFile, out: Path | None, jobs: int, scheduler: str | None, log: EventLog) -> Ablation:
    with file.locating():
        spec = checked_spec(file)
        variants = variants_of(file, spec)
        folder = output_folder(out, f"{spec.name}-ablation", "ablate", file.path)
        read, seeds = (
            reading_once(today()),
            list(dict.fromkeys(spec.ablation.seeds if spec.ablation else ())) or [spec.seed],
        )
        base = open_experiment(file, read)
        if spec.backtest.contracts:
            notice("An ablation compares the steps up to the horizon. Only `freight run` backtests the contracts.")
        with workers(jobs, scheduler) as crew:
            results = _backtest_all(base, variants, seeds, read, crew)

    arms = {name: seeds for name in variants if name not in results.failures} | dict.fromkeys(BASELINES, seeds[:1])
    forecasts = {name: np.array([results.forecasts[name, seed] for seed in own]) for name, own in arms.items()}
    specs = {name: variant.spec() for name, variant in variants.items()}
    comparison = compare(forecasts, specs, base.actuals, base.latest)
    table = comparison.table
    table["failure"] = [results.failures.get(name, "") for name in table.index]
    rows = pd.concat(
        backtest_rows(name, base, {"forecast": results.forecasts[name, seed]}).assign(seed=seed)
        for name, own in arms.items()
        for seed in own
    )
    if any(map(hindsight_note, specs.values())):
        table["hindsight"] = [hindsight_note(specs.get(name, spec)) for name in table.index]
        rows["hindsight"] = rows["model"].map(table["hindsight"])
    origins = base.history.target.dates[base.scored]
    title = (
        f"{spec.name}: {len(origins):,} origins from {origins[0]} to {origins[-1]}, a horizon of "
        f"{base.task.horizon}, and {len(seeds)} seed{'s' * (len(seeds) > 1)}."
    )
    own, plain = table.iloc[: len(variants)].reset_index(), table.iloc[len(variants) :].reset_index()
    sheet = sheet_of(title, comparison)
    with writing(folder, "ablate", file.path) as draft:
        write_tables(draft, {"ablation": own, "baselines": plain, "forecasts": rows})
        (draft / "ablation.md").write_text(sheet.markdown(), "utf-8")
        (draft / "ablation.tex").write_text(sheet.latex(), "utf-8")
        report = ablation_report(write_record(draft, base, log, variants=results.records), sheet, table)
        report.save(draft / "report.html")
    send("freight_finished", folder=folder)
    return Ablation(folder, own, plain, rows, sheet, report, log.notices)


def _backtest_all(
    base: Experiment, variants: dict[str, SpecFile], seeds: Sequence[int], read: Reader, crew: Workers
) -> _Results:
    """Shared stages are computed here, once, through the cache. The workers only fit and forecast."""
    results, total = _Results(), len(variants) * len(seeds) + len(BASELINES)

    def jobs() -> Iterator[tuple[Arm, Job]]:
        for name, variant in variants.items():
            for seed in seeds:
                try:
                    with variant.locating():
                        arm = tuned_experiment(variant.changed({"seed": seed}, "ablation.seeds"), read, crew)
                        job = Job(Pipeline.of(arm, scored_history(arm)[0]))
                except (InputError, PluginError) as error:
                    results.failures[name] = str(error)
                    break
                made = arm.spec.model_dump(mode="json", exclude={"ablation"})
                said = {"hindsight": hindsight_note(arm.spec)} if arm.spec.backtest.hindsight else {}
                results.records.append({"variant": name, **said, "spec": made, "tuning": arm.tuning.to_dict("records")})
                yield (name, seed), job
        for name, pipeline in baselines(base).items():
            yield (name, seeds[0]), Job(pipeline)

    progress("Variants and seeds", 0, total)
    for done, (key, result) in enumerate(crew.finish(jobs()), start=1):
        if isinstance(result, str):
            results.failures.setdefault(key[0], result)
        else:
            results.forecasts[key] = base.counted(result)
        progress("Variants and seeds", done, total)
    progress("Variants and seeds", total, total)
    return results
