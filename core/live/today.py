"""Today's files, held against what the saved model and the ledger know."""

from dataclasses import replace

import numpy as np
import pandas as pd

from freight.core.engine.calendar import Calendar
from freight.core.errors import InputError
from freight.core.live import alarms
from freight.core.live.saved import Saved
from freight.core.reading.data import Data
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
    found = list(alarms.rewritten(pd.Series(then.values, index=then.closes), now, whole=True))
    new = now.closes > then.closes[-1]
    alarms.check_units(now.name, now.dates[new], now.values[new], then.values)
    if len(entered := entered[entered.index > then.closes[-1]]):
        found += alarms.rewritten(entered, now, whole=False)
    found += alarms.holes(now, Calendar.of(spec), then.closes[-1])
    found += alarms.stale(now, Calendar.of(spec), today)
    for name, covariate in data.covariates.items():
        if not len(covariate):
            raise InputError(f"it has no value by {today}.", f"data.covariates.{name}")
        new = covariate.closes > then.closes[-1]
        alarms.check_units(covariate.name, covariate.dates[new], covariate.values[new], saved.signals[name])
        found += alarms.stale(covariate, Calendar(), today)
    older = then.closes < now.closes[0]
    whole = replace(
        now, dates=np.append(then.dates[older], now.dates), values=np.append(then.values[older], now.values)
    )
    return replace(data, target=whole), found
