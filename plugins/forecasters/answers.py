"""A forecast together with its parts and its uncertainty, which all survive when forecasts are combined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from freight.core import TAILS, Floats, Prediction, Window, stated_distances

SHARES = np.append(TAILS, 1 - TAILS).tolist()  # of the quantiles from which the engine makes paths


@dataclass(frozen=True)
class Answer:
    """One forecaster's word at one origin."""

    change: Floats  # (horizon,) from the last value
    parts: Mapping[str, Floats] = field(default_factory=dict)  # which add up to that
    quantiles: Mapping[float, Floats] | None = None  # by probability: (horizon,) less the points
    paths: Floats | None = None  # (paths, horizon) less the points

    @property
    def states_uncertainty(self) -> bool:
        return self.quantiles is not None or self.paths is not None

    def moved(self, name: str, by: Floats) -> "Answer":
        """With one more part. The quantiles and paths move along."""
        return replace(self, change=self.change + by, parts={**self.parts, name: self.parts.get(name, 0) + by})

    def forecast(self, window: Window) -> Floats:
        """As `predict` returns it."""
        points: Floats = window.target[-1] + self.change
        if self.quantiles is not None:
            return Prediction(points, {share: points + offsets for share, offsets in self.quantiles.items()})
        return points if self.paths is None else Prediction(points, paths=points + self.paths)

    @staticmethod
    def mean(answers: Sequence["Answer"], weights: Floats | None = None) -> "Answer":
        """`weights` are (answers, horizon). The quantiles are the mean of those that were stated."""
        given = np.ones((len(answers), 1)) if weights is None else np.reshape(weights, (len(answers), -1))
        pairs = list(zip(answers, given / given.sum(axis=0), strict=True))
        change = np.sum([weight * answer.change for answer, weight in pairs], axis=0)
        parts: dict[str, Floats] = {}
        for answer, weight in pairs:
            parts |= {name: parts.get(name, 0) + weight * part for name, part in answer.parts.items()}
        stated = [(answer, weight) for answer, weight in pairs if answer.states_uncertainty and weight.all()]
        if len(stated) < 2:
            return replace(stated[0][0], change=change, parts=parts) if stated else Answer(change, parts)
        offsets = np.sum([weight * answer._at_shares() for answer, weight in stated], axis=0)
        offsets /= sum(weight for _, weight in stated)
        return Answer(change, parts, dict(zip(SHARES, offsets, strict=True)))

    @staticmethod
    def total(answers: Sequence["Answer"]) -> "Answer":
        """It has quantiles only if every term has, and they add up as those of independent errors do."""
        change = np.sum([answer.change for answer in answers], axis=0)
        parts = {name: len(answers) * part for name, part in Answer.mean(answers).parts.items()}
        if not all(answer.states_uncertainty for answer in answers):
            return Answer(change, parts)
        sizes = np.linalg.norm([answer._at_shares() for answer in answers], axis=0)
        return Answer(change, parts, {p: np.sign(p - 0.5) * size for p, size in zip(SHARES, sizes, strict=True)})

    def _at_shares(self) -> Floats:
        """(shares, horizon), less the median. The engine keeps only those distances of what a forecaster states."""
        distances = stated_distances(self.quantiles, self.paths)
        return np.hstack([-distances[:, 0], distances[:, 1]]).T
