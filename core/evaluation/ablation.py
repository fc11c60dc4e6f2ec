"""Backtests a spec's variants with every seed on the same origins, and makes a contest of each target and horizon."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.events import progress, tracked
from freight.core.engine.backtest_cache import BacktestCache
from freight.core.engine.contracts import settled_cases
from freight.core.engine.desk import Desk
from freight.core.engine.driver import forecast_desk, only_points
from freight.core.engine.hindsight import hindsight_note
from freight.core.engine.jobs import Failure, Workers
from freight.core.engine.models import baselines, with_models
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.target import Target
from freight.core.engine.target_checks import check_training
from freight.core.engine.text.choice import scored_histories
from freight.core.evaluation.contest import Contest, Contestant
from freight.core.evaluation.metrics import usual_move
from freight.core.evaluation.rows import contract_rows, step_rows
from freight.core.evaluation.views import view_rows
from freight.core.spec.combination import point_out_idle_splitter
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec
from freight.core.spec.variants import BASE, nested, optional_stages, substance

Arm = tuple[str, int]  # a variant or a baseline, and a seed
TASK = "Variants and seeds"


@dataclass
class Backtests:
    """Those of every variant and baseline with every seed, at one horizon."""

    base: Desk
    variants: Mapping[str, SpecFile]
    seeds: Sequence[int]
    desks: dict[Arm, Desk] = field(default_factory=dict)  # the variants', with what tuning chose
    pasts: dict[Arm, dict[str, PastForecasts]] = field(default_factory=dict)  # by target
    failures: dict[tuple[str, str], str] = field(default_factory=dict)  # by variant and target

    def __post_init__(self) -> None:
        """As in a run, contracts are forecast from every origin after which a value has come, but for hindsight."""
        backtest = self.base.spec.backtest
        if backtest.contracts and not backtest.hindsight:
            self.base = self.base.with_tasks(lambda target: replace(target.task, until=len(target.series) - 2))
        self.base = self.base.reaching_contracts()

    def targets(self, place: int, open_desk: Callable[[SpecFile], Desk]) -> Iterator[Target]:
        """Of every arm. `place` tells them from those of other horizons."""
        for (name, variant), seed in product(self.variants.items(), self.seeds):
            try:
                with variant.locating():
                    desk = self._on_the_same_origins(open_desk(variant.changed({"seed": seed}, "ablation.seeds")))
                    point_out_idle_splitter(desk.spec)
                    log_names = f"{desk.spec.name}-ablation", name
                    for target in with_models(desk, scored_histories(desk)[0]):
                        try:
                            check_training(target, target.task)
                            _check_start_of_parts(target, desk)
                        except InputError as error:
                            self.failures[name, target.name] = str(error)
                        if (name, target.name) not in self.failures:
                            yield replace(target, arm=(place, name, seed), log_names=log_names)
                    self.desks[name, seed] = desk
            except (InputError, PluginError) as error:
                self.failures |= {(name, series): str(error) for series in self.base.targets}
        for target in self.base.targets.values():
            for name, model in baselines(self.base, replace(target, seed=self.seeds[0])).items():
                yield replace(target, models={name: model}, arm=(place, name, self.seeds[0]))

    def _on_the_same_origins(self, desk: Desk) -> Desk:
        """A short series begins its backtest when its model allows, and that must be the same origin in every arm."""
        tasks = {name: target.task for name, target in self.base.targets.items()}
        return desk.with_tasks(lambda its: replace(tasks[its.name], refit=its.task.refit, window=its.task.window))

    def share_among_the_alike(self) -> None:
        """Variants that differ only in what cannot move a point get the forecasts of the first."""
        firsts: dict[str, dict[str, PastForecasts]] = {}
        for arm, desk in self.desks.items():
            pasts = self.pasts.setdefault(arm, {})
            pasts |= firsts.setdefault(substance(desk.spec), pasts)

    def contest(self, series: str) -> Contest:
        target, specs = self.base.targets[series], {name: variant.spec() for name, variant in self.variants.items()}
        backtest = specs[BASE].backtest
        cases = settled_cases(target, backtest)

        def entry(name: str, spec: Spec, seeds: Sequence[int]) -> Contestant:
            hindsight, ranked = hindsight_note(spec), set(spec.backtest.hindsight) <= set(backtest.hindsight)
            prepared = name not in specs or all((name, seed) in self.desks for seed in seeds)
            if not (prepared and all(series in self.pasts.get((name, seed), ()) for seed in seeds)):
                return Contestant((), self.failures[name, series], hindsight, ranked)
            rows, contracts = [], []
            for seed in seeds:
                as_run = replace(self.desks.get((name, seed), self.base).targets[series], seed=seed)
                try:
                    distribution = as_run.distribution(self.pasts[name, seed][series])
                except PluginError as error:
                    if name not in specs:  # The baselines have the base's calibrator, and all are scored by them.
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
        rivals = {name: entry(name, specs[BASE], self.seeds[:1]) for name in baselines(self.base, target)}
        return Contest(
            {"series": series, "horizon": backtest.horizon or ""},
            overlap=target.task.horizon,
            models={name: entry(name, spec, self.seeds) for name, spec in specs.items()},
            baselines=rivals,
            nested={name: (small, large) for name, (small, large) in pairs if nested(specs[small], specs[large])},
            follows_others=bool(target.weights),
            rivals=backtest.rivals,
            metrics=backtest.metrics,
            view=[view_rows(target.history, rows) for rows in rivals["naive"].contracts],
            usual_move=usual_move(target.series, target.task.origins[0]),
        )


def _check_start_of_parts(target: Target, desk: Desk) -> None:
    """A variant may make a sum of a target whose backtest begins before those of its parts."""
    for part in target.weights:
        if desk.targets[part].first_instant > target.first_instant:
            raise InputError(f"the backtest of its part {part} begins later than its own. Set a later backtest.start.")


def backtest_all(horizons: Sequence[Backtests], open_desk: Callable[[SpecFile], Desk], workers: Workers) -> None:
    """Shared stages are computed here, once, through the cache. The workers only fit and forecast."""
    first = horizons[0]
    arms = len(first.variants) * len(first.seeds) + len(first.base.spec.baselines)
    progress(TASK, 0, total := arms * len(first.base.targets) * len(horizons))
    targets = (target for place, backtests in enumerate(horizons) for target in backtests.targets(place, open_desk))
    outcomes = forecast_desk(targets, only_points, workers, cache=BacktestCache(), in_order=False)
    for done, (target, outcome) in enumerate(outcomes, start=1):
        place, name, seed = target.arm
        if isinstance(outcome, Failure):
            horizons[place].failures.setdefault((name, target.name), str(outcome))
        else:
            horizons[place].pasts.setdefault((name, seed), {})[target.name] = outcome
        progress(TASK, done, total)
    progress(TASK, total, total)
    for backtests in horizons:
        backtests.share_among_the_alike()


def contests_at(horizons: Sequence[Backtests]) -> list[Contest]:
    pairs = list(product(horizons[0].base.targets, horizons))
    return [backtests.contest(series) for series, backtests in tracked("Scoring", pairs)]
