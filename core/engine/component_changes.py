"""What each component went on to do: the training targets of a forecaster of components."""

from collections.abc import Sequence

import numpy as np

from freight.core.contract.views import Floats, Ints
from freight.core.engine.inputs import Inputs


def component_changes(inputs: Inputs, members: Sequence[Sequence[int]], origins: Ints, changes: Floats) -> Floats:
    """Shares the series' changes (origins, horizon) among its components: (origins, horizon, components).

    A step's change is read within one decomposition, the one that ends at that step. So it needs nothing later than the
    step's own value, and holds none of the amounts by which two decompositions disagree about the same period. Only a
    step beyond the decomposer's window is measured from the origin's own decomposition.
    """
    if (modes := inputs.modes) is None:
        return changes[..., np.newaxis]
    places, steps = origins - len(inputs.history.target), np.arange(1, changes.shape[1] + 1)
    starts = [modes[places + step, :, -1 - step] if step < modes.shape[2] else modes[places, :, -1] for step in steps]
    by_mode = modes[places[:, np.newaxis] + steps, :, -1] - np.stack(starts, axis=1)
    shares = np.stack([by_mode[..., list(component)].sum(axis=2) for component in members], axis=2)
    shares[..., -1] += changes - shares.sum(axis=2)  # The residual joins the fastest.
    return shares
