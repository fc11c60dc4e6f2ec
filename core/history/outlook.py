"""What lies ahead of one origin: the coming periods, and the contracts' averages over them."""

from dataclasses import dataclass
from typing import Any

from freight.core.contract.views import Days, Floats
from freight.core.history.contracts import Contract
from freight.core.history.series import Series


@dataclass(frozen=True)
class Average:
    """A contract's average, of the values already published and of some steps to come."""

    published: Floats
    steps: slice

    @property
    def remaining(self) -> int:
        return int(self.steps.stop - self.steps.start)

    def over(self, future: Floats) -> Any:
        """What it comes to with the points (steps,), or with each of the paths (steps, paths)."""
        return (self.published.sum() + future[self.steps].sum(axis=0)) / (len(self.published) + self.remaining)


@dataclass(frozen=True)
class Outlook:
    dates: Days  # of the periods so far in the origin's year, which ends with the origin
    values: Floats  # as first published, like the averages that are forecast
    coming: Days  # one more than there are steps, to tell whether a contract ends with the last

    @classmethod
    def of(cls, known: Series, steps: int) -> "Outlook":
        this_year = Contract.at("Y+0", known.dates[-1]).rows(known.dates)
        return cls(known.dates[this_year], known.values[this_year], known.coming(steps + 1))

    def average(self, contract: Contract) -> Average | None:
        """None if the steps do not reach the contract's end, or if it has no period."""
        average = Average(self.values[contract.rows(self.dates)], contract.rows(self.coming))
        return average if average.steps.stop < len(self.coming) and len(average.published) + average.remaining else None
