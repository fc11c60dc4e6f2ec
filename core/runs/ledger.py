"""The ledger: every live forecast, never rewritten. It decides which of them stand.

An entry is withdrawn by a later one from the same origin, or for as long as its price is gone. A withdrawn
forecast stays in the file, but answers nothing and is not scored.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Flags, Floats
from freight.core.evaluation.rows import scorable, with_outcomes
from freight.core.history.series import Series
from freight.core.runs.ledger_file import CONTRACT_COLUMNS, NAME, NUMBERS, RIVALS, append, read_ledger
from freight.core.store.folder import locked

SAME = 1e-4  # Values that differ by less than this share are the same: a spreadsheet rounds.
MOST_DECIMALS = 6  # that a spreadsheet is taken to have rounded to


class Admission(Enum):
    """What became of a morning's forecast."""

    ADDED = auto()
    CORRECTION = auto()  # added in place of an earlier one
    PRESENT = auto()  # It was there already.
    TOO_LATE = auto()  # to correct the one from its origin
    BEHIND = auto()  # the ledger's newest
    EARLY = auto()  # made before the cut-off
    UNSOUND = auto()


@dataclass(frozen=True)
class Account:
    """One target's place in the ledger, by its prices as they are now known."""

    name: str
    names: Collection[str]  # of all the run's targets
    target: Series
    foreign: Collection[str]

    def entries(self, ledger: pd.DataFrame) -> pd.DataFrame:
        return entries_of(ledger, self.name, self.names, self.target, self.foreign)

    def upheld(self, entries: pd.DataFrame) -> pd.DataFrame:
        return entries[price_holds(entries, self.target)]


def under_name(ledger: pd.DataFrame, name: str, names: Collection[str]) -> pd.DataFrame:
    """The rows that were entered for this one of a run's targets. A run with only one enters no name."""
    return ledger[(ledger["series"] == name) | (ledger["series"].isna() & (len(names) == 1))]


def without(ledger: pd.DataFrame, foreign: Collection[str]) -> pd.DataFrame:
    return ledger[~_keys(ledger).isin(foreign)] if foreign else ledger


def entries_of(
    ledger: pd.DataFrame, name: str, names: Collection[str], target: Series, foreign: Collection[str]
) -> pd.DataFrame:
    """One target's rows, without the `foreign` ones that an earlier run made for another series of its name.

    Today's file may show those to be its own after all, since the run's file may have ended before them. Rows under a
    name that no target has any more are its own if they were made from its values.
    """
    named = under_name(ledger, name, names)
    if foreign:
        named = without(named, foreign_entries(named, target, without(named, foreign)))
    nameless = ledger[~ledger["series"].isin(names) & (ledger["series"].notna() | (len(names) > 1))]
    adopted = without(nameless, foreign_entries(nameless, target, nameless[:0])) if len(nameless) else nameless
    entries = standing(pd.concat([named, adopted]).sort_index().drop(columns="series"))
    now = _values_at(target, entries["origin"])  # A price that a spreadsheet has rounded is no corrected price.
    return entries.assign(latest=entries["latest"].mask((entries["latest"] - now).abs() <= _rounding(entries), now))


def standing(ledger: pd.DataFrame) -> pd.DataFrame:
    """One target's rows without those that a later entry has superseded. Of two made at once, the lower is later."""
    made = _made(ledger).fillna(pd.Timestamp(0))
    newest = ledger[made == made.groupby(ledger["origin"]).transform("max")]
    return newest.drop_duplicates(["origin", "step", "tenor"], keep="last")


def price_holds(entries: pd.DataFrame, target: Series) -> Flags:
    """Whether each row's price is still the target's. Of those that it does not reach, only the dropped are gone.

    A vendor's small correction spoils no forecast. One counts if it is larger than half the first step's 80% range.
    """
    period_ends = target.closing(entries["origin"].to_numpy("datetime64[D]"))
    steps = (entries["upper_80"] - entries["lower_80"]).where(entries["step"] == 1) / 2
    leeway = steps.groupby(entries["origin"]).transform("max").fillna(0).to_numpy()
    near = np.isclose(entries["latest"], _values_at(target, entries["origin"]), rtol=SAME, atol=leeway)
    unseen = (period_ends < target.period_ends[0]) | (period_ends > target.period_ends[-1])
    gone = np.isin(period_ends, target.closing(np.array(target.calendar.dropped, "datetime64[D]")))
    return np.asarray(near | (unseen & ~gone))


def is_entry_of(entry: pd.DataFrame, rows: pd.DataFrame) -> bool:
    """Whether the ledger's entry is of this forecast, as far as its digits go. The forecast may have more rows."""

    def by_period(table: pd.DataFrame) -> pd.DataFrame:
        tenors = table.get("tenor", pd.Series("", table.index)).fillna("")
        return table.set_index([table["origin"].dt.date, table["step"].astype(int), tenors])[["forecast", "latest"]]

    entered = by_period(entry)
    made = by_period(rows).reindex(entered.index)
    return len(entry) > 0 and np.allclose(entered, made, rtol=1e-6, atol=_rounding(entry).max())


def foreign_entries(ledger: pd.DataFrame, target: Series, vouched: pd.DataFrame) -> list[str]:
    """The entries that were made from other values than the target's, or at another pace.

    The `vouched` ones are known to be its own, even if the values that they were made from have since been corrected.
    """
    then, now = ledger["latest"].to_numpy(), _values_at(target, ledger["origin"])
    days_a_step = ((ledger["date"] - ledger["origin"]).dt.days / ledger["step"]).groupby(_keys(ledger)).transform("min")
    same = np.isclose(then, now, rtol=SAME, atol=_rounding(ledger))
    fitting = same & (days_a_step.map(Frequency.at_gap) == target.frequency)
    return sorted(set(_keys(ledger[~fitting])) - set(_keys(vouched)))


def same_series(earlier: Series, later: Series) -> bool:
    """Whether they agree on most of the dates that they share. A vendor corrects only a few."""
    now = _values_at(later, pd.Series(earlier.dates))
    agree = np.isclose(earlier.first_release, now, rtol=SAME, atol=0)
    return earlier.frequency == later.frequency and bool(2 * agree.sum() > np.isfinite(now).sum())


def enter(
    folder: Path,
    forecasts: Mapping[str, pd.DataFrame],
    accounts: Mapping[str, Account],
    overtaken: Collection[str],
    now: np.datetime64,
    announce: Callable[[bytes], None],
) -> dict[str, Admission]:
    """Add each target's forecast, if it may be. An `overtaken` target's first outcome is known or overdue."""
    admissions, new = {}, []
    try:
        with locked(folder):
            ledger = read_ledger(folder)
            for name, rows in forecasts.items():
                entries = accounts[name].entries(ledger)
                rivals = entries[entries["origin"] == rows["origin"].iloc[0]]
                admissions[name] = _admission(rows, rivals, accounts[name].upheld(entries), name in overtaken)
                if admissions[name] in (Admission.ADDED, Admission.CORRECTION):
                    # It must be later than those that it supersedes, even within a minute of them.
                    made = pd.Series([pd.Timestamp(now), _made(rivals).max() + pd.Timedelta(minutes=1)]).max()
                    named = {"series": name} if len(accounts[name].names) > 1 else {}
                    new.append(rows.assign(made=f"{made:%Y-%m-%dT%H:%M}Z", **named))
            append(folder, pd.concat(new, ignore_index=True) if new else pd.DataFrame(), announce)
    except OSError as error:
        raise InputError(f"Could not add to {folder / NAME}: {error.strerror}. It is unchanged.") from error
    return admissions


def _admission(rows: pd.DataFrame, rivals: pd.DataFrame, upheld: pd.DataFrame, overtaken: bool) -> Admission:
    """`rivals` are the entries that it would supersede. Of all entries, those that are `upheld` have their prices."""
    same, later = upheld[upheld["origin"] == rows["origin"].iloc[0]], (upheld["origin"] > rows["origin"].iloc[0]).any()
    if len(same) == len(rows) and is_entry_of(same, rows) and _has_its_views(same, rows):
        return Admission.PRESENT
    if later or (overtaken and len(same)):
        return Admission.TOO_LATE if len(same) else Admission.BEHIND
    return Admission.CORRECTION if len(rivals) else Admission.ADDED


def _has_its_views(entry: pd.DataFrame, rows: pd.DataFrame) -> bool:
    """A desk may write its view after a first look at the forecast, and send the note with that."""
    entered, given = (table.reindex(columns=["tenor", "view"]).dropna() for table in (entry, rows))
    views = pd.concat([table.set_index("tenor")["view"] for table in (entered, given)], axis=1).to_numpy(float)
    return np.allclose(views[:, 0], views[:, 1], rtol=1e-6, atol=_rounding(entry).max())


def _made(ledger: pd.DataFrame) -> "pd.Series[pd.Timestamp]":
    return pd.to_datetime(ledger["made"], errors="coerce", utc=True, format="ISO8601").dt.tz_localize(None)


def _rounding(ledger: pd.DataFrame) -> Floats:
    """By row, how far a spreadsheet may have moved its numbers: half of the last digit that it has left them."""
    numbers, rounding = ledger.filter(regex="^(forecast|lower|upper)").to_numpy(float), np.zeros(len(ledger))
    for decimals in range(MOST_DECIMALS, -1, -1):
        rounding[(numbers.round(decimals) == numbers).all(axis=1)] = 0.501 / 10**decimals
    return rounding


def _keys(ledger: pd.DataFrame) -> "pd.Series[str]":
    """What tells each row's entry from every other, in a form that survives a spreadsheet's rounding."""
    first = ledger.groupby(["origin", "latest", "made"], dropna=False)["date"].transform("min")
    keys = zip(ledger["origin"], first, ledger["latest"], strict=True)
    return pd.Series([f"{origin:%F} {date:%F} {latest:.5g}" for origin, date, latest in keys], ledger.index, dtype=str)


def _values_at(target: Series, dates: "pd.Series[pd.Timestamp]") -> Floats:
    period_ends = target.closing(dates.to_numpy("datetime64[D]"))
    return np.asarray(pd.Series(target.first_release, target.period_ends).reindex(period_ends), dtype=np.float64)


def of_steps(ledger: pd.DataFrame) -> pd.DataFrame:
    """Without the contracts."""
    return ledger[ledger["tenor"].isna()].drop(columns=CONTRACT_COLUMNS + RIVALS)


def with_replay_flags(ledger: pd.DataFrame, target: Series) -> pd.DataFrame:
    """The rows whose prices hold. Those made when the next value could be known, as with --as-of, are `replayed`."""
    ledger = ledger[price_holds(ledger, target)]
    following = target.period_ends.searchsorted(target.closing(ledger["origin"].to_numpy("datetime64[D]")), "right")
    return ledger.assign(replayed=_made(ledger) > target.known_at[following.clip(max=len(target) - 1)])


def beside_outcomes(entries: pd.DataFrame, target: Series) -> pd.DataFrame:
    """As forecast rows. They go by their steps and tenors, whatever dates were foreseen."""
    entries = with_replay_flags(entries, target)
    return with_outcomes(target, entries.assign(tenor=entries["tenor"].fillna("")))


def outcome_tables(entries: pd.DataFrame, target: Series) -> dict[str, pd.DataFrame]:
    """The steps that have been published, and the contracts that have settled."""
    rows = scorable(beside_outcomes(entries, target))
    rows, of_contracts = rows.assign(error=rows["forecast"] - rows["actual"]), rows["tenor"] != ""
    outcome, rows = ["replayed", "actual", "error"], rows.assign(view_error=rows["view"] - rows["actual"])
    rivals = ["naive", *(name for name in (*RIVALS, "view_error") if rows[name].notna().any())]
    return {
        "scored": rows.loc[~of_contracts, ["model", "origin", "step", "date", *NUMBERS[1:], *outcome]],
        "settled": rows.loc[of_contracts, ["model", "origin", *NUMBERS[1:], *CONTRACT_COLUMNS, *outcome, *rivals]],
    }
