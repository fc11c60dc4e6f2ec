"""When a feed's items were published. Their dates are read as a file's are, but one that cannot be costs no other."""

from collections.abc import Sequence

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.views import Days
from freight.core.sources.cells import Grid, Row, shape_of
from freight.core.sources.clocks import zone_in
from freight.core.sources.dates import LAST_YEAR, looks_like_date, looks_like_day
from freight.core.sources.table import FileTable
from freight.core.sources.times import read_instants
from freight.core.spec.sources import NewsSource

FIRST_YEAR = 1971  # Feeds write 1970 or the year 1 for an item that has no date.


def feed_instants(stamps: Sequence[str], source: NewsSource, zone: str) -> tuple[Days, str]:
    """In UTC, with NaT where an item has no day that can be read; and the error of one that was refused, if any.

    They are read together where they can be, since one date may settle another's order of day and month. Failing that,
    those that are written alike are, and at last each alone.
    """
    instants, errors = np.full(len(stamps), "NaT", "datetime64[us]"), dict[int, str]()
    formats = dict.fromkeys([source.date_format, None])  # A spec's format may be for the news file, or for one feed.

    def read(rows: list[Row]) -> None:
        table = FileTable(source.path, "", Grid(rows), [[]], [[]], rows, {})
        for date_format in formats:
            try:
                found = read_instants(table, 0, date_format, source.timezone, zone)
            except InputError as error:
                errors[rows[0][0]] = str(error)
            else:
                instants[[item - 1 for item, _ in rows]] = found
                return
        alike: dict[str, list[Row]] = {}
        for item, [stamp] in rows:
            alike.setdefault(shape_of(stamp) + zone_in(stamp), []).append((item, [stamp]))
        if len(rows) > 1:
            for group in alike.values() if len(alike) > 1 else ([row] for row in rows):
                read(group)

    # A month alone would be read as its first day, which is early.
    dated = (stamp if looks_like_day(stamp) or not looks_like_date(stamp) else "" for stamp in stamps)
    if rows := [(item, [stamp]) for item, stamp in enumerate(dated, start=1) if stamp]:
        read(rows)
    error = next((error for item, error in errors.items() if np.isnat(instants[item - 1])), "")
    plausible = (instants >= np.datetime64(f"{FIRST_YEAR}")) & (instants < np.datetime64(f"{LAST_YEAR + 1}"))
    return np.where(plausible, instants, np.datetime64("NaT", "us")), error
