"""What can be wrong with today's files, though each one reads well."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.engine.inputs import Market
from freight.core.history.calendar import Calendar
from freight.core.history.series import Series
from freight.core.runs.ledger import SAME
from freight.core.runs.model import Saved
from freight.core.sources.read import Data
from freight.core.sources.suspects import MOST_LISTED, Suspect, described

GRACE = {"daily": 0, "weekly": 6, "monthly": 15}  # days by which a value may be late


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
        dates = ", ".join(str(suspect.date) for suspect in found[:MOST_LISTED])
        raise UnitsError(
            f"{described(series.name, found)}\nNo forecast was made. Correct the file, or leave rows out with "
            f'--set "{key}.drop=[{dates}]". If the values are real, use --set "{key}.accept=[{dates}]". '
            "To settle it for every morning, put that key in the spec and run it again."
        )


def stale(series: Series, calendar: Calendar, today: np.datetime64) -> Iterator[Alarm]:
    """Without a named calendar, two missing days may be a holiday that moves, such as Easter."""
    spare = 2 if series.frequency == "daily" and not calendar.name else 0
    due = calendar.after(series, len(series) - 1, spare + 1)
    if due[-1] + GRACE[series.frequency] + series.last_wait < today:
        yield Alarm(
            Trouble.STALE_PRICES,
            f"Stale prices: {series.name} ends on {series.dates[-1]}, but a value was due for {due[0]}. "
            "Update the file. If the market was closed, name its calendar or the closed days.",
        )


def holes(series: Series, calendar: Calendar, since: np.datetime64) -> Iterator[Alarm]:
    """Stretches after that day in which more values are missing than holidays explain."""
    spare = {"daily": 2 if calendar.name else 6, "weekly": 2, "monthly": 0}[series.frequency]
    for row in range(int(np.searchsorted(series.closes, since)), len(series) - 1):
        if calendar.after(series, row, spare + 1)[-1] < series.closes[row + 1]:
            yield Alarm(
                Trouble.REWRITTEN_HISTORY,
                f"Missing history: {series.name} has nothing between {series.dates[row]} and {series.dates[row + 1]}. "
                "Fill it in. If nothing was published, run the spec again.",
            )


def dead_news(data: Data) -> Iterator[Alarm]:
    if data.news is None:
        return
    origin = data.target.closes[-1]
    days = np.unique(data.news["day"].to_numpy("datetime64[D]"))
    days = days[days <= origin]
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


def rewritten_signals(saved: Saved, market: Market) -> Iterator[Alarm]:
    """The signals of the fit's last periods may have been waiting for their news."""
    for name, signal in market.signals.items():
        then = pd.Series(saved.signals[name], index=saved.target.dates).iloc[:-2]
        both = pd.DataFrame({"then": then, "now": pd.Series(signal, index=market.target.dates)}).dropna()
        # A late headline or two is usual. A file that has lost its past is not.
        if len(both) and (both["then"] - both["now"]).abs().mean() > 0.1 * then.std() + 1e-9:
            yield Alarm(
                Trouble.REWRITTEN_HISTORY,
                f'Rewritten history: the signal "{name}" has changed for periods that the model has seen. '
                "Its file must keep its earlier rows. To accept it as it is, run the spec again.",
            )
