"""Gives a desk's targets their models: the spec's own, and the baselines."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from freight.core.contract.views import CURVE
from freight.core.engine.backtest import TargetModel
from freight.core.engine.desk import MOST_OTHERS, Desk
from freight.core.engine.inputs import Inputs
from freight.core.engine.pipeline import Pipeline
from freight.core.engine.target import Target
from freight.core.engine.weighted_sum import WeightedSum
from freight.core.history.history import Histories
from freight.core.history.market import Market


def with_models(desk: Desk, scored: Histories, with_baselines: bool = False) -> Iterator[Target]:
    """`scored` are its histories, with a score for each headline. The targets that began first lend their examples.

    Only the lenders are kept, so that one target's windows are gone before the next one's are built.
    """

    def pipeline_of(target: Target) -> Pipeline:
        return Pipeline.of(desk.spec, scored[target.name], target.market, target.task)

    oldest: dict[str, list[Target]] = {}
    for target in sorted(desk.modelled, key=lambda target: target.series.dates[0]):
        oldest.setdefault(target.series.frequency, []).append(target)
    lending = (target for alike in oldest.values() for target in alike[: MOST_OTHERS + 1] if len(alike) > 1)
    kept = {target.name: pipeline_of(target) for target in lending}

    def model_of(target: Target) -> TargetModel:
        if target.weights:
            return weighted_sum(target)
        others = (kept[other.name] for other in oldest[target.series.frequency] if other is not target)
        return replace(kept.get(target.name) or pipeline_of(target), lenders=tuple(islice(others, MOST_OTHERS)))

    for name, target in desk.targets.items():
        model = model_of(target)
        models = {desk.spec.name: model} | (baselines(desk, target) if with_baselines else {})
        yield replace(target, history=scored[name], models=models, log_names=(desk.spec.name,))


def baselines(desk: Desk, target: Target) -> dict[str, TargetModel]:
    """They see the target alone, or its curve, whatever the spec's own model sees.

    An index without a curve of its own is compared with what its parts' curves add up to.
    """

    def pipeline(name: str, market: Market | None = None) -> Pipeline:
        return Pipeline(target.baselines[name], Inputs.bare(target.history, market), target.task, target.seed)

    models: dict[str, TargetModel] = {name: pipeline(name) for name in desk.spec.backtest.rivals}
    if target.market:
        models[CURVE] = pipeline(CURVE, target.market)
    elif target.weights and all(desk.targets[part].market for part in target.weights):
        models[CURVE] = weighted_sum(target)
    return models


def weighted_sum(target: Target) -> WeightedSum:
    return WeightedSum(target.weights, Inputs.bare(target.history, target.market), target.task, target.source.is_sum)
