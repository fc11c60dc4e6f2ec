"""Today's files, held against what the saved model and the ledger know."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.views import Flags
from freight.core.engine.signals import as_first_known, notice_unknown_steps
from freight.core.engine.weighted_sum import as_read
from freight.core.history.contracts import steps_in_use
from freight.core.history.history import Histories, History
from freight.core.history.series import Series
from freight.core.morning import alarms
from freight.core.morning.carry_on import noting_failure, row_of_the_fit
from freight.core.morning.remedies import SourceKey, set_option
from freight.core.runs import ledger
from freight.core.runs.model import LoadedModel, LoadedSeries
from freight.core.sources.checks import SuspectError, SuspectRows, findings_in, freezes_in
from freight.core.sources.decoding import EncodingError
from freight.core.sources.read import Failures, read_histories, series_in
from freight.core.sources.suspects import odd_dates
from freight.core.spec.keys import Spec


@dataclass(frozen=True)
class Today:
    """One target this morning."""

    history: History  # cut at today's cut-off, and with the saved prices before a file that holds only the latest
    entries: pd.DataFrame  # its standing ones in the ledger
    alarms: list[alarms.Alarm]
    findings: list[SuspectRows]  # among the values that neither the fit nor the ledger stands on
    stale: bool  # whether its next value is overdue
    overtaken: bool  # whether its file holds values from after today

    @property
    def trusted_prices(self) -> Series:
        """Up to the first that is suspect, which must not withdraw a forecast."""
        target, key = self.history.target, f"data.{self.history.key}"
        odd = [finding.suspects[0].date for finding in self.findings if finding.key == key and finding.suspects]
        count = target.dates.searchsorted(np.datetime64(odd[0])) if odd else len(target)
        return target.as_of(target.known_at[max(count - 1, 0)])

    @property
    def next_due(self) -> np.datetime64:
        """The last day of its next period."""
        day: np.datetime64 = self.history.target.closing(self.history.target.next_dates(1))[0]
        return day

    @property
    def quotes_until(self) -> str | None:
        """The last trade date among the quotes that count at its origin."""
        curve = self.history.at(-1).curve
        return str(curve.dates[-1]) if curve and len(curve.dates) else None

    @property
    def last_note(self) -> pd.DataFrame:
        """The ledger's rows from the latest origin before today's."""
        earlier = self.entries[self.entries["origin"] < self.history.target.dates[-1]]
        return pd.DataFrame(earlier[earlier["origin"] == earlier["origin"].max()])

    @property
    def last_note_row(self) -> int | None:
        """None if there is none, or none from the past year."""
        if self.last_note.empty:
            return None
        target = self.history.target
        row = int(target.dates.searchsorted(self.last_note["origin"].iloc[0].to_datetime64(), side="right")) - 1
        return row if row > max(0, len(target) - target.frequency.rules.year) else None


def todays_files(model: LoadedModel, spec: Spec, latest: np.datetime64, failures: Failures) -> Histories:
    """Of the targets whose files can be read. `latest` is the last day that a value can be dated."""
    unread: Failures = {}
    try:
        histories = read_histories(spec, latest, {name: loaded.habits for name, loaded in model.series.items()}, unread)
    except EncodingError as error:
        raise _with_the_setting(error) from error
    sums = {key for key, source in spec.data.targets_by_key.items() if source.is_sum}
    for name, loaded in ((name, loaded) for name, loaded in model.series.items() if loaded.key not in sums):
        with noting_failure(name, failures):
            if name not in histories:
                absent = InputError(
                    f'the file has no rows for "{name}", which the model was fitted on.', f"data.{loaded.key}"
                )
                cause = unread.get(name) or unread.get(loaded.key) or absent
                if isinstance(cause, SuspectError):
                    raise alarms.wrong_values(cause.findings)
                raise _with_the_setting(cause) if isinstance(cause, EncodingError) else cause
            _check_reading(loaded, spec, histories[name], latest)
    return {name: history for name, history in histories.items() if name not in failures}


def _with_the_setting(error: EncodingError) -> InputError:
    return InputError(f"{error} For this run, add {set_option(f'{error.key}.encoding', 'NAME')}.", error.key)


def today_of(model: LoadedModel, spec: Spec, read: History, whole_ledger: pd.DataFrame, day: np.datetime64) -> Today:
    saved, cutoff = model.series[read.name], read.cutoff
    source, history = spec.data.targets_by_key[read.key], as_read(spec, read.as_of(cutoff.on(np.array([day]))[0]))
    key = SourceKey(f"data.{read.key}", source.in_table(read.name))
    accepted, left_out = source.days("accept", read.name), read.target.calendar.dropped
    now, then = history.target, replace(saved.target, stamped=history.target.stamped)
    _check_reach(then, now, day)
    dropped = then.closing(np.array(left_out, dtype="datetime64[D]"))
    older = ~np.isin(then.period_ends, dropped) & (then.period_ends < now.period_ends[0])
    earlier = {
        "dates": then.dates[older],
        "first_release": then.first_release[older],
        "known_at": cutoff.on(then.period_ends[older]),
    }
    whole = replace(now, **{name: np.append(facts, getattr(now, name)) for name, facts in earlier.items()})  # type: ignore[arg-type]
    history = replace(history, target=(target := whole.with_leaps(accepted, target=True)))

    entries = ledger.entries_of(whole_ledger, read.name, model.series, target, saved.foreign)
    entries = entries[~entries["origin"].dt.date.isin(left_out)]
    known = _known_values(then, entries).drop(dropped, errors="ignore")
    found = list(alarms.rewritten(known, then.period_ends[-1], now, key, accepted))
    same = np.isclose(known.reindex(target.period_ends), target.first_release, rtol=alarms.SMALL_CORRECTION, atol=0)
    late = alarms.harmless(alarms.stale(target, key, cutoff, day))
    found += [
        *alarms.holes(target, then.period_ends[-1]),
        *late,
        *alarms.rows_lost(target, entries, day),
        *(alarms.frozen(freeze, key.series) for freeze in freezes_in(spec, history)),
        *_other_alarms(saved, spec, history, day),
    ]
    findings = _new_findings(saved, spec, history, same, day)
    return Today(history, entries, found, findings, stale=bool(late), overtaken=len(read.target) > len(now))


def today_of_sum(model: LoadedModel, history: History, parts: Sequence[Today], whole_ledger: pd.DataFrame) -> Today:
    """It raises no alarm, since all that could be wrong with it is wrong with one of its parts."""
    target = history.target
    entries = ledger.entries_of(whole_ledger, history.name, model.series, target, model.series[history.name].foreign)
    entries = entries[~entries["origin"].dt.date.isin(target.calendar.dropped)]
    stale = any(part.stale for part in parts)
    return Today(history, entries, [], [], stale, overtaken=stale or any(part.overtaken for part in parts))


def unsettled(saved: LoadedSeries, today: Today, seen: str | None) -> list[SuspectRows]:
    """Its findings, less the jumps of quotes that the fit or the note before was made from.

    `seen` is the last trade date that the note before had. Without one, it is taken to be that note's origin.
    """
    period_ends, fit = today.history.target.period_ends, row_of_the_fit(saved, today.history)
    since = max(period_ends[fit], np.datetime64(seen) if seen else period_ends[today.last_note_row or 0])
    findings = (
        finding.without({(row.date, row.value) for row in finding.suspects if row.slight and row.date <= since})
        if finding.key == f"data.{today.history.key}.curve"
        else finding
        for finding in today.findings
    )
    return [finding for finding in findings if finding.suspects]


def stand_in(model: LoadedModel, name: str, spec: Spec, whole_ledger: pd.DataFrame) -> History:
    """For the other targets' sake, a target that has failed: all that the model and the ledger know of it."""
    saved = model.series[name]
    habits = saved.habits.get(saved.key, {})
    then = replace(saved.target, stamped=habits.get("stamped") or None)  # type: ignore[arg-type]
    entries = ledger.standing(ledger.without(ledger.under_name(whole_ledger, name, model.series), saved.foreign))
    known, cutoff = _known_values(then, entries), spec.cutoff_for(spec.data.targets_by_key[saved.key])
    period_ends = known.index.to_numpy("datetime64[D]")
    target = Series(
        name, then.frequency, period_ends, cutoff.on(period_ends), np.array(known, np.float64), stamped="end"
    )
    target = replace(target, before_day_end=cutoff.before_day_end, may_come_late=habits.get("seen") == "late")
    return History(target.with_leaps((), target=True), name=name, key=saved.key, cutoff=cutoff)


def _known_values(then: Series, entries: pd.DataFrame) -> "pd.Series[float]":
    """By each period's last day: those of the fit, and those that the forecasts since then were made from."""
    entered = entries[entries["origin"] >= then.dates[-1]].groupby("origin")["latest"].first()
    period_ends = np.append(then.period_ends, then.closing(entered.index.to_numpy("datetime64[D]")))
    values = pd.Series(np.append(then.first_release, entered), period_ends)
    # A spreadsheet may have rounded the ledger, so the fit's own last value stands unless it has been corrected.
    corrected = len(entered) and not np.isclose(entered.iloc[0], then.first_release[-1], rtol=ledger.SAME, atol=0)
    return values[~values.index.duplicated(keep="last" if corrected else "first")]


def _other_alarms(saved: LoadedSeries, spec: Spec, history: History, day: np.datetime64) -> list[alarms.Alarm]:
    """Those of its covariates, its curve and the news."""
    found: list[alarms.Alarm] = []
    for name, covariate in history.covariates.items():
        key = f"data.covariates.{name}"
        if not len(covariate):
            raise InputError(f"it has no value by {day}.", key)
        if covariate.ahead:
            steps = steps_in_use(saved.tenors, history.target, saved.forecasts.past.horizon)
            found += alarms.ends_early(covariate, notice_unknown_steps(history, name, steps))
        else:
            stale = list(alarms.stale(covariate, SourceKey(key), history.cutoff, day))
            found += stale or alarms.late_covariate(name, covariate, history.target)
    fit = history.target.known_at[: row_of_the_fit(saved, history) + 1][-1]
    return [*found, *alarms.stale_curve(history), *alarms.dead_news(spec, history, fit)]


def _check_reading(model: LoadedSeries, spec: Spec, history: History, latest: np.datetime64) -> None:
    for key, series, source in series_in(spec, history):
        if (series.stamped == "start") != (model.habits.get(key.removeprefix("data."), {}).get("stamped") == "start"):
            used, other = ("end", "start") if series.stamped == "start" else ("start", "end")
            from_file = source.path.frame is None  # `Run.forecast` takes tables, but no settings.
            remedy = (
                f"add {set_option(f'{key}.stamped', used)}" if from_file else f"run it with `stamped: {used}` in {key}"
            )
            raise InputError(
                f"the model was fitted with each date of {series.name} as the {used} of its period, but they now count "
                f"as its {other}. If a value came after its date, the fit has seen the future: run the spec again. "
                f"If the fit was right, {remedy}.",
                key,
            )
    # The cut at today would hide a date that is still to come.
    source = spec.data.targets_by_key[history.key]
    if coming := [
        row for row in odd_dates(history.target, source.days("accept", history.name), latest) if row.date > latest
    ]:
        finding = SuspectRows(history.target.name, f"data.{history.key}", coming, source.in_table(history.name))
        raise alarms.wrong_values([finding])


def _check_reach(then: Series, now: Series, today: np.datetime64) -> None:
    if now.frequency != then.frequency:
        raise InputError(f"{now.name} is {now.frequency}, but the model was fitted on a {then.frequency} series.")
    if today < then.period_ends[-1]:
        raise InputError(
            f"The model has seen everything up to {then.period_ends[-1]}, so it cannot forecast as of {today}. "
            "Use a later --as-of."
        )
    if not len(now) or now.period_ends[-1] < then.period_ends[-1]:
        raise InputError(
            f"The model was fitted at {then.dates[-1]}, and has seen everything up to then. By {today}, {now.name} "
            f"has no finished period {f'after {now.dates[-1]}' if len(now) else 'at all'}. "
            "Use a later file or a later --as-of."
        )
    if now.period_ends[0] > then.period_ends[-1]:
        raise InputError(
            f"{now.name} starts on {now.dates[0]}. It must reach back to the model's fit, at {then.dates[-1]}."
        )


def _new_findings(
    model: LoadedSeries, spec: Spec, history: History, same: Flags, today: np.datetime64
) -> list[SuspectRows]:
    """The rows that the model was fitted on have been judged already, and so have those that the ledger stands on.

    Values that are known ahead are all judged as a run judges them, since the model keeps none of their future.
    """
    target, fit = history.target, row_of_the_fit(model, history)
    judged = {
        f"data.{history.key}": set(zip(target.dates[same].tolist(), target.first_release[same].tolist(), strict=True))
    }
    at_the_fit = history.at(fit)
    for name, covariate in at_the_fit.covariates.items():
        # The model keeps a covariate only as its signal, so a changed row shows as a value that the signal never had.
        changed = set(as_first_known(covariate, at_the_fit.target)) - set(model.signals[name])
        unchanged = {(date, value) for date, value in _rows(covariate) if value not in changed}
        judged[f"data.covariates.{name}"] = set() if covariate.ahead else unchanged
    findings = findings_in(spec, history, today, judged_until=target.dates[np.flatnonzero(same).max(initial=fit)])
    return [finding.without(judged.get(finding.key, ())) for finding in findings]


def _rows(series: Series) -> set[tuple[dt.date, float]]:
    return set(zip(series.dates.tolist(), series.first_release.tolist(), strict=True))
