"""What can be wrong with today's files, though each one reads well."""

import datetime as dt
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError, PluginError
from freight.core.contract.frequency import DAY, Days, Frequency
from freight.core.contract.views import QUOTE_CHANGE
from freight.core.engine.backtest import TargetModel
from freight.core.evaluation.formatting import plural
from freight.core.history.cutoff import Cutoff
from freight.core.history.headlines import usable_by
from freight.core.history.history import History
from freight.core.history.market import Market
from freight.core.history.series import Series
from freight.core.morning.remedies import CORRECT, UPDATE, Commands, Remedy, SourceKey
from freight.core.runs.ledger import SAME
from freight.core.runs.model import LoadedSeries
from freight.core.sources.checks import Freeze, SuspectRows
from freight.core.spec.keys import Spec

# A vendor's correction is small if it changes no value by more than the first share, nor by half of a period's usual
# move, and all of them together by no more than the second share.
SMALL_CORRECTION, SMALL_CORRECTIONS = 0.01, 0.05
MOST_LISTED = 10  # dates in a command
FOR_GOOD = "The same key in the spec's file settles it for every morning."


class Trouble(IntEnum):
    """The values are the exit codes. The highest wins."""

    REMARK = 0  # worth saying, and no reason to stop
    PLUGIN = 1
    MISTAKE = 2
    STALE_PRICES = 3
    DEAD_NEWS = 4
    REWRITTEN_HISTORY = 5
    WRONG_VALUE = 6


@dataclass(frozen=True)
class Alarm:
    trouble: Trouble
    problem: str  # A note shows only this, since it is sent to others.
    remedies: Sequence[Remedy | str] = ()
    holds_back: bool = True  # whether it keeps the forecast out of the ledger
    series: str = "target"

    def worded(self, commands: Commands) -> "Alarm":
        """With its remedies' commands spelled out."""
        return replace(self, remedies=tuple(map(commands.worded, self.remedies)))

    @property
    def remedy(self) -> str:
        """What has been worded of it."""
        return "\n".join(remedy for remedy in self.remedies if isinstance(remedy, str))

    @property
    def message(self) -> str:
        return "\n".join(filter(None, [self.problem, self.remedy]))


def remark(problem: str) -> Alarm:
    """The same words are told only once. So one that is about today's forecast names its origin."""
    return Alarm(Trouble.REMARK, problem, holds_back=False)


class AlarmError(InputError):
    """An alarm that leaves no forecast to make."""

    def __init__(self, alarm: Alarm) -> None:
        super().__init__(alarm.message)
        self.alarm, self.exit_code = alarm, alarm.trouble


class StaleError(InputError):
    """A file is too far behind for any forecast."""

    exit_code = Trouble.STALE_PRICES


class PartError(InputError):
    """An index has no forecast because one of its parts has none."""


def failure(name: str, label: str, error: InputError | PluginError) -> Alarm:
    """For a target that has no forecast. Any other error's text may name folders, so a note leaves it out."""
    missing = f"There is no forecast for {label}."
    if isinstance(error, AlarmError):
        return replace(error.alarm, problem=f"{missing} {error.alarm.problem}", series=name)
    if isinstance(error, PartError):
        return Alarm(Trouble.MISTAKE, f"{missing} {error}", series=name)
    cause = "Its model has failed." if isinstance(error, PluginError) else "One of its inputs cannot be used."
    remedies: list[Remedy | str] = [str(error), Remedy("Once that is put right, run")]
    return Alarm(Trouble(error.exit_code), f"{missing} {cause}", remedies, series=name)


def wrong_values(findings: Sequence[SuspectRows]) -> AlarmError:
    settings = (
        Remedy(advice, dates={f"{finding.key}.{way}": finding.settings[way] for finding in findings})
        for way, advice in (("accept", "If it is real, run"), ("drop", "To leave it out, run"))
        if all(way in finding.settings for finding in findings)
    )
    problem = "\n".join(finding.problem for finding in findings)
    return AlarmError(Alarm(Trouble.WRONG_VALUE, problem, [CORRECT, *settings, FOR_GOOD]))


def frozen(freeze: Freeze, series: str | None) -> Alarm:
    accept = SourceKey(freeze.key, series).listing("If it is real, run", "accept", [freeze.since])
    return Alarm(Trouble.STALE_PRICES, freeze.problem, [UPDATE, accept, FOR_GOOD])


def stale(series: Series, source: SourceKey, cutoff: Cutoff, today: np.datetime64) -> Iterator[Alarm]:
    """Without a named calendar, two missing days may be a holiday that moves, such as Easter."""
    due = series.next_dates(3 if series.frequency is Frequency.DAILY and not series.calendar.name else 1)
    usual_wait = max(cutoff.day_of(series.known_at[-1:])[0] - series.period_ends[-1], np.timedelta64(0, "D"))
    if series.closing(due)[-1] + series.frequency.rules.grace_days * DAY + usual_wait < today:
        problem = f"Stale prices: {series.name} ends on {series.dates[-1]}, but a value was due for {due[0]}."
        yield Alarm(Trouble.STALE_PRICES, problem, _update_or_close(series, source, today))


def behind(
    history: History, source: SourceKey, others: Iterable[History], excused: Collection[dt.date]
) -> Iterator[Alarm]:
    """Another target that was published on the same days for the past year has a newer value, on a day not excused."""
    target, year = history.target, history.target.frequency.rules.year
    for other in (neighbour.target for neighbour in others):
        if set(other.dates[other.dates > target.dates[-1]].tolist()) <= set(excused):
            continue
        shared = other.dates[: other.dates.searchsorted(target.dates[-1], side="right")]
        due = history.cutoff.on(other.period_ends[len(shared) :][:1])[0] <= other.known_at[-1]
        if due and np.array_equal(shared[-min(year, len(target)) :], target.dates[-year:]):
            problem = (
                f"Stale prices: {target.name} ends on {target.dates[-1]}, but {other.name} reaches {other.dates[-1]}."
            )
            yield Alarm(Trouble.STALE_PRICES, problem, _update_or_close(target, source, other.dates[-1] + DAY))
            return


def rows_lost(series: Series, entries: pd.DataFrame, today: np.datetime64) -> Iterator[Alarm]:
    """The file has lost its newest rows since a forecast was made from them. A replay of an earlier day has not."""
    if series.dates[-1] < (newest := entries["origin"].max()) <= today:
        problem = f"Stale prices: {series.name} ends on {series.dates[-1]}, but it had reached {newest:%Y-%m-%d}."
        yield Alarm(Trouble.STALE_PRICES, problem, [UPDATE])


def _update_or_close(series: Series, source: SourceKey, today: np.datetime64) -> list[Remedy]:
    missed = [day for day in series.next_dates(MOST_LISTED + 1) if day < today]
    if series.frequency.rules.months or len(missed) > MOST_LISTED:
        return [UPDATE]
    return [UPDATE, source.listing("If the market was closed, run", "closed", missed)]


def late_covariate(name: str, covariate: Series, target: Series) -> Iterator[Alarm]:
    """By the target's origin, its next value would usually have come. A month's may wait for the next month's end."""
    due = covariate.next_dates(2 if covariate.frequency.rules.months else 1)
    wait = np.diff(covariate.closing(due), prepend=covariate.period_ends[-1:]).max()
    if covariate.known_at[-1] + wait <= target.known_at[-1]:
        yield remark(
            f"The covariate {name} ({covariate.name}) is late: it has no value for {due[0]}, "
            f"so the forecast from {target.dates[-1]} uses that of {covariate.dates[-1]}."
        )


def stale_curve(history: History) -> Iterator[Alarm]:
    """Quotes that have gone stale play no part in a forecast. Those that only miss the last days are named."""
    if not (curve := history.curve):
        return
    target, origin = history.target, len(history.target) - 1
    if not (quotes := Market(curve, target).quotes(origin).values()):
        problem = (
            f"Stale curve: {curve.name} has no recent quote by {target.dates[-1]}, "
            f"so {target.name} is forecast without it."
        )
        yield Alarm(Trouble.STALE_PRICES, problem, [UPDATE])
    elif max(quote.known_at for quote in quotes) <= target.known_at[origin - 1]:
        newest = max(quote.date for quote in quotes)
        yield remark(
            f"The curve {curve.name} is late: it has no quotes for {target.dates[-1]}, so those of {newest} are used."
        )


def part_behind(part: Series, index: Series, source: SourceKey) -> Iterator[Alarm]:
    """An index has moved on, and one of its parts has not yet."""
    if part.closing(part.next_dates(1))[0] <= index.period_ends[-1]:
        problem = (
            f"{index.name} reaches {index.dates[-1]}, but follows from {part.name}, which ends on {part.dates[-1]}."
        )
        beyond = index.dates[index.period_ends > part.period_ends[-1]]
        leave_out = source.listing("To leave the index's newer values out, run", "drop", beyond)
        yield Alarm(Trouble.STALE_PRICES, problem, [UPDATE, leave_out] if len(beyond) <= MOST_LISTED else [UPDATE])


def ends_early(series: Series, unknown: Days) -> Iterator[Alarm]:
    """For a covariate that is known ahead. With releases, it need reach no further than it has been released."""
    if (unknown > series.period_ends[-1]).any() and not series.announced:
        remedy = Remedy(f"Extend it to {unknown[-1]} at least, and then run")
        yield Alarm(Trouble.STALE_PRICES, f"{series.name} ends on {series.dates[-1]}.", [remedy])


def holes(series: Series, since: np.datetime64) -> Iterator[Alarm]:
    """Stretches after that day in which more values are missing than holidays explain."""
    unnamed = series.frequency is Frequency.DAILY and not series.calendar.name
    spare = 0 if series.frequency.rules.months else 6 if unnamed else 2
    for row in range(int(np.searchsorted(series.period_ends, since)), len(series) - 1):
        if series.closing(series.as_of(series.known_at[row]).next_dates(spare + 1))[-1] < series.period_ends[row + 1]:
            yield Alarm(
                Trouble.REWRITTEN_HISTORY,
                f"Missing history: {series.name} has nothing between {series.dates[row]} and {series.dates[row + 1]}.",
                [UPDATE, Remedy("If nothing was published, run", "run")],
            )


def dead_news(spec: Spec, history: History, fit: np.datetime64) -> Iterator[Alarm]:
    """In the rows that each signal can use. A source that had ended by the fit is an archive, if it has others."""
    if history.news is None:  # as for an index, which reads none
        return iter(())
    names, problems = [source.called for source in spec.data.news_by_key.values()], []
    at_the_fit = history.as_of(fit)
    for aggregator in spec.model.aggregators:
        usable, read = usable_by(aggregator, history.news), list(filter(aggregator.reads_source, names))
        read = [name for name in read if (usable["source"] == name).any()] or read
        living = [[name] for name in read if not _silence(at_the_fit, usable, [name])]
        for sources in living or [read]:
            if when := _silence(history, usable, sources):
                where = f" in {' or '.join(sources)}" if len(names) > 1 else ""
                what = "" if _silence(history, history.news, sources) else f' that "{aggregator.signal}" can use'
                problems.append(f"Dead news feed: there is no headline{where}{what} {when}.")
    remedies = [Remedy("Update the news. If it comes from feeds, run", "collect"), Remedy("Then run")]
    return (Alarm(Trouble.DEAD_NEWS, problem, remedies) for problem in dict.fromkeys(problems))


def _silence(history: History, headlines: pd.DataFrame, sources: Sequence[str]) -> str:
    """When those sources have lately been silent for unusually long, if they have."""
    headlines = headlines[headlines["source"].isin(sources)]
    if (news := replace(history, news=headlines).at(-1).news) is None or len(headlines) > len(news) == 0:
        return ""  # A collection that began after the origin is alive.
    origin = history.cutoff.day_of(history.target.known_at[-1:])[0]
    days = np.unique(news["day"].to_numpy("datetime64[D]"))
    gaps = np.diff(days[days < origin - 14 * DAY][-250:]).astype(int)
    usual = int(np.quantile(gaps, 0.99)) if len(gaps) else 14
    # A silence that ended within two weeks still empties the signals.
    recent = np.append(days[max(0, int(np.searchsorted(days, origin - 14 * DAY)) - 1) :], origin)
    silences = np.diff(recent).astype(int)
    if not len(days) or silences.max() > usual + 2:
        return f"from {recent[silences.argmax()]} to {recent[silences.argmax() + 1]}" if len(days) else f"by {origin}"
    return ""


def rewritten(
    known: "pd.Series[float]", fit: np.datetime64, series: Series, source: SourceKey, accepted: Collection[dt.date]
) -> Iterator[Alarm]:
    """Values that the model or the ledger knew, by their periods' last days, and that today's file gives otherwise.

    Up to the fit every period is known, so a new one is a change too. The newest value may still be corrected freely.
    """
    now = pd.Series(series.first_release, index=series.period_ends)
    both = pd.DataFrame({"then": known, "now": now}).sort_index()[
        max(known.index[0], now.index[0]) : min(known.index[-1], now.index[-1])
    ]
    both = both[both["then"].notna() | (both.index <= fit)]
    changed = both[~np.isclose(both["then"], both["now"], rtol=np.where(both.index <= fit, 1e-6, SAME), atol=0)]
    factor = (changed["now"] / changed["then"].replace(0, np.nan)).dropna()
    if 2 * len(factor) > len(both) > 1 and not 2 / 3 < factor.median() < 1.5:
        problem = (
            f"{series.name} now gives its history {factor.median():.4g} times as large, "
            "which looks like a change of units."
        )
        refit = Remedy("To go on in the new units, run", "run")
        raise AlarmError(Alarm(Trouble.WRONG_VALUE, problem, [CORRECT, refit]))
    settled = series.closing(np.array([*accepted, series.dates[-1]], dtype="datetime64[D]"))
    if (changed := changed[~changed.index.isin(settled)]).empty:
        return
    then, given = ("no value" if np.isnan(value) else f"{value:,.10g}" for value in changed.iloc[-1])
    dates = series.dates_of(changed.index.to_numpy("datetime64[D]"))
    what = (
        f"{series.name} has changed on {len(changed):,} earlier {plural('date', len(changed))}; "
        f"{dates[-1]} had {then}, and now has {given}. The forecast uses the file as it is now."
    )
    amounts, usual_move = (changed["now"] - changed["then"]).abs().fillna(np.inf), known.diff().abs().mean()
    shares = amounts / changed["then"].abs()
    if amounts.max() <= usual_move / 2 and shares.max() <= SMALL_CORRECTION and shares.sum() <= SMALL_CORRECTIONS:
        yield remark(f"A small correction: {what}")
        return
    accept = source.listing("To accept that, run", "accept", dates)
    remedies: list[Remedy | str] = [accept, FOR_GOOD] if len(changed) <= MOST_LISTED else []
    refit = Remedy("To refit on it, run", "run")
    yield Alarm(Trouble.REWRITTEN_HISTORY, f"Rewritten history: {what}", (*remedies, refit))


def rewritten_signals(model: LoadedSeries, pipeline: TargetModel) -> Iterator[Alarm]:
    """The signals of the fit's last periods may have been waiting for their news."""
    for name, signal in pipeline.inputs.signals.items():
        if name in pipeline.inputs.other_targets:  # Each is checked as a target.
            continue
        then = pd.Series(model.signals[name], index=model.target.dates).iloc[:-2]
        now = pd.Series(signal, index=pipeline.target.dates).iloc[pipeline.inputs.first_row :]
        seen, given = then.dropna().align(now, join="inner")
        # A late headline or two is usual. A file that has lost its past is not.
        if given.isna().any() or (seen - given).abs().mean() > 0.1 * then.std() + 1e-9:
            market = pipeline.inputs.market
            subject = f"the curve {market.curve.name}" if market and name == QUOTE_CHANGE else f'the signal "{name}"'
            yield Alarm(
                Trouble.REWRITTEN_HISTORY,
                f"Rewritten history: {subject} has changed for periods that the model has seen.",
                [Remedy("Its file must keep its earlier rows. To accept it as it is, run", "run")],
            )


def harmless(alarms: Iterable[Alarm]) -> list[Alarm]:
    """A late price cannot change the forecast from the last one, so such an alarm does not hold it back."""
    return [replace(alarm, holds_back=False) for alarm in alarms]
