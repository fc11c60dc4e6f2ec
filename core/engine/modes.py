"""Decomposes the window that ends at each origin, each on its own."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from freight.core.contract.checks import blaming, finite
from freight.core.contract.events import manager, progress, timed
from freight.core.contract.stages import Decomposer
from freight.core.contract.views import Floats, sealed
from freight.core.history.series import Series
from freight.core.store import cache

SAMPLE = 128  # Medians over this many evenly spread windows stand for those over all: neighbours are alike.
CHUNK = 32


def spread(origins: range) -> range:
    """An even sample of training origins, ending with the last."""
    return origins[:: -len(origins) // SAMPLE][::-1]


@timed("decompose")
def settle(decomposer: Decomposer, target: Series, last: int) -> Decomposer:
    """The decomposer with the settings that it chooses from the training windows up to row `last`."""
    windows = [target.shown(origin, decomposer.window) for origin in spread(range(decomposer.window - 1, last + 1))]
    with blaming(decomposer, f"on the windows up to {target.dates[last]}"):
        chosen = decomposer.fit(sealed(np.array(windows)))
        return decomposer.model_validate(decomposer.model_dump() | chosen)


@timed("decompose")
def rolling_modes(decomposer: Decomposer, target: Series, first: int = 0) -> Floats:
    """(origins, modes, periods), for every origin from row `first` on that has a whole window."""
    path = cache.entry("modes", cache.fingerprint(decomposer), target.values, repr(target.leaps), first)
    modes: Floats = cache.remembered(path, lambda: {"modes": decompose_windows(decomposer, target, first=first)})[
        "modes"
    ]
    return modes


def decompose_windows(decomposer: Decomposer, target: Series, threads: int | None = None, first: int = 0) -> Floats:
    length = decomposer.window
    origins = range(max(length - 1, first), len(target))

    def decompose(origin: int, count: int | None) -> Floats:
        with blaming(decomposer, f"at the origin {target.dates[origin]}"):
            found = decomposer.decompose(sealed(target.shown(origin, length)))
            return finite(found, (count or len(found), length))

    oldest = decompose(origins[0], decomposer.count)
    modes = np.empty((len(origins), *oldest.shape))
    modes[0] = oldest

    def fill(start: int) -> int:
        for place in range(start, min(start + CHUNK, len(origins))):
            modes[place] = decompose(origins[place], len(oldest))
        return start

    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        for done in (pool.map if decomposer.threadsafe else map)(fill, range(1, len(origins), CHUNK)):
            progress("Decomposing", done, len(origins))
    progress("Decomposing", len(origins), len(origins))
    manager.hook.freight_decomposed(windows=len(origins))
    return modes
