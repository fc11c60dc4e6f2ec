"""A period as a user types it: a day, a contract in any spelling that a curve's file may have, or a strip of them."""

import datetime as dt
import re
from contextlib import suppress
from typing import cast

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.history.contracts import Contract, Strip
from freight.core.sources.clocks import MONTH_NAMES
from freight.core.sources.curves.names import WITH_ONE_DIGIT, advice_on, is_full_date, read_name

WITHOUT_A_YEAR = re.compile(rf"{MONTH_NAMES}|q[1-4]|[1-4]q", re.IGNORECASE)


def read_period(typed: str | int | dt.date, origin: np.datetime64) -> Contract | np.datetime64:
    """Tenors and days ahead count from the origin."""
    text = f"{typed:%Y-%m-%d}" if isinstance(typed, dt.date) else str(typed).strip()
    if later := re.fullmatch(r"[Dd]\s?\+\s?(\d{1,5})", text):
        return origin + np.timedelta64(int(later[1]), "D")
    with suppress(ValueError):
        return np.datetime64(dt.date.fromisoformat(text))
    ends = [end.strip() for end in text.split("..", 1)]
    return _strip(ends, origin) if len(ends) > 1 else _contract(text, origin)


def _strip(ends: list[str], origin: np.datetime64) -> Strip:
    """An end without a year is the next of its name. In Q2..Q3 26, it is the last before the other."""
    begins, stops = (None if WITHOUT_A_YEAR.fullmatch(end) else _contract(end, origin) for end in ends)
    since = stops.last_day - dt.timedelta(days=360) if stops else cast(dt.date, origin.item())
    first = begins or _next_named(ends[0], since)
    last = stops or _next_named(ends[1], first.last_day)
    if last.first_day < first.first_day or last.last_day < first.last_day:
        raise InputError(f"The strip {first}..{last} runs backwards. Write the earlier contract first.")
    return Strip.between(first, last)


def _next_named(name: str, day: dt.date) -> Contract:
    """The first month or quarter of that name that has not ended before the day."""
    candidates = (_contract(f"{name} {year}", np.datetime64(day)) for year in (day.year, day.year + 1))
    return next(contract for contract in candidates if contract.last_day >= day)


def _contract(text: str, origin: np.datetime64) -> Contract:
    name = None if is_full_date(text) else read_name(text)
    if not (name and name.months) or read_name(name.product):  # What is left over may be a second contract.
        raise InputError(_advice(text, origin, several=name is not None or len(WITHOUT_A_YEAR.findall(text)) > 1))
    contract = name.contract_at(origin)
    if name.product:
        notice(f'"{text}" is read as {contract}. "{name.product}" plays no part.')
    return contract


def _advice(text: str, origin: np.datetime64, several: bool) -> str:
    if WITH_ONE_DIGIT.fullmatch(text):
        return advice_on(text)
    if several:
        advice = "Write a strip by its ends, as in Jul-26..Dec-26. For a spread, give the second contract as `minus`."
    elif WITHOUT_A_YEAR.fullmatch(text):
        year = _next_named(text, cast(dt.date, origin.item())).first_day.year
        advice = f"It has no year. Write it like {text} {year % 100:02}, or count from today, like M+1 or Q+1."
    elif is_full_date(text):
        advice = "Write a date like 2026-06-15. The ends of a strip are contracts, as in 2026-06..2026-11."
    else:
        advice = (
            "Write a date such as 2026-06-15, D+7 for seven days after the last value, a contract such as 2026-06, "
            "Q3 26 or Cal 27, a tenor such as M+1, or a strip such as M+1..M+6."
        )
    return f'"{text:.60}" is no period. {advice}'
