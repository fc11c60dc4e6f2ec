"""What can be wrong with today's files, though each one reads well."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import Days, Frequency
from freight.core.engine.pipeline import Pipeline
from freight.core.history.cutoff import Cutoff
from freight.core.history.history import History
from freight.core.history.market import Market
from freight.core.history.series import Series
from freight.core.runs.ledger import SAME
from freight.core.runs.model import LoadedSeries
from freight.core.sources.suspects import Suspect, dates_of, described


class Trouble(IntEnum):
    """The values are the exit codes. The highest wins."""

    STALE_PRICES = 3
    DEAD_NEWS = 4
    REWRITTEN_HISTORY = 5
    UNITS = 6


@dataclass(frozen=True)
class Alarm:
    trouble: Trouble
    message: str


class UnitsError(InputError):
    """No forecast is made from such data."""

    exit_code = Trouble.UNITS


class StaleError(InputError):
    """A file is too far behind for any forecast."""

    exit_code = Trouble.STALE_PRICES


def refuse_suspects(series: Series, found: Sequence[Suspect], key: str) -> None:
    if found:
        dates = dates_of(found)
        raise UnitsError(
            f"{described(series.name, found)}\nNo forecast was made. Correct the file, or leave rows out with "
            f'--set "{key}.drop={dates}". If the values are real, use --set "{key}.accept={dates}". '
            "To settle it for every morning, put that key in the spec and run it again."
        )


def stale(series: Series, cutoff: Cutoff, today: np.datetime64) -> Iterator[Alarm]:
    """Without a named calendar, two missing days may be a holiday that moves, such as Easter."""
    due = series.coming(3 if series.frequency is Frequency.DAILY and not series.calendar.name else 1)
    usual_wait = max(cutoff.day_of(series.known_at[-1:])[0] - series.closes[-1], np.timedelta64(0, "D"))
    if series.closing(due)[-1] + series.frequency.rules.grace_days + usual_wait < today:
        yield Alarm(
            Trouble.STALE_PRICES,
            f"Stale prices: {series.name} ends on {series.dates[-1]}, but a value was due for {due[0]}. "
            "Update the file. If the market was closed, name its calendar or the closed days.",
        )


def stale_curve(history: History) -> Iterator[Alarm]:
    """Quotes that have gone stale play no part in a forecast. Those that only miss the last days are named."""
    if not (curve := history.curve):
        return
    target, origin = history.target, len(history.target) - 1
    if not (quotes := Market(curve, target).quotes(origin).values()):
        yield Alarm(
            Trouble.STALE_PRICES,
            f"Stale curve: {curve.name} has no recent quote by {target.dates[-1]}, so {target.name} is forecast "
            "without it. Update the file.",
        )
    elif max(quote.known_at for quote in quotes) <= target.known_at[origin - 1]:
        newest = max(quote.date for quote in quotes)
        notice(f"{curve.name} has no quotes for {target.dates[-1]}, so those of {newest} are used.")


def part_behind(part: Series, index: Series) -> Iterator[Alarm]:
    """An index has moved on, and a part that it tracks has not yet."""
    if part.closing(part.coming(1))[0] <= index.closes[-1]:
        yield Alarm(
            Trouble.STALE_PRICES,
            f"Stale prices: {part.name} ends on {part.dates[-1]}, but {index.name}, which tracks it, reaches "
            f"{index.dates[-1]}. Update the file.",
        )


def ends_early(series: Series, unknown: Days) -> Iterator[Alarm]:
    """For a covariate that is known ahead. With releases, it need reach no further than it has been released."""
    if (unknown > series.closes[-1]).any() and not series.announced:
        yield Alarm(
            Trouble.STALE_PRICES, f"{series.name} ends on {series.dates[-1]}. Extend it to {unknown[-1]} at least."
        )


def holes(series: Series, since: np.datetime64) -> Iterator[Alarm]:
    """Stretches after that day in which more values are missing than holidays explain."""
    unnamed = series.frequency is Frequency.DAILY and not series.calendar.name
    spare = 0 if series.frequency.rules.months else 6 if unnamed else 2
    for row in range(int(np.searchsorted(series.closes, since)), len(series) - 1):
        if series.closing(series.as_of(series.known_at[row]).coming(spare + 1))[-1] < series.closes[row + 1]:
            yield Alarm(
                Trouble.REWRITTEN_HISTORY,
                f"Missing history: {series.name} has nothing between {series.dates[row]} and {series.dates[row + 1]}. "
                "Fill it in. If nothing was published, run the spec again.",
            )


def dead_news(history: History) -> Iterator[Alarm]:
    if (news := history.at(-1).news) is None:
        return
    origin = history.cutoff.day_of(history.target.known_at[-1:])[0]
    days = np.unique(news["day"].to_numpy("datetime64[D]"))
    gaps = np.diff(days[days < origin - 14][-250:]).astype(int)
    usual = int(np.quantile(gaps, 0.99)) if len(gaps) else 14
    # A silence that ended within two weeks still empties the signals.
    recent = np.append(days[max(0, int(np.searchsorted(days, origin - 14)) - 1) :], origin)
    silences = np.diff(recent).astype(int)
    if not len(days) or silences.max() > usual + 2:
        when = f"from {recent[silences.argmax()]} to {recent[silences.argmax() + 1]}" if len(days) else f"by {origin}"
        yield Alarm(Trouble.DEAD_NEWS, f"Dead news feed: there is no headline {when}. Update the news.")


def rewritten(known: "pd.Series[float]", series: Series, whole: bool) -> Iterator[Alarm]:
    """Values that the model or the ledger knew, and that today's file gives otherwise or not at all."""
    now = pd.Series(series.values, index=series.closes)
    both = pd.DataFrame({"then": known, "now": now}).sort_index()[
        max(known.index[0], now.index[0]) : min(known.index[-1], now.index[-1])
    ]
    both = both if whole else both.dropna(subset="then")  # The ledger knows only its origins.
    changed = both[~np.isclose(both["then"], both["now"], rtol=1e-6 if whole else SAME, atol=0)]
    if changed.empty:
        return
    factor = (changed["now"] / changed["then"].replace(0, np.nan)).dropna()
    if 2 * len(factor) > len(both) and not 2 / 3 < factor.median() < 1.5:
        raise UnitsError(
            f"{series.name} now gives its history {factor.median():.4g} times as large, which looks like a change of "
            "units. No forecast was made. Correct the file, or run the spec again."
        )
    then, given = ("no value" if np.isnan(value) else f"{value:,.10g}" for value in changed.iloc[-1])
    yield Alarm(
        Trouble.REWRITTEN_HISTORY,
        f"Rewritten history: {series.name} has changed on {len(changed):,} earlier dates; "
        f"{changed.index[-1]:%Y-%m-%d} had {then}, and now has {given}. The forecast uses the file as it is now. "
        "To accept that, run the spec again.",
    )


def rewritten_since(ledger: pd.DataFrame, target: Series, fit: np.datetime64) -> Iterator[Alarm]:
    """The values that the forecasts since the fit were made from."""
    if len(entered := ledger[ledger["origin"] > fit].groupby("origin")["latest"].first()):
        yield from rewritten(
            entered.set_axis(pd.Index(target.closing(entered.index.to_numpy("datetime64[D]")))), target, False
        )


def rewritten_signals(model: LoadedSeries, pipeline: Pipeline) -> Iterator[Alarm]:
    """The signals of the fit's last periods may have been waiting for their news."""
    for name, signal in pipeline.inputs.signals.items():
        if name in pipeline.inputs.other_targets:  # Each is checked as a target.
            continue
        then = pd.Series(model.saved.signals[name], index=model.target.dates).iloc[:-2]
        now = pd.Series(signal, index=pipeline.target.dates).iloc[pipeline.inputs.first_row :]
        seen, given = then.dropna().align(now, join="inner")
        # A late headline or two is usual. A file that has lost its past is not.
        if given.isna().any() or (seen - given).abs().mean() > 0.1 * then.std() + 1e-9:
            yield Alarm(
                Trouble.REWRITTEN_HISTORY,
                f'Rewritten history: the signal "{name}" has changed for periods that the model has seen. '
                "Its file must keep its earlier rows. To accept it as it is, run the spec again.",
            )
