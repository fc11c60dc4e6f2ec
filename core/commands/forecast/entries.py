"""Enters this morning's sound forecasts in the ledger."""

from pathlib import Path

import pandas as pd

from freight.core.commands import clock
from freight.core.commands.forecast.alarms import Trouble
from freight.core.commands.forecast.morning import Morning, TargetForecast
from freight.core.runs import ledger
from freight.core.runs.ledger_file import LEVELS
from freight.core.runs.tables import outlook_tables
from freight.core.spec.keys import Spec


def entered(run: Path, morning: Morning, live: bool) -> dict[str, str]:
    """What became of each target's, in words. A `live` morning is today's, and no replay of an earlier one."""
    model, spec, now = morning.replay.model, morning.replay.spec, clock.now()
    entries, forecasts = {}, {}
    waits = live and spec.backtest.cutoff and (spec.signals or len(model.series) > 1)
    for name, made in morning.made.items():
        target = made.today.history.target
        if name not in morning.sound:
            entries[name] = "Not added to the ledger."
        elif waits and now < target.known_at[-1]:
            entries[name] = "Not added to the ledger: the cut-off is still to come."
        else:
            facts = {"latest": target.values[-1], "fitted": model.series[name].fitted.origin}
            facts |= {"made": f"{now.astype('M8[m]')}Z"} | ({"series": name} if len(model.series) > 1 else {})
            forecasts[name] = _rows(spec, made).assign(**facts)

    def own_rows(whole: pd.DataFrame, name: str) -> pd.DataFrame:
        target, foreign = morning.made[name].today.history.target, model.series[name].saved.foreign
        return ledger.own_entries(whole, name, model.series, target, foreign)

    overtaken = {name for name, made in morning.made.items() if made.today.overtaken}
    overtaken |= {alarm.series for alarm in morning.alarms if alarm.trouble is Trouble.STALE_PRICES}
    entries |= ledger.enter(run, forecasts, own_rows, overtaken) if forecasts else {}
    return {name: entries[name] for name in morning.made}


def _rows(spec: Spec, made: TargetForecast) -> pd.DataFrame:
    """Its steps, and the spec's contracts that are still open."""
    pipeline = made.carried.pipeline
    tables = outlook_tables(spec.name, made.tenors, pipeline, made.distribution, LEVELS)
    if not made.tenors:
        return tables["next"]
    contracts = tables["averages"].query("remaining > 0").assign(model=spec.name, origin=pipeline.target.dates[-1])
    return pd.concat([tables["next"], contracts], ignore_index=True)
