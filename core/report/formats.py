"""Numbers as tables and sentences show them. One that is undefined is left empty."""

import datetime as dt
import math
from collections.abc import Mapping
from typing import Any

Row = Mapping[Any, Any]


def number(value: float, decimals: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:,.{decimals}f}"


def whole(value: float) -> str:
    return number(value, 0)


def percent(share: float) -> str:
    return "" if math.isnan(share) else f"{share:.0%}"


def signed(change: float, decimals: int) -> str:
    """With its sign, unless it rounds to zero."""
    if math.isnan(change):
        return ""
    sign = "+" if round(change, decimals) else ""
    return f"{change:{sign}z,.{decimals}f}"


def shown_change(row: Row, decimals: int) -> float:
    """The difference of the forecast and the previous one as they are shown, so that a reader can check it."""
    return float(round(row["forecast"], decimals) - round(row["previous"], decimals))


def decimals_for(size: float) -> int:
    """Enough to show four digits of numbers of this size."""
    return max(0, 3 - math.floor(math.log10(size))) if size > 0 else 2


def interval_text(row: Row, level: float, decimals: int) -> str:
    return " to ".join(number(row[f"{end}_{level}"], decimals) for end in ("lower", "upper"))


def p_cell(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p)


def chance_text(chance: float) -> str:
    if chance < 0.01:
        return "under 1%"
    return "over 99%" if chance > 0.99 else percent(chance)


def day_text(day: dt.date) -> str:
    return f"{day:%Y-%m-%d}"
