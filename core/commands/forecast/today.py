"""Today's files, held against what the saved model and the ledger know."""

from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.commands.forecast import alarms
from freight.core.contract.errors import InputError
from freight.core.history.calendar import Calendar
from freight.core.runs.model import Saved
from freight.core.sources.read import Data, latest_date
from freight.core.sources.suspects import suspects
from freight.core.spec.keys import Spec


def checked(
    saved: Saved, spec: Spec, data: Data, book: pd.DataFrame, today: np.datetime64
) -> tuple[Data, list[alarms.Alarm]]:
    """The data, with the saved history before a file that holds only the latest prices, and its alarms."""
    then, now = saved.target, data.target
    if not len(now) or now.closes[-1] < then.closes[-1]:
        raise InputError(
            f"The model was fitted at {then.dates[-1]}, and has seen everything up to then. By {today}, {now.name} "
            f"has no finished period {f'after {now.dates[-1]}' if len(now) else 'at all'}. "
            "Use a later file or a later --as-of."
        )
    if now.frequency != then.frequency:
        raise InputError(f"{now.name} is {now.frequency}, but the model was fitted on a {then.frequency} series.")
    if now.closes[0] > then.closes[-1]:
        raise InputError(
            f"{now.name} starts on {now.dates[0]}. It must reach back to the model's fit, at {then.dates[-1]}."
        )
    entered = book.groupby("origin")["latest"].first()
    entered.index = pd.Index(now.closing(entered.index.to_numpy("datetime64[D]")))
    dropped = np.isin(then.dates, np.array(spec.data.target.drop, dtype="datetime64[D]"))
    found = list(alarms.rewritten(pd.Series(then.values, index=then.closes)[~dropped], now, whole=True))
    older = (then.closes < now.closes[0]) & ~dropped
    whole = replace(
        now, dates=np.append(then.dates[older], now.dates), values=np.append(then.values[older], now.values)
    ).with_leaps(spec.data.target.accept, target=True)
    _refuse_new_suspects(saved, spec, replace(data, target=whole), today)
    if len(entered := entered[entered.index > then.closes[-1]]):
        found += alarms.rewritten(entered, now, whole=False)
    found += alarms.holes(now, Calendar.of(spec), then.closes[-1])
    found += alarms.stale(now, Calendar.of(spec), today)
    for name, covariate in data.covariates.items():
        if not len(covariate):
            raise InputError(f"it has no value by {today}.", f"data.covariates.{name}")
        found += alarms.stale(covariate, Calendar(), today)
    return replace(data, target=whole), found


def refuse_dates_to_come(spec: Spec, data: Data, today: np.datetime64) -> None:
    """Before the files are cut at today, which would hide them."""
    for key, series, source in data.series(spec.data):
        latest = max(today, latest_date(source))
        found = suspects(series, source.accept, latest, target=series is data.target)
        alarms.refuse_suspects(series, [own for own in found if own.date > latest and "to come" in own.reason], key)


def _refuse_new_suspects(saved: Saved, spec: Spec, data: Data, today: np.datetime64) -> None:
    """What the model was fitted on has been judged already."""
    seen = set(zip(saved.target.dates.tolist(), saved.target.values.tolist(), strict=True))
    for key, series, source in data.series(spec.data):
        found = suspects(series, source.accept, today, target=series is data.target, fresh=True)
        if series is data.target:
            found = [own for own in found if (own.date, own.value) not in seen]
        else:
            fitted_on = series.until(saved.target.closes[-1]).dates.tolist()
            found = [own for own in found if own.date not in fitted_on]
        alarms.refuse_suspects(series, found, key)
