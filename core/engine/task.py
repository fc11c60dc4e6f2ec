"""Where a backtest's origins lie, and whether the data is enough. Settled before any training."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.registry import create
from freight.core.contract.stages import Forecaster
from freight.core.contract.views import Ints
from freight.core.engine.signals import latest_known
from freight.core.history.series import Series, spans
from freight.core.sources.read import Data
from freight.core.spec.keys import BASELINES, Backtest, Model, Spec

HORIZONS = {"daily": 14, "weekly": 8, "monthly": 3}
YEAR = {"daily": 250, "weekly": 52, "monthly": 12}  # in periods
STALE_DAYS = {"daily": 14, "weekly": 31, "monthly": 92}


@dataclass(frozen=True)
class Plan:
    origins: range  # rows of the target
    horizon: int
    refit: int | None  # origins between two fits; None for one fit only

    def scored(self, target: Series) -> Ints:
        """The places of the origins whose steps cross no hole in the target."""
        return np.flatnonzero(~spans(target.holes, np.array(self.origins), self.horizon))

    @property
    def stretches(self) -> list[range]:
        """Runs of origins that share the fit made at their first."""
        size = self.refit or len(self.origins)
        return [self.origins[start : start + size] for start in range(0, len(self.origins), size)]

    def until(self, origin: int) -> "Plan":
        """The same fits, with this as the last origin."""
        return replace(self, origins=range(self.origins[0], origin + 1))


def baseline(name: str) -> Model:
    return Model(forecaster=create(Forecaster, name))


def earliest_origin(model: Model, first_row: int) -> int:
    """The first origin with a whole window, if every signal is known from `first_row` on."""
    return max(first_row + model.history, model.decomposer.window if model.decomposer else 0) - 1


def plan_backtest(spec: Spec, data: Data) -> Plan:
    plan = backtest_origins(spec.backtest, data)
    if data.target.frequency == "monthly" and (spec.data.target.calendar or spec.data.target.closed):
        raise InputError("a monthly series has a value every month. Remove calendar and closed.", "data.target")
    if spec.model.aggregators:
        _check_news(spec.model, data, plan)
    _check_breaks(data.target, plan)
    first_row = max((_first_known(spec.model, data, name, plan) for name in data.covariates), default=0)
    if spec.model.tolerates_gaps:
        first_row = 0
    _check_training(spec.model, first_row, data, plan)
    if first_row > len(data.target) / 20:
        notice(f"The model learns only from {data.target.dates[first_row]} on, when no covariate is missing any more.")
    for name in BASELINES:
        _check_training(baseline(name), 0, data, plan)
    return plan


def backtest_origins(backtest: Backtest, data: Data) -> Plan:
    target = data.target
    horizon = backtest.horizon or HORIZONS[target.frequency]
    if backtest.start:
        first = int(np.searchsorted(target.dates, np.datetime64(backtest.start)))
    else:  # In floating point, (1 − 0.9) × 100 falls just short of 10.
        first = max(math.floor((1 - Fraction(str(backtest.test or 0.2))) * len(target)) - 1, 0)
    origins = range(first, len(target) - horizon)
    if not origins:
        raise InputError(
            f"too little data: {target.name} ends on {target.dates[-1]}, {max(len(target) - 1 - first, 0)} "
            f"periods after the first origin, but the horizon is {horizon}. Set an earlier start, "
            "a larger test or a shorter horizon.",
            "backtest",
        )
    return Plan(origins, horizon, None if backtest.refit == "never" else backtest.refit)


def _check_breaks(target: Series, plan: Plan) -> None:
    for row in target.holes:
        notice(
            f"{target.name} has no value between {target.dates[row - 1]} and {target.dates[row]}. "
            "No step across that hole is learned from or scored."
        )
    for leap in target.leaps:
        if leap.kind != "hole":
            before, after = target.values[leap.row - 1 : leap.row + 1]
            notice(
                f"{target.name} leaps from {before:,.10g} to {after:,.10g} on {target.dates[leap.row]}. "
                "That step is scored, but no model learns from it."
            )
    if not len(plan.scored(target)):
        raise InputError(f"every origin's steps cross a hole in {target.name}. Start the backtest earlier.", "backtest")


def _check_training(model: Model, first_row: int, data: Data, plan: Plan) -> None:
    window, examples = earliest_origin(model, first_row) + 1, model.forecaster.fewest_examples(plan.horizon)
    needed, have = window + plan.horizon + examples - 1, plan.origins[0] + 1
    training = np.arange(window - 1, have - plan.horizon)
    needed += int(spans(data.target.breaks, training, plan.horizon).sum())
    if have < needed:
        wait = f", with the {first_row} before the covariates begin" if first_row else ""
        raise InputError(
            f"too little data: {data.target.name} has {have:,} periods up to the first origin, "
            f'{data.target.dates[have - 1]}, but "{model.forecaster.use}" needs {needed:,}: {window:,} for its '
            f"first window{wait}, and then {examples} training examples of {plan.horizon} steps. "
            "Add history, start the backtest later, or shorten the window or the horizon.",
            "backtest",
        )


def _check_news(model: Model, data: Data, plan: Plan) -> None:
    assert data.news is not None
    target, days = data.target, data.news["day"].to_numpy("datetime64[D]")
    start, cutoff = target.dates[0].astype("datetime64[M]"), target.closes[plan.origins[0]]
    spans = f"the news runs from {days[0]} to {days[-1]}, and the prices from {target.dates[0]} to {target.dates[-1]}"
    if not ((days >= start) & (days <= target.closes[-1])).any():
        raise InputError(f"{spans}, so they do not overlap. Use files of the same years.", "data.news")
    if not ((days >= start) & (days <= cutoff)).any():
        raise InputError(
            f"{spans}, so there is no news to learn from by the first origin, {cutoff}. Start the backtest later.",
            "data.news",
        )
    if days[-1] <= cutoff - STALE_DAYS[target.frequency]:
        raise InputError(
            f"{spans}, so it does not overlap the backtest, which begins at {cutoff}. Set data.target.end.", "data.news"
        )
    for plugin in model.aggregators:
        if 0 < plugin.days < 28 and target.frequency == "monthly":
            notice(f'"{plugin.signal}" reads only the last {plugin.days + 1} days of each month\'s news.')
    stale = np.timedelta64(STALE_DAYS[target.frequency], "D")
    if days[0] - target.closes[0] > stale or target.closes[-1] - days[-1] > stale:
        notice(f"Periods outside the news count as having none: {spans}. The target's start and end can trim them.")


def _first_known(model: Model, data: Data, name: str, plan: Plan) -> int:
    target, covariate = data.target, data.covariates[name]
    if covariate.closes[0] > target.closes[plan.origins[0]] or covariate.closes[-1] < target.closes[0]:
        raise InputError(
            f"it runs from {covariate.dates[0]} to {covariate.dates[-1]}, and does not overlap the prices from "
            f"{target.dates[0]} to the first origin, {target.dates[plan.origins[0]]}. "
            "Start the backtest later, or remove it.",
            f"data.covariates.{name}",
        )
    missing = np.flatnonzero(np.isnan(latest_known(covariate, target)))
    if len(lost := missing[target.closes[missing] > covariate.closes[0]]):
        when = f"{len(lost):,} periods between {target.dates[lost[0]]} and {target.dates[lost[-1]]}"
        if lost[-1] >= plan.origins[0] and not model.tolerates_gaps:
            raise InputError(
                f"it has no recent value for {when}, and this model cannot forecast without one. Fill it in, "
                "keep the backtest clear of it with backtest.start or data.target.end, or use auto with no fusion.",
                f"data.covariates.{name}",
            )
        notice(f'The covariate "{name}" has no recent value for {when}, and counts as missing there.')
    elif target.closes[-1] - covariate.closes[-1] > np.timedelta64(STALE_DAYS[covariate.frequency], "D"):
        notice(f'The covariate "{name}" ends on {covariate.dates[-1]}; its last value stands for later periods.')
    return int(missing.max(initial=-1)) + 1
