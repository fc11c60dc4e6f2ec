"""Every target's forecast from today's files. One that fails costs the others nothing, unless they follow from it."""

import datetime as dt
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core import clock
from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.engine.backtest import Forecasts
from freight.core.engine.other_targets import with_other_targets
from freight.core.engine.paths.distribution import Distribution
from freight.core.engine.target import Target
from freight.core.engine.text.trained import TrainedScorer
from freight.core.engine.weighted_sum import parts_first, weights_of
from freight.core.history.history import Histories, History
from freight.core.morning import alarms
from freight.core.morning.carry_on import (
    carried_on,
    label_of,
    noting_failure,
    row_of_the_fit,
    saved_scorers,
    with_frozen_signals,
    with_recent_scores,
)
from freight.core.morning.causes import Replay
from freight.core.morning.remedies import Commands, SourceKey
from freight.core.morning.shocks import shocked
from freight.core.morning.today import Today, stand_in, today_of, today_of_sum, todays_files, unsettled
from freight.core.runs.ledger import Account
from freight.core.runs.ledger_file import read_ledger
from freight.core.runs.live import Status, note_before
from freight.core.runs.model import LoadedModel, LoadedSeries
from freight.core.sources.curves.views import with_views
from freight.core.sources.read import Failures
from freight.core.sources.sums import with_sums
from freight.core.spec.keys import Spec
from freight.core.spec.sources import PricesSource


@dataclass(frozen=True)
class TargetForecast:
    today: Today
    target: Target
    forecasts: Forecasts
    distribution: Distribution


@dataclass(frozen=True)
class Morning:
    made: dict[str, TargetForecast]  # of the targets that have a forecast
    alarms: list[alarms.Alarm]  # of all targets, remarks included
    sound: set[str]  # the targets whose forecasts no alarm holds back
    replay: Replay
    last_statuses: dict[str, Status]  # what the note before said of the targets that were sound in it
    accounts: dict[str, Account]  # of the targets whose prices could be read
    failures: Failures

    @classmethod
    def of(cls, run: Path, model: LoadedModel, spec: Spec, as_of: dt.date | None, commands: Commands) -> "Morning":
        """There may be no forecast at all."""
        failures: Failures = {}
        day = np.datetime64(as_of or clock.today())
        _point_out_ends(spec, day, commands)
        read = todays_files(model, spec, clock.today(), failures)
        if new := ", ".join(name for name in read if name not in model.series):
            notice(f"The model has not been fitted on {new:.200}.", f"To forecast those too, run: {commands.refit}")
        files = {name: read[name] for name in model.series if name in read}
        ledger = read_ledger(run)
        todays = _todays(model, spec, files, ledger, as_of, failures)
        _point_out_an_old_fit(model, spec, todays, commands)
        origins = [today.history.target.dates[-1] for today in todays.values()]
        before = note_before(run, max(origins)) if origins else None
        last_statuses = {name: status for name, status in before.statuses.items() if status.sound} if before else {}
        accounts = {name: _account(model, spec, name, todays) for name in todays}
        for name, today in list(todays.items()):
            quotes_seen = last_statuses[name].quotes_until if name in last_statuses else None
            if findings := unsettled(model.series[name], today, quotes_seen):
                failures[name] = alarms.wrong_values(findings)
                if findings[0].key == f"data.{today.history.key}":  # The other targets must not read its new values.
                    del todays[name]
        scorers = saved_scorers(run, spec, files)
        changed = [trained.scorer for trained in scorers if trained.changed]
        model = with_frozen_signals(model, spec, changed)
        for scorer in changed:
            notice(
                f'The scorer "{scorer.scorer_name}" has changed since this model was fitted. Its saved signals stand, '
                "and later periods are scored anew.",
                f"To refit on the new scores, run: {commands.refit}",
            )
        scored = {name: _scored(model.series[name], spec, today, scorers) for name, today in todays.items()}
        every = {name: scored.get(name) or stand_in(model, name, spec, ledger) for name in model.series}
        replay = Replay(model, spec, with_other_targets(spec, every), whole=len(scored) == len(every))
        _point_out_stand_ins(replay.histories, every.keys() - scored.keys())
        made = _made(replay, todays, failures)
        found, sound = _alarms(model, spec, made)
        failed = [alarms.failure(name, label_of(model, spec, name), error) for name, error in failures.items()]
        worded = [alarm.worded(commands) for alarm in (*failed, *found)]
        return cls(made, worded, sound, replay, last_statuses, accounts, failures)

    def what_if(self, shocks: Mapping[str, str]) -> "Morning":
        """With other latest values. No check is made of them."""
        model, spec, todays = (
            self.replay.model,
            self.replay.spec,
            {name: forecast.today for name, forecast in self.made.items()},
        )
        replay = Replay(model, spec, with_other_targets(spec, shocked(spec, self.replay.histories, shocks)))
        failures: Failures = {name: InputError("It has no forecast.") for name in model.series if name not in todays}
        made = _made(replay, todays, failures)
        for name in todays.keys() - made.keys():
            raise failures[name]
        return replace(self, made=made, replay=replay)


def _account(model: LoadedModel, spec: Spec, name: str, todays: Mapping[str, Today]) -> Account:
    """A sum's prices are trusted as far as all of its parts' are."""
    history, trusted = todays[name].history, todays[name].trusted_prices
    if spec.data.targets_by_key[history.key].is_sum:
        last = min(todays[part].trusted_prices.period_ends[-1] for part in weights_of(spec, history))
        trusted = trusted.as_of(trusted.known_at[max(trusted.period_ends.searchsorted(last, "right") - 1, 0)])
    return Account(name, model.series, trusted, model.series[name].foreign)


def _point_out_ends(spec: Spec, today: np.datetime64, commands: Commands) -> None:
    """A run's `end` still holds in the morning, and no update of its file would bring a newer row."""
    sources = ((key, source) for key, source in spec.data.by_key().items() if isinstance(source, PricesSource))
    if ends := {
        f"data.{key}.end": source.end for key, source in sources if source.end and np.datetime64(source.end) < today
    }:
        notice(
            f"Some data is set to end on {min(ends.values())}, so any later values of it are left out.",
            f"To use them, run: {commands.again(dict.fromkeys(ends))}",
        )


def _point_out_an_old_fit(model: LoadedModel, spec: Spec, todays: Mapping[str, Today], commands: Commands) -> None:
    """The backtest speaks only for a model that is fitted as often as it was there. Without refits, a year is long."""
    refit = spec.backtest.refit
    why = "was fitted over a year ago" if refit == "never" else f"was fitted every {refit:,} periods in the backtest"
    for name, today in todays.items():
        target = today.history.target
        age = len(target) - 1 - row_of_the_fit(model.series[name], today.history)
        if age >= (target.frequency.rules.year + 1 if refit == "never" else refit):
            notice(f"The model {why}.", f"To refit it, run: {commands.refit}")
            return


def _point_out_stand_ins(histories: Histories, failed: Collection[str]) -> None:
    if any(history.others for name, history in histories.items() if name not in failed):
        for name in filter(lambda name: name in failed and histories[name].others, histories):
            notice(f"The other targets' forecasts know {name} only up to {histories[name].target.dates[-1]}.")


def _todays(
    model: LoadedModel, spec: Spec, files: Histories, ledger: pd.DataFrame, as_of: dt.date | None, failures: Failures
) -> dict[str, Today]:
    """Each target as of today in its own zone, checked against the model and the ledger."""

    def day_of(history: History) -> np.datetime64:
        return np.datetime64(as_of) if as_of else clock.today(history.cutoff.zone)

    todays = {}
    for name, read in files.items():
        with noting_failure(name, failures):
            todays[name] = today_of(model, spec, read, ledger, day_of(read))
    histories = with_sums(spec, {name: today.history for name, today in todays.items()})
    habits = {name: saved.habits for name, saved in model.series.items()}
    found = {}
    for name, whole in with_views(spec, histories, clock.today(), habits, leniently=True).items():
        # A view that was written this morning is shown, though it counts only from the day's end.
        day_end = whole.cutoff.on(np.array([day_of(whole)]))[0] + whole.cutoff.before_day_end
        view = whole.view and whole.view.as_of(day_end)
        history, parts = replace(whole, view=view), [todays[part] for part in weights_of(spec, whole) if part in todays]
        today = todays.get(name) or today_of_sum(model, history, parts, ledger)
        found[name] = replace(today, history=history)
    return found


def _scored(model: LoadedSeries, spec: Spec, today: Today, scorers: list[TrainedScorer]) -> History:
    """With the scores that its forecasts need, from the fit or the last note on, whichever came first."""
    first = min(row_of_the_fit(model, today.history), today.last_note_row or len(today.history.target))
    return with_recent_scores(scorers, spec, today.history, first)


def _made(replay: Replay, todays: Mapping[str, Today], failures: Failures) -> dict[str, TargetForecast]:
    return {
        target.name: TargetForecast(todays[target.name], target, forecasts, distribution)
        for target, forecasts, distribution in carried_on(replay.model, replay.spec, replay.histories, failures)
    }


def _alarms(model: LoadedModel, spec: Spec, made: Mapping[str, TargetForecast]) -> tuple[list[alarms.Alarm], set[str]]:
    """And the targets that are sound. An index is so only if its parts are."""
    histories: Histories = {name: forecast.today.history for name, forecast in made.items()}
    published = [history for name, history in histories.items() if not made[name].target.source.is_sum]
    found, sound = list[alarms.Alarm](), set[str]()
    for name in parts_first(spec, histories):
        history, today, source = histories[name], made[name].today, made[name].target.source
        key, parts = SourceKey(f"data.{history.key}", source.in_table(name)), made[name].target.weights
        raised = [*today.alarms, *alarms.rewritten_signals(model.series[name], made[name].target.model)]
        raised += (alarm for part in parts for alarm in alarms.part_behind(histories[part].target, history.target, key))
        if not (today.stale or source.is_sum):
            excused = (*source.days("closed", name), *source.days("drop", name))
            raised += alarms.harmless(alarms.behind(history, key, published, excused))
        if not any(alarm.holds_back for alarm in raised) and sound >= parts.keys():
            sound.add(name)
        found += (replace(alarm, series=name) for alarm in raised)
    return found, sound
