"""An index whose changes are the weighted changes of other targets. Its own level is never tied to theirs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from freight.core.contract.errors import InputError
from freight.core.contract.views import Floats, Ints
from freight.core.engine.paths.past import PastForecasts
from freight.core.engine.pipeline import Parts
from freight.core.history.series import Series, known_by

SAME_CALENDAR = 10  # Two series whose last so many dates agree will go on to agree.


@dataclass(frozen=True)
class IndexPart:
    weight: float
    target: Series
    past: PastForecasts

    def adds(self, index: Series, steps: int) -> Floats:
        """What it adds to each step of the index, which ends with the origin. NaN before its own first forecast."""
        origin = min(int(known_by(self.target.known_at, index.known_at[-1])), self.past.stop) - 1
        if origin < self.past.first:
            return np.full(steps, np.nan)
        known = self.target.as_of(self.target.known_at[origin])
        forecast = self.past.forecasts[origin - self.past.first]
        if np.array_equal(known.period_ends[-SAME_CALENDAR:], index.period_ends[-SAME_CALENDAR:]):
            wanted, given = np.arange(steps + 1), np.arange(len(forecast) + 1)
        else:  # Where the part has no value on one of the index's days, its forecast for that day stands in.
            wanted, given = _days_ahead(index, steps), _days_ahead(known, len(forecast))
        values: Floats = np.interp(wanted, given, np.append(known.latest_release[-1], forecast))
        return self.weight * (values[1:] - float(values[0]))


def _days_ahead(series: Series, steps: int) -> Ints:
    """The last day of its newest period and of each coming one, in days since 1970."""
    return np.append(series.period_ends[-1], series.closing(series.next_dates(steps))).astype(np.int64)


def index_forecasts(
    index: Series, parts: Mapping[str, IndexPart], origins: range, steps: int, horizon: int
) -> tuple[PastForecasts, list[Parts]]:
    """The index's forecasts of so many steps, and what each part adds to each of them within the horizon."""
    forecasts, explained = [], []
    for origin in origins:
        known = index.as_of(index.known_at[origin])
        added = {name: part.adds(known, steps) for name, part in parts.items()}
        forecasts.append(known.latest_release[-1] + sum(added.values()))
        explained.append({name: share[:horizon] for name, share in added.items()})
    return PastForecasts(origins[0], origins[0], horizon, np.array(forecasts)), explained


def check_parts(index: Series, parts: Mapping[str, Series], weights: Mapping[str, float], origin: int) -> None:
    """Raises InputError unless the parts last as long as the index, and explained its last year before that origin."""
    for part in parts.values():
        if part.frequency is not index.frequency:
            raise InputError(f"{part.name} is {part.frequency}, but {index.name} is {index.frequency}.")
        if part.period_ends[-1] + index.frequency.rules.hole_days < index.period_ends[-1]:
            raise InputError(
                f"{part.name} ends on {part.dates[-1]}, long before {index.name}. Update it, or set the index's `end`."
            )
    instants = index.known_at[max(0, origin - max(index.frequency.rules.year, 24)) : origin + 1]
    rows = [known_by(part.known_at, instants) - 1 for part in parts.values()]
    shared = np.min(rows, axis=0) >= 0
    moves = np.diff([part.first_release[at[shared]] for part, at in zip(parts.values(), rows, strict=True)]).T
    changes = np.diff(index.first_release[index.known_at.searchsorted(instants[shared])])

    def explain_little(candidates: Floats) -> bool:
        return bool(np.abs(changes - moves @ candidates).mean() > 0.8 * np.abs(changes).mean())

    if len(changes) < 10 or not explain_little(np.array(list(weights.values()))):
        return
    best = np.linalg.lstsq(moves, changes)[0]
    suggested = ", ".join(f"{name}: {weight:.2g}" for name, weight in zip(parts, best, strict=True))
    advice = f"A weight is the index's change for one unit of a part's change. The data suggest {{{suggested}}}."
    if explain_little(best):
        advice = "No other weights would. Add the parts that are missing, or remove `tracks`."
    raise InputError(
        f"with these weights, the parts explain little of how {index.name} moved up to {index.dates[origin]}. {advice}"
    )
