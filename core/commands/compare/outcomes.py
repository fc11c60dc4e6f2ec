"""The published values, taken from the run folders among the arguments, and the outcome of each forecast."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from freight.core.contract.errors import InputError
from freight.core.contract.stages import Metric
from freight.core.contract.views import Ints
from freight.core.history.contracts import Contract
from freight.core.history.outlook import settlement
from freight.core.history.series import Series
from freight.core.runs.ledger import same_series
from freight.core.runs.outcomes import UNNAMED, merged

NO_ORIGIN = "from a day on which no value was published"
NO_DATE = "for a day on which no value was published"
NOT_YET = "without an outcome so far"
ACROSS_A_HOLE = "across a hole in the series"
INCOMPLETE = "for a contract that lacks some of its values, or lies beyond a hole"
SETTLED = "for a contract that had settled by then"


class ContractOutcome(NamedTuple):
    step: int  # from the origin to the contract's end
    actual: float  # its average
    naive: float  # the naive forecast of that
    reason: str  # why it cannot be scored, if it cannot


@dataclass
class Outcomes:
    series: dict[str, Series] = field(default_factory=dict)
    indices: set[str] = field(default_factory=set)  # the series that track others
    rivals: list[str] = field(default_factory=list)  # the runs' baselines, without the curve
    metrics: dict[str, Metric] = field(default_factory=dict)  # the runs', by column
    _averages: dict[tuple[str, int, str], ContractOutcome] = field(default_factory=dict)

    def add(self, folder: object, known: Mapping[str, Series], honest: bool) -> dict[str, str]:
        """Returns the names that a run's targets go by here. Runs may call one series by different names."""
        earlier = dict(self.series)
        names = {}
        for name, series in known.items():
            same_name_first = sorted(earlier, key=lambda other: other != name)
            twin = next((other for other in same_name_first if same_series(earlier[other], series)), None)
            if twin:
                if honest:
                    self.series[twin] = merged(self.series[twin], series)
            elif name in earlier or (earlier and name == UNNAMED):
                of = "" if name == UNNAMED else f' for "{name}"'
                raise InputError(
                    f"{folder} has other values{of} than the other runs, so they do not forecast the same series. "
                    "Compare runs of one series, in the same units."
                )
            else:
                self.series[name] = series
            names[name] = twin or name
        return names

    def placed(self, name: str, rows: pd.DataFrame) -> pd.DataFrame:
        """The forecasts of one series, with `row` for the origin's, `step`, `actual` and `naive`.

        `reason` says why one cannot be scored.
        """
        series = self.series[name]
        origins, dates = rows_at(series, rows["origin"]), rows_at(series, rows["date"])
        too_late = (rows["date"] > series.period_ends[-1]) | (rows["origin"] > series.period_ends[-1])
        steps = np.where((origins >= 0) & (dates >= 0), dates - origins, 0)
        faults = [too_late, origins < 0, steps <= 0, ~series.scorable(origins, steps)]
        reasons = np.select(faults, [NOT_YET, NO_ORIGIN, NO_DATE, ACROSS_A_HOLE], "")
        found = {
            "step": steps,
            "actual": series.first_release[dates],
            "naive": series.first_release[origins],
            "reason": reasons,
        }
        placed = rows.assign(series=name, row=origins, **found).reset_index(drop=True)
        if len(contracts := placed[(placed["tenor"] != "") & (origins >= 0)]):
            averages = [self._average(name, *key) for key in zip(contracts["row"], contracts["tenor"], strict=True)]
            placed.loc[contracts.index, list(found)] = pd.DataFrame(averages, contracts.index, list(found))
        return placed

    def _average(self, name: str, origin: int, tenor: str) -> ContractOutcome:
        if (key := (name, origin, tenor)) not in self._averages:
            self._averages[key] = _contract_outcome(self.series[name], origin, tenor)
        return self._averages[key]


def _contract_outcome(series: Series, origin: int, tenor: str) -> ContractOutcome:
    contract = Contract.at(tenor, series.dates[origin])
    steps = contract.rows(series.dates).stop - 1 - origin
    if steps and (settled := settlement(contract, series, origin)):
        return ContractOutcome(steps, settled.actual, settled.naive, "")
    if contract.is_open(series):
        return ContractOutcome(0, np.nan, np.nan, NOT_YET)
    return ContractOutcome(0, np.nan, np.nan, INCOMPLETE if steps else SETTLED)


def scorable(rows: pd.DataFrame) -> pd.DataFrame:
    """Of the forecasts that `Outcomes.placed` returned, those that have an outcome."""
    return rows[rows["reason"] == ""]


def rows_at(series: Series, dates: "pd.Series[pd.Timestamp]") -> Ints:
    """The series' row for each date, or -1. Any day of a month or a quarter names that period."""
    return np.asarray(
        pd.Index(series.period_ends).get_indexer(pd.Index(series.closing(dates.to_numpy("datetime64[D]"))))
    )
