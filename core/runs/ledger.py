"""The ledger: every live forecast, never rewritten. A correction is appended, and supersedes the one before it."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Floats, Ints
from freight.core.history.contracts import Contract
from freight.core.history.series import Series
from freight.core.runs.ledger_file import CONTRACT_COLUMNS, NAME, append, read_ledger
from freight.core.store.folder import locked

SAME = 1e-4  # Values that differ by less than this share are the same: a spreadsheet rounds.


def under_name(ledger: pd.DataFrame, name: str, names: Collection[str]) -> pd.DataFrame:
    """The rows that were entered for this one of a run's targets. A run with only one enters no name."""
    return ledger[(ledger["series"] == name) | (ledger["series"].isna() & (len(names) == 1))]


def without(ledger: pd.DataFrame, foreign: Collection[str]) -> pd.DataFrame:
    return ledger[~_keys(ledger).isin(foreign)] if foreign else ledger


def own_entries(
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
    return standing(pd.concat([named, adopted]).sort_index().drop(columns="series"))


def standing(ledger: pd.DataFrame) -> pd.DataFrame:
    """One target's rows without those that a correction has superseded. Of two from one minute, the lower is later."""
    made = ledger["made"].fillna("").rank()  # To find the greatest text, pandas would import much more of Arrow.
    newest = ledger[made == made.groupby(ledger["origin"]).transform("max")]
    return newest.drop_duplicates(["origin", "step", "tenor"], keep="last")


def foreign_entries(ledger: pd.DataFrame, target: Series, vouched: pd.DataFrame) -> list[str]:
    """The entries that were made from other values than the target's, or at another pace.

    The `vouched` ones are known to be its own, even if the values that they were made from have since been corrected.
    """
    then, now = ledger["latest"].to_numpy(), _values_at(target, ledger["origin"])
    days_a_step = ((ledger["date"] - ledger["origin"]).dt.days / ledger["step"]).groupby(_keys(ledger)).transform("min")
    own = np.isclose(then, now, rtol=SAME, atol=0) & (days_a_step.map(Frequency.at_gap) == target.frequency)
    return sorted(set(_keys(ledger[~own])) - set(_keys(vouched)))


def same_series(earlier: Series, later: Series) -> bool:
    """Whether they agree on most of the dates that they share. A vendor corrects only a few."""
    now = _values_at(later, pd.Series(earlier.dates))
    agree = np.isclose(earlier.values, now, rtol=SAME, atol=0)
    return earlier.frequency == later.frequency and bool(2 * agree.sum() > np.isfinite(now).sum())


def enter(
    folder: Path,
    forecasts: Mapping[str, pd.DataFrame],
    own_rows: Callable[[pd.DataFrame, str], pd.DataFrame],
    overtaken: Collection[str],
) -> dict[str, str]:
    """Add each target's forecast unless the ledger is past its origin. Returns what happened to each, in words.

    `own_rows` picks a target's rows from the ledger. An `overtaken` target's first outcome is known or overdue.
    """
    try:
        with locked(folder):
            ledger = read_ledger(folder)
            verdicts = {
                name: _admit(own_rows(ledger, name), rows, name in overtaken) for name, rows in forecasts.items()
            }
            if new := [rows for name, rows in forecasts.items() if verdicts[name][0]]:
                append(folder, pd.concat(new, ignore_index=True))
    except OSError as error:
        raise InputError(f"Could not add to {folder / NAME}: {error.strerror}. It is unchanged.") from error
    return {name: words for name, (_, words) in verdicts.items()}


def _admit(ledger: pd.DataFrame, rows: pd.DataFrame, overtaken: bool) -> tuple[bool, str]:
    """Whether the rows may be added, and that in words."""
    origin = rows["origin"].iloc[0]
    same, later = ledger[ledger["origin"] == origin], (ledger["origin"] > origin).any()
    if same.empty:
        return (
            not later,
            "The ledger has later forecasts, so this one was not added." if later else "Added to the ledger.",
        )
    numbers = (own.sort_values(["step", "forecast"])[["forecast", "latest"]] for own in (same, rows))
    if len(same) == len(rows) and np.allclose(next(numbers), next(numbers), rtol=1e-6):
        return False, "The ledger already has this forecast from this origin."
    if later or overtaken:
        return False, "The ledger already has another forecast from this origin, and it is too late to correct it."
    return True, "Added to the ledger as a correction, which supersedes the earlier forecast from this origin."


def _keys(ledger: pd.DataFrame) -> "pd.Series[str]":
    """What tells each row's entry from every other, in a form that survives a spreadsheet's rounding."""
    first = ledger.groupby(["origin", "latest", "made"], dropna=False)["date"].transform("min")
    keys = zip(ledger["origin"], first, ledger["latest"], strict=True)
    return pd.Series([f"{origin:%F} {date:%F} {latest:.5g}" for origin, date, latest in keys], ledger.index, dtype=str)


def _values_at(target: Series, dates: "pd.Series[pd.Timestamp]") -> Floats:
    closes = target.closing(dates.to_numpy("datetime64[D]"))
    return np.asarray(pd.Series(target.values, target.closes).reindex(closes), dtype=np.float64)


def _origin_rows(ledger: pd.DataFrame, target: Series) -> Ints:
    return np.searchsorted(target.closes, target.closing(ledger["origin"].to_numpy("datetime64[D]")), side="right") - 1


def of_steps(ledger: pd.DataFrame) -> pd.DataFrame:
    """Without the contracts."""
    return ledger[ledger["tenor"].isna()].drop(columns=CONTRACT_COLUMNS)


def with_hindsight(ledger: pd.DataFrame, target: Series) -> pd.DataFrame:
    """Marks as `replayed` the entries that were made when the next value could be known, as with --as-of."""
    outcomes = target.known_at[(_origin_rows(ledger, target) + 1).clip(max=len(target) - 1)]
    made = pd.to_datetime(ledger["made"], errors="coerce", utc=True, format="ISO8601").dt.tz_localize(None)
    return ledger.assign(replayed=made > outcomes)


def scored(ledger: pd.DataFrame, target: Series) -> pd.DataFrame:
    """The ledger's rows whose step has been published, with that period's date and value."""
    ledger = with_hindsight(of_steps(ledger), target)
    origins, steps = _origin_rows(ledger, target), ledger["step"].to_numpy()
    rows = origins + steps
    known = (origins >= 0) & (rows < len(target)) & target.scorable(origins, steps)
    done: pd.DataFrame = ledger[known].assign(date=target.dates[rows[known]], actual=target.values[rows[known]])
    return done.assign(error=done["forecast"] - done["actual"]).drop(columns=["fitted", "made"])


def settled(ledger: pd.DataFrame, target: Series) -> pd.DataFrame:
    """The ledger's contracts that have settled, with their averages and the naive forecast's."""
    ledger = with_hindsight(ledger[ledger["tenor"].notna()], target).drop(columns=["step", "date", "fitted", "made"])
    done = []
    for origin, row in zip(_origin_rows(ledger, target), ledger.to_dict("records"), strict=True):
        # A spreadsheet takes 2026-06 for a date, so the contract is worked out again.
        contract = Contract.at(row["tenor"], row["origin"].to_datetime64())
        if len(values := contract.settled_values(target, origin)):
            naive = contract.naive_average(target, origin)
            outcome = {"actual": values.mean(), "error": row["forecast"] - values.mean(), "naive": naive}
            done.append(row | {"contract": str(contract)} | outcome)
    return pd.DataFrame(done)
