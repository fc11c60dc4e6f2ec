"""Models that were stored when `auto` blended several members. They are linear in the same features."""

import numpy as np

from freight.core import State
from freight.plugins.forecasters.auto.features import TEMPOS

BANDS = {"daily": (4, 8), "weekly": (4, 8), "monthly": (2, 4), "quarterly": (1, 2)}


def migrated(state: State) -> State:
    """The state in today's form. Its points stay the same."""
    if "levels" in state:
        return state
    tempo, horizon = TEMPOS[state["setting"]["tempo"]], len(state["differences"]["weights"])
    setting = {"ahead": {}, "unit": 1, "gap_steps": np.minimum(tempo.edges[1:], horizon)} | state["setting"]
    setting["other_targets"] = "other targets" in state["differences"]["members"]
    # The harmonics stood in bands, each with its sines before its cosines.
    bands = np.searchsorted(BANDS[setting["tempo"]], 1 + np.arange(tempo.harmonics))
    order, start = np.arange(len(state["differences"]["limit"])), len(tempo.edges) - 1 + len(tempo.means)
    order[start : start + 2 * tempo.harmonics] = start + np.tile(bands, 2).argsort(kind="stable").argsort()

    def summed(blend: State) -> State:
        """The members' coefficients were stored with their weights in them, and the effects without."""
        weights = blend["weights"].T[blend["coefficients"].shape[2] :]
        return blend | {
            "limit": blend["limit"][order],
            "coefficients": blend["coefficients"].sum(axis=2)[order],
            "effects": np.reshape(list(map(np.outer, blend.get("effects", ()), weights)), (-1, horizon)),
            "kept": np.ones(1),
        }

    models = {name: state[name] for name in ("differences", "logs") if name in state}
    models = {name: summed(old) | {"quoted": summed(old | old.get("quoted", {}))} for name, old in models.items()}
    return models | {"setting": setting, "levels": np.zeros((2, 1))}
