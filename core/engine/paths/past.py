"""A model's out-of-sample forecasts, from whose errors its paths are calibrated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from freight.core.contract.views import Floats
from freight.core.engine.horizons import handed_over
from freight.core.engine.paths.shape import SIZE
from freight.core.history.series import Series


@dataclass(frozen=True)
class PastForecasts:
    """At consecutive origins from row `first`, with NaN where there is none. Those before `start` get no paths."""

    first: int
    start: int
    horizon: int  # Any later steps are for the contracts.
    forecasts: Floats  # (origins, steps)
    shapes: Floats | None = None  # (origins, steps, SIZE), where the forecaster gives its own quantiles or paths
    parts: Mapping[str, tuple[Series, "PastForecasts"]] = field(default_factory=dict)  # of a sum, by target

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
        stated = self.shapes is not None or later.shapes is not None
        shapes = np.vstack([self._any_shapes, later._any_shapes]) if stated else None
        return replace(self, forecasts=np.vstack([self.forecasts, later.forecasts]), shapes=shapes, parts=later.parts)

    def lengthened(self, far: "PastForecasts") -> "PastForecasts":
        """With the later steps of forecasts from the same origins."""
        steps, shapes = self.forecasts.shape[1], None
        if self.shapes is not None or far.shapes is not None:
            shapes = np.hstack([self._any_shapes, far._any_shapes[:, steps:]])
        return replace(self, forecasts=handed_over(self.forecasts, far.forecasts), shapes=shapes)

    def up_to(self, steps: int) -> "PastForecasts":
        shapes = None if self.shapes is None else self.shapes[:, :steps]
        return replace(self, forecasts=self.forecasts[:, :steps], shapes=shapes)

    def between(self, first: int, stop: int) -> "PastForecasts":
        """At these rows of the target, which may begin before the first forecast."""

        def cut(rows: Floats) -> Floats:
            missing = np.full((max(0, self.first - first), *rows.shape[1:]), np.nan)
            return np.concatenate([missing, rows[max(0, first - self.first) : stop - self.first]])

        shapes = None if self.shapes is None else cut(self.shapes)
        return replace(self, first=first, forecasts=cut(self.forecasts), shapes=shapes)

    @property
    def _any_shapes(self) -> Floats:
        return np.full((*self.forecasts.shape, SIZE), np.nan) if self.shapes is None else self.shapes
