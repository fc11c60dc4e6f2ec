"""From a price file's rows to a series: when each value became known, and which are revisions."""

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.frequency import Frequency, Stamp
from freight.core.contract.views import Days
from freight.core.history.calendar import Calendar
from freight.core.history.cutoff import MOMENT, Cutoff, Instants, instants_of
from freight.core.history.series import FROM_THE_START, NO_TIME, Revisions, Series
from freight.core.sources.prices import PriceFile, read_prices
from freight.core.sources.spacing import extra_rows, frequency_of
from freight.core.sources.suspects import in_lines, suspects_in
from freight.core.sources.table import FileTable
from freight.core.spec.sources import CovariateSource, SeriesSource, TargetSource


def read_series(
    table: FileTable, source: SeriesSource, cutoff: Cutoff, name: str, used_from: np.datetime64 = FROM_THE_START
) -> tuple[Series, PriceFile]:
    """`table` has the rows of this series alone, and `name` is for messages. Unused dates may be repeated."""
    covariate = isinstance(source, CovariateSource)
    ahead = isinstance(source, CovariateSource) and source.ahead
    file = read_prices(table, source, cutoff.zone if covariate or source.released else None)
    rows, days = file.rows, np.unique(file.rows["day"].to_numpy("datetime64[D]"))
    if ahead and (rows["value"] == 1).all():
        raise InputError(f"{name} lists only the days that are 1. Give every period a row, with 0 on ordinary days.")
    frequency = frequency_of(name, days, table.earlier_habits.get("frequency"))
    rows = rows[~rows["day"].isin(extra_rows(name, days, frequency))]
    stamped = source.stamped or _usual_stamp(days, frequency, covariate)
    if frequency is Frequency.WEEKLY and stamped == "start" and not source.stamped and (ahead or not source.released):
        notice(
            f"{name} is weekly and dated Sunday or Monday, so each value counts from the end of the week that begins "
            "there. If a value is known on its date, set `stamped: end`."
        )
    if _is_taken_as_late(source, frequency):
        notice(
            f"Each value of {name} counts from the end of the following {frequency.rules.period}, since such figures "
            "come out late. To use them sooner, set `delay` to the days that they take, or to 0 if they take none."
        )
    rows = rows.assign(known_at=_known_at(source, rows, frequency, stamped, cutoff)).sort_values(["day", "known_at"])

    first = rows.drop_duplicates("day")
    if source.released and not ahead:
        _refuse_early_releases(source, rows, frequency, stamped, source.timezone or cutoff.zone)
        first = _in_order_of_release(source, first)
    known_at = first["known_at"].to_numpy() if ahead else np.maximum.accumulate(first["known_at"].to_numpy())
    if not covariate:  # Periods that were released together get their own instants, so that each is an origin.
        known_at = known_at - MOMENT * (known_at.searchsorted(known_at, side="right") - 1 - np.arange(len(known_at)))
    later = rows[rows["day"].duplicated() & rows["day"].isin(first["day"])].sort_values("known_at", kind="stable")
    series = Series(
        name,
        frequency,
        first["day"].to_numpy("datetime64[D]"),
        known_at,
        first["value"].to_numpy(),
        _revisions(later) if len(later) else None,
        stamped,
        Calendar(source.calendar, source.days("closed"), source.days("drop")),
        ahead,
        may_begin_weeks=frequency is Frequency.WEEKLY and not source.stamped and _may_begin_weeks(days),
        before_day_end=NO_TIME if source.released else cutoff.before_day_end,
        is_spread=isinstance(source, TargetSource) and source.is_spread,
    )
    if repeats := [words for day, words in file.repeats if day >= used_from]:
        odd = [f"{name}: {suspect}" for suspect in suspects_in(series, source.days("accept"))]
        advice = (
            "Keep one row for each date, or set `date`. If these are revisions, name their dates' column as `released`."
        )
        raise InputError("\n".join(filter(None, [in_lines(repeats), advice, in_lines(odd)])))
    return series.with_leaps(source.days("accept"), target=not covariate), file


def _refuse_early_releases(
    source: SeriesSource, rows: pd.DataFrame, frequency: Frequency, stamped: Stamp | None, zone: str
) -> None:
    """A flash estimate comes out within its own period, but nothing is measured before its period begins."""
    begins = frequency.first_days(frequency.last_days(rows["day"].to_numpy("datetime64[D]"), stamped))
    if len(early := rows[rows["instant"] < instants_of(begins, zone)]):
        raise InputError(
            f"{source.path}:{early['line'].iloc[0]}: the value for {early['day'].iloc[0]:%Y-%m-%d} is released before "
            f"its {frequency.rules.period} begins in the time zone {zone}, which would show a forecast the future. "
            f'Correct "{source.released}" or `timezone`. For a covariate that is known in advance, set `ahead: true`.'
        )


def _in_order_of_release(source: SeriesSource, first: pd.DataFrame) -> pd.DataFrame:
    """Without the periods that came out after a later one, as older history does when a publisher adds it."""
    lateness = first["known_at"] - first["known_at"][::-1].cummin()[::-1]
    late = lateness > pd.Timedelta(0)
    if len(mistyped := first[(lateness > pd.Timedelta(days=180)) & (~late).cummax()]):
        raise InputError(
            f"{source.path}:{mistyped['line'].iloc[0]}: the value for {mistyped['day'].iloc[0]:%Y-%m-%d} is first "
            f'released over half a year after a later one. Correct "{source.released}", or leave it out with `drop`.'
        )
    if late.any():
        notice(f"{source.path.name}: left out {late.sum():,} periods that were first released after a later one.")
    return first[~late]


def _revisions(rows: pd.DataFrame) -> Revisions:
    return Revisions(rows["day"].to_numpy("datetime64[D]"), rows["known_at"].to_numpy(), rows["value"].to_numpy())


def _usual_stamp(days: Days, frequency: Frequency, covariate: bool) -> Stamp | None:
    """Where the dates could name either end of their periods, this takes the reading that cannot leak."""
    dates = pd.DatetimeIndex(days)
    if frequency is Frequency.QUARTERLY and ((dates.day <= 7) & (dates.month % 3 > 0)).mean() > 0.5:
        return "start"  # of a quarter that need not be the calendar's
    if frequency is not Frequency.WEEKLY:
        return None
    return "start" if covariate and _may_begin_weeks(days) else "end"


def _may_begin_weeks(days: Days) -> bool:
    return bool(np.isin(pd.DatetimeIndex(days).day_name(), ("Sunday", "Monday")).mean() > 0.5)


def _is_taken_as_late(source: SeriesSource, frequency: Frequency) -> bool:
    """Whether it is a monthly or quarterly covariate whose spec does not say when it comes out."""
    if not isinstance(source, CovariateSource) or not frequency.rules.months:
        return False
    return source.delay is None and not (source.ahead or source.released or source.stamped == "end")


def _known_at(
    source: SeriesSource, rows: pd.DataFrame, frequency: Frequency, stamped: Stamp | None, cutoff: Cutoff
) -> Instants:
    """A target's value is in by the cut-off of its last day, or of the day of its release: that is its origin."""
    days = rows["day"].to_numpy("datetime64[D]")
    period_ends = frequency.last_days(days, stamped)
    if not isinstance(source, CovariateSource):
        return cutoff.on(cutoff.day_of(rows["instant"].to_numpy()) if source.released else period_ends)
    if source.released:
        return cutoff.later(rows["instant"].to_numpy(), source.delay or 0)
    if source.ahead:
        return np.full(len(rows), FROM_THE_START)
    if _is_taken_as_late(source, frequency):
        period_ends = frequency.following_ends(period_ends)
    instants = cutoff.not_before(days, rows["instant"].to_numpy())
    return cutoff.later(instants, (period_ends - days).astype(np.int64) + (source.delay or 0))
