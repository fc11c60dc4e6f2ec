"""What a forecast's saved paths come to in a period that the user names."""

import datetime as dt
import re

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.frequency import Frequency
from freight.core.contract.views import Floats
from freight.core.history.contracts import TENOR, Contract
from freight.core.history.outlook import Outlook
from freight.core.runs.schema import SavedPaths


def outcomes_of(saved: SavedPaths, of: str | int | dt.date) -> tuple[str, bool, Floats]:
    """The period as the tables write it, whether it is a contract, and its value or average on each path."""
    dates, coming = saved.dates.astype("datetime64[D]"), saved.coming.astype("datetime64[D]")
    outlook = Outlook(Frequency(saved.frequency), dates, saved.values, coming)
    origin = outlook.dates[-1]
    text = f"{of:%Y-%m-%d}" if isinstance(of, dt.date) else str(of).strip().upper()
    contract = Contract.at(text, origin) if TENOR.fullmatch(text) else Contract.named(text)
    if contract:
        return str(contract), True, _averages(saved, outlook, contract)
    step = _step_on(saved, outlook, _day(text, origin))
    return str(outlook.coming[step]), False, saved.paths[step]


def _day(text: str, origin: np.datetime64) -> np.datetime64:
    if later := re.fullmatch(r"D\+(\d{1,5})", text):
        return origin + np.timedelta64(int(later[1]), "D")
    try:
        return np.datetime64(dt.date.fromisoformat(text))
    except ValueError:
        raise InputError(
            f'"{text}" is no period. Write a date such as 2026-06-15, D+7 for seven days after the last value, '
            "a contract such as 2026-06, 2026-Q3 or 2027, or a tenor such as M+1 or Q+1."
        ) from None


def _averages(saved: SavedPaths, outlook: Outlook, contract: Contract) -> Floats:
    if saved.weekly_means:
        raise InputError(f"Weekly means do not give the average of {contract}. Ask about a date, or remove `average`.")
    average, rows = outlook.average(contract), contract.rows(outlook.coming)
    if not (rows.stop or (average and average.missing)):
        raise InputError(f"{contract} has settled: the forecast is from {outlook.dates[-1]}. Ask about a later one.")
    if contract.months < (frequency := Frequency(saved.frequency)).rules.months:
        raise InputError(f"{contract} is a month, but the series is {frequency}. Ask about a quarter or a year.")
    if not average:
        raise _out_of_reach(contract, outlook, f"Add {contract.tenor_at(outlook.dates[-1])} to backtest.contracts")
    return average.outcomes(saved.paths)


def _step_on(saved: SavedPaths, outlook: Outlook, day: np.datetime64) -> int:
    """The place, among the coming periods, of the one that holds the day."""
    closes = saved.closes[:-1].astype("datetime64[D]")
    opens = Frequency(saved.frequency).first_days(closes)
    step = int(closes.searchsorted(day))
    if step == len(closes):
        tenor = Contract.at("Q+0" if saved.frequency == Frequency.QUARTERLY else "M+0", day).tenor_at(outlook.dates[-1])
        raise _out_of_reach(day, outlook, f"Add {tenor} to backtest.contracts or lengthen backtest.horizon")
    if day < opens[step] and not step:
        raise InputError(
            f"{day} is not in a coming period. The forecast is from {outlook.dates[-1]}, "
            f"and its first value is for {outlook.coming[0]}."
        )
    if day < opens[step]:
        raise InputError(f"No value is due on {day}. Ask about {outlook.coming[step - 1]} or {outlook.coming[step]}.")
    return step


def _out_of_reach(period: object, outlook: Outlook, remedy: str) -> InputError:
    return InputError(
        f"{period} is out of reach: the forecast from {outlook.dates[-1]} ends on {outlook.coming[-2]}. "
        f"{remedy}, and run the spec again."
    )
