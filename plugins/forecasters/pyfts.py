"""The adapter to pyFTS. That package is under the GPL, and no other module imports it."""

import sys
from collections.abc import Callable
from copy import copy
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from pyFTS.common import FuzzySet, Membership
from pyFTS.models import chen, hofts, pwfts
from pyFTS.models.multivariate import variable, wmvfts
from pyFTS.partitioners.partitioner import Partitioner

from freight.core import Floats, State
from freight.plugins.forecasters.fuzzy import FuzzyForecaster

SPACING = 1000.0  # pyFTS rounds its inputs to 3 decimals, so it works in units where sets lie this far apart.
UNIVARIATE = {"chen": chen.ConventionalFTS, "high-order": hofts.HighOrderFTS, "pwfts": pwfts.ProbabilisticWeightedFTS}


class Pyfts(FuzzyForecaster):
    """Outside its sets, where pyFTS gives NaN, it forecasts the last value."""

    method: Literal["chen", "high-order", "pwfts", "wmvfts"] = Field("chen", description="Only wmvfts reads signals.")
    order: int = Field(2, ge=1, le=5, description="The periods in a rule of high-order or pwfts.")

    @property
    def history(self) -> int:
        return self.order if self.method in ("high-order", "pwfts") else 1

    @property
    def reads(self) -> frozenset[str]:
        return super().reads if self.method == "wmvfts" else frozenset()

    def learn(self, state: State, rows: Floats, seed: int) -> State:
        """A pyFTS model can be saved only as a pickle. Its training has no chance in it, so the rows stand for it."""
        return {"rows": rows}

    def stepper(self, state: State) -> Callable[[Floats], float]:
        zeros = np.array([2 * centres[0] - centres[1] for centres in state["centres"]])
        units = np.array([centres[1] - centres[0] for centres in state["centres"]]) / SPACING
        grids = [_Grid(len(centres), f"V{place}_") for place, centres in enumerate(state["centres"])]
        # A second fit would double a model's counts, so each is new.
        training = ((state["rows"] - zeros) / units).round(3)
        forecast = _multivariate(grids, training) if self.method == "wmvfts" else self._univariate(grids[0], training)

        def step(rows: Floats) -> float:
            placed = ((rows - zeros) / units).round(3)
            with np.errstate(invalid="ignore", divide="ignore"):
                value = forecast(placed) if _inside(grids, placed).all() else np.nan
            # With no rule to go by, pwfts returns 0, which lies outside the sets.
            return float(zeros[0] + units[0] * value if value > 0 else rows[-1, 0])

        return step

    def _univariate(self, grid: "_Grid", training: Floats) -> Callable[[Floats], float]:
        model = UNIVARIATE[self.method](partitioner=grid, **({} if self.method == "chen" else {"order": self.order}))
        model.fit(training[:, 0].clip(SPACING, grid.max - SPACING).tolist())
        # Output i is the forecast for i + 1, so the last is the next period's.
        return lambda rows: float(model.forecast(rows[:, 0].tolist())[-1])


class _Grid(Partitioner):  # type: ignore[misc]
    """Triangles at each multiple of SPACING. pyFTS's own grid leaves out the upper end."""

    def __init__(self, count: int, prefix: str) -> None:
        super().__init__(npart=count, prefix=prefix, preprocess=False)
        self.ordered_sets = [f"{prefix}{place}" for place in range(count)]
        for name, centre in zip(self.ordered_sets, SPACING * np.arange(1, count + 1), strict=True):
            self.sets[name] = FuzzySet.FuzzySet(
                name, Membership.trimf, [centre - SPACING, centre, centre + SPACING], centre
            )
        self.min, self.max = 0, (count + 1) * SPACING
        limit = sys.getrecursionlimit()
        self.build_index()  # It resets the recursion limit.
        sys.setrecursionlimit(limit)

    def __getitem__(self, item: Any) -> Any:
        """The parent's asks for np.int, which NumPy has dropped."""
        return self.sets[item if isinstance(item, str) else self.ordered_sets[item]]

    def search(self, data: float, **options: Any) -> Any:
        return super().search(data, **options | {"results": min(3, self.partitions)})


def _inside(grids: list[_Grid], rows: Floats) -> Any:
    return (rows > 0) & (rows < [grid.max for grid in grids])


def _multivariate(grids: list[_Grid], training: Floats) -> Callable[[Floats], float]:
    variables = [variable.Variable(grid.prefix) for grid in grids]
    for column, grid in zip(variables, grids, strict=True):
        column.partitioner = grid
    names = [variable.name for variable in variables]
    model = wmvfts.WeightedMVFTS(explanatory_variables=variables, target_variable=variables[0])
    # Its own training gives one rule object each of the next sets in turn, and so learns only the last.
    rules = []
    for (now, now_inside), (then, then_inside) in pairwise(zip(training, _inside(grids, training), strict=True)):
        if now_inside.all() and then_inside[0]:
            followers = grids[0].fuzzyfy(then[0])
            for rule in model.generate_lhs_flrs(dict(zip(names, now, strict=True))):
                for follower in followers:
                    rules.append(copy(rule))
                    rules[-1].set_rhs(follower)
    model.generate_flrg(rules)
    return lambda rows: float(model.forecast(pd.DataFrame(rows, columns=names))[-1])
