"""Each component as a series of its own: a period's value is the last of the decomposition that ended there.

A later decomposition would give that period another value, shaped by the periods after it. These are never rewritten,
so a window of them is continued by its own targets, and all of them add up to the series.
"""

from collections.abc import Sequence

import numpy as np

from freight.core.contract.views import Floats, Ints
from freight.core.engine.inputs import Inputs
from freight.core.history.series import Series

Members = Sequence[Sequence[int]]  # the modes of each component


def components_at(inputs: Inputs, members: Members, rows: Ints) -> Floats:
    """(*rows.shape, components). They add up to the values as first published, since the residual joins the fastest."""
    target = inputs.history.target
    if inputs.modes is None:
        return target.values[rows, np.newaxis]
    modes = inputs.modes[rows - len(target), :, -1]
    components = np.stack([modes[..., list(own)].sum(axis=-1) for own in members], axis=-1)
    components[..., -1] += target.values[rows] - components.sum(axis=-1)
    return components


def shown_components(inputs: Inputs, members: Members, known: Series, length: int) -> Floats:
    """(length, components) for the newest rows of the target as it is known. They add up to what a model is shown.

    A leap rescales all components with the series. A revision, or a leap through zero, goes to the slowest.
    """
    rows = np.arange(len(known) - length, len(known))
    components, shown, revised = components_at(inputs, members, rows), known.shown[rows], known.revised[rows]
    if known.leaps and (shown > 0).all() and (revised > 0).all():
        components *= (shown / revised)[:, np.newaxis]
    components[:, 0] += shown - components.sum(axis=1)
    return components
