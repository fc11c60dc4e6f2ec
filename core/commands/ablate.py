"""`freight ablate`: every variant with every seed, on the same origins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.commands.clock import today
from freight.core.commands.experiments import open_desk, tuned_desk
from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import EventLog, notice, progress, send
from freight.core.contract.views import Floats
from freight.core.engine.backtest import baselines
from freight.core.engine.desk import Desk
from freight.core.engine.experiment import Experiment
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.jobs import Job, Workers, workers
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.text.choice import scored_histories
from freight.core.engine.work import pipelines, tracked_walk
from freight.core.evaluation.comparison import compare
from freight.core.report.ablation import ablation_report
from freight.core.report.page import Report
from freight.core.report.sheet import Sheet, sheet_of
from freight.core.runs.record import origins_of, write_record
from freight.core.runs.tables import Tables, backtest_rows, joined
from freight.core.sources.read import Reader, reading_once
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec
from freight.core.spec.variants import BASE, variants_of
from freight.core.store.csv_files import write_tables
from freight.core.store.folder import output_folder, writing

Arm = tuple[str, int]  # a variant and a seed


@dataclass(frozen=True, repr=False)
class Ablation:
    folder: Path
    table: pd.DataFrame
    baselines: pd.DataFrame
    forecasts: pd.DataFrame
    sheets: list[Sheet]  # one for each target
    report: Report
    notices: list[str]

    @property
    def sheet(self) -> Sheet:
        """The first target's."""
        return self.sheets[0]

    def __repr__(self) -> str:
        return "\n".join(sheet.markdown() for sheet in self.sheets)


@dataclass
class _Results:
    forecasts: dict[Arm, dict[str, Floats]] = field(default_factory=dict)  # by target, at all of its origins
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
        base = open_desk(file, read)
        base.point_out_outside_scores()
        if spec.backtest.contracts:
            notice("An ablation compares the steps up to the horizon. Only `freight run` backtests the contracts.")
        with workers(jobs, scheduler) as crew:
            results = _backtest_all(base, variants, seeds, read, crew)

    specs = {name: variant.spec() for name, variant in variants.items()}
    tables, sheets = {}, []
    for name, experiment in base.experiments.items():
        title = f"{spec.name}, {name}" if len(base.experiments) > 1 else spec.name
        tables[name], sheet = _compared(experiment, results, specs, seeds, title)
        sheets.append(sheet)
    whole = joined(tables)
    with writing(folder, "ablate", file.path) as draft:
        write_tables(draft, whole)
        (draft / "ablation.md").write_text("\n".join(sheet.markdown() for sheet in sheets), "utf-8")
        (draft / "ablation.tex").write_text("\n".join(sheet.latex() for sheet in sheets), "utf-8")
        record = write_record(draft, base, log, {}, variants=results.records)
        rankings = [pd.concat([own["ablation"], own["baselines"]]).set_index("variant") for own in tables.values()]
        report = ablation_report(record, sheets, rankings)
        report.save(draft / "report.html")
    send("freight_finished", folder=folder)
    return Ablation(folder, whole["ablation"], whole["baselines"], whole["forecasts"], sheets, report, log.notices)


def _compared(
    base: Experiment, results: _Results, specs: Mapping[str, Spec], seeds: Sequence[int], title: str
) -> tuple[Tables, Sheet]:
    """The variants and the baselines on one target."""
    target = base.history.name
    plain = [name for name in specs[BASE].baselines if target in results.forecasts.get((name, seeds[0]), ())]
    arms = {name: seeds for name in specs if name not in results.failures} | dict.fromkeys(plain, seeds[:1])
    forecasts = {
        name: np.array([base.counted(results.forecasts[name, seed][target]) for seed in own])
        for name, own in arms.items()
    }
    comparison = compare(forecasts, specs, base.actuals, base.latest)
    table = comparison.table
    table["failure"] = [results.failures.get(name, "") for name in table.index]
    rows = pd.concat(
        backtest_rows(name, base, {"forecast": forecast}).assign(seed=seed)
        for name, own in arms.items()
        for seed, forecast in zip(own, forecasts[name], strict=True)
    )
    if any(map(hindsight_note, specs.values())):
        table["hindsight"] = [hindsight_note(specs.get(name, specs[BASE])) for name in table.index]
        rows["hindsight"] = rows["model"].map(table["hindsight"])
    origins = origins_of(base)
    title = (
        f"{title}: {origins.count:,} origins from {origins.first} to {origins.last}, a horizon of "
        f"{base.task.horizon}, and {len(seeds)} seed{'s' * (len(seeds) > 1)}."
    )
    own, others = table.iloc[: len(specs)].reset_index(), table.iloc[len(specs) :].reset_index()
    return {"ablation": own, "baselines": others, "forecasts": rows}, sheet_of(title, comparison, len(specs))


def _backtest_all(
    base: Desk, variants: dict[str, SpecFile], seeds: Sequence[int], read: Reader, crew: Workers
) -> _Results:
    """Shared stages are computed here, once, through the cache. The workers only fit and forecast."""
    results, desks = _Results(), dict[Arm, Desk]()
    total = (len(variants) * len(seeds) + len(base.spec.baselines)) * len(base.experiments)

    def jobs() -> Iterator[tuple[tuple[Arm, str], Job]]:
        for (name, variant), seed in product(variants.items(), seeds):
            try:
                with variant.locating():
                    if name not in results.failures:
                        desks[name, seed] = _on_the_origins_of(base, variant, seed, read, crew)
                        made = pipelines(desks[name, seed], scored_histories(desks[name, seed])[0])
                        names = (f"{base.spec.name}-ablation", name)
                        yield from ((((name, seed), target), Job(pipeline, names)) for target, pipeline in made)
                        results.records.append(_record(name, desks[name, seed]))
            except (InputError, PluginError) as error:
                results.failures[name] = str(error)
        for target, experiment in base.experiments.items():
            yield from ((((name, seeds[0]), target), Job(own)) for name, own in baselines(experiment).items())

    progress("Variants and seeds", 0, total)
    for done, ((arm, target), result) in enumerate(crew.finish(jobs()), start=1):
        if isinstance(result, str):
            results.failures.setdefault(arm[0], result)
        else:
            results.forecasts.setdefault(arm, {})[target] = result
        progress("Variants and seeds", done, total)
    progress("Variants and seeds", total, total)
    for arm, forecasts in results.forecasts.items():
        if arm[0] not in results.failures:
            forecasts |= _indices(desks.get(arm, base), forecasts)
    return results


def _on_the_origins_of(base: Desk, variant: SpecFile, seed: int, read: Reader, crew: Workers) -> Desk:
    """A short series begins its backtest when its model allows, and that must be the same origin in every arm."""
    desk = tuned_desk(variant.changed({"seed": seed}, "ablation.seeds"), read, crew)
    experiments = {}
    for name, own in desk.experiments.items():
        experiments[name] = replace(own, task=replace(own.task, origins=base.experiments[name].task.origins))
        experiments[name].check_training(experiments[name].task)
    return replace(desk, experiments=experiments)


def _record(variant: str, desk: Desk) -> dict[str, object]:
    said = {"hindsight": hindsight_note(desk.spec)} if desk.spec.backtest.hindsight else {}
    tuning = joined({name: {"tuning": table} for name, table in desk.tuning.items()}).get("tuning", pd.DataFrame())
    made = desk.spec.model_dump(mode="json", exclude={"ablation"})
    return {"variant": variant, **said, "spec": made, "tuning": tuning.to_dict("records")}


def _indices(desk: Desk, forecasts: Mapping[str, Floats]) -> dict[str, Floats]:
    """The forecasts of each index that has none of its own, from those of its parts."""
    starts = {name: own.task.origins[0] for name, own in desk.experiments.items()}
    pasts = {name: PastForecasts(starts[name], starts[name], own.shape[1], own) for name, own in forecasts.items()}
    indices = {}
    for name, experiment in desk.experiments.items():
        if name not in pasts and experiment.source.tracks and set(experiment.source.tracks) <= set(pasts):
            task = experiment.task
            past = tracked_walk(desk, name, pasts, task.horizon, task.origins[-1]).past
            indices[name] = past.between(task.origins[0], past.stop).forecasts
    return indices
