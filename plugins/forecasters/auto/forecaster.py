"""Ridge regressions of several kinds, weighted by how they did in a walk forward through the training span."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from pydantic import Field

from freight.core import Examples, Floats, Fold, Forecaster, State, Window
from freight.plugins.forecasters.ahead import AheadTerms, least_squares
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
        setting = features.setting_of(examples.span) | {"ahead": AheadTerms.of(examples.windows).centres}
        state = {"setting": setting, "differences": self._fit(examples, _Sample.of(examples, setting, logs=False))}
        if (examples.span.target > 0).all():
            state["logs"] = self._fit(examples, _Sample.of(examples, setting, logs=True))
        return state

    def _fit(self, examples: Examples, sample: "_Sample") -> State:
        count, horizon = sample.changes.shape
        extras = [name for name in sample.columns if name not in SEASON]
        weights = np.zeros((horizon, len(MEMBERS) + len(extras) + len(sample.ahead)))
        first = max(count // 4, count - 12 * sample.year, horizon + 10)
        if count - first >= 3 * horizon + 10:  # With fewer examples nothing can prove itself.
            forecasts = np.concatenate(
                [sample.forecasts(fold, extras) for fold in examples.walk_forward(first, self.folds)]
            )
            own, added = np.split(forecasts, [len(MEMBERS)], axis=2)
            changes, importance = sample.changes[first:], sample.importance(slice(first, count), 5)
            weights = blend(own, changes, importance, rivals=True)
            if added.size:
                rest = changes - (own * weights).sum(axis=2)
                weights = np.hstack([weights, blend(added, rest, importance, rivals=False)])
        return {
            "members": [*MEMBERS, *extras, *(f"{name} ahead" for name in sample.ahead)],
            "weights": weights,
            "coefficients": sample.members(count, extras) * weights[:, : len(MEMBERS) + len(extras)],
            "effects": sample.effects(count),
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
        if window.ahead:
            terms = _ahead_terms([window], state["setting"]).values()
            added = np.column_stack(
                [(own[0] @ effect).cumsum() for own, effect in zip(terms, model["effects"], strict=True)]
            )
            parts = np.hstack([parts, added * model["weights"][:, parts.shape[1] :]])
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


def _ahead_terms(windows: Sequence[Window], setting: State) -> dict[str, Floats]:
    """By name: (windows, horizon, terms)."""
    each = {name: AheadTerms({name: centre}) for name, centre in setting["ahead"].items()}
    return {name: np.array([terms.by_step(window) for window in windows]) for name, terms in each.items()}


@dataclass(frozen=True)
class _Sample:
    table: Floats  # (examples, features)
    columns: dict[str, range]  # by block
    changes: Floats  # (examples, horizon)
    volatility: Floats
    year: int
    ahead: dict[str, Floats]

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
            _ahead_terms(examples.windows, setting),
        )

    def importance(self, rows: slice, half_life: float) -> Floats:
        """Recent and calm examples count for more. The mean is 1."""
        volatility = self.volatility[rows]
        calm = 1 / np.sqrt(volatility + (0.3 * volatility.mean() or 1))
        weights: Floats = calm * 0.5 ** (np.arange(len(calm))[::-1] / self.year / half_life)
        return weights / float(weights.mean())

    def forecasts(self, fold: Fold, extras: list[str]) -> Floats:
        """Every member's (examples, horizon, members), for the examples that the fold tests."""
        own = np.tensordot(self.table[fold.tested], self.members(fold.training.stop, extras), 1)
        pairs = zip(self.ahead.values(), self.effects(fold.training.stop), strict=True)
        return np.dstack([own, *((terms[fold.tested] @ effect).cumsum(axis=1) for terms, effect in pairs)])

    def effects(self, count: int) -> list[Floats]:
        """Of each value that is known ahead on a step's own change, from the first examples."""
        steps = np.diff(self.changes[:count], prepend=0)
        return [least_squares(terms[:count], steps) for terms in self.ahead.values()]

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
