"""The ledger: every live forecast, once for each origin, and never rewritten."""

from collections.abc import Collection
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


def own_entries(folder: Path, foreign: Collection[str]) -> pd.DataFrame:
    """Without the `foreign` ones, which an earlier run in this folder made for another series."""
    ledger = read_ledger(folder)
    return ledger[~_keys(ledger).isin(foreign)]


def foreign_entries(ledger: pd.DataFrame, target: Series, vouched: pd.DataFrame) -> list[str]:
    """The entries that were made from other values than the target's, or at another pace.

    The `vouched` ones are known to be its own, even if the values that they were made from have since been corrected.
    """
    then, now = ledger["latest"].to_numpy(), _values_at(target, ledger["origin"])
    days_a_step = ((ledger["date"] - ledger["origin"]).dt.days / ledger["step"]).groupby(_keys(ledger)).transform("min")
    own = np.isclose(then, now, rtol=SAME, atol=0) & (days_a_step.map(Frequency.at_gap) == target.frequency)
    return sorted(set(_keys(ledger[~own])) - set(_keys(vouched)))


def still_foreign(folder: Path, foreign: Collection[str], target: Series) -> list[str]:
    """Without those that today's file shows to be its own after all. The run's file may have ended before them."""
    return foreign_entries(read_ledger(folder), target, own_entries(folder, foreign)) if foreign else []


def same_series(earlier: Series, later: Series) -> bool:
    """Whether they agree on most of the dates that they share. A vendor corrects only a few."""
    now = _values_at(later, pd.Series(earlier.dates))
    agree = np.isclose(earlier.values, now, rtol=SAME, atol=0)
    return earlier.frequency == later.frequency and bool(2 * agree.sum() > np.isfinite(now).sum())


def enter(folder: Path, foreign: Collection[str], rows: pd.DataFrame) -> str:
    """Add the forecast unless the ledger has reached its origin. Returns what happened, in words."""
    origin = rows["origin"].iloc[0]
    try:
        with locked(folder):
            ledger = own_entries(folder, foreign)
            if (same := ledger[ledger["origin"] == origin]).size:
                alike = len(same) == len(rows) and np.allclose(same["forecast"], rows["forecast"], rtol=1e-6)
                return f"The ledger already has {'this' if alike else 'another'} forecast from this origin."
            if (ledger["origin"] > origin).any():
                return "The ledger has later forecasts, so this one was not added."
            append(folder, rows)
    except OSError as error:
        raise InputError(f"Could not add to {folder / NAME}: {error.strerror}. It is unchanged.") from error
    return "Added to the ledger."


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


def scored(ledger: pd.DataFrame, target: Series) -> pd.DataFrame:
    """The ledger's rows whose step has been published, with that period's date and value."""
    ledger = of_steps(ledger)
    origins, steps = _origin_rows(ledger, target), ledger["step"].to_numpy()
    rows = origins + steps
    known = (origins >= 0) & (rows < len(target)) & target.scorable(origins, steps)
    done: pd.DataFrame = ledger[known].assign(date=target.dates[rows[known]], actual=target.values[rows[known]])
    return done.assign(error=done["forecast"] - done["actual"]).drop(columns=["fitted", "made"])


def settled(ledger: pd.DataFrame, target: Series) -> pd.DataFrame:
    """The ledger's contracts that have settled, with their averages and the naive forecast's."""
    ledger = ledger[ledger["tenor"].notna()].drop(columns=["step", "date", "fitted", "made"])
    done = []
    for origin, row in zip(_origin_rows(ledger, target), ledger.to_dict("records"), strict=True):
        # A spreadsheet takes 2026-06 for a date, so the contract is worked out again.
        contract = Contract.at(row["tenor"], row["origin"].to_datetime64())
        if len(values := contract.settled_values(target, origin)):
            published = target.values[contract.rows(target.dates[: origin + 1])]
            naive = (published.sum() + (len(values) - len(published)) * row["latest"]) / len(values)
            outcome = {"actual": values.mean(), "error": row["forecast"] - values.mean(), "naive": naive}
            done.append(row | {"contract": str(contract)} | outcome)
    return pd.DataFrame(done)
