"""A model's out-of-sample forecasts, from whose errors its paths are calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from freight.core.contract.views import Floats
from freight.core.engine.paths.shape import SIZE


@dataclass(frozen=True)
class PastForecasts:
    """At consecutive origins from row `first`, with NaN where there is none. Those before `start` get no paths."""

    first: int
    start: int
    horizon: int  # Any later steps are from the second fit, which reaches the contracts' ends.
    forecasts: Floats  # (origins, steps)
    shapes: Floats | None = None  # (origins, steps, SIZE), where the forecaster gives its own quantiles or paths

    @classmethod
    def of(cls, first: int, forecasts: Sequence[Floats], shapes: Sequence[Floats | None]) -> "PastForecasts":
        horizon = len(forecasts[0])
        given, unknown = any(shape is not None for shape in shapes), np.full((horizon, SIZE), np.nan)
        stacked = np.array([unknown if shape is None else shape for shape in shapes]) if given else None
        return cls(first, first, horizon, np.array(forecasts), stacked)

    @property
    def stop(self) -> int:
        return self.first + len(self.forecasts)

    def extended(self, later: "PastForecasts") -> "PastForecasts":
        """With the forecasts from the origins that follow."""
        return self._joined(later, axis=0)

    def lengthened(self, longer: "PastForecasts") -> "PastForecasts":
        """With the steps beyond the horizon from the second fit, whose origins end with the same one."""
        first = min(self.first, longer.first)
        shorter, other = self.between(first, self.stop), longer.between(first, self.stop)
        shapes = None if other.shapes is None else other.shapes[:, self.horizon :]
        return shorter._joined(replace(other, forecasts=other.forecasts[:, self.horizon :], shapes=shapes), axis=1)

    def between(self, first: int, stop: int) -> "PastForecasts":
        """At these rows of the target, which may begin before the first forecast."""

        def cut(rows: Floats) -> Floats:
            missing = np.full((max(0, self.first - first), *rows.shape[1:]), np.nan)
            return np.concatenate([missing, rows[max(0, first - self.first) : stop - self.first]])

        shapes = None if self.shapes is None else cut(self.shapes)
        return replace(self, first=first, forecasts=cut(self.forecasts), shapes=shapes)

    def _joined(self, other: "PastForecasts", axis: int) -> "PastForecasts":
        both, shapes = (self, other), None
        if any(past.shapes is not None for past in both):
            each = [
                np.full((*past.forecasts.shape, SIZE), np.nan) if past.shapes is None else past.shapes for past in both
            ]
            shapes = np.concatenate(each, axis)
        return replace(self, forecasts=np.concatenate([past.forecasts for past in both], axis), shapes=shapes)
