"""The iron ore paper's weighted multivariate fuzzy time series."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Annotated

import numpy as np
from pydantic import Field

from freight.core import Floats, Layout, State, Window
from freight.plugins.forecasters.fuzzy import FuzzyForecaster, memberships, variables

MOST_SIGNALS = 8  # Each one doubles the rules that a row fires.

Sets = dict[int, float]  # a value's sets, and its membership in each


class Wmvfts(FuzzyForecaster):
    """Rules from one set of each variable to the target's next sets, weighted by how often they followed."""

    alpha_cut: dict[str, Annotated[float, Field(ge=0, lt=1)]] = Field(
        default_factory=dict, description="By variable, the membership that a set must exceed; by default 0."
    )

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if len(layout.signals) > MOST_SIGNALS:
            raise ValueError(f"each signal doubles its rules, so it takes at most {MOST_SIGNALS}. Remove some.")

    def learn(self, state: State, rows: Floats, seed: int) -> State:
        sets = self._fuzzify(state, rows)
        counts = Counter(link for now, then in pairwise(sets) for link in product(*now, then[0]))
        links = np.array(sorted(counts), dtype=np.int64).reshape(-1, rows.shape[1] + 1)
        rules, rule = np.unique(links[:, :-1], axis=0, return_inverse=True)
        weights = np.array([counts[link] for link in sorted(counts)], dtype=np.float64)
        values = np.bincount(rule, weights * state["centres"][0][links[:, -1]]) / np.bincount(rule, weights)
        return {"rules": rules, "values": values, "links": links, "counts": weights}

    def stepper(self, state: State) -> Callable[[Floats], float]:
        rules = dict(zip(map(tuple, state["rules"].tolist()), state["values"].tolist(), strict=True))

        def step(rows: Floats) -> float:
            fired = [(value, weight) for value, weight, _ in self._fire(state, rules.get, rows[-1])]
            total = sum(weight for _, weight in fired)
            return sum(value * weight for value, weight in fired) / total if fired else float(rows[-1, 0])

        return step

    def explain(self, state: State, window: Window) -> dict[str, Floats]:
        def rule_value(combination: tuple[int, ...]) -> float | None:
            found = state["values"][(state["rules"] == combination).all(axis=1)]
            return float(found[0]) if len(found) else None

        row, moves = variables(window)[-1], np.zeros((len(window.future), 2))
        for move in moves:
            fired = list(self._fire(state, rule_value, row))
            for value, weight, learned in fired:
                move[int(learned)] += (value - row[0]) * weight / sum(weight for _, weight, _ in fired)
            move[np.abs(move) < 1e-12 * abs(row[0])] = 0
            row[0] += move.sum()
        unseen, learned_rules = moves.cumsum(axis=0).T
        return {"learned rules": learned_rules, "unseen combinations": unseen}

    def summarise(self, parts: Sequence[Mapping[str, Floats]]) -> str:
        share = np.mean([explained["learned rules"][0] != 0 for explained in parts])
        return f"A learned rule fired at {share:.0%} of the origins; at the others the forecast is the naive one."

    def describe(self, state: State) -> str:
        names, centres, lines = state["names"], state["centres"], []
        links = iter(zip(state["links"].tolist(), state["counts"], strict=True))
        sizes = np.unique(state["links"][:, :-1], axis=0, return_counts=True)[1]
        for rule, value, size in zip(state["rules"], state["values"], sizes, strict=True):
            given = " and ".join(f"{name} ≈ {sets[k]:.4g}" for name, sets, k in zip(names, centres, rule, strict=True))
            followers = (next(links) for _ in range(size))
            seen = ", ".join(f"{count:.0f} × {centres[0][link[-1]]:.4g}" for link, count in followers)
            lines.append(f"IF {given} THEN next ≈ {value:.4g} (from {seen})")
        return "\n".join([f"{len(lines)} rules. Each ≈ names a fuzzy set by its centre.", *lines])

    def _fire(
        self, state: State, rule_value: Callable[[tuple[int, ...]], float | None], row: Floats
    ) -> Iterator[tuple[float, float, bool]]:
        """The value and weight of each combination that the row fires, and whether it was learned."""
        sets = self._fuzzify(state, row[np.newaxis])[0]
        for combination in product(*sets):
            if (value := rule_value(combination)) is None:
                yield state["centres"][0][combination[0]], sets[0][combination[0]], False
            else:
                yield value, min(grades[k] for grades, k in zip(sets, combination, strict=True)), True

    def _fuzzify(self, state: State, rows: Floats) -> list[list[Sets]]:
        """By row and variable."""
        sets: list[list[Sets]] = [[{} for _ in state["names"]] for _ in rows]
        for variable, (name, centres) in enumerate(zip(state["names"], state["centres"], strict=True)):
            grades = memberships(rows[:, variable], centres)
            above = grades > self.alpha_cut.get(name, 0)
            for (row, k), grade in zip(np.argwhere(above).tolist(), grades[above].tolist(), strict=True):
                sets[row][variable][k] = grade
        return sets
