"""Whether a target's data is enough for its task. All of it is checked before any training."""

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.engine.news_checks import check_news
from freight.core.engine.signals import as_first_known, first_row_without_gaps, notice_unknown_steps
from freight.core.engine.target import Target
from freight.core.engine.task import Task
from freight.core.history.contracts import steps_in_use
from freight.core.history.history import History
from freight.core.history.market import Market
from freight.core.history.series import Series
from freight.core.sources.checks import freezes_in
from freight.core.spec.keys import Model, Spec


def check_target(spec: Spec, target: Target) -> None:
    """Raises InputError where the data is not enough."""
    history, series, source, task = target.history, target.series, target.source, target.task
    if series.frequency.rules.months and (source.calendar or source.closed) and not source.average:
        raise InputError(
            f"a {series.frequency} series has no days off. Remove calendar and closed.", f"data.{history.key}"
        )
    if target.stages and target.stages.aggregators:
        check_news(spec, history, task)
    if not source.is_sum:  # Its parts tell of theirs.
        _point_out_breaks(series)
    _check_steps(series, task)
    for name in history.covariates:
        _check_covariate(spec.model, history, name, task)
    for name, covariate in history.covariates.items():
        if covariate.ahead:
            notice_unknown_steps(history, name, steps_in_use(target.tenors, series, task.horizon))
    if (first_row := _first_whole_row(spec.model, history)) > len(series) / 20:
        notice(f"The model learns only from {series.dates[first_row]} on, when no covariate is missing any more.")
    check_training(target, task)
    if target.market and source.curve:
        _check_curve(target.market, task, f"data.{history.key}.curve")
    for freeze in freezes_in(spec, history):
        notice(freeze.problem)


def check_training(target: Target, task: Task) -> None:
    """Raises InputError unless its stages and the baselines can be fitted at that task's first origin."""
    if target.stages:
        _check_training(target.stages, _first_whole_row(target.stages, target.history), target.series, task)
    for baseline in target.baselines.values():
        _check_training(baseline, 0, target.series, task)


def _first_whole_row(model: Model, history: History) -> int:
    """The first row from which no covariate is missing, or 0 if the model tolerates gaps."""
    covariates = () if model.tolerates_gaps else history.covariates.values()
    return first_row_without_gaps(as_first_known(covariate, history.target) for covariate in covariates)


def _point_out_breaks(target: Series) -> None:
    for row in target.holes:
        notice(
            f"{target.name} has no value between {target.dates[row - 1]} and {target.dates[row]}. "
            "No step across that hole is learned from or scored."
        )
    if dates := [str(target.dates[leap.row]) for leap in target.leaps if leap.row not in target.holes]:
        and_later = " and later" if len(dates) > 5 else ""
        notice(
            f"{target.name} leaps beyond its usual moves on {', '.join(dates[:5])}{and_later}. "
            "Such a step is scored, but no model learns from it."
        )


def _check_steps(target: Series, task: Task) -> None:
    if not len(task.scored(target)):
        raise InputError(
            f"no origin can be scored: its steps cross a hole in {target.name}, or were released with it.", "backtest"
        )


def _check_curve(market: Market, task: Task, key: str) -> None:
    curve, target = market.curve, market.target
    lost = [origin for origin in range(task.origins[0], len(target)) if not market.is_quoted(origin)]
    if len(lost) == len(target) - task.origins[0]:
        raise InputError(
            f"{curve.name} runs from {curve.dates[0]} to {curve.dates[-1]}, so it has no recent quote at any origin "
            f"from {target.dates[task.origins[0]]} on. Update it, or remove it.",
            key,
        )
    if lost:
        notice(
            f"{curve.name} is stale or missing at {len(lost):,} origins of {target.name} between "
            f"{target.dates[lost[0]]} and {target.dates[lost[-1]]}. Those forecasts are made without it."
        )


def _check_training(model: Model, first_row: int, target: Series, task: Task) -> None:
    origin, examples = task.origins[0], model.forecaster.fewest_examples(task.horizon)
    oldest = task.oldest(origin)
    earliest = model.earliest_origin(first_row, oldest)
    unusable = int((~target.learnable(np.arange(earliest, origin - task.horizon + 1), task.horizon)).sum())
    needed = earliest - oldest + task.horizon + examples + unusable
    have = origin + 1 - oldest
    if have < needed:
        wait = f", with the {first_row - oldest} before the covariates begin" if first_row > oldest else ""
        remedy = "Lengthen backtest.window" if oldest else "Add history, start the backtest later"
        raise InputError(
            f"too little data: the first fit, at {target.dates[origin]}, has {have:,} periods of {target.name}, but "
            f'"{model.forecaster.use}" needs {needed:,}: {earliest - oldest + 1:,} for its first window{wait}, '
            f"and then {examples} training {'examples' if examples > 1 else 'example'} at a horizon of {task.horizon}. "
            f"{remedy}, shorten the horizon, or let the model read fewer periods.",
            "backtest",
        )


def _check_covariate(model: Model, history: History, name: str, task: Task) -> None:
    target, covariate, key = history.target, history.covariates[name], f"data.covariates.{name}"
    missing = np.isnan(as_first_known(covariate, target))
    if missing[: task.origins[0] + 1].all():
        raise InputError(
            f"it runs from {covariate.dates[0]} to {covariate.dates[-1]}, and what was known of it does not overlap "
            f"the prices from {target.dates[0]} to the first origin, {target.dates[task.origins[0]]}. "
            "Start the backtest later, or remove it.",
            key,
        )
    if len(lost := np.flatnonzero(missing & np.logical_or.accumulate(~missing))):
        when = f"{len(lost):,} periods between {target.dates[lost[0]]} and {target.dates[lost[-1]]}"
        if lost[-1] >= task.origins[0] and model.needs_every_value:
            raise InputError(
                f"it has no recent value for {when}, and this model cannot forecast without one. Fill it in, "
                "keep the backtest clear of it with backtest.start or the target's end, or use no fusion and a "
                "forecaster that tolerates gaps, as the default does.",
                key,
            )
        notice(f'The covariate "{name}" has no recent value for {when}, and counts as missing there.')
