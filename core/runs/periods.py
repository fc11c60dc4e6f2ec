"""What a saved forecast says of a period that the user names, and what the market asks for it."""

import datetime as dt
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import MONTH, Frequency, Stamp
from freight.core.contract.views import Floats
from freight.core.history.contracts import Contract, Strip
from freight.core.history.outlook import Average, Outlook
from freight.core.runs.schema import SavedPaths
from freight.core.sources.curves.typed import read_period

Period = str | int | dt.date


@dataclass(frozen=True)
class Leg:
    """One period: a date's value, or a contract's or a strip's average."""

    name: str  # as the tables write it
    is_average: bool
    forecast: float
    outcomes: Floats  # on each path
    untested: bool
    quote: float | None = None
    quoted_by: Collection[str] = ()  # the contracts whose quotes make it up
    implied: float = np.nan  # by the path of the quotes, if they reach so far


def leg_of(saved: SavedPaths, typed: Period) -> Leg:
    dates, coming = saved.dates.astype("datetime64[D]"), saved.coming.astype("datetime64[D]")
    stamped: Stamp = "end" if saved.closes[0] == saved.coming[0] else "start"
    outlook = Outlook(Frequency(saved.frequency), dates, saved.values, coming, stamped)
    points, tested = saved.points, saved.tested_steps
    if saved.caveat:
        notice(saved.caveat)
    if not isinstance(period := read_period(typed, outlook.fixing_days[-1]), Contract):
        step = _step_on(saved, outlook, period)
        return Leg(str(coming[step]), False, float(points[step]), saved.paths[step], step >= tested)
    average, cover = _average(saved, outlook, period), _quoted_cover(saved, period)
    quote = sum(saved.quotes[str(part)] * (part.months / period.months) for part in cover) if cover else None
    forecast, outcomes = average.forecast(points), average.outcomes(saved.paths)
    implied = (
        average.forecast(saved.curve) if saved.curve is not None and average.steps.stop <= len(saved.curve) else np.nan
    )
    untested = average.steps.stop > tested
    return Leg(str(period), True, forecast, outcomes, untested, quote, list(map(str, cover)), implied)


def _quoted_cover(saved: SavedPaths, period: Contract) -> list[Contract]:
    """Its own quote's contract, or else others that have each of its months once. Current ones go first."""
    if str(period) in saved.quotes:
        return [period]
    return _cover(period, saved.quotes.keys() - set(saved.outdated)) or _cover(period, saved.quotes)


def _cover(period: Contract, names: Collection[str]) -> list[Contract]:
    """Of these contracts, those of the length in which a strip is written go first, and then the shortest."""
    written = min(period.first.months, period.last.months) if isinstance(period, Strip) else 1
    quoted = sorted(filter(None, map(Contract.named, names)), key=lambda part: (part.months != written, part.months))
    covers: dict[int, list[Contract]] = {period.months: []}  # of the months from each one to the end
    for month in reversed(range(period.months)):
        for part in quoted:
            if part.first_month == period.first_month + month * MONTH and month + part.months in covers:
                covers.setdefault(month, [part, *covers[month + part.months]])
    return covers.get(0, [])


def _average(saved: SavedPaths, outlook: Outlook, period: Contract) -> Average:
    if saved.weekly_means:
        raise InputError(f"Weekly means do not give the average of {period}. Ask about a date, or remove `average`.")
    origin, ends = outlook.dates[-1], [period.first, period.last] if isinstance(period, Strip) else [period]
    for end in ends:
        if not (end.rows(outlook.coming_fixing_days).stop or ((known := outlook.average(end)) and known.missing)):
            raise InputError(f"{end} has settled: the forecast is from {origin}. Ask about a later one.")
        if end.months < outlook.frequency.rules.months:
            raise InputError(f"{end} is a month, but the series is {saved.frequency}. Ask about a quarter or a year.")
    if not (average := outlook.average(period)):
        raise _out_of_reach(period, outlook, f"Add {ends[-1].tenor_at(outlook.fixing_days[-1])} to backtest.contracts")
    return average


def _step_on(saved: SavedPaths, outlook: Outlook, day: np.datetime64) -> int:
    """The place, among the coming periods, of the one that holds the day."""
    last_days = saved.closes[:-1].astype("datetime64[D]")
    first_days = Frequency(saved.frequency).first_days(last_days)
    step = int(last_days.searchsorted(day))
    if step == len(last_days):
        tenor = Contract.at("Q+0" if saved.frequency == Frequency.QUARTERLY else "M+0", day).tenor_at(
            outlook.fixing_days[-1]
        )
        raise _out_of_reach(day, outlook, f"Add {tenor} to backtest.contracts or lengthen backtest.horizon")
    if day < first_days[step] and not step:
        raise InputError(
            f"{day} is not in a coming period. The forecast is from {outlook.dates[-1]}, "
            f"and its first value is for {outlook.coming[0]}."
        )
    if day < first_days[step]:
        raise InputError(f"No value is due on {day}. Ask about {outlook.coming[step - 1]} or {outlook.coming[step]}.")
    return step


def _out_of_reach(period: object, outlook: Outlook, remedy: str) -> InputError:
    return InputError(
        f"{period} is out of reach: the forecast from {outlook.dates[-1]} ends on {outlook.coming[-2]}. "
        f"{remedy}, and run the spec again."
    )
