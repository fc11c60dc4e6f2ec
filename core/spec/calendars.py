"""The calendars that a spec can name."""

import re
from functools import cache

import numpy as np

from freight.core.errors import suggest
from freight.core.views import Days

YEARS_AHEAD = 5  # enough for the longest horizon of a daily series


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
            found = holidays.country_holidays(place[1], subdiv=place[2], years=years)
        elif code in holidays.list_supported_financial():
            found = holidays.financial_holidays(code, years=years)
        else:
            raise NotImplementedError
    except NotImplementedError:
        hint = suggest(name, ["baltic", *map(str.lower, holidays.list_supported_financial())])
        raise ValueError(f'there is no calendar "{name}". {hint} A country is written like SG or GB-ENG') from None
    return np.array(sorted(found), dtype="datetime64[D]"), tuple(day not in found.weekend for day in range(7))
