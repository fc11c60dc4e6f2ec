"""Today's files, held against what the saved model and the ledger know."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from freight.core.commands.forecast import alarms
from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.engine.signals import as_first_known, notice_unknown_steps
from freight.core.history.contracts import steps_in_use
from freight.core.history.history import Histories, History
from freight.core.history.series import Series
from freight.core.runs.model import LoadedModel, LoadedSeries
from freight.core.sources.decoding import EncodingError
from freight.core.sources.read import read_histories, series_in
from freight.core.sources.suspects import suspects
from freight.core.spec.file import SpecFile
from freight.core.spec.keys import Spec
from freight.core.spec.sources import CovariateSource, CurveSource, TargetSource

S = TypeVar("S", TargetSource, CovariateSource, CurveSource)


def todays_spec(model: LoadedModel, file: SpecFile, changes: Mapping[str, Any]) -> Spec:
    """Its covariates keep the order of the fit, and its dates to accept or drop are added to those of the run."""
    spec, saved = file.spec(), model.file.spec()
    if spec.model_copy(update={"data": saved.data}) != saved:
        key = next((key for key in changes if not key.startswith("data.")), "data.news.cutoff")
        raise InputError(f"--set {key}: only the files can change without a new run, by the keys of `data`.")
    if set(spec.signals) != set(saved.signals) or (spec.model.aggregators and not spec.data.news):
        raise InputError(f"the model was fitted on the signals {', '.join(saved.signals) or 'none'}.", "data")

    if set(spec.data.targets_by_key) != set(saved.data.targets_by_key):
        raise InputError(f"the model was fitted on the targets {', '.join(model.series):.200}.", "data")

    def joined(source: S, earlier: S) -> S:
        return source.model_copy(update={"accept": earlier.accept + source.accept, "drop": earlier.drop + source.drop})

    def target(key: str) -> TargetSource:
        source, earlier = spec.data.targets_by_key[key], saved.data.targets_by_key[key]
        if (source.tracks, bool(source.curve)) != (earlier.tracks, bool(earlier.curve)):
            raise InputError("adding or removing a curve, or changing `tracks`, takes a new run.", f"data.{key}")
        curve = joined(source.curve, earlier.curve) if source.curve and earlier.curve else None
        return joined(source, earlier).model_copy(update={"curve": curve})

    sources = {
        "target": saved.data.target and target("target"),
        "targets": {name: target(f"targets.{name}") for name in saved.data.targets},
        "covariates": {name: joined(spec.data.covariates[name], own) for name, own in saved.data.covariates.items()},
        "news": spec.data.news if spec.model.aggregators else None,
    }
    return spec.model_copy(update={"data": spec.data.model_copy(update=sources)})


def todays_files(model: LoadedModel, spec: Spec, latest: np.datetime64) -> Histories:
    """The model's targets, in its order. `latest` is the last day that a value can be dated."""
    try:
        histories = read_histories(spec, latest, {name: own.saved.habits for name, own in model.series.items()})
    except EncodingError as error:
        raise InputError(f"{error} For this run, add --set {error.key}.encoding=NAME.", error.key) from error
    for name, own in model.series.items():
        if name not in histories:
            raise InputError(
                f'the file has no rows for "{name}", which the model was fitted on.', f"data.{own.saved.key}"
            )
        _check_reading(own, spec, histories[name], latest)
    if new := [name for name in histories if name not in model.series]:
        notice(f"The model has not been fitted on {', '.join(new):.200}. Run the spec again to forecast those too.")
    return {name: histories[name] for name in model.series}


def todays_history(
    model: LoadedSeries, spec: Spec, history: History, today: np.datetime64
) -> tuple[History, list[alarms.Alarm]]:
    """Cut at today's cut-off, and with the saved prices before a file that holds only the latest. With its alarms."""
    cutoff, source = history.cutoff, spec.data.targets_by_key[history.key]
    history = history.as_of(cutoff.on(np.array([today]))[0])
    if source.tracks:  # Its forecast follows from its parts alone.
        history = replace(history, covariates={}, news=None)
    now, then = history.target, replace(model.target, stamped=history.target.stamped)
    _check_reach(then, now, today)
    kept = ~np.isin(then.dates, np.array(source.drop, dtype="datetime64[D]"))
    found = list(alarms.rewritten(pd.Series(then.values, index=then.closes)[kept], now, whole=True))
    older = kept & (then.closes < now.closes[0])
    earlier = {"dates": then.dates[older], "values": then.values[older], "known_at": cutoff.on(then.closes[older])}
    whole = replace(now, **{name: np.append(facts, getattr(now, name)) for name, facts in earlier.items()})  # type: ignore[arg-type]
    history = replace(history, target=whole.with_leaps(source.accept, target=True))
    _refuse_new_suspects(model, then, spec, history, today)

    found += [*alarms.holes(whole, then.closes[-1]), *alarms.stale(whole, cutoff, today)]
    for name, covariate in history.covariates.items():
        if not len(covariate):
            raise InputError(f"it has no value by {today}.", f"data.covariates.{name}")
        if covariate.ahead:
            steps = steps_in_use(spec.backtest.contracts, whole, model.saved.past.horizon)
            unknown = notice_unknown_steps(history, name, steps)
            found += alarms.ends_early(covariate, unknown)
        else:
            found += alarms.stale(covariate, cutoff, today)
    return history, found + list(alarms.stale_curve(history))


def _check_reading(model: LoadedSeries, spec: Spec, history: History, latest: np.datetime64) -> None:
    for key, series, source in series_in(spec, history):
        if (series.stamped == "start") != (
            model.saved.habits.get(key.removeprefix("data."), {}).get("stamped") == "start"
        ):
            used, other = ("end", "start") if series.stamped == "start" else ("start", "end")
            from_file = source.path.frame is None  # `Run.forecast` takes tables, but no settings.
            remedy = f"add --set {key}.stamped={used}" if from_file else f"run it with `stamped: {used}` in {key}"
            raise InputError(
                f"the model was fitted with each date of {series.name} as the {used} of its period, but they now count "
                f"as its {other}. If a value came after its date, the fit has seen the future: run the spec again. "
                f"If the fit was right, {remedy}.",
                key,
            )
        # The cut at today would hide a date that is still to come.
        found = suspects(series, source.accept, latest, target=series is history.target)
        alarms.refuse_suspects(series, [own for own in found if own.date > latest and own.wrong_date], key)


def _check_reach(then: Series, now: Series, today: np.datetime64) -> None:
    if now.frequency != then.frequency:
        raise InputError(f"{now.name} is {now.frequency}, but the model was fitted on a {then.frequency} series.")
    if not len(now) or now.closes[-1] < then.closes[-1]:
        raise InputError(
            f"The model was fitted at {then.dates[-1]}, and has seen everything up to then. By {today}, {now.name} "
            f"has no finished period {f'after {now.dates[-1]}' if len(now) else 'at all'}. "
            "Use a later file or a later --as-of."
        )
    if now.closes[0] > then.closes[-1]:
        raise InputError(
            f"{now.name} starts on {now.dates[0]}. It must reach back to the model's fit, at {then.dates[-1]}."
        )


def _refuse_new_suspects(model: LoadedSeries, then: Series, spec: Spec, history: History, today: np.datetime64) -> None:
    """The rows that the model was fitted on have been judged already.

    Values that are known ahead are all judged as a run judges them, since the model keeps none of their future.
    """
    judged = {f"data.{history.key}": _rows(then)}
    at_the_fit = history.at(int(history.target.closes.searchsorted(then.closes[-1])))
    for name, covariate in at_the_fit.covariates.items():
        # The model keeps a covariate only as its signal, so a changed row shows as a value that the signal never had.
        changed = set(as_first_known(covariate, at_the_fit.target)) - set(model.saved.signals[name])
        unchanged = {(date, value) for date, value in _rows(covariate) if value not in changed}
        judged[f"data.covariates.{name}"] = set() if covariate.ahead else unchanged
    for key, series, source in series_in(spec, history):
        found = suspects(series, source.accept, today, target=series is history.target, fresh=not series.ahead)
        alarms.refuse_suspects(series, [own for own in found if (own.date, own.value) not in judged[key]], key)


def _rows(series: Series) -> set[tuple[dt.date, float]]:
    return set(zip(series.dates.tolist(), series.values.tolist(), strict=True))
