"""`freight ablate`: every variant with every seed, on the same origins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.commands.tune import tuned_study
from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import Recorder, listening, manager, progress
from freight.core.contract.views import Floats
from freight.core.engine.backtest import baselines
from freight.core.engine.experiment import Study, checked_spec, open_study
from freight.core.engine.hindsight import confession
from freight.core.engine.inputs import scores_for
from freight.core.engine.jobs import Job, Workers, workers
from freight.core.engine.pipeline import Pipeline
from freight.core.evaluation.comparison import compare
from freight.core.report.ablation import ablation_report
from freight.core.report.page import Report
from freight.core.report.sheet import Sheet, sheet_of
from freight.core.runs.provenance import provenance, write_json
from freight.core.runs.tables import backtest_rows
from freight.core.sources.read import Reader, reading_once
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


def ablate_spec(file: SpecFile, out: Path | None = None, jobs: int = 1, scheduler: str | None = None) -> Ablation:
    with file.locating(), listening(Recorder()) as recorder:
        spec = checked_spec(file)
        variants = variants_of(file, spec)
        folder = output_folder(out, f"{spec.name}-ablation", "ablate", file.path)
        read, seeds = reading_once(), list(dict.fromkeys(spec.ablation.seeds if spec.ablation else ())) or [spec.seed]
        study = open_study(file, read)
        with workers(jobs, scheduler) as crew:
            results = _backtest_all(study, variants, seeds, read, crew)

    arms = {name: seeds for name in variants if name not in results.failures} | dict.fromkeys(BASELINES, seeds[:1])
    forecasts = {name: np.array([results.forecasts[name, seed] for seed in own]) for name, own in arms.items()}
    specs = {name: variant.spec() for name, variant in variants.items()}
    comparison = compare(forecasts, specs, study.actuals, study.latest)
    table = comparison.table
    table["failure"] = [results.failures.get(name, "") for name in table.index]
    rows = pd.concat(
        backtest_rows(name, study, {"forecast": results.forecasts[name, seed]}).assign(seed=seed)
        for name, own in arms.items()
        for seed in own
    )
    if any(map(confession, specs.values())):
        table["hindsight"] = [confession(specs.get(name, spec)) for name in table.index]
        rows["hindsight"] = rows["model"].map(table["hindsight"])
    origins = study.data.target.dates[study.scored]
    title = (
        f"{spec.name}: {len(origins):,} origins from {origins[0]} to {origins[-1]}, a horizon of "
        f"{study.plan.horizon}, and {len(seeds)} seed{'s' * (len(seeds) > 1)}."
    )
    own, plain = table.iloc[: len(variants)].reset_index(), table.iloc[len(variants) :].reset_index()
    sheet = sheet_of(title, comparison)
    result = Ablation(
        folder, own, plain, rows, sheet, ablation_report(spec, sheet, table, recorder.notices), recorder.notices
    )
    with writing(folder, "ablate", file.path) as draft:
        write_tables(draft, {"ablation": own, "baselines": plain, "forecasts": rows})
        result.report.save(draft / "report.html")
        (draft / "ablation.md").write_text(result.sheet.markdown(), "utf-8")
        (draft / "ablation.tex").write_text(result.sheet.latex(), "utf-8")
        write_json(draft / "run.json", provenance(study, recorder) | {"variants": results.records})
    manager.hook.freight_finished(folder=folder)
    return result


def _backtest_all(
    base: Study, variants: dict[str, SpecFile], seeds: Sequence[int], read: Reader, crew: Workers
) -> _Results:
    """Shared stages are computed here, once, through the cache. The workers only fit and forecast."""
    results, total = _Results(), len(variants) * len(seeds) + len(BASELINES)

    def jobs() -> Iterator[tuple[Arm, Job]]:
        for name, variant in variants.items():
            for seed in seeds:
                try:
                    with variant.locating():
                        study, tuning = tuned_study(variant.changed({"seed": seed}, "ablation.seeds"), read, crew)
                        job = Job(Pipeline.of(study, scores_for(study).scores), study.plan)
                except (InputError, PluginError) as error:
                    results.failures[name] = str(error)
                    break
                made = study.spec.model_dump(mode="json", exclude={"ablation"})
                said = {"hindsight": confession(study.spec)} if study.spec.backtest.hindsight else {}
                results.records.append({"variant": name, **said, "spec": made, "tuning": tuning.to_dict("records")})
                yield (name, seed), job
        for name, pipeline in baselines(base).items():
            yield (name, seeds[0]), Job(pipeline, base.plan)

    progress("Variants and seeds", 0, total)
    for done, (arm, result) in enumerate(crew.finish(jobs()), start=1):
        if isinstance(result, str):
            results.failures.setdefault(arm[0], result)
        else:
            results.forecasts[arm] = result[base.plan.scored(base.data.target)]
        progress("Variants and seeds", done, total)
    progress("Variants and seeds", total, total)
    return results
