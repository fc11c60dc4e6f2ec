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
LANGUAGE = "en_US"  # of the holidays' names, which would otherwise follow the machine's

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
    days = [day for later in range(year, year + YEARS_AHEAD) for day in _holidays(name, later)]
    # The weekend has moved in some countries, so it is taken from a week of that year.
    weekend = {day for day in range(7) if _holidays(name, year).is_weekend(dt.date.fromisocalendar(year, 26, day + 1))}
    if weekend == {SUNDAY}:  # Where the law makes Saturday a working day, markets are closed all the same.
        weekend.add(SATURDAY)
    return np.unique(np.array(days, "datetime64[D]")), tuple(day not in weekend for day in range(7))


@cache
def feasts(name: str, year: int) -> list[tuple[dt.date, str]]:
    """A year's holidays, each with a name that is the same every year: "Christmas Day (observed)" is Christmas Day."""
    found = _holidays(name, year)
    return [(day, feast.partition(" (")[0]) for day in found for feast in found.get_list(day)]


@cache
def _holidays(name: str, year: int) -> "HolidayBase":
    import holidays

    code = name.upper()
    try:
        if code == "BALTIC":
            found = holidays.country_holidays("GB", subdiv="ENG", years=year, language=LANGUAGE)
            year_end = (dt.date(year, 1, 1), *(dt.date(year, 12, day) for day in range(25, 32)))
            found.update({day: "Year end" for day in year_end if day not in found})
            return found
        if place := re.fullmatch(r"([A-Z]{2})(?:-(\w+))?", code):
            return _country(place[1], place[2], year)
        if code in holidays.list_supported_financial():
            return holidays.financial_holidays(code, years=year, language=LANGUAGE)
        raise NotImplementedError
    except NotImplementedError:
        hint = suggest(name, ["baltic", *map(str.lower, holidays.list_supported_financial())])
        raise ValueError(f'there is no calendar "{name}". {hint} A country is written like SG or GB-ENG') from None


def _country(country: str, region: str | None, year: int) -> "HolidayBase":
    import holidays

    offered = holidays.country_holidays(country).supported_categories
    categories = [category for category in ("public", CATEGORIES.get(country, "bank")) if category in offered]
    found = holidays.country_holidays(country, subdiv=region, years=year, categories=categories, language=LANGUAGE)
    if country in EXCHANGES and not region:
        found.update(dict(holidays.financial_holidays(EXCHANGES[country], years=year)))
    return found
