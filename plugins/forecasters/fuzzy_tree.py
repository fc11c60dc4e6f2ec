"""Our reading of the FDTFTS models, which the iron ore paper names and does not describe."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt
from sklearn.ensemble import RandomForestClassifier

from freight.core import Floats, State
from freight.plugins.forecasters.fuzzy import FuzzyForecaster, memberships


class FuzzyTree(FuzzyForecaster):
    """A tree from a row's memberships to the target's next set. It forecasts the mean centre in a leaf.

    Where the target lies in no set that training has seen, it forecasts the last value.
    """

    method: Literal["id3", "cart", "forest"] = Field(
        "cart", description="Binary splits by information gain, by Gini impurity, or many trees of the latter."
    )
    trees: PositiveInt = Field(100, description="The number of trees in a forest.")

    def learn(self, state: State, rows: Floats, seed: int) -> State:
        centres, many = state["centres"][0], self.method == "forest"
        forest = RandomForestClassifier(
            self.trees if many else 1,
            criterion="entropy" if self.method == "id3" else "gini",
            max_features="sqrt" if many else None,
            bootstrap=many,
            random_state=seed,
        ).fit(_grades(state, rows[:-1]), np.abs(rows[1:, :1] - centres).argmin(axis=1))
        trees = [estimator.tree_ for estimator in forest.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        # All trees' nodes in one table. A leaf has a negative feature.
        children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        return {
            "seen": memberships(rows[:-1, 0], centres).any(axis=0),
            "roots": roots,
            "children": np.vstack([offsets + root for offsets, root in zip(children, roots, strict=True)]),
            "feature": np.concatenate([tree.feature for tree in trees]),
            "threshold": np.concatenate([tree.threshold for tree in trees]),
            "value": np.concatenate([tree.value[:, 0] @ centres[forest.classes_] for tree in trees]),
        }

    def stepper(self, state: State) -> Callable[[Floats], float]:
        def step(rows: Floats) -> float:
            if not state["seen"][memberships(rows[-1:, 0], state["centres"][0])[0] > 0].any():
                return float(rows[-1, 0])
            grades, nodes = _grades(state, rows[-1:])[0].astype(np.float32), state["roots"]
            while (inner := state["feature"][nodes] >= 0).any():
                right = grades[state["feature"][nodes]] > state["threshold"][nodes]
                nodes = np.where(inner, state["children"][nodes, right.astype(int)], nodes)
            return float(state["value"][nodes].mean())

        return step


def _grades(state: State, rows: Floats) -> Floats:
    """Each membership in a set or a higher one, so that a split keeps neighbouring sets together."""
    pairs = zip(rows.T, state["centres"], strict=True)
    return np.hstack(
        [
            memberships(values.clip(centres[0], centres[-1]), centres)[:, ::-1].cumsum(axis=1)
            for values, centres in pairs
        ]
    )
