"""Makes the paths of several targets move together as the targets have.

Each target's paths are ordered by random draws. Those are a weighted sum of independent streams, and two targets that
share a stream move together. A target's own bounds do not depend on its mix.
"""

from collections.abc import Sequence

import numpy as np

from freight.core.history.series import Series, known_by

Mix = tuple[tuple[int, float], ...]  # each stream's number and its weight; the squares add up to 1
ALONE: Mix = ((0, 1.0),)
YEARS = 3  # of changes that show how the targets move together


def mix_of(target: Series, origin: int, horizon: int, stream: int, leaders: Sequence[tuple[Series, Mix]]) -> Mix:
    """The leaders' draws as far as their changes explained the target's up to the origin, and its own for the rest."""
    instants = target.known_at[max(0, origin - YEARS * max(target.frequency.rules.year, 12)) : origin + 1]
    leaders = [(leader, mix) for leader, mix in leaders if leader.known_at[0] <= instants[len(instants) // 2]]
    instants = instants[instants >= max((leader.known_at[0] for leader, _ in leaders), default=instants[0])]
    steps = min(horizon, len(instants) // 20)
    if not (leaders and steps):
        return ((stream, 1.0),)
    every = (target, *(leader for leader, _ in leaders))
    values = np.array([series.first_release[known_by(series.known_at, instants) - 1] for series in every])
    changes = values[:, steps:] - values[:, :-steps]
    changes /= np.sqrt(np.mean(changes**2, axis=1, keepdims=True)).clip(min=1e-300)
    slopes = np.linalg.lstsq(changes[1:].T, changes[0], rcond=1e-3)[0]
    weights = {stream: max(float(np.sqrt(np.mean((changes[0] - slopes @ changes[1:]) ** 2))), 1e-6)}
    for slope, (_, mix) in zip(slopes, leaders, strict=True):
        for number, weight in mix:
            weights[number] = weights.get(number, 0.0) + float(slope) * weight
    size = float(np.linalg.norm(list(weights.values())))
    return tuple((number, weight / size) for number, weight in weights.items())
