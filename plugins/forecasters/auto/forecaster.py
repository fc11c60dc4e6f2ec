"""Ridge regressions of several kinds, weighted by how they did in a walk forward through the training span."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from pydantic import Field

from freight.core import Examples, Floats, Forecaster, State, Window
from freight.plugins.forecasters.auto import features
from freight.plugins.forecasters.auto.blend import blend


@dataclass(frozen=True)
class Member:
    penalties: Mapping[str, float]  # by block of features, for ten years of examples
    half_life: float = 8  # years after which an example counts half


SEASON = {"momentum": 0.1, "reversion": 0.2, "broad": 0.1, "sharp": 0.1, "sharpest": 0.2, "new year": 0.5}
MEMBERS = {
    "momentum": Member({"momentum": 0.03}, 5),
    "mean reversion": Member({"momentum": 0.1, "reversion": 0.05}),
    "broad season": Member({"momentum": 0.1, "reversion": 0.2, "broad": 0.3}),
    "sharp season": Member(SEASON, 10),
    "recent season": Member(SEASON, 3),
}
PLAIN = MEMBERS["mean reversion"]  # A signal is credited only with what it adds to this.


class Auto(Forecaster):
    """Uses momentum, mean reversion, the season, components and signals, each as far as it has helped before."""

    tolerates_gaps = True

    folds: int = Field(8, ge=2, le=50, description="Fits in the walk forward that weights the members.")

    @property
    def history(self) -> int:
        return 2

    @property
    def reach(self) -> int:
        return features.REACH

    def fit(self, examples: Examples) -> State:
        """A series that has been positive gets a model in logs, and one in differences in case it turns."""
        setting = features.setting_of(examples.span)
        state = {"setting": setting, "differences": self._fit(_Sample.of(examples, setting, logs=False))}
        if (examples.span.target > 0).all():
            state["logs"] = self._fit(_Sample.of(examples, setting, logs=True))
        return state

    def _fit(self, sample: "_Sample") -> State:
        count, horizon = sample.changes.shape
        extras = [name for name in sample.columns if name not in SEASON]
        weights = np.zeros((horizon, len(MEMBERS) + len(extras)))
        first = max(count // 4, count - 12 * sample.year, horizon + 10)
        if count - first >= 3 * horizon + 10:  # With fewer examples nothing can prove itself.
            edges = np.linspace(first, count, self.folds + 1).astype(int)
            # A fold learns only from examples whose targets were known at its first origin.
            folds = [
                (sample.table[start:stop], sample.members(start - horizon + 1, extras))
                for start, stop in pairwise(edges)
            ]
            forecasts = np.concatenate([np.tensordot(rows, members, 1) for rows, members in folds])
            own, added = np.split(forecasts, [len(MEMBERS)], axis=2)
            changes, importance = sample.changes[first:], sample.importance(slice(first, count), 5)
            weights = blend(own, changes, importance, rivals=True)
            if extras:
                rest = changes - (own * weights).sum(axis=2)
                weights = np.hstack([weights, blend(added, rest, importance, rivals=False)])
        return {
            "members": [*MEMBERS, *extras],
            "weights": weights,
            "coefficients": sample.members(count, extras) * weights,
            "limit": 2 * np.abs(sample.table).max(axis=0),
        }

    def predict(self, state: State, window: Window) -> Floats:
        forecast: Floats = window.target[-1] + np.sum(list(self.explain(state, window).values()), axis=0)
        return forecast

    def explain(self, state: State, window: Window) -> dict[str, Floats]:
        logs = "logs" in state and bool((window.target > 0).all())
        model = state["logs" if logs else "differences"]
        row = np.hstack(list(features.blocks([window], state["setting"], logs).values()))[0]
        # A line says nothing about moves far beyond any that it was fitted to.
        parts = np.tensordot(row.clip(-model["limit"], model["limit"]), model["coefficients"], 1)
        if logs:
            total = parts.sum(axis=1, keepdims=True)
            parts *= window.target[-1] * np.divide(np.expm1(total), total, out=np.ones_like(total), where=total != 0)
        return dict(zip(model["members"], parts.T, strict=True))

    def describe(self, state: State) -> str:
        model = state["logs" if "logs" in state else "differences"]
        rows = zip(model["members"], model["weights"].T, strict=True)
        lines = [f"{name}: {' '.join(f'{weight:.2f}' for weight in weights)}" for name, weights in rows]
        return "\n".join(
            ["Each member's weight, from the first step to the last. With none, the forecast is naive.", *lines]
        )


@dataclass(frozen=True)
class _Sample:
    table: Floats  # (examples, features)
    columns: dict[str, range]  # by block
    changes: Floats  # (examples, horizon)
    volatility: Floats
    year: int

    @classmethod
    def of(cls, examples: Examples, setting: State, logs: bool) -> "_Sample":
        found, tempo = features.blocks(examples.windows, setting, logs), features.TEMPOS[setting["tempo"]]
        edges = np.cumsum([0, *(block.shape[1] for block in found.values())])
        return cls(
            np.hstack(list(found.values())),
            {name: range(*ends) for name, ends in zip(found, pairwise(edges), strict=True)},
            np.log(examples.targets / examples.latest) if logs else examples.targets - examples.latest,
            features.volatility(examples.windows, tempo, logs),
            tempo.year,
        )

    def importance(self, rows: slice, half_life: float) -> Floats:
        """Recent and calm examples count for more. The mean is 1."""
        volatility = self.volatility[rows]
        calm = 1 / np.sqrt(volatility + (0.3 * volatility.mean() or 1))
        weights: Floats = calm * 0.5 ** (np.arange(len(calm))[::-1] / self.year / half_life)
        return weights / float(weights.mean())

    def members(self, count: int, extras: list[str]) -> Floats:
        """Every member's coefficients (features, horizon, members), from the first examples."""
        plain = self._ridge(count, PLAIN)
        added = (self._ridge(count, Member({**PLAIN.penalties, name: 0.05})) - plain for name in extras)
        return np.stack([*(self._ridge(count, member) for member in MEMBERS.values()), *added], axis=2)

    def _ridge(self, count: int, member: Member) -> Floats:
        columns = [column for block in member.penalties for column in self.columns[block]]
        penalties = np.array([penalty for block, penalty in member.penalties.items() for _ in self.columns[block]])
        table, importance = self.table[:count, columns], self.importance(slice(count), member.half_life)
        squares = importance @ table**2
        scale = np.sqrt(np.where(squares > 1e-24, squares, np.inf))
        weighted = (table / scale).T * importance
        gram = weighted @ (table / scale) + np.diag(penalties * np.sqrt(10 * self.year / count))
        coefficients = np.zeros((self.table.shape[1], self.changes.shape[1]))
        coefficients[columns] = np.linalg.solve(gram, weighted @ self.changes[:count]) / scale[:, np.newaxis]
        return coefficients
