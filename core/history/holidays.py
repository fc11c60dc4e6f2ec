"""The calendars that a spec can name."""

import datetime as dt
import re
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from freight.core.contract.errors import suggest
from freight.core.contract.views import Days

if TYPE_CHECKING:
    from holidays import HolidayBase

YEARS_AHEAD = 5  # enough for the longest horizon of a daily series
SATURDAY, SUNDAY = 5, 6

# The `holidays` package gives a country the days off that its national law grants to every worker. Banks and markets
# also close on the days of these categories. They are the "bank" ones elsewhere, but Sweden's include half days.
CATEGORIES = {"HK": "optional", "SE": "de_facto"}
# Where regions or custom set further days, a country named without a region closes when its exchange does.
EXCHANGES = {
    "AU": "XASX",
    "CA": "XTSE",
    "CH": "XSWX",
    "DE": "XETR",
    "DK": "XCSE",
    "GB": "XLON",
    "UK": "XLON",
    "NO": "XOSL",
}


@cache
def closed_days(name: str, year: int) -> tuple[Days, tuple[bool, ...]]:
    """The holidays from that year on, and which weekdays are open. Raises ValueError for an unknown name."""
    import holidays

    years, code = range(year, year + YEARS_AHEAD), name.upper()
    try:
        if code == "BALTIC":
            found = holidays.country_holidays("GB", subdiv="ENG", years=years)
            found.update({f"{own}-12-{day}": "" for own in years for day in range(25, 32)})
            found.update({f"{own}-01-01": "" for own in years})
        elif place := re.fullmatch(r"([A-Z]{2})(?:-(\w+))?", code):
            found = _country(place[1], place[2], years)
        elif code in holidays.list_supported_financial():
            found = holidays.financial_holidays(code, years=years)
        else:
            raise NotImplementedError
    except NotImplementedError:
        hint = suggest(name, ["baltic", *map(str.lower, holidays.list_supported_financial())])
        raise ValueError(f'there is no calendar "{name}". {hint} A country is written like SG or GB-ENG') from None
    # The weekend has moved in some countries, so it is taken from a week of that year.
    weekend = {day for day in range(7) if found.is_weekend(dt.date.fromisocalendar(year, 26, day + 1))}
    if weekend == {SUNDAY}:  # Where the law makes Saturday a working day, markets are closed all the same.
        weekend.add(SATURDAY)
    return np.array(sorted(found), dtype="datetime64[D]"), tuple(day not in weekend for day in range(7))


def _country(country: str, region: str | None, years: range) -> "HolidayBase":
    import holidays

    offered = holidays.country_holidays(country).supported_categories
    categories = [category for category in ("public", CATEGORIES.get(country, "bank")) if category in offered]
    found = holidays.country_holidays(country, subdiv=region, years=years, categories=categories)
    if country in EXCHANGES and not region:
        found.update(dict(holidays.financial_holidays(EXCHANGES[country], years=years)))
    return found
