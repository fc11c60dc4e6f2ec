"""The ledger: every live forecast, once for each origin, and never rewritten."""

import datetime as dt
import os
from pathlib import Path

import numpy as np
import pandas as pd

from freight.core.errors import InputError
from freight.core.numerals import decimals_for, number
from freight.core.reading.series import Series
from freight.core.storage.csv_files import csv_text
from freight.core.storage.folder import locked
from freight.core.views import Ints

NAME = "ledger.csv"
NUMBERS = ["step", "forecast", "lower_80", "upper_80", "lower_95", "upper_95", "latest"]
COLUMNS = ["model", "origin", "step", "date", *NUMBERS[1:], "fitted", "made"]


def read_ledger(folder: Path) -> pd.DataFrame:
    path = folder / NAME
    try:
        ledger = pd.read_csv(path) if path.exists() else pd.DataFrame(columns=COLUMNS)
        if list(ledger) != COLUMNS or ledger[["origin", "date", *NUMBERS]].isna().any(axis=None):
            raise ValueError("columns or cells are missing")
        days = {name: pd.to_datetime(ledger[name], format="%Y-%m-%d") for name in ("origin", "date")}
        return ledger.assign(**days).astype(dict.fromkeys(NUMBERS, float) | {"step": int})
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} is not as freight wrote it ({reason}). Restore it, or move it aside.") from error


def enter(folder: Path, rows: pd.DataFrame, latest: float, fitted: str) -> str:
    """Add the forecast unless the ledger has reached its origin. Returns what happened, in words."""
    path, origin = folder / NAME, rows["origin"].iloc[0]
    entry = rows.assign(latest=latest, fitted=fitted, made=dt.datetime.now(dt.UTC).strftime("%Y-%m-%dT%H:%MZ"))
    try:
        with locked(folder):
            ledger = read_ledger(folder)
            if (same := ledger[ledger["origin"] == origin]).size:
                alike = len(same) == len(rows) and np.allclose(same["forecast"], rows["forecast"], rtol=1e-6)
                return f"The ledger already has {'this' if alike else 'another'} forecast from this origin."
            if (ledger["origin"] > origin).any():
                return "The ledger has later forecasts, so this one was not added."
            # The earlier bytes go into a new file as they are, which then takes the old one's place.
            head, _, body = csv_text(entry[COLUMNS]).partition("\n")
            earlier = path.read_bytes().rstrip(b"\r\n") if path.exists() else head.encode()
            with (draft := folder / f".{NAME}.draft").open("wb") as file:
                file.write(earlier + b"\n" + body.encode())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Could not add to {path}: {error.strerror}. It is unchanged.") from error
    return "Added to the ledger."


def _comparable(ledger: pd.DataFrame, target: Series) -> tuple[pd.DataFrame, Ints]:
    """The entries that were made in today's units, and the target's row at each one's origin."""
    closes = target.closing(ledger["origin"].to_numpy("datetime64[D]"))
    rows = np.searchsorted(target.closes, closes, side="right") - 1
    then, now = ledger["latest"].to_numpy(), target.values[rows]
    same = (rows >= 0) & (np.abs(then - now) <= 0.5 * np.minimum(np.abs(then), np.abs(now)))
    return ledger[same], rows[same]


def scored(ledger: pd.DataFrame, target: Series) -> pd.DataFrame:
    """The ledger's rows whose step has been published, with that period's date and value."""
    ledger, origins = _comparable(ledger, target)
    rows = origins + ledger["step"].to_numpy()
    known = rows < len(target)
    done: pd.DataFrame = ledger[known].assign(date=target.dates[rows[known]], actual=target.values[rows[known]])
    return done.assign(error=done["forecast"] - done["actual"]).drop(columns=["fitted", "made"])


def news_since(ledger: pd.DataFrame, rows: pd.DataFrame, target: Series) -> list[str]:
    """What has changed since the last forecast, and how the earlier ones have done."""
    earlier, _ = _comparable(ledger[ledger["origin"] < rows["origin"].iloc[0]], target)
    if earlier.empty:
        return []
    last, price = earlier[earlier["origin"] == earlier["origin"].max()], target.values[-1]
    decimals, done = decimals_for(abs(price)), scored(earlier, target)

    def shown(value: float) -> str:
        return number(value, decimals)

    origin, then = last.iloc[0][["origin", "latest"]]
    sentences = [f"Since the forecast from {origin:%Y-%m-%d}, the price went from {shown(then)} to {shown(price)}."]
    for _, row in scored(last, target).tail(1).iterrows():
        inside = "inside" if row["lower_80"] <= row["actual"] <= row["upper_80"] else "outside"
        said = f"For {row['date']:%Y-%m-%d} it had said {shown(row['forecast'])}"
        sentences.append(f"{said}; the outcome is {inside} its 80% interval.")
    for _, row in last.merge(rows, on="date", suffixes=("_then", "")).tail(1).iterrows():
        move = f"from {shown(row['forecast_then'])} to {shown(row['forecast'])}"
        sentences.append(f"The forecast for {row['date']:%Y-%m-%d} moves {move}.")
    if len(done):
        rmse, naive = (np.sqrt((errors**2).mean()) for errors in (done["error"], done["latest"] - done["actual"]))
        covered = done["actual"].between(done["lower_80"], done["upper_80"]).mean()
        sentences.append(
            f"So far {len(done):,} of the ledger's values can be scored: RMSE {shown(rmse)}, against {shown(naive)} "
            f"for the naive forecast, and {covered:.0%} inside the 80% interval."
        )
    return sentences
