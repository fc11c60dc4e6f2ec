"""`freight ablate`: every variant with every seed, on the same origins, for each target and horizon."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import pandas as pd

from freight.core.clock import today
from freight.core.commands.comparisons import Comparison
from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import EventLog, progress, send, tracked
from freight.core.engine.contracts import settled_cases
from freight.core.engine.desk import Desk
from freight.core.engine.driver import forecast_desk, only_points
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.jobs import Failure, Workers, started_workers
from freight.core.engine.models import baselines, with_models
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.target import Target
from freight.core.engine.target_checks import check_training
from freight.core.engine.text.choice import scored_histories
from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.rows import contract_rows, step_rows
from freight.core.evaluation.standings import Standings
from freight.core.report.comparison.design import design
from freight.core.report.outlook import making_figures
from freight.core.runs.opening import open_desk, tuned_desk
from freight.core.runs.record import resolved_spec, write_record
from freight.core.runs.tables import joined
from freight.core.sources.read import Reader, reading_once
from freight.core.spec.combination import checked_spec, point_out_idle_splitter
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec
from freight.core.spec.variants import BASE, at_each_horizon, nested, optional_stages, substance, variants_of
from freight.core.store.folder import output_folder, writing

Arm = tuple[str, int]  # a variant or a baseline, and a seed


class Ablation(Comparison):
    """The comparison of a spec's variants."""

    stem, heading = "ablation", "variant"


@dataclass
class _Backtests:
    """The backtests of every variant and baseline with every seed, at one horizon."""

    base: Desk
    variants: Mapping[str, SpecFile]
    pasts: dict[Arm, dict[str, PastForecasts]] = field(default_factory=dict)  # by target
    desks: dict[Arm, Desk] = field(default_factory=dict)  # with what tuning chose
    failures: dict[tuple[str, str], str] = field(default_factory=dict)  # by variant and target


def ablate_spec(file: SpecFile, out: Path | None, jobs: int, scheduler: str | None, log: EventLog) -> Ablation:
    with file.locating():
        spec = checked_spec(file)
        read = reading_once(today())
        variants = [variants_of(at_horizon, checked_spec(at_horizon)) for at_horizon in at_each_horizon(file, spec)]
        folder = output_folder(out, f"{spec.name}-ablation", "ablate", file.path)
        seeds = list(dict.fromkeys(spec.ablation.seeds if spec.ablation else ())) or [spec.seed]
        horizons = [_Backtests(_with_contracts(open_desk(files[BASE], read)), files) for files in variants]
        base = horizons[0].base
        base.point_out_outside_scores()
        with started_workers(jobs, scheduler) as workers:
            _backtest_all(horizons, seeds, read, workers)

    contests = [
        _contest(backtests, backtests.base.targets[series], seeds)
        for series, backtests in tracked("Scoring", list(product(base.targets, horizons)))
    ]
    standings = Standings.of(contests)
    arms = [_record(name, desk) for backtests in horizons for (name, _), desk in backtests.desks.items()]
    with writing(folder, "ablate", file.path) as draft:
        record = write_record(draft, base, log, {}, variants=arms)
        sections = {"How the base was made": making_figures(record.spec, {})}
        preface = design(variants[0], seeds)
        result = Ablation.written(draft, folder, f"{spec.name}: ablation", standings, log.notices, preface, sections)
    send("freight_finished", folder=folder)
    return result


def _backtest_all(horizons: Sequence[_Backtests], seeds: Sequence[int], read: Reader, workers: Workers) -> None:
    """Shared stages are computed here, once, through the cache. The workers only fit and forecast."""
    base = horizons[0].base
    total = (len(horizons[0].variants) * len(seeds) + len(base.spec.baselines)) * len(base.targets) * len(horizons)
    targets = (
        target
        for place, backtests in enumerate(horizons)
        for target in _targets(place, backtests, seeds, read, workers)
    )
    progress("Variants and seeds", 0, total)
    outcomes = forecast_desk(targets, only_points, workers, cached=True, in_order=False)
    for done, (target, outcome) in enumerate(outcomes, start=1):
        place, name, seed = target.arm
        if isinstance(outcome, Failure):
            horizons[place].failures.setdefault((name, target.name), str(outcome))
        else:
            horizons[place].pasts.setdefault((name, seed), {})[target.name] = outcome
        progress("Variants and seeds", done, total)
    progress("Variants and seeds", total, total)
    for backtests in horizons:
        firsts: dict[str, dict[str, PastForecasts]] = {}
        for arm, desk in backtests.desks.items():
            pasts = backtests.pasts.setdefault(arm, {})
            pasts |= firsts.setdefault(substance(desk.spec), pasts)


def _targets(
    place: int, backtests: _Backtests, seeds: Sequence[int], read: Reader, workers: Workers
) -> Iterator[Target]:
    """Of every arm at the horizon in that place."""
    base = backtests.base
    for (name, variant), seed in product(backtests.variants.items(), seeds):
        try:
            with variant.locating():
                desk = tuned_desk(variant.changed({"seed": seed}, "ablation.seeds"), read, workers)
                desk = _on_the_origins_of(base, desk)
                point_out_idle_splitter(desk.spec)
                for target in with_models(desk, scored_histories(desk)[0]):
                    try:
                        check_training(target, replace(target.task, horizon=target.task.steps))
                    except InputError as error:
                        backtests.failures[name, target.name] = str(error)
                    if (name, target.name) not in backtests.failures:
                        yield replace(target, arm=(place, name, seed), log_names=(f"{desk.spec.name}-ablation", name))
                backtests.desks[name, seed] = desk
        except (InputError, PluginError) as error:
            backtests.failures |= {(name, series): str(error) for series in base.targets}
    for target in base.targets.values():
        for name, model in baselines(base, replace(target, seed=seeds[0]), cuts={}).items():
            yield replace(target, models={name: model}, arm=(place, name, seeds[0]))


def _contest(backtests: _Backtests, target: Target, seeds: Sequence[int]) -> Contest:
    """The variants and the baselines on one target."""
    series, specs = target.name, {name: variant.spec() for name, variant in backtests.variants.items()}
    backtest = specs[BASE].backtest
    cases = settled_cases(target, backtest)

    def entry(name: str, spec: Spec, its_seeds: Sequence[int]) -> Contestant:
        hindsight, ranked = hindsight_note(spec), set(spec.backtest.hindsight) <= set(backtest.hindsight)
        if not all(series in backtests.pasts.get((name, seed), ()) for seed in its_seeds):
            return Contestant((), backtests.failures[name, series], hindsight, ranked)
        rows, contracts = [], []
        for seed in its_seeds:
            as_run = replace(backtests.desks.get((name, seed), backtests.base).targets[series], seed=seed)
            try:
                distribution = as_run.distribution(backtests.pasts[name, seed][series])
            except PluginError as error:
                if name not in specs:  # The baselines have the base's calibrator, and nothing is scored without them.
                    raise
                return Contestant((), str(error), hindsight, ranked)
            rows.append(steps := step_rows(target, distribution, backtest.levels))
            steps.insert(place := list(steps).index("actual") + 1, "seed", seed)
            if any(variant.backtest.hindsight for variant in specs.values()):
                steps.insert(place + 1, "hindsight", hindsight)
            contracts.append(contract_rows(target, distribution, backtest.levels, cases, name))
        stages = optional_stages(spec) if name in specs else ()
        return Contestant(rows, hindsight=hindsight, ranked=ranked, stages=stages, contracts=contracts)

    pairs = [(name, pair) for name in specs for pair in ((name, BASE), (BASE, name))]
    return Contest(
        {"series": series, "horizon": target.task.horizon},
        overlap=target.task.horizon,
        models={name: entry(name, spec, seeds) for name, spec in specs.items()},
        baselines={name: entry(name, specs[BASE], seeds[:1]) for name in baselines(backtests.base, target, cuts={})},
        nested={name: (small, large) for name, (small, large) in pairs if nested(specs[small], specs[large])},
        follows_others=bool(target.weights),
        rivals=backtest.rivals,
        metrics=backtest.metrics,
    )


def _with_contracts(base: Desk) -> Desk:
    """As in a run, they are forecast from every origin after which a value has come, unless it has hindsight."""
    if not base.spec.backtest.contracts:
        return base
    if not base.spec.backtest.hindsight:
        base = base.with_tasks(lambda target: replace(target.task, until=len(target.series) - 2))
    return base.reaching_contracts()


def _on_the_origins_of(base: Desk, desk: Desk) -> Desk:
    """A short series begins its backtest when its model allows, and that must be the same origin in every arm."""
    return desk.with_tasks(
        lambda target: replace(base.targets[target.name].task, refit=target.task.refit, window=target.task.window)
    )


def _record(variant: str, desk: Desk) -> dict[str, object]:
    """What run.json keeps of one variant with one seed."""
    hindsight = {"hindsight": hindsight_note(desk.spec)} if desk.spec.backtest.hindsight else {}
    tuning = joined({name: {"tuning": table} for name, table in desk.tuning.items()}).get("tuning", pd.DataFrame())
    spec = {key: value for key, value in resolved_spec(desk.spec, desk).items() if key != "ablation"}
    return {"variant": variant, **hindsight, "spec": spec, "tuning": tuning.to_dict("records")}
