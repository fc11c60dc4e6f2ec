"""What happened, by the run folders among the arguments, and where each forecast lies in that."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.views import Ints
from freight.core.history.contracts import Contract
from freight.core.history.series import Series
from freight.core.runs.ledger import same_series
from freight.core.runs.outcomes import UNNAMED, merged

NO_ORIGIN = "from a day on which no value was published"
NO_DATE = "for a day on which no value was published"
NOT_YET = "without an outcome so far"
ACROSS_A_HOLE = "across a hole in the series"
SETTLED = "for a contract that had settled by then"


@dataclass
class Outcomes:
    series: dict[str, Series] = field(default_factory=dict)
    indices: set[str] = field(default_factory=set)  # the series that track others
    _averages: dict[tuple[str, int, str], tuple[int, float, float, str]] = field(default_factory=dict)

    def add(self, folder: object, known: Mapping[str, Series], honest: bool) -> dict[str, str]:
        """Returns the names that a run's targets go by here. Runs may call one series by different names."""
        names, earlier = {}, dict(self.series)
        for name, own in known.items():
            alike = (
                other for other in sorted(earlier, key=lambda other: other != name) if same_series(earlier[other], own)
            )
            if twin := next(alike, None):
                self.series[twin] = merged(self.series[twin], own) if honest else self.series[twin]
            elif name in earlier or (earlier and name == UNNAMED):
                of = "" if name == UNNAMED else f' for "{name}"'
                raise InputError(
                    f"{folder} has other values{of} than the other runs, so they do not forecast the same series. "
                    "Compare runs of one series, in the same units."
                )
            else:
                self.series[name] = own
            names[name] = twin or name
        return names

    def placed(self, name: str, rows: pd.DataFrame) -> pd.DataFrame:
        """The forecasts of one series, with `row` for the origin's, `step`, `actual` and `naive`.

        `reason` says why one cannot be scored.
        """
        series = self.series[name]
        origins, dates = rows_at(series, rows["origin"]), rows_at(series, rows["date"])
        late = (rows["date"] > series.closes[-1]) | (rows["origin"] > series.closes[-1])
        steps = np.where((origins >= 0) & (dates >= 0), dates - origins, 0)
        faults = [late, origins < 0, steps <= 0, ~series.scorable(origins, steps)]
        reasons = np.select(faults, [NOT_YET, NO_ORIGIN, NO_DATE, ACROSS_A_HOLE], "")
        found = {"step": steps, "actual": series.values[dates], "naive": series.values[origins], "reason": reasons}
        placed = rows.assign(series=name, row=origins, **found).reset_index(drop=True)
        if len(contracts := placed[(placed["tenor"] != "") & (origins >= 0)]):
            averages = [self._average(name, *key) for key in zip(contracts["row"], contracts["tenor"], strict=True)]
            placed.loc[contracts.index, list(found)] = pd.DataFrame(averages, contracts.index, list(found))
        return placed

    def _average(self, name: str, origin: int, tenor: str) -> tuple[int, float, float, str]:
        """The steps to a contract's end, its average, the naive forecast of that, and why it cannot be scored."""
        if (key := (name, origin, tenor)) not in self._averages:
            series, contract = self.series[name], Contract.at(tenor, self.series[name].dates[origin])
            steps, values = contract.rows(series.dates).stop - 1 - origin, contract.settled_values(series, origin)
            if steps and len(values):
                self._averages[key] = steps, float(values.mean()), contract.naive_average(series, origin), ""
            else:
                reason = NOT_YET if contract.is_open(series) else ACROSS_A_HOLE if steps else SETTLED
                self._averages[key] = 0, np.nan, np.nan, reason
        return self._averages[key]


def rows_at(series: Series, dates: "pd.Series[pd.Timestamp]") -> Ints:
    """The series' row for each date, or -1. Any day of a month or a quarter names that period."""
    return np.asarray(pd.Index(series.closes).get_indexer(pd.Index(series.closing(dates.to_numpy("datetime64[D]")))))
