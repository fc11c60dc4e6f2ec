"""Enters this morning's sound forecasts in the ledger."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from freight.core import clock
from freight.core.morning.alarms import Trouble
from freight.core.morning.morning import Morning, TargetForecast
from freight.core.runs.ledger import Admission, enter
from freight.core.runs.ledger_file import LEVELS
from freight.core.runs.tables import outlook_tables
from freight.core.spec.keys import Spec


def enter_forecasts(run: Path, morning: Morning, announce: Callable[[bytes], None]) -> dict[str, Admission]:
    """What became of each target's."""
    model, spec, now = morning.replay.model, morning.replay.spec, clock.now()
    admissions, forecasts = dict.fromkeys(morning.made, Admission.UNSOUND), {}
    waits = spec.backtest.cutoff and (spec.signals or len(model.series) > 1)
    for name in (name for name in morning.made if name in morning.sound):
        target = morning.made[name].today.history.target
        if waits and now < target.known_at[-1]:
            admissions[name] = Admission.EARLY
        else:
            facts = {"latest": target.first_release[-1], "fitted": pd.Timestamp(model.series[name].fitted.origin)}
            forecasts[name] = _rows(spec, morning.made[name]).assign(**facts)
    overtaken = {name for name, made in morning.made.items() if made.today.overtaken}
    overtaken |= {alarm.series for alarm in morning.alarms if alarm.trouble is Trouble.STALE_PRICES}
    return admissions | enter(run, forecasts, morning.accounts, overtaken, now, announce)


def _rows(spec: Spec, made: TargetForecast) -> pd.DataFrame:
    """Its steps, and the spec's contracts that are still open."""
    tables = outlook_tables(spec.name, made.target, made.distribution, LEVELS)
    if not made.target.tenors:
        return tables["next"]
    contracts = tables["averages"].query("step > 0").assign(model=spec.name, origin=made.target.series.dates[-1])
    if "gap" in contracts:  # A quote that is older or newer than the forecast is no rival.
        contracts = contracts.assign(quote=contracts["quote"].where(contracts["gap"].notna()))
    if not made.target.market:
        contracts = contracts.drop(columns="quote")
    return pd.concat([tables["next"], contracts], ignore_index=True)
